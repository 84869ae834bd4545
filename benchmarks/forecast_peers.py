"""What a team would write instead: a global LightGBM on the stored curves, and a bare route over a table of forecasts.

    python benchmarks/forecast_peers.py forecast OUT.csv
    python benchmarks/forecast_peers.py serve PORT

Both use the database at PAXCAST_DATABASE_URL.
"""

import os
import sys

import sqlalchemy as sa

TRAINED_LEADS = [1, 3, 7, 14, 28, 56]


def connect():
    return sa.create_engine(os.environ["PAXCAST_DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:"))


def read_cube():
    """Sales (days, series, leads), the series' ids, and the days."""
    import numpy as np
    import pandas as pd

    rows = pd.read_sql("SELECT series_id, departure_date, sales FROM curves", connect(), parse_dates=["departure_date"])
    cells = np.frombuffer(b"".join(rows.sales), "<i4").reshape(len(rows), -1)
    series, ids = pd.factorize(rows.series_id)
    days = pd.date_range(rows.departure_date.min(), rows.departure_date.max())
    cube = np.full((len(days), len(ids), cells.shape[1]), np.nan, np.float32)
    cube[days.get_indexer(rows.departure_date), series] = np.where(cells < 0, np.nan, cells)
    return cube, ids, days


def features(cube, lead, days):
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
    columns = np.broadcast_arrays(*(values / scale for values in tickets), scale, lead, days[:, None] % 7)
    return np.stack(columns, axis=-1, dtype=np.float32).reshape(scale.size, -1), scale.ravel(), in_hand.ravel()


def forecast(out):
    import lightgbm
    import numpy as np
    import pandas as pd

    cube, ids, dates = read_cube()
    today = np.flatnonzero(~np.isnan(cube[..., 0]).all(axis=1))[-1]
    departed, parts = np.arange(112, today + 1), []
    for lead in TRAINED_LEADS:
        x, scale, in_hand = features(cube, lead, departed)
        y = (cube[departed, :, 0].ravel() - in_hand) / scale
        parts.append([values[~np.isnan(y)] for values in (x, y, scale)])
    x, y, scale = map(np.concatenate, zip(*parts, strict=True))
    model = lightgbm.train({"objective": "l1", "verbose": -1}, lightgbm.Dataset(x, y, weight=scale))
    found = []
    for lead in range(1, len(dates) - today):
        x, scale, in_hand = features(cube, lead, np.array([today + lead]))
        found.append(
            pd.DataFrame({"series": ids, "date": dates[today + lead], "forecast": in_hand + model.predict(x) * scale})
        )
    pd.concat(found).dropna().to_csv(out, index=False)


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
    {"forecast": forecast, "serve": serve}[sys.argv[1]](sys.argv[2])
