"""What liveness costs a frame at the door, and a clip from Python and from the command line."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from benchmarks.liveness import DOOR_CLASS, carphone, demo_door
from benchmarks.timing import race
from rollmark.camera.clips import read_clip
from rollmark.demo.lecture import COURSE, ENROLLED
from rollmark.models.face import FaceEngine
from rollmark.models.liveness import LivenessCheck, clip_verdict
from rollmark.records.lectures import start_lecture
from rollmark.samples import Box, Frame
from rollmark.simulation.portraits import portraits
from rollmark.simulation.scenes import Head
from rollmark.simulation.signatures import invented_signature

PLAIN = "Farneback's dense flow over the face's box and one RANSAC homography"


def run(data: Path) -> Iterator[dict[str, object]]:
    cv2.setNumThreads(1)
    faces = FaceEngine()
    faces.warm()
    yield _one_frame(faces)
    for fps in (30, 10):
        yield _door(fps)
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (4, 40):
            yield from _clip(faces, Path(folder) / f"{seconds}.avi", seconds)


def _plain(before: Frame, after: Frame, box: Box) -> float:
    """The median motion that one homography leaves unexplained. It knows nothing of bent paper."""
    x, y, width, height = box
    first, second = (
        cv2.cvtColor(frame.bgr[y : y + height, x : x + width], cv2.COLOR_BGR2GRAY)
        for frame in (before, after)
    )
    flow = cv2.calcOpticalFlowFarneback(first, second, None, 0.5, 3, 15, 3, 5, 1.2, 0)
    points = np.indices(first.shape, np.float32)[::-1].transpose(1, 2, 0)[::8, ::8].reshape(-1, 2)
    moved = points + flow[::8, ::8].reshape(-1, 2)
    homography, _ = cv2.findHomography(points, moved, cv2.RANSAC, 1.0)
    return float(np.median(np.abs(cv2.perspectiveTransform(points[None], homography) - moved)))


def _one_frame(faces: FaceEngine) -> dict[str, object]:
    head, check = Head(portraits()[0][0], 1), LivenessCheck(True, random.Random(0))
    head.look(0.5, pitch=16)
    head.look(3)
    frames = [Frame(head.render(count / 10, None), count / 10) for count in range(40)]
    box = faces.nearest(frames[0].bgr).box
    return race(
        "liveness: one frame while a student signs, Python",
        lambda count: check.observe(frames[count], box),
        PLAIN,
        lambda count: _plain(frames[count - 1], frames[count], box),
        range(1, len(frames)),
        time.process_time,
    )


def _door(fps: int) -> dict[str, object]:
    """Every turn of the loop during an attempt: tracking, embedding, liveness, signature, mark."""
    turns_s: list[float] = []
    with demo_door(fps) as doorway:
        start_lecture(doorway.kiosk.records, COURSE)
        step, marked = doorway.kiosk.step, 0

        def timed_step(now_s: float) -> None:
            underway = doorway.kiosk.screen.phase in ("signing", "looking", "cue")
            started_s = time.process_time()
            step(now_s)
            turns_s.extend([time.process_time() - started_s] * underway)

        with mock.patch.object(doorway.kiosk, "step", timed_step):
            for person, photos in enumerate(portraits()[:DOOR_CLASS]):
                head = Head(photos[ENROLLED], seed=person)
                marked += doorway.attempt(head, invented_signature(person, ENROLLED)).marked
                doorway.show(None)
    mean_ms = 1000 * float(np.mean(turns_s))
    return {
        "name": f"liveness: the whole door, a frame of a check-in at {fps} frames a second",
        "ms": round(mean_ms, 1),
        "marked": f"{marked} of {DOOR_CLASS}",
    }


def _clip(faces: FaceEngine, file: Path, seconds: int) -> Iterator[dict[str, object]]:
    """The carphone clip, played to and fro. The peer is the time that it takes to watch."""
    to_and_fro = carphone() + carphone(backwards=True)
    size = to_and_fro[0].bgr.shape[1::-1]
    video = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), 30, size)
    for count in range(30 * seconds):
        video.write(to_and_fro[count % len(to_and_fro)].bgr)
    video.release()
    started_s = time.process_time()
    verdict = clip_verdict(read_clip(file), faces)
    python = {"s": round(time.process_time() - started_s, 2), "verdict": verdict}
    command = [Path(sys.executable).with_name("rollmark"), "liveness", file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        verdict = running.stdout.read().split()[-1]
        used = os.wait4(running.pid, 0)[2]
    spent_s = round(used.ru_utime + used.ru_stime, 2)
    for interface, result in (
        ("Python", python),
        ("command", {"s": spent_s, "verdict": verdict}),
    ):
        name = f"liveness: a clip of {seconds} s, {interface}"
        yield {
            "name": name,
            **result,
        }
