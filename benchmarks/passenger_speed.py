"""The speed of passenger training, features and scoring beside their peers, on simulated passengers.

    python benchmarks/passenger_speed.py [--large] [search] [serving] [stored]

`serving` installs MLServer into a throwaway environment with uv.
"""

import argparse
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack, contextmanager
from pathlib import Path
from timeit import repeat
from unittest.mock import patch

import harness
import numpy as np
import pandas as pd
import passenger_peers as peers
import polars as pl
import sqlalchemy as sa
from harness import medians, paxcast, report
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from paxcast.data.trips import service as trips
from paxcast.loyalty.bodies import ARROW
from paxcast.loyalty.context import active_model
from paxcast.loyalty.schemas import Scoring
from paxcast.loyalty.scoring import JOB as SCORING
from paxcast.platform.jobs import waiting
from paxcast.platform.store import bulk
from paxcast.platform.store.database import open_database
from paxcast_models.passenger import network
from paxcast_models.passenger.columns import ATTRIBUTES
from paxcast_models.passenger.examples import LabelledRows
from paxcast_models.passenger.settings import Settings
from paxcast_models.progress import silent
from paxcast_models.simulation import trip_batches, world

HERE, CORES, JSON = Path(__file__).parent, os.cpu_count(), "application/json"
CLASSIFY = "/v1/passengers/classify"
CALLS = {1: 500, 1000: 40, 100_000: 3}
MLSERVERS = {
    "MLServer as it comes": {},
    "MLServer with no worker, metrics, log or gzip": {
        "parallel_workers": 0,
        "metrics_endpoint": None,
        "debug": False,
        "gzip_enabled": False,
    },
}


def search():
    rng, names = np.random.default_rng(8), (*ATTRIBUTES, "trips")
    inputs = {name: rng.random(20_000) for name in names}
    lean = inputs["trips"] + inputs["age"] + rng.normal(0, 0.5, 20_000)
    rows, settings = (
        LabelledRows(inputs, lean > np.median(lean), np.arange(20_000)),
        Settings("rbm-gasa-bpnn", preset="paper"),
    )
    with (
        threadpool_limits(1),
        patch.object(
            network.HoldoutFitness, "__call__", autospec=True, side_effect=network.HoldoutFitness.__call__
        ) as spy,
    ):
        started = time.perf_counter()
        start = network.StartingWeights.search(rows, names, settings, silent)
        start.train(rows)
        ours, trained = time.perf_counter() - started, sum(len(call.args[1]) for call in spy.call_args_list)

    bits, sampled = start.coding.bits(np.column_stack(list(inputs.values()))), 40
    each = np.mean(Parallel(CORES)(delayed(networks_alone)(bits, rows.rises, sampled) for _ in range(CORES))) / CORES
    square = rng.random((2000, 2000), np.float32)
    peak = 2 * 2000**3 / min(repeat(lambda: square @ square, number=1, repeat=5))
    flops = trained * 2 * (61 * 20 + 21 * 2) * (2 * 16_000 * network.FITNESS_STEPS + 4000)
    work, peer = "RBM-GASA-BPNN, 80 by 50, 20,000 distinct rows", "scikit-learn, a network per individual"
    report(work, ours, each * 80 * 51, peer, f"its time scaled from {sampled * CORES} networks")
    report(
        work,
        ours,
        each * trained,
        f"the same, on only our {trained:,} distinct ones",
        f"{flops / ours / peak:.0%} of sgemm's peak",
    )


def networks_alone(bits, rises, count):
    """The seconds that scikit-learn takes for one fitness: ten full-batch steps, then the error on other rows."""
    x, targets = np.ascontiguousarray(bits), np.column_stack([rises, ~rises])
    descent = {"solver": "sgd", "learning_rate_init": 0.35, "momentum": 0, "alpha": 0, "batch_size": 16_000}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        started = time.perf_counter()
        for seed in range(count):
            model = MLPClassifier((20,), "logistic", **descent, max_iter=10, shuffle=False, random_state=seed)
            model.fit(x[:16_000], targets[:16_000])
            np.mean((model.predict_proba(x[16_000:]) - targets[16_000:]) ** 2)
        return (time.perf_counter() - started) / count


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


@contextmanager
def mlserver(programs, settings, inputs, hidden):
    """A client for MLServer's JSON, and a function that times its gRPC."""

    def helper(*arguments):
        return subprocess.check_output([programs / "python", HERE / "passenger_mlserver.py", *map(str, arguments)])

    ports = {name: harness.free_port() for name in ("http_port", "grpc_port", "metrics_port")}
    with tempfile.TemporaryDirectory() as home:
        helper("prepare", home, inputs, hidden)
        settings = {"host": "127.0.0.1", "grpc_max_message_length": 1 << 28, **ports, **settings}
        Path(home, "settings.json").write_text(json.dumps(settings))
        start = ["env", "--chdir", home, programs / "mlserver", "start", home]
        with harness.running(start, ports["http_port"], probe="/v2/models/net/ready") as client:
            yield client, lambda rows: float(helper("grpc", ports["grpc_port"], inputs, rows, CALLS[rows]))


def install_mlserver(folder):
    programs = Path(folder, "env", "bin")
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, programs.parent], check=True, cwd=folder)
    packages = ["mlserver==1.7.1", "mlserver-sklearn", "uvloop<0.22"]  # its workers fail to start on a later uvloop
    subprocess.run(["uv", "pip", "install", "-q", "--python", programs / "python", *packages], check=True, cwd=folder)
    return programs


def serving(kind):
    """Paxcast runs the whole of `auto`. MLServer runs only a network of the size of its one, on bits already coded."""
    with harness.scratch_database(kind) as url, tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        fill(url, 5000)
        paxcast(url, "train", "passengers", "--country", "CN", "--generations", 5)
        paxcast(url, "export", "features", "--out", file := Path(folder, "features.csv"))
        features = pl.read_csv(file, infer_schema_length=None).filter(pl.col("trips") > 0)
        with open_database(url) as db, db.read() as conn:
            layers = active_model(conn)[1].classifiers["history"].blend.members["rbm-gasa-bpnn"].networks.first
        inputs, hidden, programs = layers.shape[2] - 1, layers.shape[0] * layers.shape[1], install_mlserver(folder)
        ours = stack.enter_context(harness.serving(url))
        servers = [stack.enter_context(mlserver(programs, settings, inputs, hidden)) for settings in MLSERVERS.values()]
        for rows, calls in CALLS.items():
            # A lone row is a low-value one, since the high are answered without the model.
            sent = features.sample(rows, with_replacement=True, seed=0) if rows > 1 else features.sort("spend")[1000]
            bits = np.random.default_rng(0).integers(0, 2, rows * inputs).tolist()
            tensor = {"name": "bits", "datatype": "FP32", "shape": [rows, inputs], "data": bits}
            request = json.dumps({"inputs": [tensor], "outputs": [{"name": "predict_proba"}]}, separators=",:")
            in_json, in_arrow, *theirs = medians(
                poster(ours, CLASSIFY, f'{{"passengers":{sent.write_json()}}}'.encode()),
                poster(ours, CLASSIFY, sent.write_ipc_stream(None).getvalue(), ARROW),
                *(poster(client, "/v2/models/net/infer", request.encode()) for client, _ in servers),
                repeats=calls,
            )
            work, fastest = f"Classify feature rows, {rows:,} a call, {kind}", min(in_json, in_arrow)
            for name, peer, (_, time_grpc) in zip(MLSERVERS, theirs, servers, strict=True):
                report(f"{work}, JSON", in_json, peer, name)
                formats = (
                    "JSON" if in_json < in_arrow else "Arrow",
                    "JSON" if peer < (grpc := time_grpc(rows)) else "gRPC",
                )
                report(f"{work}, fastest format", fastest, min(peer, grpc), name, " against ".join(formats))


def stored(kind, passengers):
    with harness.scratch_database(kind) as url, tempfile.TemporaryDirectory() as folder:
        size, file = f"{fill(url, passengers, plain=True):,} trips, {kind}", Path(folder, "out.csv")
        ours = paxcast(url, "export", "features", "--out", file)
        peer = harness.measure([sys.executable, HERE / "passenger_peers.py", url])
        memory = f"{ours.peak_mb:,.0f} MB against {peer.peak_mb:,.0f} MB"
        report(f"Features for {size}", ours.seconds, peer.seconds, "pandas `read_sql` and `groupby`", memory)
        features = pl.read_csv(file, infer_schema_length=None)
        for work, command in (("Train", ["train", "passengers"]), ("Classify", ["classify", "--out", file])):
            used = paxcast(url, *command)
            report(f"{work} from the command line, {size}", used.seconds, note=f"{used.peak_mb:,.0f} MB")
        with open_database(url) as db:
            report(f"The scoring job, {size}", medians(lambda: waiting.run(db, SCORING, Scoring()), repeats=1)[0])

        wanted = features["passenger_id"].sample(100_000, seed=0, shuffle=True).to_list()
        with harness.serving(url) as client:
            ask = poster(client, CLASSIFY, json.dumps({"passenger_ids": wanted}).encode())
            times = medians(ask, from_feature_table(url, features, wanted), repeats=3)
            report(f"Classify 100,000 stored ids over HTTP, {size}", *times, "pandas `read_sql` and scikit-learn")
            report(f"A page of prospects, {size}", *medians(lambda: client.get("/v1/prospects").raise_for_status()))


def from_feature_table(url, features, wanted):
    """The peer at its best: its features are worked out beforehand, and it answers without HTTP."""
    engine = peers.engine(url)
    features.to_pandas().to_sql("plain_features", engine, index=False, dtype={"passenger_id": sa.Text})
    x = features.drop("passenger_id").fill_null(0).head(20_000).to_numpy()
    with warnings.catch_warnings(action="ignore"):
        members = LogisticRegression(), HistGradientBoostingClassifier(max_iter=48), MLPClassifier((80,), max_iter=2)
        models = [member.fit(x, x[:, 1] > 2) for member in members]
    with engine.begin() as conn:
        conn.exec_driver_sql("CREATE INDEX plain_ids ON plain_features (passenger_id)")

    def classify():
        with engine.connect() as conn:
            among = bulk.among(conn, pl.DataFrame({"id": wanted}), sa.column("passenger_id", sa.Text))
            table = pd.read_sql(sa.select(sa.text("* FROM plain_features")).where(among), conn, "passenger_id")
        x = table.reindex(wanted).fillna(0).to_numpy(float)
        return sum(model.predict_proba(x)[:, 1] for model in models)

    return classify


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["search", "serving", "stored"])
    parser.add_argument("--large", action="store_true", help="ten million trips, not one, and only `stored`")
    arguments = parser.parse_args()
    parts = ["stored"] if arguments.large else arguments.parts
    if "search" in parts:
        search()
    for kind in harness.DATABASES:
        if "serving" in parts:
            serving(kind)
        if "stored" in parts:
            stored(kind, 1_100_000 if arguments.large else 110_000)


if __name__ == "__main__":
    main()
