"""What the door screen shows."""

from dataclasses import dataclass, field
from typing import Literal

from rollmark.enrollment.ink import Strokes
from rollmark.enrollment.sitting import Sitting
from rollmark.models.liveness import Cue

Outcome = Literal["present", "late", "already marked", "try again", "ask the lecturer"]
Phase = Literal[
    "closed", "idle", "pin", "signing", "looking", "cue", "result", "enrolling", "enrolled"
]


@dataclass(frozen=True, slots=True)
class Result:
    """How an attempt ended. Only a student who was accepted is named."""

    outcome: Outcome
    reason: str = ""
    first_name: str = ""

    @property
    def marked(self) -> bool:
        return self.outcome in ("present", "late", "already marked")


@dataclass(frozen=True, slots=True)
class Screen:
    phase: Phase
    instruction: str
    detail: str = ""
    result: Result | None = None
    cue: Cue | None = None
    face_in_view: bool = False
    sheet: int = 0  # changes whenever the ink is to be wiped
    ink: Strokes = field(default_factory=list)
    takes_ink: bool = False
    button: str = ""  # the label of the main button, if there is one
    steps: tuple[int, int] | None = None  # of an enrolment: how many are done, and of how many
    # Filled in by the kiosk, around whatever is on the screen:
    heading: str = ""
    warning: str = ""
    camera: bool = False
    pad: Literal["screen", "device", "none"] = "none"


def sitting_screen(sitting: Sitting) -> Screen:
    return Screen(
        phase="enrolled" if sitting.step == "enrolled" else "enrolling",
        instruction=sitting.instruction,
        detail=sitting.feedback,
        face_in_view=sitting.face_in_view,
        sheet=-1 - sitting.sheet,  # never one of the door's
        ink=sitting.ink.strokes(),
        takes_ink=sitting.step == "signature",
        button="Done" if sitting.ink else "",
        steps=sitting.steps,
    )
