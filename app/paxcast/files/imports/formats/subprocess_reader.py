"""Binary formats are read in a process of their own.

Their readers are native code that believes the sizes in a file, so one wrong byte can make them abort the process.
"""

import os
import pkgutil
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import msgspec
import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats.blocks import Block
from paxcast.platform.errors import Invalid, Refusal, TooLarge


def read(reader: Callable[..., Iterator[Block]], file: IO[bytes], *arguments: str) -> Iterator[Block]:
    """The blocks of `reader(file, *arguments)`, a module-level function."""
    command = [sys.executable, "-P", "-m", __name__, f"{reader.__module__}:{reader.__name__}", *arguments]
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        child = subprocess.Popen(
            command,
            stdin=copy,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a crash may quote the file
            env=os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"},
        )
    with child:
        assert child.stdout
        try:
            while fields := _receive(child.stdout):
                if "refusal" in fields:
                    raise (TooLarge if fields["status"] == TooLarge.status else Invalid)(fields["refusal"])
                yield replace(Block(**fields), header=tuple(fields["header"]), cells=pl.read_ipc(fields["cells"]))
            if child.wait():
                raise Invalid("The file is damaged, or would take too much memory to read. Save it again, or as CSV.")
        finally:
            child.kill()


def _receive(pipe: IO[bytes]) -> dict[str, Any] | None:
    size = int.from_bytes(pipe.read(8))
    message = pipe.read(size)
    return msgspec.msgpack.decode(message, type=dict[str, Any]) if 0 < size == len(message) else None


def _send(fields: dict[str, Any]) -> None:
    message = msgspec.msgpack.encode(fields)
    limits.check(len(message), limits.COLUMNAR_BYTES, "bytes after decompression")
    with open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
        pipe.writelines([len(message).to_bytes(8), message])


def _serve(reader: str, *arguments: str) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (limits.READER_BYTES, limits.READER_BYTES))
    try:
        for block in pkgutil.resolve_name(reader)(sys.stdin.buffer, *arguments):
            _send(vars(block) | {"cells": block.cells.write_ipc(None).getbuffer()})
    except Refusal as refusal:
        _send({"refusal": str(refusal), "status": refusal.status})


if __name__ == "__main__":
    _serve(*sys.argv[1:])
