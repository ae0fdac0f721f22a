"""Templates as bytes: named arrays, with no pickle, so that opening one never runs code."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

from rollmark.errors import ModelError
from rollmark.messages import Message
from rollmark.models.versions import FORMATS

Arrays = dict[str, NDArray[Any]]


def pack(arrays: Mapping[str, ArrayLike]) -> bytes:
    return safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})


def unpack(blob: bytes) -> Arrays:
    return safetensors.numpy.load(blob)


def as_array(content: str | bytes) -> NDArray[np.uint8]:
    return np.frombuffer(content.encode() if isinstance(content, str) else content, np.uint8)


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The reverse of `under`."""
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def pack_template(kind: str, arrays: Mapping[str, ArrayLike]) -> bytes:
    return pack({**arrays, "format": FORMATS[kind]})


def unpack_template(kind: str, blob: bytes) -> Arrays:
    """Its `format` is 1 if it names none. One from a later release is refused."""
    arrays = {"format": np.array(1), **unpack(blob)}
    if arrays["format"] > FORMATS[kind]:
        raise ModelError(Message("template-too-new"))
    return arrays
