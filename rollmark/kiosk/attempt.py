"""What passes between the door and its judge."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from rollmark.messages import Message
from rollmark.models.face import FaceSample
from rollmark.models.fusion import Decision
from rollmark.models.signature import SignatureSample
from rollmark.records.lectures import Lecture
from rollmark.settings.door import DoorSettings

CAMERA_DOWN, PAD_DOWN = Message("camera-down"), Message("pad-down")


def new_attempt_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True, slots=True)
class Requirements:
    """What the door asks for just now."""

    open: bool = False
    face: bool = True
    signature: bool = True
    require_id: bool = False
    liveness: bool = True
    cue: bool = True
    fault: Message | None = None  # a device is down, so attempts go to the lecturer

    @classmethod
    def of(
        cls, settings: DoorSettings, open: bool, camera_fault: str | None, pad_fault: str | None
    ) -> "Requirements":
        face, signature = settings.uses_face, settings.uses_signature
        blind = face and camera_fault is not None
        fault = PAD_DOWN if signature and pad_fault else None
        return cls(
            open=open,
            face=face and not blind,
            signature=signature,
            require_id=settings.require_id or not (signature or (face and not blind)),
            liveness=settings.liveness and face,
            cue=settings.cue,
            fault=CAMERA_DOWN if blind else fault,
        )


@dataclass(frozen=True, slots=True)
class Claim:
    """A card or a number has said who this is, which makes the check one-to-one."""

    student: str
    by_pin: bool = False


@dataclass(frozen=True, slots=True)
class Attempt:
    faces: Sequence[FaceSample] = ()
    signature: SignatureSample | None = None
    claim: Claim | None = None
    face_jpeg: bytes | None = None  # stored only if the attempt goes to the lecturer
    # Judged again under this id, as when the pen went on after a pause, it is still one try.
    id: str = field(default_factory=new_attempt_id)
    may_go_on: bool = False  # the pen only paused: nobody has said that the signature is finished


@dataclass(frozen=True, slots=True)
class Recognised:
    """An attempt that has been matched to a student. Only the liveness check may remain."""

    student: str
    lecture: Lecture
    attempt: Attempt
    decision: Decision
    cue_exempt: bool = False
