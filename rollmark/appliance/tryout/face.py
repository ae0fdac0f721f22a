"""The technician's face in front of the camera, and a turn of their head."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from rollmark.appliance import doctor, health
from rollmark.appliance.health import HealthCheck
from rollmark.appliance.mounting import find_stance
from rollmark.camera.mounting import upright
from rollmark.camera.sources import Camera, open_camera
from rollmark.enrollment.matchers import Matchers
from rollmark.errors import DeviceError
from rollmark.messages import Message
from rollmark.models.face import Track
from rollmark.models.liveness import LivenessCheck
from rollmark.samples import Frame
from rollmark.settings.devices import DeviceSettings

FIND_FACE_S = 20  # time to walk from the keyboard to the camera
GOOD_FRAMES = 5
SETTLE_S = 2.0  # to read the instruction and hold still, as a student does while signing
TURN_S = 15
TURN_TRIES = 3  # as many as a student has
ARROWS = {"left": "<<<", "right": ">>>", "up": "^^^", "down": "vvv"}  # any console font has these

_PLACE_IT = "Mount the camera at face height, with the light on the face and no window behind it."
_MOUNT_IT = "Settings, Camera on the kiosk's screen finds the right setting."


class _Mounted:
    """The camera as the door sees it."""

    def __init__(self, camera: Camera, mount: DeviceSettings) -> None:
        self._camera, self.mount = camera, mount
        self.raw: Frame | None = None

    @property
    def fault(self) -> str | None:
        return self._camera.fault

    def newest(self) -> Frame | None:
        frame = self._camera.newest()
        self.raw = frame or self.raw
        return upright(frame, self.mount) if frame else None

    def close(self) -> None:
        self._camera.close()


def try_camera(
    source: str, matchers: Matchers, say: Callable[[str], None], mount: DeviceSettings
) -> Iterator[HealthCheck]:
    say("Camera: stand where a student would, and look at the camera.")
    with closing(_Mounted(open_camera(source), mount)) as camera:
        yield (picture := doctor.camera_picture(camera))
        if picture.state == "failed":
            return
        try:
            yield (face := _find_face(camera, matchers, say))
            if face.state != "failed":
                yield _turn_head(camera, matchers, say)
        except DeviceError as error:
            yield health.device("camera", str(error))


def _sightings(
    camera: Camera, matchers: Matchers, seconds: float
) -> Iterator[tuple[Frame, Track | None]]:
    """Each frame for that long, with its nearest face."""
    tracker, first_s = matchers.face.tracker(), None
    while not (fault := camera.fault):
        if not (frame := camera.newest()):
            time.sleep(0.005)
            continue
        first_s = frame.taken_at_s if first_s is None else first_s
        if frame.taken_at_s - first_s > seconds:
            return
        yield frame, next(iter(tracker.update(frame, busy=True)), None)
    raise DeviceError(fault)


def _find_face(camera: _Mounted, matchers: Matchers, say: Callable[[str], None]) -> HealthCheck:
    faces, good = matchers.face, 0
    advised: list[Message] = []
    for frame, track in _sightings(camera, matchers, FIND_FACE_S):
        if track is None:
            continue
        if advice := faces.quality(frame.bgr, faces.landmarks(frame.bgr, track.box)).advice:
            if advice not in advised:
                say(f"  {advice}")
            advised.append(advice)
        elif (good := good + 1) == GOOD_FRAMES:
            return HealthCheck("face", "ok", "A face was found, near, sharp and well lit.")
    stance = find_stance(faces, camera.raw.bgr) if camera.raw else None
    if stance and stance.rotation != camera.mount.rotation:
        fix = f"Set `rotation = {stance.rotation}` under [devices]. {_MOUNT_IT}"
        return HealthCheck("face", "failed", "The picture is not the right way up.", fix)
    if not advised:
        return HealthCheck("face", "failed", f"No face was seen in {FIND_FACE_S} s.", _PLACE_IT)
    usual = max(set(advised), key=advised.count)
    return HealthCheck("face", "failed", f"The door would keep saying: {usual}.", _PLACE_IT)


def _turn_head(camera: Camera, matchers: Matchers, say: Callable[[str], None]) -> HealthCheck:
    say(
        "Head turn: face the camera and hold still. When an arrow appears, turn your head that way."
    )
    for tries in range(1, TURN_TRIES + 1):
        fault = _one_turn(camera, matchers, say)
        if fault is None:
            say("  Seen.")
            detail = f"A solid head followed the arrow, at try {tries} of {TURN_TRIES}."
            return HealthCheck("head turn", "ok", detail)
        say(f"  {fault}{' Face the camera again.' if tries < TURN_TRIES else ''}")
    fix = f"{_PLACE_IT} Left and right may be swapped: {_MOUNT_IT}"
    return HealthCheck("head turn", "failed", f"{TURN_TRIES} tries failed. The last: {fault}", fix)


def _one_turn(camera: Camera, matchers: Matchers, say: Callable[[str], None]) -> Message | None:
    """Why the door's own check did not pass, if it did not."""
    check = LivenessCheck(True, random.SystemRandom())
    first_s, shown = None, None
    for frame, track in _sightings(camera, matchers, TURN_S):
        if track is None:
            continue
        first_s = frame.taken_at_s if first_s is None else first_s
        if frame.taken_at_s - first_s > SETTLE_S:
            check.signed(frame.taken_at_s)
        check.observe(frame, track.box)
        if check.verdict != "pending":
            return check.reason
        if check.cue != shown:
            shown = check.cue
            say(f"  {ARROWS[shown]} {Message(f'cue-{shown}')}" if shown else f"  {check.prompt}")
    return Message("turn-not-seen")
