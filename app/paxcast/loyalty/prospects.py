"""The ranked list of passengers to win over, and the sizes of the segments."""

import hashlib
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection

from paxcast.loyalty import classifications, classify, population
from paxcast.loyalty.population import Population
from paxcast.loyalty.schemas import Flagging, ProspectList, ProspectPage, ProspectQuery, Segments
from paxcast_models.passenger.columns import RFM


def page(conn: Connection, query: ProspectPage) -> ProspectList:
    stored = population.load(conn, query.as_of)
    rows, threshold = _choose(stored, query), classifications.least_probability(stored, query)
    if len(rows) == query.top:
        threshold = float(stored.scores.probability[rows[-1]])
    shown = _describe(stored, query, rows[query.offset : query.offset + query.limit], query.offset)
    results = shown.with_columns(pl.col("reasons").str.split(classifications.REASON_SEPARATOR)).to_dicts()
    heading = classifications.heading(stored, stored.context.as_of, threshold)
    return ProspectList.model_validate(heading | {"total": len(rows), "results": results})


def frame(conn: Connection, query: ProspectQuery) -> pl.DataFrame:
    """Every page, with the fields of `schemas.Prospect` and `as_of`."""
    stored = population.load(conn, query.as_of)
    return _describe(stored, query, _choose(stored, query), 0).with_columns(as_of=stored.context.as_of)


def segments(conn: Connection, as_of: date | None = None) -> Segments:
    everyone = classify.everyone(conn, Flagging(as_of=as_of))
    table = everyone.population.table.select(*RFM, segment=everyone.segments)
    found = table.group_by("segment").agg(pl.col(*RFM).mean(), passengers=pl.len())
    sizes = found.rows_by_key("segment", named=True, unique=True)
    nobody = {"passengers": 0, **dict.fromkeys(RFM)}
    results = [
        {"segment": name, **sizes.get(classifications.SEGMENTS.index(name), nobody)}
        for name in ("high", "potential_high", "low", "dormant")
    ]
    return Segments.model_validate(everyone.heading() | {"results": results})


def _choose(stored: Population, query: ProspectQuery) -> NDArray[np.intp]:
    """The rows of the population's table that pass the filters, likeliest first."""
    conditions = [pl.col("probability").fill_nan(-1) >= classifications.least_probability(stored, query)]
    if query.min_trips is not None:
        conditions.append(pl.col("trips") >= query.min_trips)
    if query.min_spend is not None:
        conditions.append(pl.col("spend") >= query.min_spend)
    if query.max_days_since_last_trip is not None:
        conditions.append(pl.col("days_since_last_trip") <= query.max_days_since_last_trip)
    passes = stored.table.select(pl.all_horizontal(conditions).fill_null(False)).to_series().to_numpy()
    rows: NDArray[np.intp] = stored.ranking[passes[stored.ranking]]
    if query.reason:
        says_so = [query.reason.casefold() in text.casefold() for text in stored.model.reason_texts]
        rows = rows[np.array([*says_so, False])[stored.scores.reasons[rows]].any(axis=1)]
    return rows[: query.top]


def _describe(stored: Population, query: ProspectQuery, rows: NDArray[np.intp], skipped: int) -> pl.DataFrame:
    chosen = stored.table[rows]
    held_out = np.zeros(len(rows), bool)
    if query.control_share:
        held_out = _draws(query.campaign or "", chosen["passenger_id"].to_list()) < query.control_share
    return chosen.select(
        (pl.int_range(pl.len()) + skipped + 1).alias("rank"),
        "passenger_id",
        "probability",
        classifications.reason_column(stored, stored.scores.reasons[rows]).alias("reasons"),
        *RFM,
        pl.Series("group", ["contact", "control"]).gather(held_out.view(np.uint8)),
    )


def _draws(campaign: str, passenger_ids: list[str]) -> NDArray[np.float64]:
    """Uniform on [0, 1), and fixed by campaign and id alone: nobody changes group when the list changes."""
    digests = (hashlib.blake2b(f"{campaign}\0{name}".encode(), digest_size=4).digest() for name in passenger_ids)
    return np.frombuffer(b"".join(digests), ">u4").astype(np.float64) / 2**32
