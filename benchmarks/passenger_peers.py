"""What an analyst would write instead of Paxcast, with pandas, lifetimes, scikit-learn and LightGBM.

Nothing here uses Paxcast's code, so `outcomes` also checks its labels.

    python benchmarks/passenger_peers.py URL    the feature query that passenger_speed.py times
"""

import contextlib
import sys
import warnings

import numpy as np
import pandas as pd
import sqlalchemy as sa

WEIGHTS = [0.0862, 0.2701, 0.6437]


def aged(trips, day):
    """The trips up to `day`, oldest first, with their age in days."""
    ages = (pd.Timestamp(day) - trips.departure_date).dt.days
    return trips.assign(ago=ages)[ages >= 0].sort_values("ago", ascending=False)


def outcomes(trips, day, window):
    """For those who are active on `day`: their value, and whether they are high value then and one window later."""

    def rfm(end):
        recent = aged(trips, end).query("ago < @window", local_dict={"window": window})
        table = recent.groupby("passenger_id").agg(r=("ago", "min"), f=("ago", "size"), m=("fare", "sum"))
        return table.assign(r=-table.r)

    now = rfm(day)
    later = rfm(pd.Timestamp(day) + pd.Timedelta(days=window)).reindex(now.index).fillna({"r": -window, "f": 0, "m": 0})
    least, most = now.min(), pd.Series({"r": now.r.max(), "f": now.f.quantile(0.99), "m": now.m.quantile(0.99)})
    value, value_later = (((table - least) / (most - least)).clip(0, 1) @ WEIGHTS for table in (now, later))
    line = value.quantile(0.8)
    labels = {"high": value > line, "high_later": value_later > line, "last_spend": now.m, "later_spend": later.m}
    return pd.DataFrame({"value": value, **labels})


def attributes(past, window, holidays=()):
    """The paper's twelve attributes, as far as the columns allow, and spend."""
    trips = past[past.ago < window]
    holiday = trips.departure_date.isin(pd.to_datetime(list(holidays)))
    weekend = (trips.departure_date.dt.dayofweek > 4) & ~holiday
    each = {"holiday": holiday, "weekend": weekend, "workday": ~holiday & ~weekend}
    if "departure_time" in trips:
        hour = trips.departure_time.str[:2].astype(int)
        each |= {"idle": ~hour.between(7, 20), "busy": hour.isin([7, 8, 9, 10, 17, 18, 19])}
        each["normal"] = ~each["idle"] & ~each["busy"]
    if "cabin" in trips:
        each |= {cabin: trips.cabin == cabin for cabin in ("first", "business", "economy")}
        each |= {"discount": trips.discount, "age": trips.departure_date.dt.year - trips.birth_year}
    means = pd.DataFrame(each).groupby(trips.passenger_id).mean()
    return means.join(trips.groupby("passenger_id").fare.agg(trips="size", spend="sum"))


def history(past, window):
    fading = 0.25 ** (past.ago / window)
    sums = {"faded_trips": fading, "faded_spend": fading * past.fare}
    for part in (2, 4):
        inside = past.ago < window / part
        sums |= {f"trips_{part}": inside, f"spend_{part}": inside * past.fare}
    passengers = past.groupby("passenger_id")
    return (
        pd.DataFrame(sums)
        .groupby(past.passenger_id)
        .sum()
        .join(
            [
                passengers.ago.agg(recency="min", tenure="max"),
                passengers.fare.agg(["size", "sum", "mean", "max", "last"]),
            ]
        )
    )


def rhythm(past):
    days = past[["passenger_id", "ago"]].drop_duplicates()
    gaps = -days.groupby("passenger_id").ago.diff()
    return gaps.groupby(days.passenger_id).agg(gap="mean", gap_spread="std", last_gap="last")


def buy_till_you_die(past, window):
    """Trips, fare and spend in the next window, by BG/NBD and Gamma-Gamma."""
    from lifetimes import BetaGeoFitter, GammaGammaFitter
    from lifetimes.utils import ConvergenceError

    days = past.groupby(["passenger_id", "ago"], as_index=False).fare.sum().groupby("passenger_id")
    count, fare = days.size(), days.fare.mean()
    weeks = count - 1, (days.ago.max() - days.ago.min()) / 7, (days.ago.max() + 1) / 7
    for penalty in (0.001, 0.01, 0.1):  # the first under which it converges
        with contextlib.suppress(ConvergenceError), contextlib.redirect_stdout(None):
            trips = BetaGeoFitter(penalty).fit(*weeks).predict(window / 7, *weeks)
            if trips.notna().mean() > 0.999:
                break
    relative, paid = fare / fare[fare > 0].median(), fare > 0
    money = GammaGammaFitter(0.0001).fit(count[paid], relative[paid], q_constraint=True)
    fares = money.conditional_expected_average_profit(count, relative) * fare[paid].median()
    trips = trips.fillna(trips.median()).clip(lower=0)
    return pd.DataFrame({"next_trips": trips, "next_fare": fares, "next_spend": trips * fares})


def scores(trips, day, window, holidays):
    """Each peer's score for being high value one window after `day`, and its forecast of spend if it has one.

    Those that learn do so from everybody who was active one window before, and two if the trips reach that far.
    """
    from lightgbm import LGBMClassifier, LGBMRegressor
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import QuantileTransformer

    def table(end):
        past = aged(trips, end)
        parts = [
            attributes(past, window, holidays),
            history(past, window),
            rhythm(past),
            buy_till_you_die(past, window),
        ]
        x = outcomes(trips, end, window).join(parts)
        x = x.assign(
            trend=(x.spend_2 + 1) / (x.spend + 2), overdue=x.recency / x.gap, pace=x["sum"] / (x.tenure + window / 6)
        )
        return x.fillna(-1).astype(float)

    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        ends = [pd.Timestamp(day) - pd.Timedelta(days=back * window) for back in (1, 2)]
        ends = [end for end in ends if end == ends[0] or (end - trips.departure_date.min()).days > 0.95 * window]
        labelled, labels = pd.concat(map(table, ends)), ["high_later", "later_spend"]
        before, now = labelled.drop(columns=labels), table(day).drop(columns=labels)
    logistic = make_pipeline(
        QuantileTransformer(n_quantiles=200, random_state=0), LogisticRegression(C=0.5, max_iter=500)
    )
    sizes = {"n_estimators": 250, "learning_rate": 0.025, "num_leaves": 8, "min_child_samples": 30}
    restraint = {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.5, "reg_lambda": 10}
    settings = sizes | restraint | {"random_state": 0, "n_jobs": 1, "verbose": -1}
    models = logistic, LGBMClassifier(**settings)
    linear, boosted = (model.fit(before, labelled.high_later).predict_proba(now)[:, 1] for model in models)
    spend = LGBMRegressor(objective="tweedie", **settings).fit(before, labelled.later_spend.clip(lower=0)).predict(now)
    found = {
        "rank by spend": (now.spend, now.spend),
        "rank by value": (now.value, np.nan),
        "BG/NBD + Gamma-Gamma": (now.next_spend, now.next_spend),
        "LightGBM": (boosted, spend),
        "logistic + LightGBM": ((linear + boosted) / 2, np.nan),
    }
    return {name: pd.DataFrame({"score": score, "spend": spend}, now.index) for name, (score, spend) in found.items()}


def engine(url):
    return sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))


def stored_features(url):
    """A feature row per passenger from a table with a row per trip."""
    trips = pd.read_sql("SELECT * FROM plain_trips", engine(url), parse_dates=["departure_date"])
    past = trips.assign(ago=(trips.departure_date.max() - trips.departure_date).dt.days)
    return history(past, 365).join([attributes(past, 365), rhythm(past)])


if __name__ == "__main__":
    stored_features(sys.argv[1])
