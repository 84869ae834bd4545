import pytest

from paxcast.files.imports import frames
from paxcast.files.imports.schemas import Kind

RANGES = """
    Train,Valid From,Valid To,Days,Stops,Seats,Status
    G7.,2024-03-11,2024-03-17,1-3-5--,A > B > C,100,
    g7,2024-03-13,,,,200,
    G7,2024-03-15,,,,,Cancelled
    """


def rows(text):
    header, *lines = (line.strip().split(",") for line in text.strip().splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


def test_ranges_are_laid_out_and_a_narrower_row_has_the_last_word():
    read = frames.read(Kind.TIMETABLE, rows(RANGES))
    assert set(read["service"].str.to_uppercase()) == {"G7"}
    assert read.select(read["departure_date"].dt.day(), "stops", "capacity", "status").rows() == [
        (11, "A>B>C", 100, None),
        (13, "A>B>C", 200, None),
        (15, "A>B>C", 100, "cancelled"),
    ]


def test_weekdays_may_have_a_column_each():
    table = rows("service,start_date,end_date,Mon,Tue,Wed,Thu,Fri,Sat,Sun\nG7,20240311,20240317,1,0,x,,0,0,1")
    assert frames.read(Kind.TIMETABLE, table)["departure_date"].dt.day().to_list() == [11, 13, 17]


def test_a_timetable_is_stored_and_corrected(store, client):
    assert store.load("timetable", RANGES).new == 3
    report = client.post("/v1/timetable", json=[{"service": "G7", "departure_date": "2024-03-11", "capacity": 90}])
    assert report.json()["changed"] == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("service,departure_date,capacity\nG7,2024-03-13,1\nG7,2024-03-13,2", "row 2, column capacity: “1” conflicts"),
        ("service,from,to\nG7,2024-03-13,2024-03-01", "is before the first date"),
        ("service,from,to\nG7,2024-03-13,2099-12-31", "ends a range of more than"),
        ("service,departure_date,weekdays\nG7,2024-03-13,12345", "needs a range"),
        ("service,departure_date,stops\nG7,2024-03-13,A", "two or more stops"),
        ("service,departure_date,Bis\nG7,2024-03-13,2024-03-20", "may hold last_date"),
        ("service,from,to,Pattern\nG7,2024-03-13,2024-03-20,Mon-Fri", "may hold weekdays"),
    ],
)
def test_a_doubtful_timetable_is_refused(store, content, cause):
    assert cause in str(store.refusal("timetable", content))
