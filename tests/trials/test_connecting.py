"""The examples of docs/connecting.md, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ADMIN_KEY, POSTGRES, new_database

PAGE = Path(__file__).parents[2] / "docs" / "connecting.md"
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def run_section(title, folder, **environment):
    """What the examples under a heading print."""
    section = re.search(rf"^#+ {title}\n(.*?)(?=^## |\Z)", PAGE.read_text(), re.DOTALL | re.MULTILINE)[1]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | environment
    printed = ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
        command = [*RUNNERS[language], code]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        printed += done.stdout
    return printed


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("connecting")
    run_section("Connecting your tools", folder)
    return folder


@pytest.fixture
def database_url(tmp_path):
    with new_database(tmp_path) as url:
        yield url


def test_frames_need_no_database(folder):
    printed = run_section("Python", folder, PAXCAST_DATABASE_URL="not a database")
    assert len(re.findall(r"2025-07-\d\d +[\d.]+ +[\d.]+", printed)) == 5
    assert len(re.findall(r"SIM\d+ +0\.\d+ +[\d.]+", printed)) == 3


@pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL: make test-postgres")
def test_a_query_in_psql(folder, database_url):
    printed = run_section("SQL", folder, PAXCAST_DATABASE_URL=database_url)
    assert re.findall(r"(2025-07-\d\d) +\| +[\d.]+ \| +[\d.]+", printed) == ["2025-07-01", "2025-07-02", "2025-07-03"]


def test_a_generated_client_imports_trains_forecasts_and_classifies(folder, deployment):
    url = str(deployment.api("--worker").http.base_url).rstrip("/")
    printed = run_section("A generated client", folder, URL=url, KEY=ADMIN_KEY)
    assert len(re.findall(r"[1-9]\d+ new from", printed)) == printed.count("Training succeeded") == 2
    assert re.search(r"2025-07-01 will sell \d+\nThe passenger is (high|potential_high|low|dormant)\n", printed)
