"""All that a review remembers: what was read once, and what the lecturer has said since."""

from typing import Annotated, Self

from pydantic import BaseModel, PlainSerializer, PlainValidator

from rollmark.errors import InputError
from rollmark.messages import Message
from rollmark.paper.cells.contents import State
from rollmark.paper.cells.sheet import Place
from rollmark.paper.rows.owners import Order, Owner
from rollmark.paper.rows.reading import placed_cells
from rollmark.paper.rows.signature_cell import Choice, SignatureCell
from rollmark.paper.rows.transcript import Transcript


def _message(value: str | Message) -> Message:
    return value if isinstance(value, Message) else Message.from_json(value)


Doubt = Annotated[Message, PlainValidator(_message), PlainSerializer(Message.to_json)]


class Suggestion(BaseModel):
    """Whose a row is, until the lecturer says otherwise."""

    student: str | None
    doubt: Doubt | None
    likely: tuple[str, ...]


class Finding(BaseModel):
    """What checking a cell found. No measurement of the signature itself is kept."""

    state: State
    llr: float | None
    compared: bool
    enrolled: bool
    doubt: Doubt | None

    @classmethod
    def of(cls, cell: SignatureCell) -> Self:
        compared = cell.sample is not None
        return cls(
            state=cell.state,
            llr=cell.llr,
            compared=compared,
            enrolled=cell.enrolled,
            doubt=cell.doubt,
        )


class Application(BaseModel):
    """A student on an enrolment page."""

    student: str
    places: list[Place]
    obstacle: str


class Page(BaseModel):
    name: str
    size: tuple[int, int]  # of its picture: width and height
    transcript: Transcript
    applications: list[Application] = []
    inkless: list[int] = []  # rows whose ink was not kept, so that it cannot be checked

    # The lecturer's word.
    left_out: bool = False
    lectures: dict[int, str] = {}  # by column
    told: dict[int, str | None] = {}  # by row: its student, or that it has none
    decisions: dict[str, Choice] = {}  # by `cell_key`

    # What follows from those.
    suggestions: list[Suggestion] = []  # one for each row
    findings: list[Finding] = []  # one for each of `cells`
    warnings: list[str] = []

    @property
    def owners(self) -> list[Owner]:
        return [
            Owner(self.told[row]) if row in self.told else Owner(s.student, s.doubt, s.likely)
            for row, s in enumerate(self.suggestions)
        ]

    def cells(self) -> list[SignatureCell]:
        """Of the columns that have a lecture, as they were last checked, without their ink."""
        cells = placed_cells(self.transcript, self.lectures, self.owners)
        for cell, found in zip(cells, self.findings, strict=True):
            cell.state, cell.llr, cell.doubt = found.state, found.llr, found.doubt
            cell.enrolled = found.enrolled
        return cells


class Review(BaseModel):
    course: str
    lecture: str  # whose page it was uploaded from, if any's
    heads: int | None
    consent_given: bool
    order: Order | None = None  # of the rows of others' sheets; by default their print decides
    pages: list[Page] = []
    unread: list[str] = []  # each file or page that could not be read, and why
    no_print: str = ""  # why names and numbers could not be read

    def page(self, number: int) -> Page:
        if not 0 <= number < len(self.pages):
            raise InputError("This review has no such page.")
        return self.pages[number]


def cell_key(cell: SignatureCell) -> str:
    """With its student, so that no decision passes on to whoever is given the row next."""
    return "{}-{}-{}".format(*cell.place, cell.student)
