"""One place to check in or enrol: its devices or its browser, its door and its screen."""

import queue
import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from rollmark.accounts.actor import Actor
from rollmark.camera.mounting import upright
from rollmark.camera.sent_frames import SentFrame
from rollmark.camera.sources import Camera
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.guided import GuidedEnrolment
from rollmark.errors import DeviceError, InputError
from rollmark.kiosk.answers import NOT_RECORDED
from rollmark.kiosk.attempt import CAMERA_DOWN, Requirements
from rollmark.kiosk.door import Door
from rollmark.kiosk.judge import RegisterJudge
from rollmark.kiosk.link import CUT_S, FloodError, Input, Link
from rollmark.kiosk.screen import Outcome, Result, Screen, enrolment_screen
from rollmark.messages import Message
from rollmark.samples import Frame
from rollmark.signature_pad.sources import Pad

SCREEN_SILENT_S = 10
FINISHED_ENROLMENT_S = 4
MAX_WAITING_INPUTS = 200
EVENTS_A_TURN = 8  # batches of ink cost little, and must not pile up behind other stations' frames
DARK_LEVEL = 40  # of 255, over the whole picture
MISSED_TURN_S = (
    0.6  # a head can turn unseen in a gap this long, and then seem to turn the wrong way
)
CANNOT_SAVE = Message("cannot-save")
NOT_CONNECTED = "The station is not connected."
NO_PICTURE = "The browser has no picture from its camera."

State = Literal["offline", "no camera", "slow network", "ready", "in use", "enrolling"]


class LinkError(InputError):
    """The page's link has ended, or another page holds the station."""


class Answer(NamedTuple):
    """The latest result, for the page's sound."""

    number: int
    outcome: Outcome
    took_s: float  # since the kiosk had the frame or the input that decided it


@dataclass(frozen=True, slots=True)
class Shared:
    """What all the stations of a kiosk have in common."""

    galleries: Galleries
    judge: RegisterJudge
    rng: random.Random
    wake: threading.Event  # set when there is work for the kiosk's loop


class Station:
    """`turn`, `refresh` and `fail` are for the kiosk, one at a time. The rest is for any thread.

    While a browser holds a link, frames and time come from that, and not from the `camera`.
    """

    def __init__(
        self, shared: Shared, camera: Camera | None = None, pad: Pad | None = None
    ) -> None:
        self.galleries, self.records = shared.galleries, shared.galleries.records
        self.screen = Screen("closed", Message("starting"))
        self.answer: Answer | None = None
        self.frame: Frame | None = None  # the newest, for the preview
        self.raw_frame: Frame | None = None  # the same, as the camera is mounted
        self.enrolment: GuidedEnrolment | None = None  # the enrolment under way, or just finished
        self.screen_seen_s = float("-inf")  # when a door screen was last connected
        self.failed_s = float("-inf")
        self._shared, self._camera, self._pad = shared, camera, pad
        self._door = Door(shared.judge, self.galleries.matchers, shared.rng)
        self._tracker = self.galleries.matchers.face.tracker()
        self._inputs: queue.Queue[Callable[[float], None]] = queue.Queue(MAX_WAITING_INPUTS)
        self._newest_link: Link | None = None
        self._link: Link | None = None  # the one that the loop is reading
        self._camera_has_worked = False
        self._now_s = self._enrolment_seen_s = self._no_arrow_s = float("-inf")
        self._site_warning: Message | None = None
        self._faults: tuple[str | None, str | None] = None, None
        self._changed = True
        self._began_s = 0.0
        self._newcomers: list[str] = []

    @property
    def camera_fault(self) -> str | None:
        if not self.records.settings.door.uses_face:
            return None
        if link := self._link:
            return None if link.camera_works else NO_PICTURE
        return self._camera.fault if self._camera else NOT_CONNECTED

    @property
    def pad_fault(self) -> str | None:
        if self._pad:
            return self._pad.fault
        return None if self._camera or self._link else NOT_CONNECTED

    @property
    def lacks_a_camera(self) -> bool:
        """Whether a browser may lend its own. A camera that has ever worked is to be mended."""
        camera = self._camera
        return camera is None or (camera.fault is not None and not self._camera_has_worked)

    @property
    def is_linked(self) -> bool:
        return self._link is not None

    @property
    def was_linked(self) -> bool:
        return self._newest_link is not None

    @property
    def state(self) -> State:
        if not (self._camera or self._link):
            return "offline"
        if self.camera_fault and self.screen.mirror:
            return "no camera"
        if self._enrolling:
            return "enrolling"
        link = self._link
        return "slow network" if link and link.is_slow else "in use" if self.in_use else "ready"

    @property
    def in_use(self) -> bool:
        return self._door.busy

    def open_link(self, now_s: float, camera_works: bool) -> str:
        """Returns the id that the page's messages must carry."""
        if not self.lacks_a_camera:
            raise LinkError("The kiosk has a camera of its own.")
        if self._newest_link and not self._newest_link.gives_way(now_s):
            raise LinkError("Another page is this station's screen.")
        link = self._newest_link = Link(now_s, camera_works)
        self._shared.wake.set()
        return link.id

    def receive(
        self,
        link_id: str,
        happened: Sequence[tuple[float, SentFrame | Input]],
        sent_s: float,
        now_s: float,
        camera_works: bool = True,
    ) -> None:
        """One message of a link. All times but `now_s` are the browser's."""
        link = self._newest_link
        if not (link and link.id == link_id and link.is_alive(now_s)):
            raise LinkError("The connection was lost.")
        link.camera_works = camera_works
        link.receive(happened, sent_s, now_s)
        self._shared.wake.set()

    def close_link(self, link_id: str | None = None) -> None:
        if (link := self._newest_link) and link_id in (None, link.id):
            link.closed = True

    def give(self, given: Input) -> None:
        """From a page that holds no link."""
        self._ask(lambda now_s: self._take(given, now_s))

    def done(self) -> None:
        self.give(Input(press="done"))

    def clear(self) -> None:
        self.give(Input(press="clear"))

    def typed(self, *readings: str) -> None:
        self.give(Input(readings=readings))

    def still_typing(self) -> None:
        self.give(Input(press="key"))

    def begin_enrolment(
        self, actor: Actor, student: str, consent: Consent, *, attended: bool = True
    ) -> GuidedEnrolment:
        """Enrols the agreed purposes that the door uses. This station takes no check-ins meanwhile.

        An enrolment that is not `attended` waits until the actor confirms who gave it.
        """
        door, agreed = self.records.settings.door, consent.purposes
        offered = {"face": door.uses_face, "class-photo": door.uses_face and "face" in agreed}
        offered["signature"] = door.uses_signature
        chosen = sorted({purpose for purpose in agreed if offered.get(purpose)})
        if not chosen:
            raise InputError(
                "Nothing is enrolled without the student's agreement. "
                "If they decline, give them a card or PIN on their own page."
            )
        consent = replace(consent, purposes=chosen)
        # Its search of the whole site must not take the place of the door's gallery.
        galleries = Galleries(self.records, self.galleries.matchers)
        sitting = GuidedEnrolment(actor, galleries, student, consent, attended=attended)
        if self.state == "offline":
            raise DeviceError(NOT_CONNECTED)
        if sitting.step == "face" and not self.lacks_a_camera and (fault := self.camera_fault):
            raise DeviceError(f"{CAMERA_DOWN} {fault}")
        self.enrolment = sitting
        self._ask(lambda _: self._make_way_for(sitting))
        return sitting

    def confirm_twins(self) -> None:
        self._ask(lambda now_s: self.enrolment.confirm_twins(now_s) if self.enrolment else None)

    def stop_enrolment(self) -> None:
        self._ask(lambda _: self._stop_enrolment())

    @property
    def is_enrolling(self) -> bool:
        """Whether its turns are an enrolment's alone, and so ask nothing of the judge."""
        return self._enrolling and not self._door.busy

    @property
    def has_work(self) -> bool:
        link = self._link
        return link is not None and link.has_more and not link.closed

    @property
    def is_polled(self) -> bool:
        """Whether someone is using devices that the loop must keep asking."""
        devices = self._pad or (self._camera and not self._link)
        return bool(devices) and (self._door.busy or self._enrolling)

    def is_watching(self, now_s: float) -> bool:
        """Whether a student could check in here."""
        return not self._door.needs.fault and now_s - self.screen_seen_s < SCREEN_SILENT_S

    def turn(self, now_s: float, late_s: float = 0) -> Result | None:
        """Takes one frame at most, so that no station keeps the others waiting.

        `late_s` is how long ago `now_s` was, since other stations have had their turns.
        """
        began_s, frame, enrolling = time.perf_counter() - late_s, self.frame, self._enrolling
        for _ in range(EVENTS_A_TURN):
            self._began_s = began_s
            result = self._move_on(now_s)
            moved = self.frame is not frame or self._enrolling != enrolling
            if result or moved or not self.has_work:
                break
        return result

    def refresh(self, warning: Message | None) -> None:
        """Follows the roll, the settings and the devices. `warning` is about the whole kiosk."""
        self._site_warning = warning
        self._follow_devices()

    def fail(self, now_s: float) -> None:
        """After a bug in its turn."""
        self.enrolment, self.failed_s = None, now_s
        self.close_link()
        self._door.end(NOT_RECORDED, self._now_s)
        self._publish()

    @property
    def _enrolling(self) -> bool:
        return self.enrolment is not None and not self.enrolment.over

    @property
    def _input_target(self) -> Door | GuidedEnrolment:
        enrolment = self.enrolment
        return enrolment if enrolment and not enrolment.over else self._door

    def _move_on(self, now_s: float) -> Result | None:
        self._note_newcomer()
        if result := self._follow_link(now_s):
            return result
        event = self._link.next(now_s) if self._link else None
        self._began_s -= now_s - event.arrived_s if event else 0
        polled = self._pad or (self._camera and not self._link)
        if not (event or polled or self._changed or not self._inputs.empty()):
            return None
        self._now_s = max(
            self._now_s, event.at_s if event else self._now_s if self._link else now_s
        )
        now_s, was_enrolling = self._now_s, self._enrolling
        while not self._inputs.empty():
            self._inputs.get()(now_s)
        if self._pad and (points := self._pad.points()):
            self._input_target.pen(points, now_s)
        if not self._link:
            self._look()
        elif event and isinstance(event.what, Input):
            self._take(event.what, now_s)
        elif event and isinstance(event.what, SentFrame):
            frame = event.what.decoded(event.at_s)
            if frame and self._has_missed_the_head(frame):
                return self._break_off()
            if frame:
                self._see(frame)
        self._tick_enrolment(now_s, was_enrolling)
        return self._report(self._door.tick(now_s))

    def _ask(self, action: Callable[[float], None]) -> None:
        try:
            self._inputs.put_nowait(action)
        except queue.Full:
            raise FloodError("The door is getting more input than it can take.") from None
        self._shared.wake.set()

    def _take(self, given: Input, now_s: float) -> None:
        target = self._input_target
        if (given.points or given.anew) and given.wipes in (None, self._shown().wipes):
            if given.anew:
                target.take_back_ink()
            target.pen(given.points, now_s)
        if given.readings and not self._enrolling:
            self._door.typed(given.readings, now_s)
        if given.press == "done":
            target.done(now_s)
        elif given.press == "clear":
            target.clear()
        elif given.press == "key":
            self._door.still_typing(now_s)
        elif given.press == "stop" and self.enrolment and not self.enrolment.attended:
            self._stop_enrolment()

    def _make_way_for(self, sitting: GuidedEnrolment) -> None:
        self._door.reset()
        sitting.note_devices(*map(bool, self._faults))

    def _stop_enrolment(self) -> None:
        if self.enrolment:
            self.enrolment.stop(Message("enrolment-cancelled"))

    def _tick_enrolment(self, now_s: float, was_enrolling: bool) -> None:
        sitting = self.enrolment
        if sitting and not sitting.over:
            sitting.tick(now_s)
        if sitting and (was_enrolling or not sitting.over):
            self._enrolment_seen_s = now_s
            if sitting.awaits_lecturer:
                self._newcomers.append(sitting.student.id)
        elif self._door.busy or now_s - self._enrolment_seen_s > FINISHED_ENROLMENT_S:
            self._enrolment_seen_s = float("-inf")

    def _note_newcomer(self) -> None:
        """One who has enrolled by themselves during a lecture is here, and need not queue again."""
        judge = self._shared.judge
        while self._newcomers and not self._enrolling:
            if (student := self._newcomers.pop()) in judge.roll.lecture_of:
                judge.claim([student])

    def _follow_link(self, now_s: float) -> Result | None:
        """Returns the result of an attempt that a lost connection has ended."""
        newest, old = self._newest_link, self._link
        link = self._link = newest if newest and newest.is_alive(now_s) else None
        if link is not old:
            self.frame = self.raw_frame = None
            self._tracker = self.galleries.matchers.face.tracker()
            return self._break_off()
        if link and self._faults != (self.camera_fault, self.pad_fault):
            self._follow_devices()
        return None

    def _has_missed_the_head(self, frame: Frame) -> bool:
        """Whether the network has spoiled the arrow, so that it cannot be judged fairly."""
        if frame.arrow_shown or not self.screen.cue:
            self._no_arrow_s = frame.taken_at_s
        if self.screen.phase != "cue" or self.frame is None:
            return False
        gap_s = frame.taken_at_s - self.frame.taken_at_s
        return gap_s > MISSED_TURN_S or frame.taken_at_s - self._no_arrow_s > CUT_S

    def _break_off(self) -> Result | None:
        """Ends a visit as a broken device does: it goes to the lecturer, and costs no try."""
        door, result = self._door, None
        if self.enrolment:
            self.enrolment.clear()
        if door.busy:
            door.needs = self._needs(NOT_CONNECTED, NOT_CONNECTED)
            door.done(self._now_s)
            result = door.tick(self._now_s)
        if door.busy:
            door.reset()
        self._follow_devices()
        return self._report(result)

    def _needs(self, camera_fault: str | None, pad_fault: str | None) -> Requirements:
        modes = self._shared.judge.roll.modes
        return Requirements.of(self.records.settings.door, modes, camera_fault, pad_fault)

    def _follow_devices(self) -> None:
        camera_fault, pad_fault = self._faults = self.camera_fault, self.pad_fault
        self._door.needs = self._needs(camera_fault, pad_fault)
        if camera_fault or not self.records.settings.door.uses_face:
            self.frame = self.raw_frame = None
        if self.enrolment:
            self.enrolment.note_devices(bool(camera_fault), bool(pad_fault))
        self._changed = True

    def _look(self) -> None:
        if raw := self._camera.newest() if self._camera else None:
            self._camera_has_worked, self.raw_frame = True, raw
            self._see(upright(raw, self.records.settings.devices))

    def _see(self, frame: Frame) -> None:
        if self._link and self.frame and self.frame.bgr.shape != frame.bgr.shape:
            self.close_link()  # the tablet was turned round, so nothing can be followed
            return
        self.frame = frame
        if self._enrolling or self._door.wants(frame):
            tracks = self._tracker.update(frame, busy=self._door.busy or self._enrolling)
            dark = not tracks and frame.bgr[::16, ::16].mean() < DARK_LEVEL
            self._input_target.see(frame, tracks, Message("too-dark") if dark else None)

    def _report(self, result: Result | None) -> Result | None:
        self._publish()
        if result:
            number = self.answer.number + 1 if self.answer else 1
            self.answer = Answer(number, result.outcome, time.perf_counter() - self._began_s)
        return result

    def _shown(self) -> Screen:
        enrolment = self.enrolment
        if enrolment and (not enrolment.over or self._enrolment_seen_s > float("-inf")):
            return enrolment_screen(enrolment)
        return self._door.screen()

    def _publish(self) -> None:
        shown, door = self._shown(), self.records.settings.door
        if self._pad and shown.wipes != self.screen.wipes:
            self._pad.clear()
        needs, enrolling = self._door.needs, shown.steps is not None
        mirror = door.uses_face if enrolling else needs.shows_mirror
        signs = door.uses_signature if enrolling else needs.signature
        unsaved = self._site_warning == CANNOT_SAVE
        self._changed = False
        self.screen = replace(
            shown,
            heading=shown.heading or self._shared.judge.roll.heading,
            warning=CANNOT_SAVE if unsaved else needs.fault or self._site_warning,
            mirror=mirror,
            camera=self.frame is not None and mirror,
            pad="none" if not signs else "device" if self._pad else "screen",
        )
