"""The most that one import takes. Each is far above real use, and bounds the memory or disk that a file can claim."""

from paxcast.platform.errors import TooLarge

MIB = 1 << 20

BYTES = 4096 * MIB  # as sent, and again once decompressed
JSON_BYTES = 128 * MIB  # an array is read whole; JSON Lines stream
JSON_ROWS = 3_000_000
JSON_OBJECT_BYTES = 16 * MIB  # an object around the rows
COLUMNAR_BYTES = 512 * MIB  # an Arrow file or a Parquet row group, once decompressed
WORKBOOK_BYTES = 512 * MIB  # once decompressed
WORKBOOK_CELLS = 12_000_000  # in the rectangle that a sheet's values span
READER_BYTES = 3072 * MIB  # the memory of the process that reads a workbook, Parquet or Arrow
EXPANSION = 250  # real tables shrink to a fiftieth at best
LINE_BYTES = MIB
ROWS = 100_000_000
ALIKE_ROWS = 1_500_000  # they are handled together, in memory
BLANK_ROWS = 1_100_000  # a spreadsheet may save every row of its sheet
COLUMNS = 2000
TIMETABLE_DAYS = 5_000_000  # once its ranges are laid out
RANGE_DAYS = 3660
SERIES = 500_000
NAMES = 200_000  # of services, stations or cabins


def check(amount: int, limit: int, what: str, advice: str = "Split the file.") -> None:
    if amount > limit:
        raise TooLarge(f"The file is past the limit of {limit:,} {what}. {advice}")


def check_expansion(size: int, compressed: int, limit: int) -> None:
    """Refuse `size` bytes that have come, or would come, out of `compressed` bytes."""
    check(size, limit, "bytes after decompression")
    allowed = max(32 * MIB, compressed * EXPANSION)
    check(size, allowed, "bytes after decompression for a file of its size", "Send it uncompressed if it is real data.")
