"""The MLServer side of passenger_speed.py, which runs this in an environment that holds MLServer and not Paxcast.

prepare FOLDER            train on the folder's examples.npz, and print the ROC-AUC on its test rows
grpc PORT FILE CALLS      print the median seconds of a call with the rows of an .npy file as a raw tensor
"""

import json
import statistics
import sys
import time
import warnings
from pathlib import Path

import grpc
import joblib
import numpy as np
from mlserver.grpc import dataplane_pb2, dataplane_pb2_grpc
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

MESSAGE_BYTES = 1 << 28


class Model:
    """Members of the sizes of `auto`'s, on the same feature rows. It leaves out BG/NBD, segments and reasons."""

    def __init__(self, x, high_later, later_spend):
        trees = {"max_leaf_nodes": 8, "learning_rate": 0.05, "max_features": 0.3, "early_stopping": False}
        self.scaler = StandardScaler().fit(np.arcsinh(x))
        members = (
            LogisticRegression(),
            HistGradientBoostingClassifier(max_iter=150, **trees),
            MLPClassifier((80,), alpha=1),
        )
        self.members = [member.fit(self.inputs(x), high_later) for member in members]
        self.spend = HistGradientBoostingRegressor(loss="poisson", max_iter=60, **trees).fit(
            self.inputs(x), later_spend
        )

    def inputs(self, x):
        return self.scaler.transform(np.arcsinh(x))

    def predict(self, x):
        x = self.inputs(x)
        chance = np.mean([member.predict_proba(x)[:, 1] for member in self.members], axis=0)
        return np.column_stack([chance, self.spend.predict(x)])


def prepare(folder):
    from passenger_mlserver import Model  # under the name by which MLServer will look for it

    data = np.load(folder / "examples.npz")
    with warnings.catch_warnings(action="ignore"):
        joblib.dump(model := Model(data["x"], data["high_later"], data["later_spend"]), folder / "model.joblib")
    served = {"name": "net", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "./model.joblib"}}
    (folder / "model-settings.json").write_text(json.dumps(served))
    print(roc_auc_score(data["rises"], model.predict(data["test"])[:, 0]))


def time_grpc(port, rows, calls):
    request = dataplane_pb2.ModelInferRequest(
        model_name="net",
        inputs=[{"name": "rows", "datatype": "FP64", "shape": rows.shape}],
        raw_input_contents=[rows.tobytes()],
    )
    options = [(f"grpc.max_{way}_message_length", MESSAGE_BYTES) for way in ("send", "receive")]
    with grpc.insecure_channel(f"127.0.0.1:{port}", [*options, ("grpc.enable_http_proxy", 0)]) as channel:
        stub, seconds = dataplane_pb2_grpc.GRPCInferenceServiceStub(channel), []
        for _ in range(calls + 1):
            started = time.perf_counter()
            stub.ModelInfer(request)
            seconds.append(time.perf_counter() - started)
    print(statistics.median(seconds[1:]))


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]))
    else:
        time_grpc(int(sys.argv[2]), np.load(sys.argv[3]), int(sys.argv[4]))
