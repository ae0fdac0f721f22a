"""Writes what a page says into the register."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture
from rollmark.enrollment.choices import declined
from rollmark.enrollment.gallery import Galleries
from rollmark.messages import Message
from rollmark.models.odds import comparison_confidence
from rollmark.paper.rows.recent_signatures import save_recent_signature
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.consents import consented, record_consent
from rollmark.records.database import Records
from rollmark.records.lectures import get_lecture
from rollmark.records.marks import (
    MAX_REASON,
    correct,
    current_mark,
    current_marks,
    record_attendance,
)
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.records.sheets import note_row_read, rows_read

CellOutcome = Literal["marked", "to review", "no mark", "unchanged", "no student"]


@dataclass(frozen=True, slots=True)
class Earlier:
    """What had become of a cell's student and lecture before this reading."""

    marked: bool = False  # the sheet then changes nothing
    note: str = ""


def earlier_outcomes(actor: Actor, cells: Sequence[SignatureCell]) -> list[Earlier]:
    records = actor.records
    found: dict[tuple[str, str | None], Earlier] = {}
    for each in {cell.lecture for cell in cells}:
        lecture = own_lecture(actor, each).id
        for student in rows_read(records, each):
            found[each, student] = Earlier(note="Read before, and left without a mark.")
        for review in list_reviews(records, lecture):
            found[each, review.student] = Earlier(note="Already waits for review.")
        for student, mark in current_marks(records, lecture).items():
            found[each, student] = Earlier(True, f"Already {mark.status}.")
    return [found.get((cell.lecture, cell.student), Earlier()) for cell in cells]


def record_cells(
    actor: Actor, galleries: Galleries, cells: Sequence[SignatureCell]
) -> list[CellOutcome]:
    """All of them or none. No mark that stands is changed.

    A cell that a lecturer has confirmed is recorded so. Any other gets what it suggests, once:
    a signature in no doubt makes a mark, and a doubtful one awaits the lecturer.
    """
    records, who = actor.records, actor.name
    if any(cell.sample for cell in cells):
        records.key  # noqa: B018 - a first key must not be rolled back with the page
    with records.writing():
        courses = {own_lecture(actor, each).course for each in {cell.lecture for cell in cells}}
        outcomes = [_record(galleries, cell, who) for cell in cells]
        if {"marked", "to review"} & set(outcomes):
            actor.audit("recorded a paper sheet", ", ".join(sorted(courses)))
    return outcomes


def _record(galleries: Galleries, cell: SignatureCell, who: str) -> CellOutcome:
    records, lecture, student = galleries.records, cell.lecture, cell.student
    choice = cell.confirmed or cell.suggested
    if choice == cell.suggested == "none":
        return "no mark"
    if student is None:
        return "no student"
    new = note_row_read(records, lecture, student)
    if current_mark(records, lecture, student) or not (new or cell.confirmed):
        return "unchanged"
    if choice == "none":
        return "no mark"
    if (
        cell.sample
        and "signature" not in consented(records, student) | declined(records, [student])[student]
    ):
        # It was sampled on the actor's statement that the class agreed.
        record_consent(records, student, ["signature"], who=who)
    confidence = None if cell.llr is None else comparison_confidence(cell.llr)
    if choice == "present" != cell.suggested:
        correct(
            records,
            lecture,
            student,
            "present",
            who=who,
            reason=f"Accepted on a sheet. {cell.doubt or ''}".strip()[:MAX_REASON],
        )
    elif cell.doubt:
        _ask(records, cell, student, cell.doubt, confidence)
        return "to review"
    else:
        record_attendance(
            records, lecture, student, "present", "sheet", confidence=confidence, who=who
        )
    if cell.sample and not cell.enrolled and not cell.doubt:
        save_recent_signature(
            records, student, lecture, galleries.matchers.signature.model_id, cell.sample
        )
    return "marked"


def _ask(
    records: Records, cell: SignatureCell, student: str, doubt: Message, confidence: float | None
) -> None:
    if any(review.student == student for review in list_reviews(records, cell.lecture)):
        return
    may_keep = "signature" in consented(records, student)
    png = cv2.imencode(".png", cell.ink)[1].tobytes() if may_keep and cell.ink is not None else None
    cause = Message("on-a-sheet", doubt=doubt)
    # A sheet does not say when a student came, so accepting this must not make them late.
    at = get_lecture(records, cell.lecture).starts_at
    ask_lecturer(
        records, cell.lecture, student, cause, confidence=confidence, signature_png=png, at=at
    )
