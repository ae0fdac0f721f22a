"""Guided enrolment at the kiosk, as a state machine: a few poses, then five signatures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rollmark.enrollment.draft import SignatureDraft
from rollmark.enrollment.enrol import TOO_SIMPLE, Consent, SameFaceError, enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.lookalikes import Lookalikes
from rollmark.enrollment.matchers import crowded
from rollmark.errors import RollmarkError, SampleError
from rollmark.models.face import Face, FaceSample, Track
from rollmark.models.signature import SignatureSample
from rollmark.records.courses import Student
from rollmark.samples import Frame
from rollmark.signature_pad.sources import PenPoint

Step = Literal["face", "twins", "signature", "enrolled", "stopped"]

SIGNATURES = 5
MAX_SIGNINGS = 15
ABANDONED_S = 90  # so that nobody else can finish what a lecturer began and left
POSE_PATIENCE_S = 2.0  # a student who cannot make a pose is taken as they are
POSE_SHIFT = 0.05  # of the nose, in eye spans: a turn of about ten degrees
FACE_CHECK_EVERY_S = 0.4


@dataclass(frozen=True, slots=True)
class _Pose:
    instruction: str
    nose_moves: tuple[int, int] = (0, 0)  # in the camera's own picture, which is not mirrored
    hold_s: float = 0.7


POSES = (
    _Pose("Look at the camera"),
    _Pose("Turn a little to your left", (1, 0)),
    _Pose("Turn a little to your right", (-1, 0)),
    _Pose("Look down at the pad", (0, 1)),
    _Pose("Look up again, without glasses if you wear them", hold_s=2.5),
)


class GuidedEnrolment:
    def __init__(self, galleries: Galleries, student: Student, consent: Consent) -> None:
        self.student = student
        self.step: Step = "face" if "face" in consent.purposes else "signature"
        self.feedback = ""
        self.lookalikes: list[str] = []
        self.ink = SignatureDraft()
        self.wipes = 0
        self.face_in_view = False
        self._galleries, self._matchers, self._consent = galleries, galleries.matchers, consent
        self._faces: list[FaceSample] = []
        self._signatures: list[SignatureSample] = []
        self._signings = 0
        self._straight = np.zeros(2)
        self._posing_since_s: float | None = None
        self._own_face_seen: list[bool] = []  # while this signature is written
        self._look_at_s = 0.0
        self._moved_on_s: float | None = None

    @property
    def over(self) -> bool:
        return self.step in ("enrolled", "stopped")

    @property
    def steps(self) -> tuple[int, int]:
        purposes = self._consent.purposes
        total = len(POSES) * ("face" in purposes) + SIGNATURES * ("signature" in purposes)
        made = len(self._faces) + len(self._signatures)
        return total if self.step == "enrolled" else made, total

    @property
    def instruction(self) -> str:
        if self.step == "face":
            return POSES[len(self._faces)].instruction
        if self.step == "signature":
            return f"Sign your name: {len(self._signatures) + 1} of {SIGNATURES}"
        return {
            "twins": "Wait for your lecturer",
            "enrolled": f"{self.student.first_name} is enrolled",
            "stopped": "Not enrolled",
        }[self.step]

    def see(self, frame: Frame, tracks: Sequence[Track], advice: str | None = None) -> None:
        self.face_in_view = bool(tracks)
        watching = self.step == "signature" and self._faces and self.ink
        if self.step != "face" and not (watching and frame.taken_at_s >= self._look_at_s):
            return
        face = None
        if tracks:
            face = self._matchers.face.landmarks(frame.bgr, tracks[0].box)
            quality = self._matchers.face.quality(frame.bgr, face)
            advice = "one at a time" if crowded(tracks) else quality.advice
        if self.step == "face":
            self.feedback = (advice or ("" if face else "step up to the camera")).capitalize()
        if face is None or advice:
            return
        if self.step == "face":
            self._pose(frame, face)
        else:
            self._look_at_s = frame.taken_at_s + FACE_CHECK_EVERY_S
            sample = self._matchers.face.embed(frame.bgr, face)
            self._own_face_seen.append(self._matchers.same_person(sample, self._faces))

    def pen(self, points: Sequence[PenPoint], now_s: float) -> None:
        if self.step == "signature":
            self.ink.add(points, now_s)

    def done(self, now_s: float) -> None:
        if self.step != "signature" or not self.ink:
            return
        self._moved_on_s = now_s
        self._signings += 1
        try:
            self._signatures.append(self._signed())
            self.feedback = self._review()
        except SampleError as error:
            self.feedback = str(error)
        self.clear()
        if len(self._signatures) == SIGNATURES:
            self._finish()
        elif self._signings >= MAX_SIGNINGS:
            self.stop("The signatures did not agree. A card or PIN may suit this student better.")

    def clear(self) -> None:
        self.ink, self._own_face_seen = SignatureDraft(), []
        self.wipes += 1

    def confirm_twins(self, now_s: float) -> None:
        if self.step == "twins":
            self._moved_on_s = now_s
            self._after_faces()

    def stop(self, why: str) -> None:
        if not self.over:
            self._end("stopped", why)

    def tick(self, now_s: float) -> None:
        self._moved_on_s = self._moved_on_s or now_s
        if self.ink.finished(now_s):
            self.done(now_s)
        elif now_s - self._moved_on_s > ABANDONED_S:
            self.stop("Nothing happened for a while, so the enrolment was stopped.")

    def _pose(self, frame: Frame, face: Face) -> None:
        pose, nose = POSES[len(self._faces)], _nose(face)
        self._posing_since_s = self._posing_since_s or frame.taken_at_s
        waited_s = frame.taken_at_s - self._posing_since_s
        made = (nose - self._straight) @ pose.nose_moves >= POSE_SHIFT * any(pose.nose_moves)
        if waited_s < pose.hold_s or not (made or waited_s > POSE_PATIENCE_S):
            return
        sample = self._matchers.face.embed(frame.bgr, face)
        if not self._faces:
            self._straight = nose
        elif not self._matchers.same_person(sample, self._faces):
            self.feedback = "That does not look like the same person. Face the camera."
            return
        self._faces.append(sample)
        self._posing_since_s, self._moved_on_s = None, frame.taken_at_s
        if len(self._faces) == len(POSES):
            self.lookalikes = sorted(Lookalikes(self._galleries).of(self.student.id, self._faces))
            if self.lookalikes:
                self.step, self.feedback = "twins", ""
            else:
                self._after_faces()

    def _after_faces(self) -> None:
        self.step, self.feedback = "signature", "Sign as you always do, at your usual speed."
        if "signature" not in self._consent.purposes:
            self._finish()

    def _signed(self) -> SignatureSample:
        """Otherwise a friend could lend their hand to this student's face."""
        if self._faces and not (self._own_face_seen and all(self._own_face_seen)):
            raise SampleError("Keep your own face in view while you sign.")
        return self._matchers.signature.sample(self.ink.trace())

    def _review(self) -> str:
        review = self._matchers.signature.review(self._signatures)
        if review.too_simple:
            self._signatures = []
            return TOO_SIMPLE
        if review.odd and len(self._signatures) == SIGNATURES:
            self._signatures = [s for n, s in enumerate(self._signatures) if n not in review.odd]
            return "Not all of them agreed. Sign again, as you always do."
        return "Good."

    def _finish(self) -> None:
        try:
            enrol(
                self._galleries,
                self.student.id,
                self._consent,
                self._faces,
                self._signatures,
                twins=self.lookalikes,
            )
            self._end("enrolled", "")
        except SameFaceError:  # the door screen must not name the other student
            self.stop("This face has just been enrolled under another number.")
        except RollmarkError as error:
            self.stop(str(error))

    def _end(self, step: Step, feedback: str) -> None:
        self.step, self.feedback = step, feedback
        self._faces, self._signatures = [], []
        self.clear()


def _nose(face: Face) -> NDArray[np.float64]:
    """Where the nose lies from the middle of the eyes, in eye spans."""
    eyes = face.landmarks[:4].astype(np.float64)
    offset: NDArray[np.float64] = (face.landmarks[4] - eyes.mean(axis=0)) / np.ptp(eyes[:, 0])
    return offset
