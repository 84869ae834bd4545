"""Passengers' features and scores as rows, opt-outs and campaigns. The next scoring job fills the rows."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_FEATURES = (
    *("days_since_last_trip", "trips", "spend", "age", "holiday_share", "workday_share", "weekend_share"),
    *("idle_share", "normal_share", "busy_share", "first_share", "business_share", "economy_share", "mean_discount"),
    *("days_since_first_trip", "lifetime_trips", "lifetime_travel_days", "lifetime_spend"),
    *("recent_trips", "recent_spend", "weighted_trips", "weighted_spend"),
    *("last_gap_days", "gap_deviation_days", "last_fare", "highest_fare"),
    *("previous_days_since_last_trip", "previous_trips", "previous_spend"),
)

_REPORT = f"""
CREATE VIEW report_passengers AS
SELECT s.passenger_id, r.as_of, r.model_version, s.segment, s.probability,
    s.segment = 'potential_high' AS potential_high_value, s.previous_segment, s.lapse_probability, s.expected_spend,
    CASE WHEN s.flagged AND o.passenger_id IS NULL THEN s.list END AS list, s.at_stake, s.reasons, s.scored_on,
    o.passenger_id IS NOT NULL AS opted_out, {", ".join(f"s.{name}" for name in _FEATURES)}
FROM scoring_runs r
JOIN passenger_scores s ON s.run_id = r.id
LEFT JOIN opt_outs o ON o.passenger_id = s.passenger_id
WHERE r.is_current
"""


def upgrade() -> None:
    _create_scores()
    _create_campaigns()
    op.execute(_REPORT)
    op.execute("DELETE FROM derived_frames WHERE name LIKE 'passenger scores%'")


def _create_scores() -> None:
    op.create_table(
        "scoring_runs",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("is_current", sa.Boolean, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("as_of", sa.Date, nullable=False),
        sa.Column("model_version", sa.Integer, nullable=False),
        sa.Column("rules", sa.LargeBinary, nullable=False),
        sa.Column("totals", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_scoring_runs"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "passenger_scores",
        sa.Column("run_id", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("passenger_id", _ID, nullable=False),
        sa.Column("segment", sa.Text, nullable=False),
        sa.Column("previous_segment", sa.Text),
        sa.Column("probability", sa.Double),
        sa.Column("lapse_probability", sa.Double),
        sa.Column("expected_spend", sa.Double),
        sa.Column("scored_on", sa.Text),
        sa.Column("high", sa.Boolean),
        sa.Column("list", sa.Text),
        sa.Column("chance", sa.Double),
        sa.Column("flagged", sa.Boolean, nullable=False),
        sa.Column("at_stake", sa.Double),
        sa.Column("reasons", sa.Text),
        *(sa.Column(name, sa.Double) for name in _FEATURES),
        sa.PrimaryKeyConstraint("run_id", "passenger_id", name="pk_passenger_scores"),
    )
    by_chance = [
        "run_id",
        "high",
        "chance",
        "list",
        "at_stake",
        "trips",
        "spend",
        "days_since_last_trip",
        "passenger_id",
    ]
    by_money, flagged = (
        ["run_id", "high", "at_stake", "chance", "list", "passenger_id"],
        sa.column("flagged") == sa.true(),
    )
    op.create_index("ix_passenger_scores_chance", "passenger_scores", by_chance)
    op.create_index("ix_passenger_scores_money", "passenger_scores", by_money)
    op.create_index(
        "ix_passenger_scores_reasons",
        "passenger_scores",
        [*by_chance, "reasons"],
        sqlite_where=flagged,
        postgresql_where=flagged,
    )
    op.create_table(
        "opt_outs",
        sa.Column("passenger_id", _ID, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("passenger_id", name="pk_opt_outs"),
    )


def _create_campaigns() -> None:
    op.create_table(
        "campaigns",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("selection", sa.JSON, nullable=False),
        sa.Column("as_of", sa.Date, nullable=False),
        sa.Column("window_days", sa.Integer, nullable=False),
        sa.Column("model_version", sa.Integer, nullable=False),
        sa.Column("threshold", sa.Double, nullable=False),
        sa.Column("rule", sa.LargeBinary, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_campaigns"),
        sa.UniqueConstraint("name", name="uq_campaigns_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "campaign_members",
        sa.Column("campaign_id", sa.Integer, nullable=False),
        sa.Column("rank", sa.Integer, nullable=False),
        sa.Column("passenger_id", _ID, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("reasons", sa.Text, nullable=False),
        sa.Column("days_since_last_trip", sa.Integer, nullable=False),
        sa.Column("trips", sa.Integer, nullable=False),
        sa.Column("spend", sa.Double, nullable=False),
        sa.Column("group", sa.Text, nullable=False),
        sa.Column("previous_segment", sa.Text),
        sa.Column("expected_spend", sa.Double, nullable=False),
        sa.Column("at_stake", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(
            ["campaign_id"], ["campaigns.id"], name="fk_campaign_members_campaign_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("campaign_id", "rank", name="pk_campaign_members"),
    )
    op.create_index("ix_campaign_members_passenger_id", "campaign_members", ["passenger_id"])
