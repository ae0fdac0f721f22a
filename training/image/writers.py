"""The research writers, who of them the network may learn from, and their cleaned ink."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rollmark.camera.photos import read_photo
from rollmark.errors import SampleError
from rollmark.models.signature.image import cleaning, ink
from rollmark.models.signature.image.ink import Ink
from rollmark.models.weights import cache_folder
from rollmark.samples import Image
from rollmark.signature_pad.trace_csv import read_trace
from training.datasets import people

# Writers whose number is a multiple of one of these are kept from the network, to calibrate and
# measure on. The NFI set is kept whole, to show how the network does on a set it never met.
HELD_OUT = {
    "signatures-offline.cedar": (4, 7),
    "signatures-offline.bhsig-bengali": (4,),
    "signatures-offline.bhsig-hindi": (4,),
    "signatures-offline.sigcomp2009-nfi": (1,),
    "signatures-offline.sigcomp2009-nisdcc": (),
    "signatures-online.svc2004-task1": (4,),
    "signatures-online.svc2004-task2": (4,),
    "signatures-online.susig-visual": (4,),
    "signatures-online.susig-blind": (4,),
}


@dataclass(frozen=True, slots=True)
class Writer:
    source: str
    name: str
    genuine: list[Path]
    forged: list[Path]


def writers(data: Path, source: str) -> list[Writer]:
    return [
        Writer(
            source,
            name,
            [path for path in files if path.name.startswith("genuine")],
            [path for path in files if path.name.startswith("forged")],
        )
        for name, files in people(data, source).items()
    ]


def split(data: Path, held_out: bool) -> Iterator[Writer]:
    """The writers whom the network never sees, or all the others."""
    for source, divisors in HELD_OUT.items():
        for writer in writers(data, source):
            if held_out == any(int(writer.name) % divisor == 0 for divisor in divisors):
                yield writer


def read_ink(path: Path) -> Ink:
    if path.suffix == ".csv":
        return ink.draw(read_trace(path))
    return cleaning.clean(read_photo(path))


def rescanned(picture: Image, rng: np.random.Generator) -> Image:
    """The same signature in another pen, through a worse camera: small, blurred and noisy."""
    grey = cv2.copyMakeBorder(picture, 12, 12, 12, 12, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    if rng.random() < 0.4:
        grey = cv2.erode(grey, np.ones((2, 2), np.uint8))
    zoom = min(1.0, (rng.uniform(9_000, 50_000) / (grey.shape[0] * grey.shape[1])) ** 0.5)
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    soft = cv2.GaussianBlur(small.astype(np.float32), (0, 0), rng.uniform(0.3, 0.8))
    faded = 235 - (255 - soft) * rng.uniform(0.5, 0.85)
    return (
        (faded + rng.normal(0, rng.uniform(1, 5), faded.shape[:2] + (1,) * (faded.ndim - 2)))
        .clip(0, 255)
        .astype(np.uint8)
    )


def read_rescanned_ink(path: Path) -> Ink:
    picture = read_ink(path).picture() if path.suffix == ".csv" else read_photo(path)
    seed = list(f"{path.parent.name}/{path.name}".encode())
    return cleaning.clean(rescanned(picture, np.random.default_rng(seed)))


def inks(writer: Writer, read: Callable[[Path], Ink] = read_ink) -> dict[Path, Ink]:
    """The writer's samples that cleaning accepts, cached until the cleaning code changes."""
    paths = writer.genuine + writer.forged
    recipe = [inspect.getsource(part) for part in (cleaning, ink, rescanned, read)]
    key = hashlib.sha256(repr([recipe, [(p, p.stat().st_size) for p in paths]]).encode())
    cached = cache_folder() / "inks" / f"{key.hexdigest()}.npz"
    if not cached.is_file():
        lines = {}
        for path in paths:
            with suppress(SampleError):
                lines[path.name] = read(path).lines
        cached.parent.mkdir(exist_ok=True)
        np.savez_compressed(cached, **lines)
    with np.load(cached) as stored:
        return {
            path: Ink(stored[path.name], path.suffix == ".csv")
            for path in paths
            if path.name in stored
        }
