"""How many people a class photo shows. Nobody in it is recognised."""

from pathlib import Path

from rollmark.camera.photos import read_photo
from rollmark.enrollment.matchers import Matchers
from rollmark.errors import SampleError


def count_heads(matchers: Matchers, photo: Path | bytes) -> int:
    faces = matchers.face.detect_all(read_photo(photo))
    if not faces:
        raise SampleError("The class photo shows no faces.")
    return len(faces)
