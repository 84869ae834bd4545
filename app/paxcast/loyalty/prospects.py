"""The lists of passengers to grow, to win back and to keep, with their groups, and the sizes of the segments."""

from collections.abc import Iterator
from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.loyalty import scorer as scorers
from paxcast.loyalty import scores
from paxcast.loyalty.campaigns import service as campaigns
from paxcast.loyalty.lists import Ranking
from paxcast.loyalty.schemas import ProspectList, ProspectPage, ProspectQuery, Segments, SegmentSize
from paxcast.loyalty.scorer import Scorer
from paxcast_models.passenger.campaigns import draw_groups
from paxcast_models.passenger.labels import HIGH_SHARE


def page(conn: Connection, query: ProspectPage) -> ProspectList:
    if query.campaign and campaigns.answers(conn, query):
        return campaigns.members(conn, query.campaign, query)
    ranking = Ranking(conn, scorers.load(conn, query.as_of), query)
    rows = ranking.describe(ranking.ids(query.offset, query.limit), query.offset)
    return campaigns.as_list(ranking.summary(), _grouped(conn, query, ranking, rows))


def frame(conn: Connection, query: ProspectQuery) -> pl.DataFrame:
    """Every page, as the columns of a file."""
    if query.campaign and campaigns.answers(conn, query):
        return campaigns.frame(conn, query.campaign)
    ranking = Ranking(conn, scorers.load(conn, query.as_of), query)
    rows = _grouped(conn, query, ranking, ranking.describe(ranking.ids()))
    return campaigns.as_file(rows, ranking.scorer.context.as_of)


def segments(conn: Connection, as_of: date | None = None) -> Segments:
    scorer = scorers.load(conn, as_of)
    totals = scores.totals(conn, scorer).rows_by_key("segment", named=True, unique=True)
    described = {
        "window_days": scorer.context.window_days,
        "high_value": _high_value(scorer),
        "comparison": scorer.model.summary,
        "results": list(_sizes(totals)),
    }
    return Segments.model_validate(scorer.heading(scorer.model.threshold) | described)


def _grouped(conn: Connection, query: ProspectQuery, ranking: Ranking, rows: pl.DataFrame) -> pl.DataFrame:
    """Members of a kept campaign of that name stay in their group, and the others are drawn as for a new one."""
    groups = campaigns.groups(conn, query.campaign)
    if query.control_share:
        others = (listed := ranking.ids()).filter(~listed.is_in(groups["passenger_id"].implode()))
        groups = pl.concat(
            [groups, pl.DataFrame([others, draw_groups(others, query.control_share, query.campaign or "")])]
        )
    return rows.join(groups, on="passenger_id", how="left", maintain_order="left").with_columns(
        pl.col("group").fill_null("contact")
    )


def _sizes(totals: dict[str, dict[str, float]]) -> Iterator[SegmentSize]:
    for segment in ("high", "potential_high", "low", "dormant"):
        sums = totals.get(segment, {"passengers": 0, "travelled": 0})
        counted = {"days_since_last_trip": sums["travelled"], "trips": sums["passengers"], "spend": sums["passengers"]}
        means = {name: sums[name] / count if count else None for name, count in counted.items()}
        yield SegmentSize.model_validate({"segment": segment, "passengers": sums["passengers"], **means})


def _high_value(scorer: Scorer) -> str:
    rule, window = scorer.rules.current, f"the last {scorer.context.window_days} days"
    if rule.clusters:
        return f"High value is a cluster of passengers who beat the average in recency, trips and spend over {window}."
    trips, spend = rule.example()
    return (
        f"High value is the top {HIGH_SHARE:.0%} of those who travelled in {window}, by a mix of spend, trips and "
        f"recency. With {trips:,} {'trip' if trips == 1 else 'trips'}, that takes a spend of about {spend:,.0f}."
    )
