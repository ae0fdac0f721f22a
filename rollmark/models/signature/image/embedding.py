"""The writer-independent network, and what it makes of one signature."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rollmark.models.packing import Arrays
from rollmark.models.signature.image.hinges import hinge_counts
from rollmark.models.signature.image.ink import Ink, canvas, levelled, spread_out
from rollmark.models.signature.image.places import Places, ink_shares
from rollmark.models.signature.image.pressure import Pressure
from rollmark.models.versions import IMAGE_FILES, folder_of
from rollmark.models.weights import SHIPPED, open_network

NAME = "signature-image"
NETWORK, PROJECTION, CROWD = (SHIPPED / name for name in IMAGE_FILES)


@dataclass(frozen=True)
class ImageSample:
    ink: Ink
    vector: NDArray[np.float32]  # (192,), unit length: the signature as a whole
    places: Places
    hinges: NDArray[np.float32]  # (128,): slants and curves, to compare by Euclidean distance
    aspect: float  # the logarithm of width over height

    @cached_property
    def pressure(self) -> Pressure | None:
        boldness = self.ink.boldness
        return None if boldness is None else Pressure.of(self.ink, boldness, self.places)

    def arrays(self) -> Arrays:
        boldness = {} if self.ink.boldness is None else {"boldness": self.ink.boldness}
        return {
            **boldness,
            "lines": np.packbits(self.ink.lines, axis=1),
            "width": np.array(self.ink.lines.shape[1]),
            "vector": self.vector,
            "descriptors": self.places.descriptors,
            "shares": self.places.shares,
            "hinges": self.hinges,
            "aspect": np.array(self.aspect),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        places = Places(arrays["descriptors"], arrays["shares"])
        return cls(
            stored_ink(arrays), arrays["vector"], places, arrays["hinges"], float(arrays["aspect"])
        )


def stored_ink(arrays: Mapping[str, NDArray[Any]]) -> Ink:
    """The part of a sample's arrays that no weights made, from which the rest can be rebuilt."""
    lines = np.unpackbits(arrays["lines"], axis=1, count=int(arrays["width"])).astype(bool)
    return Ink(lines, arrays.get("boldness"))


class ImageMatcher:
    """Cheap to construct, and safe to call from several threads."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads

    @cached_property
    def _network(self) -> Any:
        return open_network(folder_of() / NETWORK.name, self._threads)

    def warm(self) -> None:
        """Loads the network now, so that the first student does not wait for it."""
        self.embed(Ink(np.eye(8, dtype=bool)))

    def embed(self, ink: Ink) -> ImageSample:
        level, slope = levelled(ink.segments())
        pixels = canvas(spread_out(level))
        (vector,), (descriptors,) = self._network.run(None, {"canvases": pixels[None, ..., None]})
        wide, high = level[:, 0].std(axis=0) + 1
        places = Places.of(descriptors, ink_shares(pixels))
        hinges = hinge_counts(ink, slope) @ _projection()
        return ImageSample(ink, vector, places, hinges, float(np.log(wide / high)))


@cache
def _projection() -> NDArray[np.float32]:
    return np.asarray(np.load(PROJECTION), np.float32)
