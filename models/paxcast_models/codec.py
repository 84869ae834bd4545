"""Models and results as bytes: MessagePack of plain values, `.npy` arrays and Arrow frames. Nothing is pickled."""

import io
from typing import TypeVar

import msgspec
import numpy as np
import polars as pl

T = TypeVar("T")

_ARRAY, _FRAME = 1, 2  # MessagePack extension codes


def encode(value: object) -> bytes:
    """Serialise plain values, dates, arrays and frames, and dataclasses and msgspec structs made of them."""
    return msgspec.msgpack.encode(value, enc_hook=_pack)


def decode(data: bytes, kind: type[T]) -> T:
    """Rebuild what `encode` was given, checked against `kind`."""
    return msgspec.msgpack.decode(data, type=kind, ext_hook=_unpack, dec_hook=lambda _, unpacked: unpacked)


def _pack(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, pl.DataFrame):
        return msgspec.msgpack.Ext(_FRAME, value.write_ipc(None, compression="lz4").getvalue())
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"a model cannot hold a {type(value).__name__}")
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return msgspec.msgpack.Ext(_ARRAY, buffer.getvalue())


def _unpack(code: int, data: memoryview) -> object:
    return pl.read_ipc(io.BytesIO(data)) if code == _FRAME else np.load(io.BytesIO(data), allow_pickle=False)
