"""Templates as bytes: named arrays, with no pickle, so that opening one never runs code."""

import io
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def pack(arrays: dict[str, ArrayLike]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(blob: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(blob), allow_pickle=False) as arrays:
        return dict(arrays)
