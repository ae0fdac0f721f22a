"""One cell of a sheet, once it is known whose it is and what is thought of it."""

from dataclasses import dataclass
from typing import Literal, Self

from rollmark.messages import Message
from rollmark.models.signature import SignatureSample
from rollmark.paper.cells.contents import Content, State
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.samples import Image

STRUCK_CHANCE = 0.5

Verdict = Literal["verified", "unchecked", "doubtful", "not signed"]


@dataclass(slots=True)
class SignatureCell:
    place: Place
    lecture: str
    student: str | None  # None: its row could not be matched to anyone
    state: State
    ink: Image | None
    struck: bool  # it may well be struck out
    sample: SignatureSample | None = None  # only with the student's consent
    llr: float | None = None  # that it is the student's own, where there is anything to compare
    enrolled: bool = False
    doubt: Message | None = None

    @classmethod
    def of(cls, sheet: Sheet, place: Place, lecture: str, student: str | None) -> Self:
        column, row = sheet.columns[place[0]], place[1]
        struck = bool(column.held[row, Content.STRUCK] > STRUCK_CHANCE)
        return cls(place, lecture, student, column.states[row], sheet.inks.get(place), struck)

    @property
    def verdict(self) -> Verdict:
        if self.doubt:
            return "doubtful"
        if self.state != "signed":
            return "not signed"
        return "unchecked" if self.llr is None else "verified"
