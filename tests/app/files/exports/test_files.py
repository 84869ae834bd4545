import os
import tempfile

import polars as pl
import pytest

from paxcast.files.exports import files
from paxcast.platform.errors import Invalid

FRAME = pl.DataFrame({"passenger_id": ["somebody"] * 1000})


def test_an_earlier_file_survives_a_full_disk(tmp_path, monkeypatch):
    def fill_up(body, out):
        out.write(body.read(10))
        raise OSError(28, "No space left on device")

    (path := tmp_path / "trips.csv").write_text("earlier")
    monkeypatch.setattr(files.shutil, "copyfileobj", fill_up)
    with pytest.raises(Invalid, match="No space left"):
        files.write(FRAME, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


@pytest.mark.skipif(os.name != "posix", reason="file modes and pipes are POSIX")
def test_a_file_keeps_its_permissions_a_link_its_target_and_a_pipe_its_place(tmp_path):
    (path := tmp_path / "trips.csv").touch(0o600)
    (link := tmp_path / "latest.csv").symlink_to(path)
    files.write(FRAME, link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, pl.read_csv(path).equals(FRAME)) == (True, 0o600, True)
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        files.write(FRAME.head(1), pipe)
        assert reader.read() == "passenger_id\nsomebody\n"


@pytest.mark.skipif(os.name != "posix", reason="a temporary file has a name on Windows")
def test_a_workbook_in_the_making_is_nowhere_that_a_kill_would_leave_it(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(files, "_write_text", lambda *_: seen.append(list(tmp_path.iterdir())))
    files.write(FRAME.head(3), tmp_path / "trips.xlsx")
    assert seen == [[]] * 4
