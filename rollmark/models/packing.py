"""Templates as bytes: named arrays, with no pickle, so that opening one never runs code."""

from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray


def pack(arrays: dict[str, ArrayLike]) -> bytes:
    return safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})


def unpack(blob: bytes) -> dict[str, NDArray[Any]]:
    return safetensors.numpy.load(blob)
