"""What each kind of file means."""

from paxcast.files.imports.kinds.bookings import Bookings
from paxcast.files.imports.kinds.features import Features
from paxcast.files.imports.kinds.importer import Importer
from paxcast.files.imports.kinds.sales import Sales
from paxcast.files.imports.kinds.timetable import Timetable
from paxcast.files.imports.kinds.trips import Trips
from paxcast.files.imports.schemas import Kind

IMPORTERS: dict[Kind, type[Importer]] = {
    Kind.SALES: Sales,
    Kind.BOOKINGS: Bookings,
    Kind.TRIPS: Trips,
    Kind.TIMETABLE: Timetable,
    Kind.FEATURES: Features,
}
