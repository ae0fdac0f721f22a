"""The thorough checks: they open the devices, run the models and read the whole database."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import cv2
import numpy as np

from rollmark.appliance import health, stored_data
from rollmark.appliance.door_faults import running_door as running_door
from rollmark.appliance.health import HealthCheck
from rollmark.appliance.machine import THIS_MACHINE
from rollmark.appliance.machine_checks import examine_machine
from rollmark.camera.sources import SILENT, Camera, open_camera
from rollmark.enrollment.matchers import Matchers
from rollmark.errors import RollmarkError
from rollmark.records.database import Records
from rollmark.records.sealing import key_path
from rollmark.settings import Settings
from rollmark.signature_pad.sources import open_pad

WATCH_CAMERA_S = 2.5  # longer than a black or frozen picture takes to be noticed
FIRST_PICTURE_S = 20.0  # a ribbon camera lists its modes before it starts
WAIT_FOR_PAD_S = 4.0
FEWEST_FPS = 8  # below about ten a second, too few frames show the turn of a head
TIMED_FRAMES = 15

_MODELS_FIX = "Check [face] in rollmark.toml. If that is right, reinstall Rollmark."


def examine(
    settings: Settings, camera: str | None = None, pad: str | None = None
) -> Iterator[HealthCheck]:
    """A check that cannot run is a failure, and the others still run."""
    door = running_door(settings)
    for name, probe, asked, used in (
        ("camera", _camera, camera, settings.door.uses_face),
        ("pad", _pad, pad, settings.door.uses_signature),
    ):
        if not (asked or (used and not settings.site.office)):
            yield HealthCheck(name, "ok", "This site does not use one.")
        elif door and not asked:  # it has the device open, and only one program can
            yield health.device(name, door[name], "Working, says the running door.")
        else:
            yield from guarded(name, partial(probe, asked or getattr(settings.devices, name)))
    if door:
        if door["storage"]:
            yield health.storage("The running door cannot save marks.")
        if not door["running"]:
            fix = "Restart it: sudo systemctl restart rollmark"
            yield HealthCheck("door", "failed", "The door has stopped looking at frames.", fix)
    yield from guarded("machine", partial(examine_machine, THIS_MACHINE, settings.home))
    matchers = Matchers(settings)
    yield from models(matchers)
    try:
        records = Records(settings)
    except RollmarkError as error:
        yield health.storage(str(error))
        return
    with closing(records):
        yield from stored_data.database(records)
        fix = f"Put the kept key back as {key_path(settings)}, readable only by its owner."
        yield from guarded("key", partial(stored_data.key, records), fix)
        yield from guarded("templates", partial(stored_data.templates, records), _MODELS_FIX)
        for check in (health.clock, health.disk, health.backups, health.sync):
            yield from guarded(check.__name__, partial(check, records))


def guarded(
    name: str,
    check: Callable[[], Iterator[HealthCheck]],
    fix: str = "Correct that name or setting.",
) -> Iterator[HealthCheck]:
    try:
        yield from check()
    except (RollmarkError, OSError) as error:
        yield HealthCheck(name, "failed", str(error), fix)
    except Exception as error:  # noqa: BLE001 - a damaged model raises whatever its library likes
        yield HealthCheck(
            name, "failed", f"{type(error).__name__}: {error}".partition("\n")[0], fix
        )


def _camera(source: str) -> Iterator[HealthCheck]:
    with closing(open_camera(source)) as camera:
        yield camera_picture(camera)


def camera_picture(camera: Camera) -> HealthCheck:
    times_s: list[float] = []
    until_s = time.monotonic() + FIRST_PICTURE_S
    while time.monotonic() < until_s:
        if (fault := camera.fault) and (times_s or fault != SILENT):
            return health.device("camera", fault)
        if frame := camera.newest():
            times_s.append(frame.taken_at_s)
            until_s = times_s[0] + WATCH_CAMERA_S
            height, width = frame.bgr.shape[:2]
        time.sleep(0.005)
    if len(times_s) < 2:
        return health.device("camera", SILENT)
    fps = (len(times_s) - 1) / (times_s[-1] - times_s[0])
    detail = f"{width}x{height}, {fps:.0f} frames a second."
    if fps < FEWEST_FPS:
        return HealthCheck("camera", "warning", detail, "Add light: webcams slow down in the dark.")
    return HealthCheck("camera", "ok", detail)


def _pad(source: str) -> Iterator[HealthCheck]:
    pad = open_pad(source)
    if pad is None:
        yield HealthCheck("pad", "ok", "Students sign on the screen.")
        return
    with closing(pad):
        pad.wait_until_tried(WAIT_FOR_PAD_S)
        yield health.device("pad", pad.fault, f"{source} is open.")


def models(matchers: Matchers) -> Iterator[HealthCheck]:
    """Loads them, and times a frame."""
    return guarded("models", partial(_models, matchers), _MODELS_FIX)


def _models(matchers: Matchers) -> Iterator[HealthCheck]:
    face = matchers.face
    face.warm()
    matchers.signature.warm()
    yield HealthCheck("models", "ok", f"{face.model_id} and {matchers.signature.model_id} load.")

    # With no face to find, the detector searches longest; the fixed box then costs what one would.
    blotches = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    bgr = np.asarray(cv2.resize(blotches, (640, 480), interpolation=cv2.INTER_CUBIC), np.uint8)
    times_ms = []
    for _ in range(TIMED_FRAMES):
        started = time.perf_counter()
        face.nearest(bgr)
        face.embed(bgr, face.landmarks(bgr, (220, 140, 200, 200)))
        times_ms.append(1000 * (time.perf_counter() - started))
    frame_ms = statistics.median(times_ms)
    detail = f"{frame_ms:.0f} ms to search, align and embed a 640x480 frame."
    if frame_ms > 2000 / FEWEST_FPS:  # the door does all three on fewer than half of its frames
        fix = 'Use detector = "haar", close other programs, and check the cooling and power supply.'
        yield HealthCheck("speed", "warning", detail, fix)
    else:
        yield HealthCheck("speed", "ok", detail)
