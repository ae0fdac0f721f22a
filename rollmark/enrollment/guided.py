"""Guided enrolment at the kiosk, as a state machine: a few poses, then eight signatures or more.

A sitting that enrols only one of the two first checks the other, if that is enrolled already.
Otherwise anyone's hand could join a student's face, or anyone's face their hand. A sitting
that no lecturer attends enrols nobody: its samples wait for one to confirm them.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_student
from rollmark.enrollment.consent import Consent, enrollable_student
from rollmark.enrollment.draft import SignatureDraft
from rollmark.enrollment.enrol import TOO_SIMPLE, SameFaceError, enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.lookalikes import Lookalikes
from rollmark.enrollment.matchers import crowded
from rollmark.enrollment.readiness import readiness_of
from rollmark.enrollment.waiting import Samples, hold
from rollmark.errors import RollmarkError, SampleError
from rollmark.messages import Message
from rollmark.models.face import Face, FaceSample, Track
from rollmark.models.fusion import Bars, Candidate, decide
from rollmark.models.signature import SignatureSample
from rollmark.models.signature.engine import USUAL_REFERENCES
from rollmark.models.signature.pauses import is_fragment
from rollmark.models.signature.trace.review import too_simple
from rollmark.records.consents import withdrawals_known
from rollmark.records.given_names import given_name
from rollmark.samples import Frame, Image, Trace
from rollmark.signature_pad.sources import PenPoint

Step = Literal["face", "twins", "signature", "enrolled", "stopped"]

CAMERA_DOWN, PAD_DOWN = Message("camera-down"), Message("pad-down")

MAX_SIGNINGS = 24
ABANDONED_S = 90  # so that nobody else can finish what a lecturer began and left
UNATTENDED_S = 30  # the same for a student on their own, who has a queue behind them
PAGE_OPENS_S = 15  # for the lecturer's page to open
PAGE_RETURNS_S = 3  # and to come back, as after a reload
MAX_PROOFS = 3
POSE_PATIENCE_S = 2.0  # a student who cannot make a pose is taken as they are
POSE_SHIFT = 0.05  # of the nose, in eye spans: a turn of about ten degrees
FACE_CHECK_EVERY_S = 0.4


@dataclass(frozen=True, slots=True)
class _Pose:
    instruction: Message
    nose_moves: tuple[int, int] = (0, 0)  # in the camera's own picture, which is not mirrored
    hold_s: float = 0.7


POSES = (
    _Pose(Message("look-at-camera")),
    _Pose(Message("pose-left"), (1, 0)),
    _Pose(Message("pose-right"), (-1, 0)),
    _Pose(Message("pose-down"), (0, 1)),
    _Pose(Message("pose-up"), hold_s=2.5),
)


class GuidedEnrolment:
    def __init__(
        self,
        actor: Actor,
        galleries: Galleries,
        student: str,
        consent: Consent,
        *,
        attended: bool = True,
    ) -> None:
        self.attended, self.lecturer = attended, actor.name
        self.student = enrollable_student(actor, student, consent.purposes)
        self._actor, self._name = actor, given_name(actor.records, self.student)
        ready = readiness_of(actor.records, student)
        # The enrolled kind, if any, by which the student must show who they are.
        self.proof = next(iter(ready.usable & set(ready.needed) - set(consent.purposes)), None)
        self.step: Step = "face" if "face" in (*consent.purposes, self.proof) else "signature"
        self.obstacle: str | None = None  # why they cannot check in, even once enrolled
        consent = replace(consent, withdrawals_known=withdrawals_known(actor.records))
        self.feedback: Message | None = None
        self.problem = ""  # why it could not be stored, for the lecturer alone
        self._fault: Message | None = None  # of a device that this step needs
        self.lookalikes: list[str | None] = []  # None for a student whom the actor may not see
        self._twins: list[str] = []
        self.ink = SignatureDraft()
        self.wipes = 0
        self.face_in_view = False
        self._galleries, self._matchers, self._consent = galleries, galleries.matchers, consent
        self._faces: list[FaceSample] = []
        self._signatures: list[SignatureSample] = []
        self._traces: list[Trace] = []  # of those signatures
        self._portrait: Image | None = None
        self._signings, self._wanted = 0, USUAL_REFERENCES
        self._checked_points = 0  # of the ink, when it was last found to be a fragment
        self._straight = np.zeros(2)
        self._posing_since_s: float | None = None
        self._own_face_seen: list[bool] = []  # while this signature is written
        self._look_at_s = 0.0
        self._moved_on_s: float | None = None
        self._failed_proofs = 0
        self._open_pages = 0
        self._page_wait_s = float("inf")
        self._page_seen_s: float | None = None

    @property
    def over(self) -> bool:
        return self.step in ("enrolled", "stopped")

    @property
    def awaits_lecturer(self) -> bool:
        return self.step == "enrolled" and not self.attended

    @property
    def steps(self) -> tuple[int, int]:
        purposes = self._consent.purposes
        total = len(POSES) * ("face" in purposes) + self._wanted * ("signature" in purposes)
        made = len(self._faces) * ("face" in purposes) + len(self._signatures)
        return total if self.step == "enrolled" else made, total

    @property
    def takes_ink(self) -> bool:
        return self.step == "signature" and not self._fault

    @property
    def instruction(self) -> Message:
        if self._fault and not self.over:
            return self._fault
        if self.step == "face":
            return POSES[len(self._faces)].instruction
        if self.step == "signature" and self.proof == "signature":
            return Message("sign")
        if self.step == "signature":
            return Message("sign-numbered", number=len(self._signatures) + 1, total=self._wanted)
        if self.awaits_lecturer:
            return Message("samples-taken", name=self._name)
        if self.step == "enrolled" and self.obstacle:
            return Message("partly-enrolled", name=self._name)
        return {
            "twins": Message("wait-for-lecturer"),
            "enrolled": Message("enrolled", name=self._name),
            "stopped": Message("enrolment-stopped"),
        }[self.step]

    def note_devices(self, camera_down: bool, pad_down: bool) -> None:
        """The sitting waits for a device that it needs, and goes on from where it was."""
        fault = PAD_DOWN if pad_down and self.step == "signature" else None
        if camera_down and (self.step == "face" or (self.step == "signature" and self._faces)):
            fault = CAMERA_DOWN
        if fault != self._fault and not self.over:
            self.feedback = Message("waiting-for-device") if fault else None
            self._posing_since_s, self.face_in_view = None, False
            self.clear()
        self._fault = fault

    def see(self, frame: Frame, tracks: Sequence[Track], advice: Message | None = None) -> None:
        self.face_in_view = bool(tracks)
        watching = self.step == "signature" and self._faces and self.ink
        if self.step != "face" and not (watching and frame.taken_at_s >= self._look_at_s):
            return
        face = None
        if tracks:
            face = self._matchers.face.landmarks(frame.bgr, tracks[0].box)
            quality = self._matchers.face.quality(frame.bgr, face)
            advice = Message("crowded") if crowded(tracks) else quality.advice
        if self.step == "face":
            self.feedback = advice or (None if face else Message("step-up"))
        if face is None or advice:
            return
        if self.step == "face":
            self._pose(frame, face)
        else:
            self._look_at_s = frame.taken_at_s + FACE_CHECK_EVERY_S
            sample = self._matchers.face.embed(frame.bgr, face)
            self._own_face_seen.append(self._matchers.same_person(sample, self._faces))

    def pen(self, points: Sequence[PenPoint], now_s: float) -> None:
        if self.takes_ink:
            self.ink.add(points, now_s)

    def take_back_ink(self) -> None:
        self.ink, self._own_face_seen, self._checked_points = SignatureDraft(), [], 0

    def done(self, now_s: float) -> None:
        if self.step != "signature" or not self.ink:
            return
        self._moved_on_s = now_s
        self._signings += 1
        try:
            if self.proof == "signature":
                self._prove_by_signature(self._signed())
                return
            self._signatures.append(self._signed())
            self._traces.append(self.ink.trace())
            self.feedback = self._review()
        except SampleError as error:
            self.feedback = Message.of(error)
        self.clear()
        if len(self._signatures) >= self._wanted:
            self._finish()
        elif self._signings >= MAX_SIGNINGS:
            self.stop(Message("signatures-never-agreed"))

    def clear(self) -> None:
        self.take_back_ink()
        self.wipes += 1

    def confirm_twins(self, now_s: float) -> None:
        if self.step == "twins":
            self._moved_on_s = now_s
            self._after_faces()

    def stop(self, why: Message) -> None:
        if not self.over:
            self._end("stopped", why)

    def expect_page(self) -> None:
        """From now on the sitting ends unless the lecturer's page is open, or soon will be."""
        self._page_wait_s = PAGE_OPENS_S

    @contextmanager
    def page_open(self) -> Iterator[None]:
        self._open_pages += 1
        try:
            yield
        finally:
            self._page_wait_s = PAGE_RETURNS_S
            self._open_pages -= 1

    def tick(self, now_s: float) -> None:
        self._moved_on_s = self._moved_on_s or now_s
        patience_s = ABANDONED_S if self.attended else UNATTENDED_S
        if self._open_pages or self._page_seen_s is None:
            self._page_seen_s = now_s
        if now_s - self._page_seen_s > self._page_wait_s:
            self.stop(Message("enrolment-page-left"))
        elif self.ink.finished(now_s) or (self.ink.paused(now_s) and self._looks_whole()):
            self.done(now_s)
        elif now_s - self._moved_on_s > patience_s and not self.ink:
            self.stop(Message("enrolment-abandoned"))

    def _looks_whole(self) -> bool:
        """At a pause. Of the first signature nothing can be told, so the pen is given its time."""
        earlier = [each.trace for each in self._signatures if each.trace]
        if not earlier or len(self.ink) == self._checked_points:
            return False
        self._checked_points = len(self.ink)
        with suppress(SampleError):
            trace = self._matchers.signature.sample(self.ink.trace()).trace
            return trace is not None and not is_fragment(trace, earlier)
        return False

    def _pose(self, frame: Frame, face: Face) -> None:
        pose, nose = POSES[len(self._faces)], nose_offset(face)
        self._posing_since_s = self._posing_since_s or frame.taken_at_s
        waited_s = frame.taken_at_s - self._posing_since_s
        made = (nose - self._straight) @ pose.nose_moves >= POSE_SHIFT * any(pose.nose_moves)
        if waited_s < pose.hold_s or not (made or waited_s > POSE_PATIENCE_S):
            return
        sample = self._matchers.face.embed(frame.bgr, face)
        if self.proof == "face":
            self._posing_since_s = None
            self._prove_by_face(sample)
            return
        if not self._faces:
            self._straight, self._portrait = nose, _around(face, frame.bgr)
        elif not self._matchers.same_person(sample, self._faces):
            self.feedback = Message("another-person")
            return
        self._faces.append(sample)
        self._posing_since_s, self._moved_on_s = None, frame.taken_at_s
        if len(self._faces) == len(POSES):
            if self.attended:  # otherwise the lecturer hears of a lookalike when confirming
                self._twins = sorted(Lookalikes(self._galleries).of(self.student.id, self._faces))
            self.lookalikes = [s if may_see_student(self._actor, s) else None for s in self._twins]
            if self._twins:
                self.step, self.feedback = "twins", None
            else:
                self._after_faces()

    def _prove_by_face(self, sample: FaceSample) -> None:
        """The face that passes must then stay in view for every signature."""
        engine, template = self._matchers.face, self._galleries.face(self.student.id)
        floor = Bars.at(self._actor.records.settings.door.false_accept_rate, 1).face_floor
        if template and engine.scores([sample], engine.gallery([template]))[0] >= floor:
            self._faces = [sample]
            self._after_faces()
        else:
            self._proof_failed()

    def _prove_by_signature(self, sample: SignatureSample) -> None:
        self.clear()
        template = self._galleries.signature(self.student.id)
        evidence = self._matchers.signature.verify(sample, template) if template else None
        door = self._actor.records.settings.door
        if decide([Candidate(self.student.id, None, evidence)], ["signature"], 1, door).accepted:
            self._finish()
        else:
            self._proof_failed()

    def _proof_failed(self) -> None:
        self._failed_proofs += 1
        self.feedback = Message("no-match")
        if self._failed_proofs == MAX_PROOFS:
            self.stop(Message("not-the-enrolled-student"))

    def _after_faces(self) -> None:
        self.step, self.feedback = "signature", Message("sign-as-usual")
        if "signature" not in (*self._consent.purposes, self.proof):
            self._finish()

    def _signed(self) -> SignatureSample:
        """The finished signature, if the student's own face was in view while it was written."""
        if self._faces and not (self._own_face_seen and all(self._own_face_seen)):
            raise SampleError(Message("keep-face-in-view"))
        return self._matchers.signature.sample(self.ink.trace())

    def _review(self) -> Message:
        if too_simple([each.trace for each in self._signatures if each.trace]):
            self._signatures, self._traces = [], []
            return TOO_SIMPLE
        if len(self._signatures) < self._wanted:
            return Message("good")
        if odd := self._matchers.signature.review(self._signatures).odd:
            self._signatures = [s for n, s in enumerate(self._signatures) if n not in odd]
            self._traces = [t for n, t in enumerate(self._traces) if n not in odd]
            return Message("sign-again")
        wanted = self._matchers.signature.references_wanted(self._signatures)
        self._wanted = max(self._wanted, wanted)
        return Message("a-few-more")

    def _finish(self) -> None:
        try:
            self._end("enrolled", self._enrol() if self.attended else self._hold())
        except SameFaceError:  # the door screen must not name the other student
            self.stop(Message("face-just-enrolled"))
        except SampleError as error:
            self.stop(Message.of(error))
        except RollmarkError as error:  # its words may hold a path
            self.problem = str(error)
            self.stop(Message("enrolment-not-saved"))

    def _enrol(self) -> Message | None:
        self.obstacle = enrol(
            self._actor,
            self._galleries,
            self.student.id,
            self._consent,
            () if self.proof == "face" else self._faces,
            self._signatures,
            twins=self._twins,
        ).obstacle
        return Message("door-needs-both") if self.obstacle else None

    def _hold(self) -> Message:
        picture = self._signatures[0].picture() if self._portrait is None else self._portrait
        samples = Samples(self._faces, self._traces, picture)
        model = self._matchers.face.model_id if self._faces else ""
        hold(self._actor, self.student.id, self._consent, samples, model)
        return Message("lecturer-confirms-enrolment")

    def _end(self, step: Step, feedback: Message | None) -> None:
        self.step, self.feedback = step, feedback
        self._faces, self._signatures, self._traces, self._portrait = [], [], [], None
        self.clear()


def _around(face: Face, bgr: Image) -> Image:
    x, y, width, height = face.box
    margin = width // 3
    return bgr[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def nose_offset(face: Face) -> NDArray[np.float64]:
    """Where the nose lies from the middle of the eyes, in eye spans."""
    eyes = face.landmarks[:4].astype(np.float64)
    offset: NDArray[np.float64] = (face.landmarks[4] - eyes.mean(axis=0)) / np.ptp(eyes[:, 0])
    return offset
