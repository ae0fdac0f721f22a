"""A data set's photos as face samples, embedded once and then read from the cache."""

import hashlib
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from rollmark.atomic import replacing
from rollmark.camera.photos import read_photo
from rollmark.errors import SampleError
from rollmark.models import face
from rollmark.models.face import FaceEngine, FaceSample
from rollmark.models.face.embedders import EIGHT_BIT_NETWORK
from rollmark.models.packing import pack, unpack
from rollmark.models.weights import cache_folder
from training.datasets import people

Person = list[FaceSample | None]  # None where no face was found


def face_samples(data: Path, name: str, engine: FaceEngine) -> list[Person]:
    photos = list(people(data, name).values())
    paths = [path for own in photos for path in own]
    model = f"{engine.model_id}{engine.pixels or ''}"
    cached = cache_folder() / f"{name}-{model}-{_fingerprint(paths)}.safetensors"
    if not cached.is_file():
        found = {}
        for index, path in enumerate(track(paths, name, console=Console(stderr=True))):
            try:
                sample = engine.photo_sample(read_photo(path))
            except SampleError:
                continue
            found[str(index)] = np.append(sample.vector, np.float32(sample.weight))
        with replacing(cached) as scratch:
            scratch.write_bytes(pack({**found}))
    rows = unpack(cached.read_bytes())
    samples = {paths[int(at)]: FaceSample(row[:-1], float(row[-1])) for at, row in rows.items()}
    return [[samples.get(path) for path in own] for own in photos]


def usable(person: Person) -> list[FaceSample]:
    return [sample for sample in person if sample]


def _fingerprint(photos: list[Path]) -> str:
    """Changes with the photos and with the code that embeds them."""
    digest = hashlib.sha256(repr([(str(path), path.stat().st_size) for path in photos]).encode())
    for source in [*sorted(Path(face.__file__).parent.glob("*.py")), EIGHT_BIT_NETWORK]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]
