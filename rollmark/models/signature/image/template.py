"""A student's reference signatures, with their own spread and their SVM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rollmark.models.packing import Arrays
from rollmark.models.signature.image.embedding import CROWD, ImageSample
from rollmark.models.signature.image.places import place_distances
from rollmark.models.signature.image.pressure import Pressure
from rollmark.models.signature.image.svm import Vectors, WriterSvm

ENOUGH_PRESSURES = 3  # references that show pressure, to stand for others that do not


@cache
def crowd() -> Vectors:
    """Vectors that stand for other people's signatures."""
    return np.asarray(np.load(CROWD), np.float32)


@dataclass(frozen=True)
class ImageTemplate:
    references: tuple[ImageSample, ...]
    own_distances: NDArray[np.float64]  # place distances, one for each pair of references
    svm: WriterSvm

    @classmethod
    def of(cls, samples: Sequence[ImageSample]) -> Self:
        places = [sample.places for sample in samples]
        own = [d for n in range(1, len(places)) for d in place_distances(places[n], places[:n])[0]]
        vectors = np.stack([sample.vector for sample in samples])
        return cls(tuple(samples), np.array(own, float), WriterSvm.fit(vectors, crowd()))

    @property
    def vectors(self) -> Vectors:
        return np.stack([sample.vector for sample in self.references])

    @cached_property
    def pressures(self) -> list[Pressure]:
        """Of the references that show it, or none if they are too few."""
        shown = [sample.pressure for sample in self.references if sample.pressure]
        return shown if len(shown) >= min(ENOUGH_PRESSURES, len(self.references)) else []

    @cached_property
    def own_pressure_distances(self) -> NDArray[np.float64]:
        """The mean of `Pressure.distances` among the references."""
        pairs = [one.distances(other) for one, other in combinations(self.pressures, 2)]
        return np.asarray(np.mean(pairs, axis=0)) if pairs else np.zeros(3)

    def arrays(self) -> Arrays:
        arrays = {
            f"{index}.{name}": array
            for index, sample in enumerate(self.references)
            for name, array in sample.arrays().items()
        }
        svm = np.append(self.svm.weights, self.svm.offset)
        return {
            **arrays,
            "count": np.array(len(self.references)),
            "own": self.own_distances,
            "svm": svm,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        references = tuple(
            ImageSample.from_arrays(
                {name.removeprefix(f"{index}."): array for name, array in arrays.items()}
            )
            for index in range(int(arrays["count"]))
        )
        svm = WriterSvm(arrays["svm"][:-1].astype(np.float32), float(arrays["svm"][-1]))
        return cls(references, arrays["own"], svm)
