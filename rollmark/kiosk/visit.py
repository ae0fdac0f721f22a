"""What the door holds of the person in front of it."""

from dataclasses import dataclass, field

from rollmark.enrollment.draft import SignatureDraft
from rollmark.kiosk import answers
from rollmark.kiosk.attempt import Claim, Recognised, Requirements, new_attempt_id
from rollmark.kiosk.screen import Result
from rollmark.kiosk.watch import FaceWatch


@dataclass(slots=True)
class Signing:
    """One signature. It is judged when the pen pauses, and a refusal is kept back for a while in
    case the pen goes on. The try is stored by then, so wiping the pad does not undo it."""

    ink: SignatureDraft = field(default_factory=SignatureDraft)
    id: str = field(default_factory=new_attempt_id)
    done: bool = False  # the student has said so
    kept_back: Result | None = None
    judged_points: int = 0

    @property
    def has_new_ink(self) -> bool:
        return len(self.ink) > self.judged_points

    @property
    def may_be_judged_early(self) -> bool:
        """Only once, or a forger could add dot after dot. A fragment's score was never used."""
        return self.has_new_ink and self.kept_back in (None, answers.INCOMPLETE)


@dataclass(slots=True)
class Visit:
    """One person at the door, through all of the signatures that they are asked for."""

    started_s: float
    watch: FaceWatch
    claim: Claim | None = None
    signing: Signing = field(default_factory=Signing)
    recognised: Recognised | None = None
    underway: set[str] = field(default_factory=set)  # attempts that the lecturer is not yet shown
    blind: bool = False


@dataclass(frozen=True, slots=True)
class Approach:
    """Someone stepping up. A solid movement seen now can spare them the arrow."""

    since_s: float
    needs: Requirements
    watch: FaceWatch
