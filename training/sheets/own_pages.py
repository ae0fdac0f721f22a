"""Rollmark's own printed pages, filled in."""

from collections.abc import Iterator

import numpy as np

from rollmark.importing.documents import read_pages
from rollmark.paper import form
from rollmark.paper.form import ENROLMENT, SIGN_IN, SIGN_IN_ROWS, Form
from rollmark.simulation.signatures import invented_signature
from training.sheets import filling
from training.sheets.invented import PX_PER_MM
from training.sheets.page import Page, Pen, Rect
from training.sheets.scrawls import Scrawl


def invented_scrawl(writer: int, attempt: int) -> Scrawl:
    trace = invented_signature(writer, attempt)
    strokes = np.split(np.arange(len(trace.xy)), np.flatnonzero(np.diff(trace.pen_down)) + 1)
    return Scrawl.of([trace.xy[stroke] for stroke in strokes if trace.pen_down[stroke[0]]])


def printed_pages(pdf: bytes, rng: np.random.Generator) -> Iterator[Page]:
    for picture in read_pages(pdf, long_side_px=round(form.HEIGHT * PX_PER_MM)):
        yield Page(np.ascontiguousarray(picture), len(picture) / form.HEIGHT, rng)


def sign_in_cell(student: int) -> Rect:
    """Of the student at this place on the page."""
    half, row = divmod(student, SIGN_IN_ROWS)
    return _cell(SIGN_IN, 2 * half + 1, row)


def sign(page: Page, cell: Rect, signature: Scrawl) -> None:
    page.write(filling.boxed(page.rng, signature, cell), Pen.any(page.rng))


def apply_to_enrol(
    page: Page, student: int, signatures: list[Scrawl], *, agrees: bool = True
) -> None:
    for n, signature in enumerate(signatures):
        sign(page, _cell(ENROLMENT, 1 + n % 3, 2 * student + n // 3), signature)
    if agrees:
        below = _cell(ENROLMENT, 0, 2 * student + 1)
        box = Rect(*form.consent_box(below.x, below.y), form.CONSENT_SIDE, form.CONSENT_SIDE)
        page.write(
            filling.tick(page.rng).fitted(box.centre, page.rng.uniform(4, 8, 2)), Pen.any(page.rng)
        )


def _cell(layout: Form, column: int, row: int) -> Rect:
    left, right = layout.xs[column : column + 2]
    return Rect(left, layout.top + row * layout.row_height, right - left, layout.row_height)
