"""One cell of a sheet, once it is known whose it is and what is thought of it."""

from dataclasses import dataclass
from typing import Literal

from rollmark.messages import Message
from rollmark.models.signature import SignatureSample
from rollmark.paper.cells.contents import State
from rollmark.paper.cells.sheet import Place
from rollmark.samples import Image

Verdict = Literal["verified", "unchecked", "doubtful", "not signed"]
Choice = Literal["present", "later", "none"]  # a mark, a question for the lecturer, or neither


@dataclass(slots=True)
class SignatureCell:
    place: Place
    row: int  # among its page's transcript's
    lecture: str
    student: str | None  # None: its row could not be matched to anyone
    printed: bool  # Rollmark itself put that student's name there
    state: State
    struck: bool  # it may well be struck out
    comparable: bool = True  # False for a filled row or a roll call's letter
    ink: Image | None = None
    sample: SignatureSample | None = None  # only with the student's consent
    llr: float | None = None  # that it is the student's own, where there is anything to compare
    enrolled: bool = False
    doubt: Message | None = None
    confirmed: Choice | None = None  # what a lecturer saw on the review page, and confirmed

    @property
    def may_be_signed(self) -> bool:
        return self.state in ("signed", "unsure")

    @property
    def verdict(self) -> Verdict:
        if self.doubt:
            return "doubtful"
        if self.state != "signed":
            return "not signed"
        return "unchecked" if self.llr is None else "verified"

    @property
    def suggested(self) -> Choice:
        return "later" if self.doubt else "present" if self.state == "signed" else "none"
