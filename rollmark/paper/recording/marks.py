"""Writes what a page says into the register."""

from collections.abc import Mapping, Sequence
from typing import Literal

import cv2

from rollmark.enrollment.gallery import Galleries
from rollmark.models.odds import comparison_confidence
from rollmark.paper.cells.sheet import Place
from rollmark.paper.rows.recent_signatures import save_recent_signature
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.consents import consented, record_consent
from rollmark.records.database import Records
from rollmark.records.lectures import get_lecture
from rollmark.records.marks import MAX_REASON, correct, current_mark, record_attendance
from rollmark.records.reviews import ask_lecturer, list_reviews

CellOutcome = Literal["marked", "to review", "no mark", "unchanged", "no student"]


def record_cells(
    galleries: Galleries,
    cells: Sequence[SignatureCell],
    who: str,
    decisions: Mapping[Place, bool] | None = None,
) -> list[CellOutcome]:
    """All of a page or none of it. `decisions` says, of any cell, whether the student was there.

    Without one, a signature in no doubt makes a mark, and a doubtful one awaits the lecturer.
    """
    records = galleries.records
    if any(cell.sample for cell in cells):
        records.key  # noqa: B018 - a first key must not be rolled back with the page
    with records.writing():
        outcomes = [
            _record(galleries, cell, who, (decisions or {}).get(cell.place)) for cell in cells
        ]
    if decisions:
        records.purge()  # a decision may have settled a review, whose picture is still in the log
    return outcomes


def _record(
    galleries: Galleries, cell: SignatureCell, who: str, decision: bool | None
) -> CellOutcome:
    records, lecture, student = galleries.records, cell.lecture, cell.student
    if cell.verdict == "not signed" and not decision:
        return "no mark"
    if student is None:
        return "no student"
    with records.writing() as sql:
        new = sql.execute(
            "INSERT OR IGNORE INTO sheet_rows VALUES (?, ?)", [lecture, student]
        ).rowcount
    if current_mark(records, lecture, student) or not (new or decision):
        return "unchanged"
    if decision is False:
        return "no mark"
    if cell.sample and not records.value(
        "SELECT 1 FROM consents WHERE student = ? AND purpose = 'signature'", [student]
    ):
        record_consent(
            records, student, ["signature"], who=who
        )  # it was sampled on the operator's word
    confidence = None if cell.llr is None else comparison_confidence(cell.llr)
    if decision:
        correct(
            records,
            lecture,
            student,
            "present",
            who=who,
            reason=f"Accepted on a sheet. {cell.doubt}".strip()[:MAX_REASON],
        )
    elif cell.doubt:
        _ask(records, cell, student, confidence)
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


def _ask(records: Records, cell: SignatureCell, student: str, confidence: float | None) -> None:
    if any(review.student == student for review in list_reviews(records, cell.lecture)):
        return
    may_keep = "signature" in consented(records, student)
    png = cv2.imencode(".png", cell.ink)[1].tobytes() if may_keep and cell.ink is not None else None
    cause = f"On a sheet: {cell.doubt}"
    with records.writing() as sql:
        ask_lecturer(
            records, cell.lecture, student, cause, confidence=confidence, signature_png=png
        )
        # A sheet does not say when a student came, so accepting this must not make them late.
        sql.execute(
            "UPDATE reviews SET at = ? WHERE lecture = ? AND student = ?",
            [get_lecture(records, cell.lecture).starts_at, cell.lecture, student],
        )
