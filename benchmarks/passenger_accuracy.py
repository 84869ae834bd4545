"""How well each method foresees rising, lapsing and spend. No model sees the window on which it is scored.

    python benchmarks/passenger_accuracy.py

The public sets (docs/datasets.md) are shop purchases, without age, cabin or discount.
Paxcast is run through its command line, on a store that also holds the scored window.
"""

import tempfile
from datetime import date
from pathlib import Path

import holidays
import numpy as np
import pandas as pd
import passenger_peers as peers
from harness import data_sets, paxcast, scratch_database
from sklearn.metrics import roc_auc_score

from paxcast.platform.registry import service as registry
from paxcast.platform.store.database import open_database

PROTOCOLS = {  # as_of, window and country
    "cdnow": (date(1997, 12, 30), 182, "US"),
    "online_retail": (date(2011, 8, 5), 124, "GB"),
    "yearly": (date(2011, 12, 31), 365, "FR"),
    "simulated": (date(2024, 6, 30), 365, "CN"),
}
METHODS = {
    "`auto`": [],
    "`rbm-gasa-bpnn`": ["--method", "rbm-gasa-bpnn"],
    "`rbm-gasa-bpnn`, paper's inputs": ["--preset", "paper", "--labels", "top-fifth"],
}


def classified(file, as_of, window, country):
    """Each method's classification of the active passengers."""
    with scratch_database("sqlite") as url, tempfile.TemporaryDirectory() as folder:
        out, dated = Path(folder, "scores.csv"), ["--as-of", as_of]
        paxcast(url, "import", "trips", file)
        for version, (method, options) in enumerate(METHODS.items(), start=1):
            paxcast(url, "train", "passengers", *dated, "--window-days", window, "--country", country, *options)
            with open_database(url) as db, db.write() as conn:
                registry.activate(conn, version)  # even if it validates worse than the one before
            paxcast(url, "classify", *dated, "--details", "--out", out)
            rows = pd.read_csv(out, dtype={"passenger_id": str}, index_col="passenger_id").query("segment != 'dormant'")
            yield method, rows.assign(score=rows.probability.fillna(-rows.lapse_probability), spend=rows.expected_spend)


def tenths(score):
    """Each row's tenth, 0 being the likeliest. Ties fall at random."""
    return (score.sample(frac=1, random_state=0).rank(method="first", ascending=False) - 1) * 10 // len(score)


def compare(name, file, as_of, window, country):
    trips = pd.read_csv(file, dtype={"passenger_id": str}, parse_dates=["departure_date"])
    truth = peers.outcomes(trips, as_of, window)
    rises, stays = truth.high_later[~truth.high], truth.high_later[truth.high]
    ours = dict(classified(file, as_of, window, country))
    assert all(set(found.probability.dropna().index) == set(rises.index) for found in ours.values()), "others are low"
    days_off = holidays.country_holidays(country, years=trips.departure_date.dt.year.unique().tolist())

    print(f"\n{name}, as of {as_of}, {window} days: {rises.sum():,} of {len(rises):,} low-value passengers rise,")
    print(f"and {(~stays).sum():,} of {len(stays):,} high-value ones lapse\n")
    print("| Method | Rising, ROC-AUC | Top-decile lift | Lapsing, ROC-AUC | Spend, error over repeating the last |")
    print("|---|---|---|---|---|")
    for method, found in (peers.scores(trips, as_of, window, days_off) | ours).items():
        lift = rises.groupby(tenths(found.score[rises.index])).mean()[0] / rises.mean()
        rising, lapsing = (roc_auc_score(labels, found.score[labels.index]) for labels in (rises, stays))
        error, naive = ((spend - truth.later_spend).abs().mean() for spend in (found.spend, truth.last_spend))
        print(f"| {method} | {rising:.3f} | {lift:.1f} | {lapsing:.3f} | {error / naive:.3f} |".replace("nan", ""))

    auto = ours["`auto`"].loc[rises.index].assign(rises=rises)
    flagged, deciles = auto[auto.potential_high_value], auto.groupby(tenths(auto.probability)).mean(numeric_only=True)
    precision, recall = flagged.rises.mean(), flagged.rises.sum() / rises.sum()
    print(f"\n`auto` flags {len(flagged):,}: precision {precision:.3f}, recall {recall:.3f}. By decile, in percent:")
    for label, column in (("predicted", deciles.probability), ("observed", deciles.rises)):
        print(f"{label:>10}", *(f"{100 * share:5.1f}" for share in column))
    print(f"The widest gap is {100 * np.abs(deciles.probability - deciles.rises).max():.1f} points.", flush=True)


def main():
    for name, file in data_sets("trips").items():
        compare(name, file, *PROTOCOLS[name])


if __name__ == "__main__":
    main()
