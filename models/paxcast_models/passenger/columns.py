"""The columns of a feature row: what is known of one passenger on one day."""

RFM = ("days_since_last_trip", "trips", "spend")
"""Recency, frequency and money. Trips and spend count the window that ends on the day."""

DAY_SHARES = ("holiday_share", "workday_share", "weekend_share")
HOUR_SHARES = ("idle_share", "normal_share", "busy_share")
CABIN_SHARES = ("first_share", "business_share", "economy_share")

ATTRIBUTES = ("age", *DAY_SHARES, *HOUR_SHARES, *CABIN_SHARES, "mean_discount")
"""With `trips`, the paper's twelve attributes. Any may be unknown."""

OLDEST = 120
"""A greater age comes from a placeholder such as 1900, and is taken as unknown."""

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

FEATURES = (*RFM, *ATTRIBUTES, *HISTORY)

COUNTS = (
    "days_since_last_trip",
    "trips",
    "days_since_first_trip",
    "lifetime_trips",
    "lifetime_travel_days",
    "recent_trips",
)
"""The features that are whole numbers."""
