import subprocess
import sys


def test_help_imports_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "paxcast", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "polars", "scipy", "sklearn", "sqlalchemy", "fastapi"})


def test_text_that_the_terminal_cannot_show_is_escaped(cli, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    cli("keys", "create", "北京")
    assert r"\u5317\u4eac" in cli("keys", "list").stdout
