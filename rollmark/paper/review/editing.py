"""What a lecturer may change in a review, and working out again what follows from it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError, NotFoundError
from rollmark.paper.cells.sheet import Place
from rollmark.paper.review.saved import open_review, unpacked_inks
from rollmark.paper.review.state import Finding, Page, Review, Suggestion, cell_key
from rollmark.paper.rows.checking import to_be_checked
from rollmark.paper.rows.owners import Order, RowOwners, expected_at
from rollmark.paper.rows.reading import checked_cells, placed_cells
from rollmark.paper.rows.signature_cell import Choice
from rollmark.records.sheet_reviews import open_page, save_state
from rollmark.samples import Image


class Editor:
    """Takes changes in turn. `settle` then checks the signatures of the pages that they moved."""

    def __init__(
        self,
        actor: Actor,
        galleries: Galleries,
        review: Review,
        inks: Callable[[int], Mapping[Place, Image]],
    ) -> None:
        """`inks` gives those of a page, by its number."""
        self._actor, self._galleries, self._review, self._inks = actor, galleries, review, inks
        self._unchecked: set[int] = set()

    def decide(self, page: int, key: str, choice: Choice) -> None:
        """Of no effect if the cell's row has gone to someone else since the page showed it."""
        found = self._review.page(page)
        cells = placed_cells(found.transcript, found.lectures, found.owners)
        if key in (cell_key(cell) for cell in cells if cell.student):
            found.decisions[key] = choice

    def give_row(self, page: int, row: int, student: str | None) -> None:
        found = self._review.page(page)
        if not 0 <= row < len(found.suggestions):
            raise InputError("This page has no such row.")
        if student and student not in self._roster(found):
            raise NotFoundError(f"Student {student} is not on this lecture's roster.")
        found.told[row] = student
        self._unchecked.add(page)

    def choose_lecture(self, page: int, column: int, lecture: str | None) -> None:
        """The pages after it follow, where they are of the same form and had the same answer."""
        found = self._review.page(page)
        if found.transcript.printed or not 0 <= column < found.transcript.columns:
            raise InputError("This page has no such column to choose a lecture for.")
        if lecture and own_lecture(self._actor, lecture).course != self._review.course:
            raise NotFoundError(f"{self._review.course} has no such lecture.")
        form = found.transcript.columns, found.lectures.get(column)
        for number, each in enumerate(self._review.pages[page:], page):
            same = (each.transcript.columns, each.lectures.get(column)) == form
            if same and not each.transcript.printed:
                # A lecture has one column, so it leaves the one that it had.
                others = {c: id_ for c, id_ in each.lectures.items() if id_ != lecture}
                others.pop(column, None)
                each.lectures = others | ({column: lecture} if lecture else {})
                self._unchecked.add(number)
        self.match_rows()

    def choose_order(self, order: Order | None) -> None:
        self._review.order = order
        self.match_rows()

    def leave_out(self, page: int, left_out: bool) -> None:
        self._review.page(page).left_out = left_out
        self.match_rows()

    def match_rows(self) -> None:
        records, review = self._actor.records, self._review
        owners = RowOwners(records, review.order)
        for number, page in enumerate(review.pages):
            if page.left_out or page.applications:
                continue
            before, lectures = page.owners, page.lectures.values()
            roster = expected_at(records, review.course, lectures)
            page.suggestions = [
                Suggestion(student=owner.student, doubt=owner.doubt, likely=owner.likely)
                for owner in owners.of(page.transcript, roster, lectures)
            ]
            allowed = {None, *(student.id for student in roster)}
            page.told = {row: student for row, student in page.told.items() if student in allowed}
            if page.owners != before:
                self._unchecked.add(number)

    def settle(self) -> None:
        while self._unchecked:
            self._check(self._unchecked.pop())

    def _check(self, page: int) -> None:
        review, found = self._review, self._review.pages[page]
        owners = found.owners
        agreed = to_be_checked(self._actor.records, review.course, review.consent_given)
        cells, found.warnings = checked_cells(
            self._galleries,
            review.course,
            found.transcript,
            self._inks(page),
            found.lectures,
            owners,
            agreed - {owners[row].student for row in found.inkless},
        )
        found.findings = list(map(Finding.of, cells))

    def _roster(self, page: Page) -> set[str]:
        expected = expected_at(self._actor.records, self._review.course, page.lectures.values())
        return {student.id for student in expected}


@contextmanager
def editing(actor: Actor, galleries: Galleries, review: str) -> Iterator[Editor]:
    """Saves all of the block's changes as the next revision, or none of them."""
    records = actor.records
    saved, state = open_review(actor, review)
    editor = Editor(actor, galleries, state, lambda n: unpacked_inks(open_page(records, saved, n)))
    yield editor
    editor.settle()
    save_state(records, saved, state.model_dump_json().encode())
