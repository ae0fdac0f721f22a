"""The research writers, who of them the network may learn from, and their cleaned ink."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from rollmark.camera.photos import read_photo
from rollmark.errors import SampleError
from rollmark.models.signature.image import cleaning, ink, ruling
from rollmark.models.signature.image.ink import Ink
from rollmark.models.weights import cache_folder
from rollmark.samples import Image
from rollmark.signature_pad.trace_csv import read_trace
from training.datasets import people

Camera = Callable[[Image, np.random.Generator], Image]
Role = Literal["learning", "calibration", "held out"]

# A writer whose number is a multiple of one of these is kept from the network. The NFI set is kept
# whole, to show how the network does on a set that it never met.
KEPT_FROM_NETWORK = {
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
# These writers only calibrate how pressure is weighed, and are measured by cross-validation.
DUTCH = "signatures-offline.sigcomp2011-dutch"


@dataclass(frozen=True, slots=True)
class Writer:
    source: str
    name: str
    genuine: list[Path]
    forged: list[Path]

    @property
    def scanned(self) -> bool:
        return "offline" in self.source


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


def _role(writer: Writer) -> Role:
    """Scans kept from the network are only ever measured on. Drawn traces calibrate."""
    number = int(writer.name)
    if any(number % divisor == 0 for divisor in KEPT_FROM_NETWORK[writer.source]):
        return "held out" if writer.scanned else "calibration"
    return "calibration" if "bhsig" in writer.source and number % 8 == 2 else "learning"


def split(data: Path, role: Role) -> list[Writer]:
    everyone = (writer for source in KEPT_FROM_NETWORK for writer in writers(data, source))
    return [writer for writer in everyone if _role(writer) == role]


def read_ink(path: Path) -> Ink:
    if path.suffix == ".csv":
        return ink.draw(read_trace(path))
    return cleaning.clean(read_photo(path))


def _read_through(camera: Camera, path: Path) -> Ink:
    picture = read_ink(path).picture() if path.suffix == ".csv" else read_photo(path)
    seed = list(f"{path.parent.name}/{path.name}".encode())
    return cleaning.clean(camera(picture, np.random.default_rng(seed)))


def inks(paths: Sequence[Path], camera: Camera | None = None) -> dict[Path, Ink]:
    """Those of one writer's samples that cleaning accepts, cached until its code changes."""
    recipe = [inspect.getsource(part) for part in (cleaning, ruling, ink, camera or read_ink)]
    key = hashlib.sha256(repr([recipe, [(p, p.stat().st_size) for p in paths]]).encode())
    cached = cache_folder() / "inks" / f"{key.hexdigest()}.npz"
    if not cached.is_file():
        arrays = {}
        for path in paths:
            with suppress(SampleError):
                found = _read_through(camera, path) if camera else read_ink(path)
                arrays[path.name] = found.lines
                if found.boldness is not None:
                    arrays[f"{path.name}.boldness"] = found.boldness
        cached.parent.mkdir(exist_ok=True)
        np.savez_compressed(cached, **arrays)
    with np.load(cached) as stored:
        return {
            path: Ink(stored[path.name], stored.get(f"{path.name}.boldness"))
            for path in paths
            if path.name in stored
        }
