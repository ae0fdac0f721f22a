"""What the door screen shows."""

from dataclasses import dataclass, field
from typing import Literal

from rollmark.enrollment.draft import Strokes
from rollmark.enrollment.guided import GuidedEnrolment
from rollmark.messages import Message
from rollmark.models.liveness import Cue

Outcome = Literal["present", "late", "already-marked", "once-more", "try-again", "ask-lecturer"]
Phase = Literal[
    "closed", "idle", "pin", "signing", "looking", "cue", "result", "enrolling", "enrolled"
]


@dataclass(frozen=True, slots=True)
class Result:
    """How an attempt ended. Only a student who was accepted is named, by their given name."""

    outcome: Outcome
    reason: Message | None = None
    first_name: str = ""
    served: bool = field(default=False, compare=False)  # the queue is one student shorter

    @property
    def marked(self) -> bool:
        return self.outcome in ("present", "late", "already-marked")

    @property
    def headline(self) -> Message:
        if self.first_name:
            return Message("name", name=self.first_name)
        if self.reason == Message("some-also-sign"):
            return Message("sign-too")
        # There is nothing to ask of a lecturer who already has it on their list.
        return Message("noted") if self.reason == Message("referred") else Message(self.outcome)


@dataclass(frozen=True, slots=True)
class Screen:
    phase: Phase
    instruction: Message
    detail: Message | None = None
    result: Result | None = None
    previous: Result | None = None  # the last student's, for as long as it would have stayed up
    cue: Cue | None = None
    face_in_view: bool = False
    wipes: int = 0  # counts how often the pad was wiped; a page wipes its own when this changes
    ink: Strokes = field(default_factory=list)
    takes_ink: bool = False
    button: Message | None = None  # the label of the main button, if there is one
    steps: tuple[int, int] | None = None  # of an enrolment: how many are done, and of how many
    # Filled in by the kiosk, around whatever is on the screen:
    heading: Message | str = ""
    warning: Message | None = None
    mirror: bool = True  # this door uses a camera
    camera: bool = False  # and has a picture
    pad: Literal["screen", "device", "none"] = "none"


def enrolment_screen(enrolment: GuidedEnrolment) -> Screen:
    return Screen(
        phase="enrolled" if enrolment.step == "enrolled" else "enrolling",
        instruction=enrolment.instruction,
        detail=enrolment.feedback,
        face_in_view=enrolment.face_in_view,
        wipes=-1 - enrolment.wipes,  # negative, so that it never equals the door's own count
        ink=enrolment.ink.strokes(),
        takes_ink=enrolment.takes_ink,
        button=Message("done") if enrolment.ink else None,
        steps=enrolment.steps,
        heading=Message("enrolment-of", name=enrolment.student.name),
    )
