"""The columns of a feature row: what is known of one passenger on one day."""

RFM = ("days_since_last_trip", "trips", "spend")
"""Recency, frequency and money. Trips and spend count the window that ends on the day."""

DAY_SHARES = ("holiday_share", "workday_share", "weekend_share")
HOUR_SHARES = ("idle_share", "normal_share", "busy_share")
CABIN_SHARES = ("first_share", "business_share", "economy_share")

ATTRIBUTES = ("age", *DAY_SHARES, *HOUR_SHARES, *CABIN_SHARES, "mean_discount")
"""Any may be unknown."""

PAPER_ATTRIBUTES = (*ATTRIBUTES, "trips")

OLDEST = 120
"""A greater age comes from a placeholder such as 1900, and is taken as unknown."""

HIGHEST_DISCOUNT = 3.0
"""A discount is the share of the full fare that was paid, which surcharges can take past 1."""

HISTORY = (
    "days_since_first_trip",
    "lifetime_trips",
    "lifetime_travel_days",
    "lifetime_spend",
    "recent_trips",
    "recent_spend",
    "weighted_trips",
    "weighted_spend",
)
"""Recent is the last half of the window. Weighted is every trip, counting half as much for each window of its age."""

PREVIOUS = ("previous_days_since_last_trip", "previous_trips", "previous_spend")
"""`RFM` as it stood one window earlier. Its days are unknown for somebody who had not travelled by then."""

RHYTHM = ("last_gap_days", "gap_deviation_days", "last_fare", "highest_fare", *PREVIOUS)
"""Gaps lie between days of travel, so it takes two such days to have one, and three to have a deviation."""

FEATURES = (*RFM, *ATTRIBUTES, *HISTORY, *RHYTHM)

COUNTS = (
    "days_since_last_trip",
    "trips",
    "days_since_first_trip",
    "lifetime_trips",
    "lifetime_travel_days",
    "recent_trips",
    "last_gap_days",
    "previous_days_since_last_trip",
    "previous_trips",
)
"""The features that are whole numbers."""

MONEY = tuple(name for name in FEATURES if name.endswith(("spend", "fare")))

RANGES = (
    dict.fromkeys(FEATURES, (0.0, 1e7))
    | dict.fromkeys((*DAY_SHARES, *HOUR_SHARES, *CABIN_SHARES), (0.0, 1.0))
    | dict.fromkeys(MONEY, (-1e18, 1e18))
    | {"age": (0.0, OLDEST), "mean_discount": (0.0, HIGHEST_DISCOUNT)}
)
"""The least and the greatest value of each feature."""

AT_LEAST = {"days_since_first_trip": "days_since_last_trip", "lifetime_trips": "trips"}
"""Features that cannot be less than another."""
