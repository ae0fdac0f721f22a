"""What the learnt combination weighs: how a probe differs from the references, moment by moment.

A writer repeats some strokes exactly and others loosely. So each moment of the probe is judged
against the references' scatter at that moment, and a difference counts for little if the
references differ among themselves in the same way.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.trace.alignment import FLOOR, Alignment
from rollmark.models.signature.trace.motion import Floats
from rollmark.models.signature.trace.sample import VECTOR_UNIT, TraceSample

LEARNT_CUES = 7  # the first cues, which come from the networks' vectors
RIDGE = 0.02  # references that nearly coincide do not excuse a difference in their direction


def cues(
    probe: TraceSample,
    references: Sequence[TraceSample],
    alignments: Sequence[Alignment],
    spread: Floats,
) -> Floats:
    """(networks, cues). `spread` is each network's mean distance between two references."""
    distances = np.array([alignment.distance for alignment in alignments])
    frames = np.stack([alignment.frames for alignment in alignments], axis=-1)
    lengths = np.array([len(reference.vectors) for reference in references])
    rows = frames + (np.cumsum(lengths) - lengths)  # (networks, frames, references)
    networks = np.arange(len(rows))[:, None, None]
    vectors = np.concatenate([reference.vectors for reference in references])[rows, networks]
    unit = np.float32(VECTOR_UNIT)
    return np.column_stack(
        [
            *(distances.mean(axis=0), distances.min(axis=0), spread),
            *_learnt(probe.vectors.swapaxes(0, 1) / unit, vectors / unit),
            *_rhythm(frames, lengths),
            np.tile(_overall(probe, references), (len(rows), 1)),
        ]
    )


def _learnt(probe: Floats, answers: Floats) -> list[Floats]:
    """`probe` is (networks, frames, dimensions), `answers` (networks, frames, references, ...)."""
    centre = answers.mean(axis=2, keepdims=True)
    miss, scatter = probe[:, :, None] - centre, answers - centre
    padded = np.concatenate([centre[:, :1], centre, centre[:, -1:]], axis=1)
    # The neighbouring frames excuse a miss that comes only from falling between two frames.
    excuses = np.concatenate([scatter, padded[:, 2:] - centre, padded[:, :-2] - centre, centre], 2)
    gram, along = excuses @ excuses.mT, excuses @ miss.mT
    count = answers.shape[2]
    off_centre = (miss @ miss.mT)[..., 0, 0]
    excused = along.mT @ np.linalg.solve(gram + RIDGE * np.eye(count + 3, dtype=np.float32), along)
    variances = np.einsum("nfrr->nfr", gram)[..., :count]
    to_each = off_centre[..., None] - 2 * along[:, :, :count, 0] + variances
    return [
        np.log(off_centre + FLOOR).mean(axis=1),
        np.log(off_centre - excused[..., 0, 0] + FLOOR / 2).mean(axis=1),
        np.log(to_each.min(axis=2) + FLOOR).mean(axis=1),
        np.log(variances.mean(axis=2) + 3 * FLOOR).mean(axis=1),
    ]


def _rhythm(frames: NDArray[np.intp], lengths: NDArray[np.intp]) -> list[Floats]:
    """How far time had to be bent: over the whole signature, and from stroke to stroke."""
    progress = frames / lengths - np.linspace(0, 1, frames.shape[1])[:, None]
    pace = np.log((frames[:, 2:] - frames[:, :-2] + 1) / 3).mean(axis=2)
    return [np.log(np.abs(progress).mean(axis=(1, 2)) + FLOOR), np.log(pace.std(axis=1) + FLOOR)]


def _overall(probe: TraceSample, references: Sequence[TraceSample]) -> Floats:
    """Differences keep their sign: writers speed up with practice, and forgers are slow."""
    totals = np.array([reference.totals for reference in references])
    apart, scatter = probe.totals - totals.mean(axis=0), totals.std(axis=0) + 0.05
    sizes = np.log(np.append(np.abs(apart) + 0.05, scatter))
    return np.concatenate([np.tanh(apart), sizes, np.arcsinh(apart / scatter)])
