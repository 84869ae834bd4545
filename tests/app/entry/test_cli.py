import subprocess
import sys
from importlib.metadata import version


def test_help_imports_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "paxcast", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "polars", "scipy", "sklearn", "sqlalchemy", "fastapi"})


def test_a_command_that_needs_no_model_imports_nothing_heavy(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = {line.rpartition("|")[2].strip() for line in cli("models", "list").stderr.splitlines()}
    assert "sqlalchemy" in imported
    assert imported.isdisjoint({"numpy", "polars", "scipy", "sklearn", "fastapi", "alembic", "dbos", "joblib"})


def test_the_version_is_shown(cli):
    assert cli("--version").stdout == f"paxcast {version('paxcast')}\n"


def test_text_that_the_terminal_cannot_show_is_escaped(cli, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    cli("keys", "create", "北京")
    assert r"\u5317\u4eac" in cli("keys", "list").stdout
