"""Runs the door: devices and the pages' requests go in, and the screen comes out."""

import logging
import queue
import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rollmark.accounts.actor import Actor
from rollmark.camera.mounting import upright
from rollmark.camera.sources import Camera
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.face_models import keep_own_embedder
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.guided import GuidedEnrolment
from rollmark.enrollment.matchers import Matchers
from rollmark.errors import DeviceError, InputError, StorageError
from rollmark.kiosk.answers import NOT_RECORDED
from rollmark.kiosk.attempt import CAMERA_DOWN, PAD_DOWN, Requirements
from rollmark.kiosk.door import Door
from rollmark.kiosk.judge import RegisterJudge
from rollmark.kiosk.roll import current_roll, note_watched
from rollmark.kiosk.screen import Result, Screen, enrolment_screen
from rollmark.messages import Message
from rollmark.records.database import Records
from rollmark.samples import Frame
from rollmark.signature_pad.sources import Pad, PenPoint

log = logging.getLogger(__name__)

REFRESH_S = 0.5
BUSY_TURN_S, IDLE_TURN_S = 0.008, 0.06
SCREEN_SILENT_S = 10
FINISHED_ENROLMENT_S = 4
MAX_WAITING_INPUTS = 200
DARK_LEVEL = 40  # of 255, over the whole picture


class FloodError(InputError):
    """More input than any person could make."""


@dataclass(frozen=True, slots=True)
class Health:
    progress_s: float  # monotonic time of the loop's last turn
    camera_fault: str | None
    pad_fault: str | None
    storage_fault: str | None


class Kiosk:
    """One thread, or one caller of `step`, owns the door. The other methods are for any thread."""

    def __init__(
        self,
        records: Records,
        camera: Camera,
        pad: Pad | None = None,
        rng: random.Random | None = None,
        matchers: Matchers | None = None,
    ) -> None:
        self.records = records
        self.galleries = Galleries(records, matchers)
        self.screen = Screen("closed", Message("starting"))
        self.frame: Frame | None = None  # the newest, for the preview
        self.raw_frame: Frame | None = None  # the same, as the camera is mounted
        self.enrolment: GuidedEnrolment | None = None  # the enrolment under way, or just finished
        self.screen_seen_s = float("-inf")  # when a door screen was last connected
        self.on_result: Callable[[Result], None] = lambda result: None
        self._camera, self._pad = camera, pad
        self._judge = RegisterJudge(self.galleries)
        self._door = Door(self._judge, self.galleries.matchers, rng or random.SystemRandom())
        self._tracker = self.galleries.matchers.face.tracker()
        self._inputs: queue.Queue[Callable[[float], None]] = queue.Queue(MAX_WAITING_INPUTS)
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="door", daemon=True)
        self._refresh_at_s = self._enrolment_seen_s = float("-inf")
        self._progress_s = time.monotonic()
        self._background_fault: str | None = None
        self._warning: Message | None = None

    def start(self) -> None:
        self.warm()
        self._thread.start()

    def warm(self) -> None:
        """Loads the models that the site's mode needs, so that the first student does not wait."""
        if self.records.settings.door.uses_face:
            self.galleries.matchers.face.warm()
            keep_own_embedder(self.records.settings)
        if self.records.settings.door.uses_signature:
            self.galleries.matchers.signature.warm()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()
        self._camera.close()
        if self._pad:
            self._pad.close()

    def health(self) -> Health:
        camera = self._camera.fault if self.records.settings.door.uses_face else None
        storage = self._judge.storage_fault or self._background_fault
        return Health(self._progress_s, camera, self._pad.fault if self._pad else None, storage)

    def pen(self, points: Sequence[PenPoint], wipes: int | None = None, anew: bool = False) -> None:
        """Pen points from a page, with the `Screen.wipes` that it showed when they were drawn.

        Points drawn before the latest wipe belong to an attempt that has ended, and are dropped.
        With `anew` they replace the ink so far, some of which has turned out to be a palm's.
        """

        def write(now_s: float) -> None:
            if wipes in (None, self._shown().wipes):
                if anew:
                    self._input_target.take_back_ink()
                self._input_target.pen(points, now_s)

        self._ask(write)

    def done(self) -> None:
        self._ask(lambda now_s: self._input_target.done(now_s))

    def clear(self) -> None:
        self._ask(lambda _: self._input_target.clear())

    def typed(self, *readings: str) -> None:
        """A card, a number or a PIN. A page may offer several readings of the same keys."""
        self._ask(lambda now_s: None if self._enrolling else self._door.typed(readings, now_s))

    def still_typing(self) -> None:
        self._ask(self._door.still_typing)

    def begin_enrolment(self, actor: Actor, student: str, consent: Consent) -> GuidedEnrolment:
        """Enrols the agreed purposes that the door uses. It takes no check-ins meanwhile."""
        door, agreed = self.records.settings.door, consent.purposes
        offered = {"face": door.uses_face, "class-photo": door.uses_face and "face" in agreed}
        offered["signature"] = door.uses_signature
        chosen = sorted({purpose for purpose in agreed if offered.get(purpose)})
        if not chosen:
            raise InputError(
                "Nothing is enrolled without the student's agreement. "
                "If they decline, give them a card or PIN on their own page."
            )
        sitting = GuidedEnrolment(actor, self.galleries, student, replace(consent, purposes=chosen))
        if sitting.step == "face" and (fault := self._camera.fault):
            raise DeviceError(f"{CAMERA_DOWN} {fault}")
        self.enrolment = sitting
        self._ask(lambda _: self._door.reset())
        return sitting

    def confirm_twins(self) -> None:
        self._ask(lambda now_s: self.enrolment.confirm_twins(now_s) if self.enrolment else None)

    def stop_enrolment(self) -> None:
        self._ask(
            lambda _: (
                self.enrolment.stop(Message("enrolment-cancelled")) if self.enrolment else None
            )
        )

    def step(self, now_s: float) -> None:
        """One turn of the loop, at this monotonic time."""
        if now_s >= self._refresh_at_s:
            self._refresh(now_s)
        while not self._inputs.empty():
            self._inputs.get()(now_s)
        if self._pad and (points := self._pad.points()):
            self._input_target.pen(points, now_s)
        self._look()
        if self._enrolling and self.enrolment:
            self.enrolment.tick(now_s)
            self._enrolment_seen_s = now_s
        elif self._door.busy or now_s - self._enrolment_seen_s > FINISHED_ENROLMENT_S:
            self._enrolment_seen_s = float("-inf")
        result = self._door.tick(now_s)
        self._publish()
        if result:
            log.info("An attempt ended: %s.", result.outcome)
            self.on_result(result)
            self._in_background(self._judge.learn)
        self._progress_s = time.monotonic()

    @property
    def _enrolling(self) -> bool:
        return self.enrolment is not None and not self.enrolment.over

    @property
    def _input_target(self) -> Door | GuidedEnrolment:
        enrolment = self.enrolment
        return enrolment if enrolment and not enrolment.over else self._door

    def _ask(self, action: Callable[[float], None]) -> None:
        try:
            self._inputs.put_nowait(action)
        except queue.Full:
            raise FloodError("The door is getting more input than it can take.") from None
        self._wake.set()

    def _run(self) -> None:
        while not self._stop.is_set():
            self._wake.clear()
            try:
                self.step(time.monotonic())
            except Exception:  # one attempt's bug must not shut the door on everyone after it
                log.exception("The door failed during an attempt.")
                self.enrolment = None
                self._door.end(NOT_RECORDED, time.monotonic())
                self._publish()
                self._stop.wait(1)
            self._wake.wait(BUSY_TURN_S if self._door.busy or self._enrolling else IDLE_TURN_S)
        self.records.close()

    def _look(self) -> None:
        raw = self._camera.newest()
        if raw is None:
            return
        self.raw_frame = raw
        frame = self.frame = upright(raw, self.records.settings.devices)
        if self._enrolling or (self._door.needs.open and self._door.needs.face):
            tracks = self._tracker.update(frame, busy=self._door.busy or self._enrolling)
            dark = not tracks and frame.bgr[::16, ::16].mean() < DARK_LEVEL
            self._input_target.see(frame, tracks, Message("too-dark") if dark else None)

    def _refresh(self, now_s: float) -> None:
        """Follows the timetable, the devices, and whatever other programs have written."""
        self._refresh_at_s = now_s + REFRESH_S
        self._background_fault = None
        self._in_background(self._call_roll)
        health, roll = self.health(), self._judge.roll
        needs = self._door.needs = Requirements.of(
            self.records.settings.door, bool(roll.lectures), health.camera_fault, health.pad_fault
        )
        if health.camera_fault or not self.records.settings.door.uses_face:
            self.frame = self.raw_frame = None
        if self.enrolment:
            self.enrolment.note_devices(bool(health.camera_fault), bool(health.pad_fault))
        if not needs.fault and now_s - self.screen_seen_s < SCREEN_SILENT_S:
            self._in_background(lambda: note_watched(self.records, roll))
        self._warning = (
            CAMERA_DOWN if health.camera_fault else PAD_DOWN if health.pad_fault else None
        )
        if not self.records.clock.stamp().trusted:
            self._warning = self._warning or Message("clock-not-set")
        if health.storage_fault:
            self._warning = Message("cannot-save")

    def _call_roll(self) -> None:
        roll = self._judge.roll = current_roll(self.records)
        self.galleries.drop_stale(roll.lecture_of)
        door = self.records.settings.door
        if roll.lecture_of and not door.require_id and not self._door.busy:
            if door.uses_face:
                self.galleries.faces(roll.lecture_of)
            # One a turn, as rebuilding a whole class at once would stop the door for a minute.
            elif door.uses_signature and not self.galleries.rebuild_a_signature(roll.lecture_of):
                self.galleries.signatures(roll.lecture_of)

    def _in_background(self, work: Callable[[], object]) -> None:
        """Runs background work. A storage failure is noted, and the work is tried again later."""
        try:
            work()
        except StorageError as error:
            self._background_fault = str(error)

    def _shown(self) -> Screen:
        enrolment = self.enrolment
        if enrolment and (not enrolment.over or self._enrolment_seen_s > float("-inf")):
            return enrolment_screen(enrolment)
        return self._door.screen()

    def _publish(self) -> None:
        shown, door = self._shown(), self.records.settings.door
        if self._pad and shown.wipes != self.screen.wipes:
            self._pad.clear()
        self.screen = replace(
            shown,
            heading=shown.heading or self._judge.roll.heading,
            warning=self._warning,
            mirror=door.uses_face,
            camera=self.frame is not None and door.uses_face,
            pad="none" if not door.uses_signature else "device" if self._pad else "screen",
        )
