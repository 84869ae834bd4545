"""The speed of passenger training, features and scoring beside their peers, on simulated passengers.

    python benchmarks/passenger_speed.py [--large | --toy] [search] [serving] [stored]

Each peer does the same work with the same shortcuts, and times are medians.
`serving` installs MLServer into a throwaway environment with uv.
"""

import argparse
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import product
from pathlib import Path
from unittest.mock import patch

import harness
import numpy as np
import pandas as pd
import passenger_peers as peers
import polars as pl
import sqlalchemy as sa
from harness import medians, paxcast, report
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from paxcast.data.trips import service as trips
from paxcast.loyalty.bodies import ARROW
from paxcast.loyalty.classifications import DETAILS
from paxcast.loyalty.schemas import Scoring
from paxcast.loyalty.scoring import JOB as SCORING
from paxcast.platform.jobs import waiting
from paxcast.platform.store import bulk
from paxcast.platform.store.database import open_database
from paxcast_models.calendar import Calendar
from paxcast_models.passenger import network
from paxcast_models.passenger.bpnn import Networks
from paxcast_models.passenger.columns import FEATURES, PAPER_ATTRIBUTES
from paxcast_models.passenger.features import passenger_features
from paxcast_models.passenger.settings import Settings
from paxcast_models.progress import silent
from paxcast_models.simulation import simulate_trips, trip_batches, world

HERE, CORES, JSON = Path(__file__).parent, os.cpu_count(), "application/json"
CLASSIFY = "/v1/passengers/classify"
CALLS = {1: 300, 1000: 30}
MLSERVERS = {
    "MLServer as it comes": {},
    "MLServer with no worker, metrics, log or gzip": {
        "parallel_workers": 0,
        "metrics_endpoint": None,
        "debug": False,
        "gzip_enabled": False,
    },
}


def search(rows, generations):
    """The peer is spared the RBM, the genetic steps and the last training, which Paxcast's time includes."""
    rng, settings = np.random.default_rng(8), Settings("rbm-gasa-bpnn", preset="paper", generations=generations)
    inputs = {name: rng.random(rows) for name in PAPER_ATTRIBUTES}
    lean = inputs["trips"] + inputs["age"] + rng.normal(0, 0.5, rows)
    labels, evaluate = lean > np.median(lean), network.HoldoutFitness.__call__

    def train():
        spy.reset_mock()
        network.StartingWeights.search(inputs, labels, PAPER_ATTRIBUTES, settings, silent).train(inputs, labels)

    with (
        threadpool_limits(1),
        patch.object(network.HoldoutFitness, "__call__", autospec=True, side_effect=evaluate) as spy,
    ):
        (ours,) = medians(train, repeats=3)
    fitness, genes = spy.call_args.args[0], np.concatenate([call.args[1] for call in spy.call_args_list])
    sample = genes[rng.choice(len(genes), 30 * CORES)]
    runs = Parallel(CORES)(delayed(one_by_one)(fitness, part) for part in np.split(sample, CORES))
    seconds, errors = np.concatenate(runs).T
    report(
        f"RBM-GASA-BPNN, 80 by {generations}, {rows:,} distinct rows",
        ours,
        statistics.median(seconds) * len(genes) / CORES,
        f"scikit-learn on every core, on the same {len(genes):,} distinct individuals",
        f"timed on {len(sample)}; mean error {np.mean(1 / fitness(sample)):.4f} against {errors.mean():.4f}",
    )


def one_by_one(fitness, genes):
    """scikit-learn's seconds and error for each individual, in float32 and on the same reduced inputs as Paxcast's."""
    training, validation, networks = fitness.training, fitness.validation, Networks.from_genes(genes, 20)
    descent = {"solver": "sgd", "learning_rate_init": 0.35, "momentum": 0, "alpha": 0, "batch_size": len(training.x)}
    targets, results = training.targets.T.astype(bool), []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        model = MLPClassifier(
            (20,), "logistic", **descent, max_iter=network.FITNESS_STEPS, shuffle=False, warm_start=True
        )
        model.set_params(n_iter_no_change=10**6).fit(training.x, targets)
        for first, second in zip(networks.first @ fitness.basis.T, networks.second, strict=True):
            started = time.perf_counter()
            model.coefs_ = [first.T.copy(), second[:, :-1].T.copy()]
            model.intercepts_ = [np.zeros(20, np.float32), second[:, -1].copy()]
            outputs = model.fit(training.x, targets).predict_proba(validation.x)
            results.append((time.perf_counter() - started, np.mean((outputs - validation.targets.T) ** 2)))
    return results


def fill(url, passengers, plain=False):
    """Store simulated trips, about ten for each passenger; with `plain`, also as a table with a row per trip."""
    kinds = {"fare": sa.Float, "discount": sa.Float, "birth_year": sa.Integer, "departure_date": sa.Date}
    names = ["passenger_id", "departure_time", "cabin", *kinds]
    table = sa.Table("plain_trips", sa.MetaData(), *(sa.Column(name, kinds.get(name, sa.Text)) for name in names))
    with open_database(url) as db, db.write() as conn:
        table.create(conn)
        stored = 0
        for batch in trip_batches(passengers, 1095, end=world.END, seed=8):
            stored += trips.merge(conn, batch)["new"]
            if plain:
                bulk.insert(conn, table, batch.select(names).with_columns(pl.col(pl.Time).dt.to_string("%H:%M")))
    return stored


def poster(client, path, body, media_type=JSON):
    """A function that posts ready bytes and reads the answer's, so that the client's own time hardly counts."""
    headers = {"Authorization": f"Bearer {harness.KEY}", "Content-Type": media_type, "Accept": media_type}
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port)

    def post():
        try:
            connection.request("POST", path, body, headers)
            answer = connection.getresponse()
        except ConnectionError:  # the server has hung up on an idle connection
            connection.close()
            return post()
        assert answer.status == 200, answer.read()
        return answer.read()

    post()
    return post


def helper(programs, *arguments):
    return float(subprocess.check_output([programs / "python", HERE / "passenger_mlserver.py", *map(str, arguments)]))


@contextmanager
def mlserver(programs, home, settings):
    """A client for MLServer's JSON, and the port of its gRPC."""
    ports = {name: harness.free_port() for name in ("http_port", "grpc_port", "metrics_port")}
    Path(home, "settings.json").write_text(json.dumps({"host": "127.0.0.1", **ports, **settings}))
    start = ["env", "--chdir", home, f"PYTHONPATH={HERE.resolve()}", programs / "mlserver", "start", home]
    with harness.running(start, ports["http_port"], probe="/v2/models/net/ready") as client:
        yield client, ports["grpc_port"]


def install_mlserver(folder):
    programs = Path(folder, "env", "bin")
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, programs.parent], check=True, cwd=folder)
    packages = ["mlserver==1.7.1", "mlserver-sklearn", "uvloop<0.22"]  # its workers fail to start on a later uvloop
    subprocess.run(["uv", "pip", "install", "-q", "--python", programs / "python", *packages], check=True, cwd=folder)
    return programs


def examples(simulated, years_back):
    """The active passengers' feature rows some years before the trips end, and what became of them."""
    day = world.END - timedelta(365 * years_back)
    outcomes = peers.outcomes(simulated.select("passenger_id", "departure_date", "fare").to_pandas(), day, 365)
    return passenger_features(simulated, day, 365, Calendar("CN")).join(
        pl.from_pandas(outcomes.reset_index()), on="passenger_id"
    )


def matrix(rows):
    return np.ascontiguousarray(rows.select(FEATURES).fill_null(-1).to_numpy())


def serving(passengers):
    """Both sides learn from the same three years, and are sent low-value passengers, whose fourth year tests them."""
    simulated, day = simulate_trips(passengers, 1460, seed=8), world.END - timedelta(365)
    past, low = pl.concat(examples(simulated, years) for years in (2, 3)), examples(simulated, 1).remove("high")
    test, rises = low.select("passenger_id", *FEATURES), low["high_later"].to_numpy()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        home, programs, ours = Path(folder, "model"), install_mlserver(folder), {}
        home.mkdir()
        labels = {name: past[name].to_numpy() for name in ("high_later", "later_spend")}
        np.savez(home / "examples.npz", x=matrix(past), test=matrix(test), rises=rises, **labels)
        peer_auc = helper(programs, "prepare", home)
        servers = [stack.enter_context(mlserver(programs, home, settings)) for settings in MLSERVERS.values()]
        for kind in harness.DATABASES:
            url = stack.enter_context(harness.scratch_database(kind))
            with open_database(url) as db, db.write() as conn:
                trips.merge(conn, simulated.filter(pl.col("departure_date") <= day))
            paxcast(url, "train", "passengers", "--country", "CN", "--generations", 5)
            ours[kind] = stack.enter_context(harness.serving(url))
        for (kind, client), (rows, calls) in product(ours.items(), CALLS.items()):
            answer = json.loads(poster(client, CLASSIFY, f'{{"passengers":{test.write_json()}}}'.encode())())
            auc = roc_auc_score(rises, [row["probability"] for row in answer["results"]])
            sent = test.sample(rows, with_replacement=True, seed=0)
            np.save(file := Path(folder, "sent.npy"), x := matrix(sent))
            tensor = {"name": "rows", "datatype": "FP64", "shape": x.shape, "data": x.ravel().tolist()}
            request = json.dumps({"inputs": [tensor]}, separators=",:").encode()
            in_json, in_arrow, *theirs = medians(
                poster(client, CLASSIFY, f'{{"passengers":{sent.write_json()}}}'.encode()),
                poster(client, CLASSIFY, sent.write_ipc_stream(None).getvalue(), ARROW),
                *(poster(server, "/v2/models/net/infer", request) for server, _ in servers),
                repeats=calls,
            )
            work, accuracy = (
                f"Classify feature rows, {rows:,} a call, {kind}",
                f"ROC-AUC {auc:.3f} against {peer_auc:.3f}",
            )
            for name, peer, (_, port) in zip(MLSERVERS, theirs, servers, strict=True):
                grpc = helper(programs, "grpc", port, file, calls)
                report(f"{work}, JSON", in_json, peer, name, accuracy)
                formats = f"{'JSON' if in_json < in_arrow else 'Arrow'} against {'JSON' if peer < grpc else 'gRPC'}"
                report(f"{work}, fastest format", min(in_json, in_arrow), min(peer, grpc), name, formats)


def stored(kind, passengers, repeats):
    with harness.scratch_database(kind) as url, tempfile.TemporaryDirectory() as folder:
        size, file = f"{fill(url, passengers, plain=True):,} trips, {kind}", Path(folder, "out.csv")
        export, by_pandas = (
            [*harness.PAXCAST, "export", "features", "--out", file],
            [sys.executable, HERE / "passenger_peers.py", url],
        )
        ours, peer = (median_usage(command, url, repeats) for command in (export, by_pandas))
        memory = f"{ours.peak_mb:,.0f} MB against {peer.peak_mb:,.0f} MB"
        report(f"Features for {size}", ours.seconds, peer.seconds, "pandas `read_sql` and `groupby`", memory)
        for work, command, times in (
            ("Train and score", ["train", "passengers"], 1),
            ("Classify", ["classify", "--out", file], repeats),
        ):
            used = median_usage([*harness.PAXCAST, *command], url, times)
            report(f"{work} from the command line, {size}", used.seconds, note=f"{used.peak_mb:,.0f} MB")
        with open_database(url) as db:
            report(f"The scoring job, {size}", *medians(lambda: waiting.run(db, SCORING, Scoring()), repeats=1))

        wanted = pl.read_csv(file)["passenger_id"].shuffle(0).head(100_000).to_list()
        with harness.serving(url) as client:
            ask = poster(client, CLASSIFY, json.dumps({"passenger_ids": wanted}).encode())
            times = medians(ask, from_report(url, wanted), repeats=3)
            report(f"{len(wanted):,} stored scores over HTTP, {size}", *times, "pandas `read_sql` of the same rows")
            report(f"A page of prospects, {size}", *medians(lambda: client.get("/v1/prospects").raise_for_status()))


def median_usage(command, url, repeats):
    return sorted((harness.measure(command, url) for _ in range(repeats)), key=lambda used: used.seconds)[repeats // 2]


def from_report(url, wanted):
    """The peer reads the scores that Paxcast has kept, and makes JSON of them without HTTP."""
    engine, columns = peers.engine(url), ", ".join([*DETAILS, "scored_on"])

    def classify():
        with engine.connect() as conn:
            among = bulk.among(conn, pl.DataFrame({"id": wanted}), sa.column("passenger_id", sa.Text))
            table = pd.read_sql(
                sa.select(sa.text(f"{columns} FROM report_passengers")).where(among), conn, "passenger_id"
            )
        return table.reindex(wanted).reset_index().to_json(orient="records")

    return classify


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["search", "serving", "stored"])
    parser.add_argument("--large", action="store_true", help="ten million trips, not one, and only `stored`")
    parser.add_argument("--toy", action="store_true", help="only to see that it runs")
    arguments = parser.parse_args()
    parts, toy = ["stored"] if arguments.large else arguments.parts, arguments.toy
    if "search" in parts:
        search(*((1000, 2) if toy else (20_000, 50)))
    if "serving" in parts:
        serving(1000 if toy else 5000)
    for kind in harness.DATABASES if "stored" in parts else []:
        stored(kind, 1000 if toy else 1_100_000 if arguments.large else 110_000, 1 if toy or arguments.large else 3)


if __name__ == "__main__":
    main()
