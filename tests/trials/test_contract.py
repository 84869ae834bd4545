"""schemathesis, over every operation in the OpenAPI document."""

import subprocess
import sys

from tests.conftest import ADMIN_KEY
from tests.trials.conftest import LONG

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
EFFORT = ["--max-examples=100"] if LONG else ["--max-examples=4", "--phases=examples,fuzzing"]


def test_no_request_gives_a_server_error_or_an_answer_off_its_schema(deployment, tmp_path):
    document = deployment.api().http.base_url.join("/openapi.json")
    options = [f"--header=Authorization: Bearer {ADMIN_KEY}", f"--checks={CHECKS}", "--seed=1", "--no-color", *EFFORT]
    options.append("--request-timeout=180")  # the first question about a past day waits for a model to be fitted
    command = [sys.executable, "-m", "schemathesis.cli", "run", str(document), "--suppress-health-check=all", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=3600)
    assert done.returncode == 0, done.stdout + done.stderr
    print(done.stdout[done.stdout.index("SUMMARY") :])
