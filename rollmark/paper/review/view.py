"""A review as its page shows it. Confirming records this very view."""

import base64
from collections import Counter
from dataclasses import dataclass, field

import cv2

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture
from rollmark.enrollment.gallery import Galleries
from rollmark.paper.recording.marks import Earlier, earlier_outcomes
from rollmark.paper.review.saved import open_review
from rollmark.paper.review.state import Application, Page, Review, Suggestion, cell_key
from rollmark.paper.rows.checking import doubt_repeats
from rollmark.paper.rows.head_count import head_count_warnings
from rollmark.paper.rows.owners import expected_at, in_order
from rollmark.paper.rows.recent_signatures import recent_signatures
from rollmark.paper.rows.signature_cell import Choice, SignatureCell
from rollmark.records.courses import Student, get_student
from rollmark.records.lectures import Lecture
from rollmark.records.sheet_reviews import SavedReview
from rollmark.samples import Box
from rollmark.teaching.held import why_not_held

REFERENCES_SHOWN = 3
MARKED = "m"  # in `shown`; a choice is there by its first letter
_STRONGEST_LAST = ("none", "later", "present")


@dataclass(frozen=True, slots=True)
class CellView:
    read: SignatureCell
    key: str
    box: Box
    earlier: Earlier
    choice: Choice | None  # None where there is no student, or they have a mark


@dataclass(frozen=True, slots=True)
class RowView:
    number: int
    box: Box
    student: Student | None
    suggestion: Suggestion
    likely: list[Student]
    answered: bool  # the lecturer has said whose it is
    cells: list[CellView]

    @property
    def signed(self) -> bool:
        return any(cell.read.may_be_signed for cell in self.cells)

    @property
    def asked(self) -> bool:
        """It stays so once it is answered, so that the page does not shift."""
        return self.suggestion.student is None and self.signed


@dataclass(frozen=True, slots=True)
class PageView:
    number: int
    state: Page
    lectures: dict[str, Lecture]  # by the ids in its state and cells
    problem: str = ""  # why nothing of it can be recorded
    rows: list[RowView] = field(default_factory=list)
    applicants: list[tuple[Student, Application]] = field(default_factory=list)

    @property
    def waiting(self) -> bool:
        """It is signed, but has no lecture that it can be recorded for."""
        signed = any(cell.state == "signed" for cell in self.state.transcript.cells)
        return signed and not (self.state.left_out or self.rows or self.applicants)

    @property
    def cells(self) -> list[CellView]:
        return [cell for row in self.rows for cell in row.cells]


@dataclass(frozen=True, slots=True)
class Tally:
    """What confirming does. A student counts once for each lecture."""

    present: int
    later: int
    already: int  # have a mark, which stays
    without_student: int  # signed rows
    enrolling: int
    waiting_pages: int


@dataclass(frozen=True, slots=True)
class ReviewView:
    saved: SavedReview
    state: Review
    pages: list[PageView]
    warnings: list[str]

    @property
    def cells(self) -> list[CellView]:
        return [cell for page in self.pages for cell in page.cells]

    @property
    def lectures(self) -> list[Lecture]:
        used = (page.lectures.values() for page in self.pages if not page.state.left_out)
        return sorted({each for some in used for each in some}, key=lambda each: each.starts_at)

    @property
    def to_record(self) -> list[tuple[PageView, CellView]]:
        """Of a student's cells for one lecture, the one that does most for them."""
        chosen = [(page, cell) for page in self.pages for cell in page.cells if cell.choice]
        chosen.sort(key=lambda pair: _STRONGEST_LAST.index(pair[1].choice))
        return list({_whose(page, cell): (page, cell) for page, cell in chosen}.values())

    @property
    def tally(self) -> Tally:
        choices = Counter(cell.choice for _, cell in self.to_record)
        marked = {_whose(p, cell) for p in self.pages for cell in p.cells if cell.earlier.marked}
        return Tally(
            choices["present"],
            choices["later"],
            len(marked),
            sum(row.signed and not row.student for page in self.pages for row in page.rows),
            sum(not each.obstacle for page in self.pages for _, each in page.applicants),
            sum(page.waiting for page in self.pages),
        )

    @property
    def shown(self) -> str:
        """A letter for what becomes of each cell, which the page sends back to confirm."""
        return "".join(MARKED if c.earlier.marked else (c.choice or "-")[0] for c in self.cells)


def view_review(actor: Actor, review: str) -> ReviewView:
    records = actor.records
    saved, state = open_review(actor, review)
    lectures = [
        {id_: own_lecture(actor, id_) for id_ in page.lectures.values()} for page in state.pages
    ]
    problems = [
        " ".join(filter(None, (why_not_held(actor, e) for e in s.values()))) for s in lectures
    ]
    cells = [
        [] if page.left_out or problem else page.cells()
        for page, problem in zip(state.pages, problems, strict=True)
    ]
    every = [cell for some in cells for cell in some]
    doubt_repeats(records, every)
    pages = [
        PageView(
            n,
            page,
            lectures[n],
            problems[n],
            _rows(actor, page, cells[n]) if cells[n] else [],
            [(get_student(records, a.student), a) for a in page.applications if not page.left_out],
        )
        for n, page in enumerate(state.pages)
    ]
    warnings = [] if state.heads is None else head_count_warnings(records, every, state.heads)
    return ReviewView(saved, state, pages, warnings)


def students_to_choose(actor: Actor, page: PageView, course: str) -> list[Student]:
    """By name."""
    lectures = [own_lecture(actor, lecture).id for lecture in page.lectures]
    return in_order(expected_at(actor.records, course, lectures), "name")


def reference_pictures(
    actor: Actor, galleries: Galleries, view: ReviewView
) -> dict[str, list[str]]:
    """As data URLs, for each student with a doubtful cell that is still to be decided."""
    engine, found = galleries.matchers.signature, {}
    for student in {
        str(cell.read.student) for cell in view.cells if cell.choice and cell.read.doubt
    }:
        template = galleries.signature(student)
        samples = (
            template.references
            if template
            else [*recent_signatures(actor.records, student, engine).values()]
        )
        pictures = (each.picture() for each in samples[:REFERENCES_SHOWN])
        pngs = (cv2.imencode(".png", picture)[1].tobytes() for picture in pictures)
        found[student] = [f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in pngs]
    return found


def _rows(actor: Actor, page: Page, cells: list[SignatureCell]) -> list[RowView]:
    records, owners = actor.records, page.owners
    rows = [
        RowView(
            n,
            row.box,
            get_student(records, student) if (student := owners[n].student) else None,
            page.suggestions[n],
            [get_student(records, each) for each in page.suggestions[n].likely],
            n in page.told,
            [],
        )
        for n, row in enumerate(page.transcript.rows)
    ]
    boxes = {cell.place: cell.box for cell in page.transcript.cells}
    for cell, earlier in zip(cells, earlier_outcomes(actor, cells), strict=True):
        key = cell_key(cell)
        choice = (
            _choice(cell, page.decisions.get(key)) if cell.student and not earlier.marked else None
        )
        rows[cell.row].cells.append(CellView(cell, key, boxes[cell.place], earlier, choice))
    return rows


def _choice(cell: SignatureCell, decided: Choice | None) -> Choice:
    """There is nothing to decide later once a change of rows has lifted the doubt."""
    return cell.suggested if decided is None or (decided == "later" and not cell.doubt) else decided


def _whose(page: PageView, cell: CellView) -> tuple[str, str | None]:
    return page.lectures[cell.read.lecture].id, cell.read.student
