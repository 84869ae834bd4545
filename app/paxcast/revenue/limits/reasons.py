"""Each limit's status, and its reason in a sentence. These read `Limits.products`, with the leg's name as `on`."""

import polars as pl

from paxcast.revenue.limits.schemas import LimitStatus
from paxcast_models.control.products import LEAST_HISTORY, MAX_LEGS, MAX_PRODUCTS, MAX_SEATS, Obstacle


def status() -> pl.Expr:
    available, left = pl.col("seats_available"), pl.col("seats_left")
    return _first(
        (available.is_null(), pl.lit(LimitStatus.NO_ADVICE.value)),
        (left == 0, pl.lit(LimitStatus.SOLD_OUT.value)),
        (available == 0, pl.lit(LimitStatus.CLOSED.value)),
        (available < left, pl.lit(LimitStatus.LIMITED.value)),
        (pl.lit(True), pl.lit(LimitStatus.OPEN.value)),
    )


def reason() -> pl.Expr:
    state, value, price = pl.col("status"), pl.coalesce("marginal_revenue", "fare"), _money("bid_price")
    worth = _first(
        (
            pl.col("marginal_revenue") < pl.col("fare"),
            pl.format(
                "its fare of {}, which nets {} since some would pay more,", _money("fare"), _money("marginal_revenue")
            ),
        ),
        (pl.lit(True), pl.format("its fare of {}", _money("fare"))),
    )
    seats, passengers = _count("kept", "seat"), _count("kept_for", "expected passenger")
    keeps = _first(
        (
            pl.col("kept_for") > 0.5,
            pl.format("Keeps {} on {} for {} paying {} or more.", seats, "on", passengers, _money("kept_for_fare")),
        ),
        (
            pl.lit(True),
            pl.format(
                "Keeps {} on {}: by then its legs are worth more to other journeys than {}.",
                seats,
                "on",
                _money("fare"),
            ),
        ),
    )
    advice = _first(
        (state == LimitStatus.SOLD_OUT.value, pl.format("0 seats are left on {}.", "on")),
        (
            state == LimitStatus.OPEN.value,
            pl.format(
                "Open for the {} left, at a fare of {} against a bid price of {}.",
                _count("seats_left", "seat"),
                _money("fare"),
                price,
            ),
        ),
        (value < 0, pl.format("Closed: {} loses money.", worth)),
        (
            (state == LimitStatus.CLOSED.value) & (value < pl.col("bid_price")),
            pl.format("Closed: {} is below the bid price of {}. {}", worth, price, keeps),
        ),
        (pl.lit(True), keeps),
    )
    doubt = pl.when(~pl.col("demand_known") & (pl.col("seats_left") > 0)).then(
        pl.lit("Some demand is extrapolated to days on which it has seldom been open.")
    )
    obstacles = [
        (pl.col("obstacle") == name.value, pl.format("No limit: {}", why)) for name, why in _obstacles().items()
    ]
    return _first(*obstacles, (pl.lit(True), pl.concat_str(advice, doubt, separator=" ", ignore_nulls=True)))


def _obstacles() -> dict[Obstacle, pl.Expr]:
    history = _count("past_departures", "past departure")
    return {
        Obstacle.TOO_LARGE: pl.lit(
            f"a departure may have {MAX_LEGS} legs, {MAX_PRODUCTS:,} products and {MAX_SEATS:,} seats at most."
        ),
        Obstacle.STALE: pl.format(
            "the feed is stale. This departure's sales are up to {} old.", _count("snapshot_age", "day")
        ),
        Obstacle.NOT_RUNNING: pl.lit("it is cancelled, or has left the feed."),
        Obstacle.NO_CAPACITY: pl.lit("it has no capacity. Give one in the timetable or the sales."),
        Obstacle.NO_FARE: pl.lit("it has no fare. Give one in the sales."),
        Obstacle.THIN_HISTORY: pl.format(f"its history is thin, with {{}} where {LEAST_HISTORY} are needed.", history),
        Obstacle.LADDER: pl.lit("its sales show a ladder of fares without fences. Give its frat5 in the timetable."),
    }


def _first(*cases: tuple[pl.Expr, pl.Expr]) -> pl.Expr:
    """The value of the first case whose condition holds."""
    return pl.coalesce(pl.when(condition).then(value) for condition, value in cases)


def _count(column: str, noun: str) -> pl.Expr:
    number = pl.col(column).round().cast(pl.Int64)
    return pl.format("{} {}", number, pl.when(number == 1).then(pl.lit(noun)).otherwise(pl.lit(f"{noun}s")))


def _money(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.strip_suffix(".0")
