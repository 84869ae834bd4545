"""What came of a campaign. Every member counts in the group that they were drawn for, even if they opted out since."""

from dataclasses import asdict, replace
from datetime import timedelta

import numpy as np
import polars as pl
import sqlalchemy as sa

from paxcast.loyalty.campaigns import service, tables
from paxcast.loyalty.campaigns.schemas import CampaignReport, Effect, GroupResult, Verdict
from paxcast.loyalty.context import FeatureContext, active_source, latest_day
from paxcast.platform.store import bulk
from paxcast_models import codec
from paxcast_models.passenger.campaigns import LEAST_GROUP, estimate_effect
from paxcast_models.passenger.dated_rows import TOLERANCE
from paxcast_models.passenger.features import as_columns, is_active
from paxcast_models.passenger.labels import ValueRule

_EARLIEST = 0.1  # of the window: before this, no difference is called real


def report(conn: sa.Connection, name: str) -> CampaignReport:
    stored = service.stored(conn, name)
    campaign, window = service.describe(conn, stored), stored.window_days
    days, slack = min(max(((latest_day(conn) or stored.as_of) - stored.as_of).days, 0), window), 0
    if active_source(conn) == "features":  # a feature row tells of a whole window, or of nothing
        days, slack = window * (days >= (1 - TOLERANCE) * window), round(TOLERANCE * window)
    through = stored.as_of + timedelta(days)

    members = bulk.read(conn, sa.select(tables.members).filter_by(campaign_id=stored.id))
    context = replace(
        FeatureContext.of(conn, through, max(days, 1)), as_of=through, rows_until=through + timedelta(slack)
    )
    found = context.features_of(conn, members["passenger_id"])
    since = as_columns(members.select("passenger_id").join(found, on="passenger_id", how="left", maintain_order="left"))
    travelled = is_active(since, days)
    is_high = travelled & codec.decode(stored.rule, ValueRule).is_high(since)
    outcomes = members.with_columns(
        trips_since=np.where(travelled, since["trips"], 0),
        spend_since=np.where(travelled, since["spend"], 0),
        happened=is_high != (campaign.list == "keep"),
    )

    trips = spend = None
    if days and min(campaign.contact, campaign.control) >= LEAST_GROUP:
        trips, spend = _effect(outcomes, "trips_since"), _effect(outcomes, "spend_since")
    verdict, summary = _conclusion(trips, spend, days, window)
    return CampaignReport(
        campaign=campaign,
        through=through,
        days=days,
        complete=days == window,
        verdict=verdict,
        summary=summary,
        groups=_groups(outcomes, complete=days == window),
        trips=trips,
        spend=spend,
    )


def _effect(outcomes: pl.DataFrame, measure: str) -> Effect:
    before = outcomes.select("expected_spend", "trips").to_numpy()
    return Effect(
        **asdict(estimate_effect(outcomes[measure].to_numpy(), (outcomes["group"] == "contact").to_numpy(), before))
    )


def _groups(outcomes: pl.DataFrame, *, complete: bool) -> list[GroupResult]:
    means = outcomes.group_by("group").agg(
        pl.mean("expected_spend"),
        passengers=pl.len(),
        predicted_share=pl.mean("probability"),
        actual_share=pl.mean("happened") if complete else None,
        spend=pl.mean("spend_since"),
        trips=pl.mean("trips_since"),
    )
    return [GroupResult(**row) for row in means.sort("group").to_dicts()]


def _conclusion(trips: Effect | None, spend: Effect | None, days: int, window: int) -> tuple[Verdict, str]:
    passed = f"{days} of the window's {window} days"
    if days < _EARLIEST * window:
        return "too_early", f"It is too early to tell: the data covers {passed}."
    if trips is None or spend is None:
        return "no_control", f"Nobody can say what the campaign did: it takes {LEAST_GROUP} passengers in each group."
    findings = f"{_finding('spend', spend, ',.2f')} {_finding('trips', trips, '.2f')}"
    verdict: Verdict = "higher" if spend.low > 0 else "lower" if spend.high < 0 else "within_chance"
    if days == window:
        return verdict, findings
    if verdict == "within_chance":
        return "too_early", f"It is too early to tell for spend, after {passed}. {findings}"
    return verdict, f"This is after {passed}, and may yet change. {findings}"


def _finding(measure: str, effect: Effect, digits: str) -> str:
    return (
        f"In {measure}, contact differs from control by {effect.difference:+{digits}} a passenger (95% interval "
        f"{effect.low:+{digits}} to {effect.high:+{digits}}), which is "
        f"{'within chance' if effect.low <= 0 <= effect.high else 'more than chance'}."
    )
