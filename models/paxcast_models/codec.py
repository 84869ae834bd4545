"""Fitted models as bytes: MessagePack of plain values and `.npy` arrays. Nothing is pickled."""

import io
from typing import TypeVar

import msgspec
import numpy as np

T = TypeVar("T")

_ARRAY = 1  # MessagePack extension code


def encode(value: object) -> bytes:
    """Serialise dataclasses and msgspec structs whose fields are plain values, dates, arrays or more of the same."""
    return msgspec.msgpack.encode(value, enc_hook=_pack_numpy)


def decode(data: bytes, kind: type[T]) -> T:
    """Rebuild what `encode` was given, checked against `kind`."""
    return msgspec.msgpack.decode(data, type=kind, ext_hook=_unpack_array, dec_hook=lambda _, array: array)


def _pack_numpy(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"a model cannot hold a {type(value).__name__}")
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return msgspec.msgpack.Ext(_ARRAY, buffer.getvalue())


def _unpack_array(code: int, data: memoryview) -> object:
    return np.load(io.BytesIO(data), allow_pickle=False)
