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
from functools import partial
from typing import IO, Any

import msgspec
import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats.blocks import Block
from paxcast.platform.errors import Invalid, Refusal, TooLarge


def read(reader: Callable[..., Iterator[Block]], file: IO[bytes], *arguments: str) -> Iterator[Block]:
    """The blocks of `reader(file, *arguments)`, a module-level function."""
    command = [sys.executable, "-P", "-m", __name__, f"{reader.__module__}:{reader.__name__}", *arguments]
    with tempfile.TemporaryFile() as copy, tempfile.TemporaryFile() as complaints:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        child = subprocess.Popen(
            command,
            stdin=copy,
            stdout=subprocess.PIPE,
            stderr=complaints,  # never shown, since a crash may quote the file
            env=os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"},
        )
        with child:
            assert child.stdout
            try:
                yield from map(_block, iter(partial(_receive, child.stdout), None))
                if child.wait():
                    complaints.seek(0)
                    raise _crash(complaints.read())
            finally:
                child.kill()


def _block(fields: dict[str, Any]) -> Block:
    if "refusal" in fields:
        raise (TooLarge if fields["status"] == TooLarge.status else Invalid)(fields["refusal"])
    return replace(Block(**fields), header=tuple(fields["header"]), cells=pl.read_ipc(fields["cells"]))


def _crash(complaints: bytes) -> Refusal:
    if b"memory" not in complaints.lower():
        return Invalid("The file is damaged. Save it again, or as CSV.")
    return TooLarge("The file is damaged, or past the limit of the memory that reading it may take. Save it as CSV.")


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
