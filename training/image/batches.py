"""Training batches: a few writers, each with genuine and forged samples, freshly distorted."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rollmark.models.signature.image.ink import Segments, canvas, levelled, spread_out
from training.image.photos import rescanned
from training.image.writers import inks, split

WRITERS, GENUINE, FORGED = 5, 4, 3
RESCANNED_SHARE = 0.25
MIRRORS = np.float32([[1, 1], [-1, 1], [1, -1], [-1, -1]])  # each makes a new writer of an old one
MIRROR_SHARES = [0.55, 0.2, 0.125, 0.125]
# Scans in Latin script are the scarcest kind, so their writers are drawn more often.
EMPHASIS = {
    "signatures-offline.cedar": 2.5,
    "signatures-offline.sigcomp2009-nisdcc": 3.0,
    "signatures-offline.bhsig-bengali": 1.2,
    "signatures-offline.bhsig-hindi": 0.6,
    "signatures-online.susig-blind": 0.7,
}

Versions = tuple[Segments, Segments]  # as it is, and rescanned


@dataclass(frozen=True, slots=True)
class Pupil:
    """A writer whom the network learns from."""

    genuine: list[Versions]
    forged: list[Versions]
    emphasis: float


def pupils(data: Path) -> list[Pupil]:
    found = []
    for writer in split(data, "learning"):
        plain, worse = (inks(writer.genuine + writer.forged, way) for way in (None, rescanned))
        genuine, forged = (
            [
                (levelled(plain[path].segments())[0], levelled(worse[path].segments())[0])
                for path in paths
                if path in plain and path in worse
            ]
            for paths in (writer.genuine, writer.forged)
        )
        if len(genuine) >= GENUINE and len(forged) >= FORGED:
            found.append(Pupil(genuine, forged, EMPHASIS.get(writer.source, 1.0)))
    return found


def _warp(rng: np.random.Generator, strength: float) -> NDArray[np.float32]:
    """A shear and three waves, as rows of (x frequency, y frequency, phase, x and y amplitude)."""
    waves = rng.normal(0, [3, 2, 9, 0.02 * strength, 0.04 * strength], (4, 5))
    waves[0] = [0, 0.5, 0, rng.normal(0, 0.08 * strength), 0]
    return waves.astype(np.float32)


def _warped(segments: Segments, waves: NDArray[np.float32]) -> Segments:
    points = segments.reshape(-1, 2)
    return (points + np.sin(points @ waves[:, :2].T + waves[:, 2]) @ waves[:, 3:]).reshape(-1, 2, 2)


def batches(
    pupils: list[Pupil], rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.int64]]]:
    """Canvases (writers, genuine then forged, height, width) and each writer's class."""
    emphasis = np.array([pupil.emphasis for pupil in pupils])
    while True:
        chosen = rng.choice(len(pupils), WRITERS, replace=False, p=emphasis / emphasis.sum())
        mirrors = rng.choice(len(MIRRORS), WRITERS, p=MIRROR_SHARES)
        canvases = []
        for index, mirror in zip(chosen, mirrors, strict=True):
            pupil, habit = pupils[index], _warp(rng, 1.3)
            for samples, count in ((pupil.genuine, GENUINE), (pupil.forged, FORGED)):
                for sample in rng.choice(len(samples), count, replace=False):
                    level = samples[sample][int(rng.random() < RESCANNED_SHARE)] * MIRRORS[mirror]
                    spread = _warped(_warped(spread_out(level), habit), _warp(rng, 0.3))
                    zoom, shift = rng.normal([[1], [0]], [0.02, 0.025], (2, 2)).astype(np.float32)
                    canvases.append(canvas(spread * zoom + shift))
        stacked = np.stack(canvases)
        yield stacked.reshape(WRITERS, -1, *stacked.shape[1:]), chosen * len(MIRRORS) + mirrors
