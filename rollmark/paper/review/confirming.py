"""Records a review exactly as its page showed it, and erases it."""

from dataclasses import dataclass, replace

from rollmark.accounts.actor import Actor
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError
from rollmark.paper.cells.sheet import Place
from rollmark.paper.recording.enrolments import enrol_applicant
from rollmark.paper.recording.marks import record_cells
from rollmark.paper.review.saved import unpacked_inks
from rollmark.paper.review.view import MARKED, ReviewView, Tally, view_review
from rollmark.paper.rows.applicants import Applicant, paper_consent
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.lectures import Lecture
from rollmark.records.sheet_reviews import delete_review, open_page
from rollmark.samples import Image

Inks = list[dict[Place, Image]]  # of each page


class OutOfDateError(InputError):
    """The review is no longer as the lecturer saw it."""


@dataclass(frozen=True, slots=True)
class Confirmed:
    course: str
    lectures: list[Lecture]
    tally: Tally
    refusals: dict[str, str]  # by student: why they were not enrolled after all


def confirm_review(
    actor: Actor, galleries: Galleries, review: str, revision: int, shown: str
) -> Confirmed:
    """`revision` and `shown` are those of the view that the lecturer saw.

    A mark that has arrived since stands, as any other does. Any other change stops it.
    """
    records, view = actor.records, view_review(actor, review)
    now = view.shown
    if (revision, len(shown)) != (view.saved.revision, len(now)) or any(
        letter not in (seen, MARKED) for seen, letter in zip(shown, now, strict=True)
    ):
        raise OutOfDateError("The review has changed since it was shown. Nothing was recorded.")
    for page in (page for page in view.pages if page.waiting):
        why = page.problem or "Choose its lecture, or leave it out."
        raise InputError(f"{page.state.name} cannot be recorded as it is. {why}")
    inks = [unpacked_inks(open_page(records, view.saved, page.number)) for page in view.pages]
    cells, tally = _confirmed_cells(galleries, view, inks), view.tally
    with records.writing():
        delete_review(records, view.saved)
        outcomes = record_cells(actor, galleries, cells)
    reasons = {a.student: enrol_applicant(actor, galleries, a) for a in _applicants(view, inks)}
    records.purge()
    refusals = {student: why for student, why in reasons.items() if why}
    done = replace(
        tally,
        present=outcomes.count("marked"),
        later=outcomes.count("to review"),
        already=tally.already + outcomes.count("unchanged"),
        enrolling=len(reasons) - len(refusals),
    )
    return Confirmed(view.state.course, view.lectures, done, refusals)


def _confirmed_cells(galleries: Galleries, view: ReviewView, inks: Inks) -> list[SignatureCell]:
    compared = {
        (page.number, cell.place)
        for page in view.pages
        for cell, finding in zip(page.state.cells(), page.state.findings, strict=True)
        if finding.compared
    }
    cells = []
    for page, shown in view.to_record:
        cell = replace(
            shown.read, confirmed=shown.choice, ink=inks[page.number].get(shown.read.place)
        )
        # A student with no references has it kept, to compare with their next sheets.
        if (page.number, cell.place) in compared and not cell.enrolled and cell.ink is not None:
            cell.sample = galleries.matchers.signature.sample(cell.ink)
        cells.append(cell)
    return cells


def _applicants(view: ReviewView, inks: Inks) -> list[Applicant]:
    """Each once, even if their page was uploaded twice."""
    found = {
        each.student: Applicant(
            each.student,
            {place: inks[page.number][place] for place in each.places},
            "",
            paper_consent(printed),
        )
        for page in view.pages
        if (printed := page.state.transcript.printed)
        for _, each in page.applicants
        if not each.obstacle
    }
    return list(found.values())
