"""Signature images beside HOG with a one-against-one SVM, on invented signatures."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import signature_image_peer as peer
from benchmarks.timing import commands_s, race
from rollmark.models.signature.engine import SignatureEngine
from rollmark.models.signature.image import draw
from rollmark.samples import Image
from rollmark.simulation.signatures import invented_signature
from training.image.photos import photographed

REFERENCES = 5
USUAL_CLASS = 50
PROBES = 20
PEER_COMMAND = """
import json, sys, cv2, numpy as np
from functools import cache
from benchmarks.signature_image_peer import features
read = cache(lambda path: features(cv2.imread(path)))
for trial in map(json.loads, open(sys.argv[1])):
    print(np.linalg.norm(read(trial["probe"]) - [*map(read, trial["references"])], axis=1).mean())
"""

Result = dict[str, object]


@cache
def _scan(writer: int, attempt: int) -> Image:
    """In strokes of changing width, since even ones would skip the comparison of pressure."""
    soft = cv2.GaussianBlur(draw(invented_signature(writer, attempt)).picture(), (0, 0), 1)
    edge = cv2.resize(np.random.default_rng(writer).uniform(160, 225, (4, 12)), soft.shape[::-1])
    return np.asarray(np.clip(128 + 4 * (soft - edge), 0, 255), np.uint8)


def _references(writer: int) -> list[Image]:
    return [_scan(writer, attempt) for attempt in range(REFERENCES)]


def _one_to_one(engine: SignatureEngine) -> Iterator[Result]:
    template = engine.template([engine.sample(scan) for scan in _references(0)])
    references = np.array([peer.features(scan) for scan in _references(0)])
    scans = [_scan(writer, REFERENCES) for writer in range(PROBES)]
    photos = [photographed(scan, np.random.default_rng(n)) for n, scan in enumerate(scans)]
    large = [cv2.resize(photo, (4000, 3000)) for photo in photos[:3]]
    for kind, pictures in (("scan", scans), ("ruled photo", photos), ("12 MP photo", large)):
        yield race(
            f"signature image, verify one {kind}",
            lambda picture: engine.verify(engine.sample(picture), template),
            "HOG distance",
            lambda picture: np.linalg.norm(peer.features(picture) - references, axis=1).mean(),
            pictures,
            time.process_time,
        )


def _one_to_many(engine: SignatureEngine, students: int) -> Iterator[Result]:
    templates = [
        engine.template([engine.sample(scan) for scan in _references(writer)])
        for writer in range(students)
    ]
    known = [[peer.features(scan) for scan in _references(writer)] for writer in range(students)]
    gallery, fitted = engine.gallery(templates), peer.classifier(known)
    yield race(
        f"signature image, identify in a class of {students}",
        lambda scan: engine.identify(engine.sample(scan), gallery),
        peer.NAME,
        lambda scan: fitted.predict([peer.features(scan)]),
        [_scan(writer, REFERENCES) for writer in range(10)],
        time.process_time,
    )


def _command(folder: Path) -> Result:
    lines = []
    for writer in range(PROBES):
        paths = [str(folder / f"{writer}-{attempt}.png") for attempt in range(REFERENCES + 1)]
        for attempt, path in enumerate(paths):
            cv2.imwrite(path, _scan(writer, attempt))
        lines.append(json.dumps({"references": paths[:-1], "probe": paths[-1]}))
    trials = folder / "trials.jsonl"
    trials.write_text("\n".join(lines))
    rollmark = [Path(sys.executable).with_name("rollmark"), "compare", "signature", "--trials"]
    return race(
        f"signature image, rollmark compare on {PROBES * (REFERENCES + 1)} files",
        lambda file: subprocess.run([*rollmark, file], check=True, capture_output=True),
        "a script for HOG distance",
        lambda file: subprocess.run(
            [sys.executable, "-c", PEER_COMMAND, file], check=True, capture_output=True
        ),
        [trials] * 2,
        commands_s,
    )


def run(data: Path) -> Iterator[Result]:
    cv2.setNumThreads(1)
    engine = SignatureEngine()
    engine.warm()
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        yield from _one_to_one(engine)
        for students in (USUAL_CLASS, 10 * USUAL_CLASS):
            yield from _one_to_many(engine, students)
        yield _command(Path(folder))
