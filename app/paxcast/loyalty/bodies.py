"""The bodies of a classify request and of its answer. They can be large, so they bypass pydantic."""

import io
from collections.abc import Mapping, Sized
from typing import TypeVar

import msgspec
import polars as pl
from sqlalchemy import Connection
from starlette.responses import Response

from paxcast.files.imports import frames
from paxcast.files.imports.schemas import Kind
from paxcast.loyalty import classify, feature_rows, sent_tables
from paxcast.loyalty.classifications import Classifications
from paxcast.loyalty.feature_rows import FeatureRow, PassengerId
from paxcast.loyalty.schemas import Flagging
from paxcast.platform.errors import Invalid, TooLarge, validated
from paxcast_models.passenger.columns import FEATURES

T = TypeVar("T", bound=Sized)

MAX_ROWS = 200_000
MAX_BYTES = 128 << 20
_MOST_VALUES = MAX_ROWS * (len(FEATURES) + 2)
ARROW, PARQUET = "application/vnd.apache.arrow.stream", "application/vnd.apache.parquet"

_FILE_TYPES = (
    "text/csv",
    "text/tab-separated",
    "application/octet-stream",
    "application/vnd.ms-excel",
    "application/vnd.openxml",
)
_SHAPE = 'Send exactly one of "passenger_ids", "trips" and "passengers".'


class Body(msgspec.Struct, forbid_unknown_fields=True):
    passenger_ids: list[PassengerId] | None = None
    trips: list[dict[str, str | int | float | bool | None]] | None = None
    passengers: list[FeatureRow] | None = None
    as_of: str | None = None
    threshold: float | None = None
    top: int | None = None


_decode = msgspec.json.Decoder(Body, strict=False).decode

_REFERENCE = "#/components/schemas/{}".format
SCHEMAS = {
    "ClassifyRequest": {
        "description": _SHAPE,
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "passenger_ids": {"type": "array", "items": feature_rows.ID_SCHEMA},
            "trips": {"type": "array", "items": {"$ref": _REFERENCE("TripRow")}},
            "passengers": {"type": "array", "items": {"$ref": _REFERENCE("FeatureRow")}},
            **Flagging.model_json_schema()["properties"],
        },
    },
    "TripRow": {"type": "object", "description": "As for `POST /v1/trips`."},
    "FeatureRow": feature_rows.ROW_SCHEMA,
}
"""The components of the OpenAPI document to which `OPENAPI` refers."""

OPENAPI = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"$ref": _REFERENCE("ClassifyRequest")},
            "examples": {
                "stored passengers": {"value": {"passenger_ids": ["SIM00000001", "SIM00000002"]}},
                "trips": {"value": {"trips": [{"passenger_id": "A", "departure_date": "2025-06-02", "fare": 1250}]}},
                "feature rows": {
                    "value": {
                        "passengers": [{"passenger_id": "A", "days_since_last_trip": 12, "trips": 3, "spend": 2140}]
                    }
                },
            },
        },
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    },
}


def classify_body(conn: Connection, content: bytes, content_type: str, query: Mapping[str, str]) -> Classifications:
    """Classify what a request holds. An option in a JSON body overrides the same one in the query."""
    if "arrow" in content_type or "parquet" in content_type:
        return _classify_table(conn, _read_table(content), validated(Flagging, query))
    if content_type.startswith(_FILE_TYPES):
        flagging = validated(Flagging, query)
        return classify.by_table(conn, _limited(sent_tables.read_file(io.BytesIO(content))), flagging)
    body = _read_json(content)
    options = {name: value for name in Flagging.model_fields if (value := getattr(body, name)) is not None}
    flagging = validated(Flagging, {**query, **options})
    match body.passenger_ids, body.trips, body.passengers:
        case list(ids), None, None:
            return classify.by_id(conn, list(map(str, _limited(ids))), flagging)
        case None, list(trips), None:
            return classify.by_trips(conn, frames.read(Kind.TRIPS, _limited(trips)), flagging)
        case None, None, list(rows):
            names = [str(row.passenger_id) for row in _limited(rows)]
            return classify.by_features(conn, names, feature_rows.from_structs(rows), flagging)
    raise Invalid(_SHAPE)


def answer(classified: Classifications, accept: str) -> Response:
    """JSON, or for a caller who accepts it an Arrow stream, with the other fields in a header."""
    if ARROW not in accept:
        document = classified.heading() | {"results": classified.rows()}
        return Response(msgspec.json.encode(document), media_type="application/json")
    stream = classified.frame().write_ipc_stream(None).getvalue()
    return Response(stream, headers={"X-Scored": msgspec.json.encode(classified.heading()).decode()}, media_type=ARROW)


def _read_json(content: bytes) -> Body:
    """The body's type has no place for deep nesting, so the first bracket too many ends the reading."""
    if len(content) > _MOST_VALUES and content.count(b",") > _MOST_VALUES:  # before millions of tiny values take memory
        raise _too_many()
    try:
        return _decode(content)
    except msgspec.ValidationError as error:
        raise Invalid(f"{str(error)[:300]}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Invalid(f"The body is not valid JSON. {_SHAPE}") from None


def _read_table(content: bytes) -> pl.DataFrame:
    parts: list[pl.DataFrame] = []
    for part in sent_tables.read(content, MAX_ROWS):
        parts.append(part)
        if sum(map(len, parts)) > MAX_ROWS:
            raise _too_many()
    return pl.concat(parts)


def _classify_table(conn: Connection, table: pl.DataFrame, flagging: Flagging) -> Classifications:
    """A table holds trips, feature rows, or nothing but the ids of stored passengers."""
    if "departure_date" in table:
        return classify.by_trips(conn, frames.read(Kind.TRIPS, table), flagging)
    ids = table.get_column("passenger_id", default=None)
    if ids is None or ids.has_nulls() or not (ids.dtype.is_integer() or ids.dtype in (pl.String, pl.Categorical)):
        raise Invalid("The table needs a column passenger_id, with text in every row.")
    ids = ids.cast(pl.String)
    if (ids.str.len_bytes() > 4 * feature_rows.LONGEST_ID).any():
        raise Invalid(f"A passenger_id has at most {feature_rows.LONGEST_ID} characters.")
    if table.width == 1:
        return classify.by_id(conn, ids, flagging)
    return classify.by_features(conn, ids, feature_rows.from_frame(table), flagging)


def _limited(rows: T) -> T:
    if len(rows) > MAX_ROWS:
        raise _too_many()
    return rows


def _too_many() -> TooLarge:
    return TooLarge(f"A request holds at most {MAX_ROWS:,} rows. Send them in several.")
