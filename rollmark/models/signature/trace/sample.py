"""Everything that is computed once from one trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.models.signature.trace.motion import STRIDE, Floats, Motion, channels_of, motion_of
from rollmark.samples import Trace

Halves = NDArray[np.float16]
Arrays = dict[str, NDArray[Any]]

OUTLINE_POINTS = 48
LINE_THINNESS = 0.02
BEND_STEP = 0.08  # of the ink's radius: smaller wiggles are tremor, not writing


@dataclass(frozen=True, slots=True)
class TraceSample:
    vectors: Halves  # (frames, networks, dimensions), learnt; a frame is STRIDE steps
    channels: Halves  # (frames, CHANNELS)
    totals: Floats  # logs of duration, time on the pad, strokes, path length and aspect ratio
    outline: Halves  # (OUTLINE_POINTS, 2) positions at even times, by which a replay is known
    bends: float  # how far the pen's heading swings in all, in full turns


def sample_of(trace: Trace, networks: Sequence[Any]) -> TraceSample:
    motion = motion_of(trace)
    bends = bends_of(motion)
    narrow, wide = np.linalg.svd(motion.xy, compute_uv=False)[::-1]
    if narrow < LINE_THINNESS * wide:
        raise SampleError("A line is not a signature. Please sign your name.")
    channels = channels_of(motion)
    inputs = {"channels": np.ascontiguousarray(channels.T)[None]}
    vectors = np.stack([network.run(None, inputs)[0] for network in networks], axis=1)
    padded = np.pad(channels, ((STRIDE // 2, STRIDE), (0, 0)), mode="edge")
    frames = padded[: len(vectors) * STRIDE].reshape(len(vectors), STRIDE, -1).mean(axis=1)
    length = np.linalg.norm(np.diff(motion.xy, axis=0), axis=1).sum()
    width, height = motion.xy.std(axis=0) + 0.01
    totals = np.log([motion.duration_ms, motion.ink_ms, motion.strokes + 1, length, width / height])
    path, index = motion.xy @ (1, 1j), np.arange(len(motion.xy))
    outline = np.interp(np.linspace(0, index[-1], OUTLINE_POINTS), index, path)
    return TraceSample(
        vectors.astype(np.float16),
        frames.astype(np.float16),
        totals,
        np.column_stack([outline.real, outline.imag]).astype(np.float16),
        bends,
    )


def bends_of(motion: Motion) -> float:
    path = motion.xy @ (1, 1j)
    travelled = np.r_[0, np.cumsum(np.abs(np.diff(path)))]
    moves = np.diff(np.interp(np.arange(0, travelled[-1], BEND_STEP), travelled, path))
    return float(np.abs(np.angle(moves[1:] * moves[:-1].conj())).sum() / (2 * np.pi))


def to_arrays(samples: Sequence[TraceSample]) -> Arrays:
    """Few arrays however many samples, because each one costs time when a class is loaded."""
    return {
        "vectors": np.concatenate([sample.vectors for sample in samples]),
        "channels": np.concatenate([sample.channels for sample in samples]),
        "outlines": np.stack([sample.outline for sample in samples]),
        "totals": np.array([[len(s.vectors), s.bends, *s.totals] for s in samples]),
    }


def from_arrays(arrays: Arrays) -> tuple[TraceSample, ...]:
    cuts = np.cumsum(arrays["totals"][:-1, 0]).astype(int)
    frames = np.split(arrays["vectors"], cuts), np.split(arrays["channels"], cuts)
    return tuple(
        TraceSample(vectors, channels, totals[2:], outline, float(totals[1]))
        for vectors, channels, totals, outline in zip(
            *frames, arrays["totals"], arrays["outlines"], strict=True
        )
    )
