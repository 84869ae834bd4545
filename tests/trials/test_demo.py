"""`paxcast demo`, as a newcomer meets it."""

import json
import re
import shutil
import subprocess

import httpx2
import pytest

from tests.conftest import POSTGRES
from tests.trials.conftest import until


@pytest.fixture
def trained_url(migrated_url):
    return migrated_url


@pytest.mark.skipif(bool(POSTGRES) or not shutil.which("curl"), reason="the demo uses SQLite, and its examples curl")
def test_the_demo_prints_examples_that_work_and_leaves_nothing_behind(deployment, client, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    demo = deployment.start("demo", "--port", "0", TMPDIR=str(scratch))
    until(lambda: "curl" in demo.log.read_text() or demo.poll() is not None, seconds=600)
    welcome = demo.log.read_text()

    examples = re.findall(r"curl .*", welcome.replace("\\\n", ""))
    answers = [json.loads(subprocess.check_output(example, shell=True))["results"] for example in examples]
    assert [len(results) for results in answers] == [3, 3, 3, 3], welcome
    assert answers[0][0]["forecast"] > 0
    assert answers[1][0]["expected_gain"] > 0
    with httpx2.Client(follow_redirects=True) as browser:
        assert "Sign out" in browser.get(re.search(r"signed in: +(\S+)", welcome)[1]).text

    demo.terminate()
    assert demo.wait(60) == 0
    assert list(scratch.iterdir()) == []
    assert client.get("/v1/models").json() == {"results": []}
