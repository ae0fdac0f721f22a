"""Everything that is computed once from one trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.packing import Arrays
from rollmark.models.signature.trace.motion import Floats, Motion, channels_of, motion_of
from rollmark.samples import Trace

Halves = NDArray[np.float16]

OUTLINE_POINTS = 48
LINE_THINNESS = 0.02
BEND_STEP = 0.08  # of the ink's radius: smaller wiggles are tremor, not writing
VECTOR_UNIT = 127  # the stored length of a learnt vector, so that a class of 500 fits in memory


@dataclass(frozen=True, slots=True)
class TraceSample:
    vectors: NDArray[np.int8]  # (frames, networks, dimensions), learnt; a frame is STRIDE steps
    totals: Floats  # see `_totals`
    outline: Halves  # (OUTLINE_POINTS, 2) positions at even times, by which a replay is known
    bends: float  # how far the pen's heading swings in all, in full turns

    @property
    def ink_ms(self) -> float:
        return float(np.exp(self.totals[1]))

    def unit_vectors(self) -> NDArray[np.float32]:
        """(networks, frames, dimensions)"""
        return np.divide(self.vectors.swapaxes(0, 1), VECTOR_UNIT, dtype=np.float32, order="C")


def sample_of(trace: Trace, networks: Sequence[Any]) -> TraceSample:
    motion = motion_of(trace)
    wide, narrow = np.linalg.svd(motion.xy, compute_uv=False)
    if narrow < LINE_THINNESS * wide:
        raise SampleError(Message("trace-is-a-line"))
    channels = channels_of(motion.xy, motion.down)
    vectors = np.stack([net.run(None, {"channels": channels})[0] for net in networks], axis=1)
    path, index = motion.xy @ (1, 1j), np.arange(len(motion.xy))
    outline = np.interp(np.linspace(0, index[-1], OUTLINE_POINTS), index, path)
    return TraceSample(
        np.rint(vectors * VECTOR_UNIT).astype(np.int8),
        _totals(motion, channels),
        np.column_stack([outline.real, outline.imag]).astype(np.float16),
        bends_of(motion),
    )


def _totals(motion: Motion, channels: NDArray[np.float32]) -> Floats:
    """Logs of duration, time on the pad, strokes, path length and aspect ratio, then fluency:
    the mean log speed, and the mean sizes of turning and acceleration."""
    length = np.linalg.norm(np.diff(motion.xy, axis=0), axis=1).sum()
    width, height = motion.xy.std(axis=0) + 0.01
    sizes = np.log([motion.duration_ms, motion.ink_ms, motion.strokes + 1, length, width / height])
    dynamics = np.column_stack([channels[:, 4], np.abs(channels[:, 5:9])])
    return np.append(sizes, np.average(dynamics, axis=0, weights=motion.down + 1e-6))


def bends_of(motion: Motion) -> float:
    path = motion.xy @ (1, 1j)
    travelled = np.r_[0, np.cumsum(np.abs(np.diff(path)))]
    moves = np.diff(np.interp(np.arange(0, travelled[-1], BEND_STEP), travelled, path))
    return float(np.abs(np.angle(moves[1:] * moves[:-1].conj())).sum() / (2 * np.pi))


def to_arrays(samples: Sequence[TraceSample]) -> Arrays:
    """Few arrays however many samples, because each one costs time when a class is loaded."""
    return {
        "vectors": np.concatenate([sample.vectors for sample in samples]),
        "outlines": np.stack([sample.outline for sample in samples]),
        "totals": np.array([[len(s.vectors), s.bends, *s.totals] for s in samples]),
    }


def from_arrays(arrays: Arrays) -> tuple[TraceSample, ...]:
    cuts = np.cumsum(arrays["totals"][:-1, 0]).astype(int)
    rows = zip(np.split(arrays["vectors"], cuts), arrays["totals"], arrays["outlines"], strict=True)
    return tuple(
        TraceSample(vectors, totals[2:], outline, float(totals[1]))
        for vectors, totals, outline in rows
    )
