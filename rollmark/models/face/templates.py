"""What is kept of a face: vectors, never pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.packing import Arrays, as_array, pack_template, under, unpack_template, within

Vector = NDArray[np.float32]

_RECENT_VISITS = 6
_RECENT_SHARE = 1.0  # recent visits together never outweigh the enrolled samples


@dataclass(frozen=True, slots=True)
class FaceSample:
    vector: Vector
    weight: float  # quality, above 0 and at most 1
    # The same face by other models, by their ids, while some student's template is still theirs.
    others: Mapping[str, Vector] = field(default_factory=dict)


def seen_by(model: str, samples: Sequence[FaceSample]) -> list[FaceSample]:
    """The samples as one of their other models saw them."""
    return [FaceSample(each.others[model], each.weight) for each in samples if model in each.others]


def pooled(samples: Sequence[FaceSample]) -> FaceSample:
    """Frames of one visit as one sample. They share light and pose, so weights do not add up."""
    if not samples:
        raise SampleError(Message("no-face-sample"))
    weights = np.array([sample.weight for sample in samples])
    vector = np.average([sample.vector for sample in samples], axis=0, weights=weights)
    return FaceSample(vector.astype(np.float32), float(weights.max()))


@dataclass(frozen=True, eq=False)
class FaceTemplate:
    model_id: str
    vectors: Vector  # (samples, dimensions): the enrolled ones, then recent visits, oldest first
    weights: Vector  # (samples,)
    enrolled: int
    successor: "FaceTemplate | None" = None  # being built from check-ins, by a newer model

    @classmethod
    def of(cls, model_id: str, samples: Sequence[FaceSample]) -> Self:
        if not samples:
            raise SampleError(Message("empty-face-template"))
        vectors = np.array([sample.vector for sample in samples], np.float32)
        weights = np.array([sample.weight for sample in samples], np.float32)
        return cls(model_id, vectors, weights, len(samples))

    def with_visit(self, visit: FaceSample) -> Self:
        """Adds the visit and drops the oldest. The enrolled samples stay, as the anchor."""
        rows = np.arange(len(self.weights) + 1)
        kept = np.r_[rows[: self.enrolled], rows[self.enrolled :][-_RECENT_VISITS:]]
        vectors = np.vstack([self.vectors, visit.vector])[kept]
        weights = np.append(self.weights, np.float32(visit.weight))[kept]
        return replace(self, vectors=vectors, weights=weights)

    def as_enrolled(self) -> Self:
        count = self.enrolled
        return type(self)(self.model_id, self.vectors[:count], self.weights[:count], count)

    def summary(self) -> tuple[Vector, float]:
        """The mean vector, and the total weight behind it."""
        weights = self.weights.copy()
        anchor, recent = weights[: self.enrolled], weights[self.enrolled :]
        if recent.sum() > _RECENT_SHARE * anchor.sum():
            recent *= _RECENT_SHARE * anchor.sum() / recent.sum()
        return weights @ self.vectors / weights.sum(), float(weights.sum())

    def to_bytes(self) -> bytes:
        following = under("successor.", self.successor._arrays()) if self.successor else {}
        return pack_template("face", self._arrays() | following)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls._from_arrays(unpack_template("face", blob))

    def _arrays(self) -> Arrays:
        return {
            "model_id": as_array(self.model_id),
            "vectors": self.vectors,
            "weights": self.weights,
            "enrolled": np.array(self.enrolled),
        }

    @classmethod
    def _from_arrays(cls, kept: Arrays) -> Self:
        model_id, following = kept["model_id"].tobytes().decode(), within("successor.", kept)
        successor = cls._from_arrays(following) if following else None
        return cls(model_id, kept["vectors"], kept["weights"], int(kept["enrolled"]), successor)
