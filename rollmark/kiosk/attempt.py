"""What passes between the door and its judge."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from rollmark.messages import Message
from rollmark.models.face import FaceSample
from rollmark.models.fusion import Decision
from rollmark.models.signature import SignatureSample
from rollmark.records.lectures import Lecture
from rollmark.settings.door import BIOMETRICS, Biometric, DoorSettings, Mode

CAMERA_DOWN, PAD_DOWN = Message("camera-down"), Message("pad-down")
NEEDED_FOR: dict[Message, Biometric] = {CAMERA_DOWN: "face", PAD_DOWN: "signature"}


def new_attempt_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True, slots=True)
class Requirements:
    """What the door offers just now. What each student must give is for the judge to say."""

    modes: tuple[Mode, ...] = ()  # of the open lectures, the nearest first
    face: bool = True
    signature: bool = True
    require_id: bool = False
    liveness: bool = True
    cue: bool = True
    faults: tuple[Message, ...] = ()  # attempts that need such a device go to the lecturer

    @classmethod
    def of(
        cls,
        settings: DoorSettings,
        modes: Sequence[Mode],
        camera_fault: str | None,
        pad_fault: str | None,
    ) -> "Requirements":
        used = {each for mode in modes or [settings.mode] for each in BIOMETRICS[mode]}
        face, signature = "face" in used, "signature" in used
        blind = face and camera_fault is not None
        down = {CAMERA_DOWN: blind, PAD_DOWN: signature and pad_fault is not None}
        return cls(
            modes=tuple(modes),
            face=face and not blind,
            signature=signature,
            require_id=settings.require_id or not (signature or (face and not blind)),
            liveness=settings.liveness and face,
            cue=settings.cue,
            faults=tuple(fault for fault in down if down[fault]),
        )

    @property
    def open(self) -> bool:
        return bool(self.modes)

    @property
    def fault(self) -> Message | None:
        return next(iter(self.faults), None)

    @property
    def shows_mirror(self) -> bool:
        return self.face or CAMERA_DOWN in self.faults

    @property
    def starts_by_pen(self) -> bool:
        return self.signature and (not self.face or bool({"both", "signature"} & {*self.modes}))

    @property
    def starts_by_button(self) -> bool:
        return self.face and (PAD_DOWN in self.faults or bool({"face", "spot"} & {*self.modes}))

    @property
    def suggests_button(self) -> bool:
        """Where open lectures differ, the instruction is for the one that most have come for."""
        if not (self.starts_by_button and self.starts_by_pen):
            return self.starts_by_button
        return PAD_DOWN in self.faults or self.modes[0] in ("face", "spot")


@dataclass(frozen=True, slots=True)
class Claim:
    """A card or a number has said who this is, which makes the check one-to-one."""

    student: str
    next: Literal["pin", "signing", "looking"] = "signing"
    spot_check: str | None = None  # the id of the attempt that waits for their signature


@dataclass(frozen=True, slots=True)
class Attempt:
    faces: Sequence[FaceSample] = ()
    signature: SignatureSample | None = None
    claim: Claim | None = None
    face_jpeg: bytes | None = None  # stored only if the attempt goes to the lecturer
    # Judged again under this id, as when the pen went on after a pause, it is still one try.
    id: str = field(default_factory=new_attempt_id)
    may_go_on: bool = False  # the pen only paused: nobody has said that the signature is finished

    @property
    def offers(self) -> set[Biometric]:
        signed = self.signature is not None
        given: dict[Biometric, bool] = {"face": bool(self.faces), "signature": signed}
        return {each for each in given if given[each]}

    def only(self, used: Collection[Biometric]) -> "Attempt":
        """Without what this student's check has no use for, and they may not have agreed to."""
        attempt = self if "face" in used else replace(self, faces=(), face_jpeg=None)
        return attempt if "signature" in used else replace(attempt, signature=None)


@dataclass(frozen=True, slots=True)
class Recognised:
    """An attempt that has been matched to a student. Only the liveness check may remain."""

    student: str
    lecture: Lecture
    attempt: Attempt
    decision: Decision
    cue_exempt: bool = False
    # By the time of its frame, whether each sighting that has been asked about shows this student.
    vouched: dict[float, bool] = field(default_factory=dict)
