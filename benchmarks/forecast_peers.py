"""What a team would write instead: a global LightGBM on the stored curves, and a bare route over a table of forecasts.

    python benchmarks/forecast_peers.py forecast OUT.csv SERIES TREES LEAVES
    python benchmarks/forecast_peers.py serve PORT

Both use the database at PAXCAST_DATABASE_URL. LightGBM may take Paxcast's shortcuts: it reads the packed curves with
Paxcast's own reader, and learns from a sample of SERIES series, whose older history is all that it reads.
"""

import os
import sys
from datetime import timedelta

import sqlalchemy as sa

TRAINED_LEADS = [1, 3, 7, 14, 28, 56]
LOOK_BACK = 120  # days of departures that the inputs rest on


def connect():
    return sa.create_engine(os.environ["PAXCAST_DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:"))


def read_cube(conn, **chosen):
    """Sales (days, series, leads), the series' ids, and the days."""
    import numpy as np

    from paxcast.data.sales import curves

    found = curves.read(conn, **chosen)
    ids, series = np.unique(found.series_id, return_inverse=True)
    day = found.departure_date.astype(int)
    cube = np.full((np.ptp(day) + 1, len(ids), found.sales.shape[1]), np.nan, np.float32)
    cube[day - day.min(), series] = found.sales
    return cube, ids, np.arange(day.min(), day.max() + 1)


def features(cube, dates, lead, days):
    """Inputs (days * series, features) at `lead` for these positions in `cube`; their scale, and sales in hand."""
    import numpy as np

    def mean(values, lags):
        total, count = np.zeros((2, len(days), cube.shape[1]), np.float32)
        for lag in lags:
            past = values[days - lag]
            total += np.nan_to_num(past)
            count += ~np.isnan(past)
        return total / np.where(count, count, np.nan)

    final, held = cube[..., 0].copy(), cube[..., lead].copy()
    weekly, month = -(-lead // 7) * 7 + 7 * np.arange(8), lead + np.arange(28)
    scale, in_hand = mean(final, month) + 5, held[days]
    tickets = [in_hand, in_hand - mean(held, weekly), in_hand - mean(held, month)]
    tickets += [mean(final - held, lags) for lags in (weekly, month, month[:7])]
    tickets += [in_hand - cube[days, :, min(lead + back, cube.shape[2] - 1)] for back in (1, 3, 7, 14)]
    columns = np.broadcast_arrays(*(values / scale for values in tickets), scale, lead, dates[days, None] % 7)
    return np.stack(columns, axis=-1, dtype=np.float32).reshape(scale.size, -1), scale.ravel(), in_hand.ravel()


def forecast(out, sampled, trees, leaves):
    import lightgbm
    import numpy as np
    import polars as pl

    from paxcast.data.sales import curves, series
    from paxcast.platform.store.database import open_database

    with open_database(os.environ["PAXCAST_DATABASE_URL"]) as db, db.read() as conn:
        names, today = series.find(conn), curves.latest_day(conn)
        sample = names["series_id"].sample(min(int(sampled), names.height), seed=0)
        history, _, past_dates = read_cube(conn, series_ids=sample.to_list(), last=today)
        cube, ids, dates = read_cube(conn, first=today - timedelta(LOOK_BACK))

    departed, parts = np.arange(LOOK_BACK, len(history)), []
    for lead in TRAINED_LEADS:
        x, scale, in_hand = features(history, past_dates, lead, departed)
        y = (history[departed, :, 0].ravel() - in_hand) / scale
        parts.append([values[~np.isnan(y)] for values in (x, y, scale)])
    x, y, scale = map(np.concatenate, zip(*parts, strict=True))
    settings = {"objective": "l1", "num_leaves": int(leaves), "learning_rate": 6 / int(trees), "max_bin": 63}
    model = lightgbm.train(settings | {"verbose": -1}, lightgbm.Dataset(x, y, weight=scale), int(trees))

    found = []
    for lead in range(1, len(dates) - LOOK_BACK):
        x, scale, in_hand = features(cube, dates, lead, np.array([LOOK_BACK + lead]))
        final = in_hand + model.predict(x) * scale
        found.append(pl.DataFrame({"series_id": ids, "departure_date": today + timedelta(lead), "forecast": final}))
    names.join(pl.concat(found).drop_nans().cast({"series_id": names["series_id"].dtype}), on="series_id").write_csv(
        out
    )


def serve(port):
    import uvicorn
    from fastapi import FastAPI

    app, engine = FastAPI(), connect()
    select = sa.text("SELECT * FROM bare WHERE service = :service AND cabin = :cabin AND departure_date = :day")

    @app.get("/healthz")
    def health():
        return {}

    @app.get("/v1/forecasts")
    def one(service: str, cabin: str, departure_date: str):
        with engine.connect() as conn:
            found = conn.execute(select, {"service": service, "cabin": cabin, "day": departure_date})
            return {"results": [dict(row) for row in found.mappings()]}

    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    {"forecast": forecast, "serve": serve}[sys.argv[1]](*sys.argv[2:])
