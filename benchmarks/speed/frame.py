"""Detecting, aligning and embedding one frame, with nothing carried over from the last."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from benchmarks.face_peer import FacePeer
from benchmarks.timing import race
from rollmark.camera.photos import read_photo
from rollmark.models.face import FaceEngine
from rollmark.samples import Image
from training.datasets import people

# A webcam's size, and one of ten times the pixels: (width, height, frames).
SIZES = ((640, 480, 100), (2048, 1536, 8))


def run(data: Path) -> Iterator[dict]:
    cv2.setNumThreads(1)
    photos = [photo for own in people(data, "faces.caltech").values() for photo in own]
    engine = FaceEngine()
    engine.warm()
    with FacePeer() as peer:
        for width, height, count in SIZES:
            chosen = (photos[n * len(photos) // count] for n in range(count))
            frames = [_frame(read_photo(photo), width, height) for photo in chosen]
            yield _result(engine, peer, frames)


def _result(engine: FaceEngine, peer: FacePeer, frames: list[Image]) -> dict:
    found, peer_found = [], []

    def ours(frame: Image) -> None:
        face = engine.nearest(frame)
        found.append(bool(face and engine.embed(frame, face)))

    def theirs(frame: Image) -> None:
        peer_found.append(len(peer.encodings([frame])[0]) > 0)

    name = "one frame, {1}x{0}".format(*frames[0].shape)
    result = race(name, ours, peer.name, theirs, frames, peer.clock)
    return result | {"frames": len(frames), "found": sum(found), "peer_found": sum(peer_found)}


def _frame(photo: Image, width: int, height: int) -> Image:
    """Scaled to the height, and cut to the width."""
    wide = cv2.resize(photo, (max(photo.shape[1] * height // photo.shape[0], width), height))
    left = (wide.shape[1] - width) // 2
    return wide[:, left : left + width].copy()
