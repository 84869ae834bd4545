"""The MLServer side of passenger_speed.py, which runs this in an environment that holds MLServer and not Paxcast.

prepare FOLDER INPUTS HIDDEN    write a network of this size
grpc PORT INPUTS ROWS CALLS     print the median seconds of a call with raw float32 tensors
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
from sklearn.neural_network import MLPClassifier

MESSAGE_BYTES = 1 << 28


def random_bits(rows, inputs):
    return np.random.default_rng(0).integers(0, 2, (rows, inputs)).astype(np.float32)


def prepare(folder, inputs, hidden):
    bits = random_bits(1000, inputs)
    with warnings.catch_warnings(action="ignore"):
        joblib.dump(MLPClassifier((hidden,), "logistic", max_iter=5).fit(bits, bits[:, 0] > 0), folder / "model.joblib")
    model = {"name": "net", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "./model.joblib"}}
    (folder / "model-settings.json").write_text(json.dumps(model))


def time_grpc(port, inputs, rows, calls):
    request = dataplane_pb2.ModelInferRequest(
        model_name="net",
        inputs=[{"name": "bits", "datatype": "FP32", "shape": [rows, inputs]}],
        outputs=[{"name": "predict_proba"}],
        raw_input_contents=[random_bits(rows, inputs).tobytes()],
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
        prepare(Path(sys.argv[2]), *map(int, sys.argv[3:]))
    else:
        time_grpc(*map(int, sys.argv[2:]))
