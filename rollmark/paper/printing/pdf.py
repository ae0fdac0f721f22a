"""Sign-in and enrolment sheets as PDF."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from fpdf import FPDF

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.enrollment.notice import notice
from rollmark.errors import InputError
from rollmark.paper import form
from rollmark.paper.cells.own_page import markers
from rollmark.paper.form import ENROLMENT, SIGN_IN, SIGN_IN_ROWS, Form, Kind, PageCode
from rollmark.paper.printing.fonts import INSTALL, fonts_for
from rollmark.records.courses import Student, get_course, list_students
from rollmark.records.database import Records
from rollmark.records.sheets import PrintedPage, save_pages
from rollmark.records.times import local
from rollmark.reports.register import lecture_roster
from rollmark.samples import Image

MOST_PAGES = 300
RULE_MM = 0.25
NAME_POINTS = (9, 7.5, 6)  # a long name is set smaller
NAME_HEIGHT_MM = 8.4
SIGN_HERE = "Sign inside the box beside your name, as you always sign."
ENROL_HERE = (
    "If you have read the notice and agree that your signature is checked for attendance, tick "
    "your box and sign in all six boxes, as you always sign. You do not have to agree, and you "
    "can withdraw at any time."
)
AGREE = "I agree to the notice"
LATIN = "".join(map(chr, range(32, 127))) + "–·…"


@dataclass(frozen=True, slots=True)
class SheetsPdf:
    pdf: bytes
    pages: int
    warning: str  # empty, unless some letters have no font


def sign_in_sheets(actor: Actor, lectures: Sequence[str]) -> SheetsPdf:
    """Pages for each lecture, listing those expected at it."""
    if not lectures:
        raise InputError("There is no lecture to print a sheet for.")
    records, parts = actor.records, []
    for lecture in (own_lecture(actor, each) for each in lectures):
        students = [row.student for row in lecture_roster(records, lecture.id)]
        start, end = local(records, lecture.starts_at), local(records, lecture.ends_at)
        when = f"{start:%A} {start.day} {start:%B %Y, %H:%M}–{end:%H:%M}"
        about = " · ".join(filter(None, [when, lecture.title, lecture.group, lecture.room]))
        parts += _paged(records, lecture.course, lecture.id, about, students, SIGN_IN)
    return _print(actor, parts, [])


def enrolment_sheets(actor: Actor, course: str, group: str = "") -> SheetsPdf:
    """The site's notice, and then a consent box and six signature boxes for each student."""
    records, course = actor.records, own_course(actor, course).id
    if not records.settings.door.uses_signature:
        raise InputError("This site does not check signatures, so there is nothing to enrol.")
    about = " · ".join(filter(None, ["Enrolment of signatures", group]))
    parts = _paged(records, course, None, about, list_students(records, course, group), ENROLMENT)
    return _print(actor, parts, notice(records.settings))


@dataclass(frozen=True, slots=True)
class _Part:
    page: PrintedPage
    title: str
    about: str
    number: str
    students: list[Student]

    @property
    def code(self) -> PageCode:
        kind: Kind = "sign-in" if self.page.lecture else "enrolment"
        return PageCode(kind, len(self.students), self.page.id)


def new_page_id() -> str:
    return secrets.token_hex(6).upper()


def _paged(
    records: Records,
    course: str,
    lecture: str | None,
    about: str,
    students: list[Student],
    layout: Form,
) -> list[_Part]:
    title = " · ".join(filter(None, [course, get_course(records, course).title]))
    groups = [students[n : n + layout.students] for n in range(0, len(students), layout.students)]
    return [
        _Part(
            PrintedPage(new_page_id(), course, lecture, [s.id for s in group], records.now()),
            title,
            about,
            f"Page {n} of {len(groups)}",
            group,
        )
        for n, group in enumerate(groups, 1)
    ]


def _print(actor: Actor, parts: list[_Part], paragraphs: list[str]) -> SheetsPdf:
    if not parts:
        raise InputError("There are no students to list.")
    if len(parts) > MOST_PAGES:
        raise InputError(f"That would be {len(parts):,} pages. Print at most {MOST_PAGES} at once.")
    texts = [
        part.title + part.about + "".join(s.name + s.id for s in part.students) for part in parts
    ]
    document = Document("".join([LATIN, *paragraphs, *texts]))
    if paragraphs:
        document.notice(paragraphs)
    for part in parts:
        document.sheet(part)
    pdf = bytes(document.output())
    with actor.records.writing():
        save_pages(actor.records, [part.page for part in parts])
        actor.audit("printed paper sheets", parts[0].page.course, detail=f"pages: {len(parts)}")
    missing = "".join(sorted(document.unprintable))[:20]
    warning = f"No installed font has {missing}, so some names have gaps. {INSTALL}"
    return SheetsPdf(pdf, document.pages_count, warning if missing else "")


class Document(FPDF):
    def __init__(self, text: str) -> None:
        super().__init__(format="A4")
        fonts, self.unprintable = fonts_for(text)
        for n, font in enumerate(fonts):
            self.add_font(f"font{n}", fname=font.file, collection_font_number=font.index)
        self.set_font("font0")
        self.set_fallback_fonts([f"font{n}" for n in range(1, len(fonts))], exact_match=False)
        self.set_title("Rollmark sheets")
        self.set_line_width(RULE_MM)
        self.c_margin = 0
        self.alias_nb_pages("")  # or a name with {nb} in it would show the number of pages

    def notice(self, paragraphs: list[str]) -> None:
        self.set_margins(25, 25)
        self.set_auto_page_break(True, 25)
        self.add_page()
        for text, points in [
            ("Before you agree", 18),
            *((paragraph, 11) for paragraph in paragraphs),
        ]:
            self.multi_cell(0, 6, self._prepared(text, points), align="L", new_x="LMARGIN")
            self.ln(4)

    def sheet(self, part: _Part) -> None:
        self.set_auto_page_break(False)
        self.add_page()
        self._markers(form.MARKERS)
        code = cv2.QRCodeEncoder.create().encode(str(part.code))
        left, top, width, height = cv2.boundingRect(255 - code)
        for x, y in form.CODES:
            self._squares(
                np.asarray(code[top : top + height, left : left + width], np.uint8),
                x,
                y,
                form.CODE_SIDE,
            )
        self._fitted(25, 10, 136, 7.5, part.title, (15, 12, 9))
        self._fitted(25, 18, 136, 9.5, part.about, (10, 8))
        self._fitted(
            50,
            282,
            130,
            5,
            f"{part.number} · Photograph the whole page, with its four corner squares.",
            (8,),
        )
        if part.page.lecture:
            self._sign_in(part.students)
        else:
            self._enrolment(part.students)

    def header(self) -> None:
        """Called for each new page. Only the notice runs on to new pages by itself."""
        if self.auto_page_break:
            self._markers(form.NOTICE_MARKERS)

    def _markers(self, corners: Mapping[int, tuple[int, int]]) -> None:
        for marker, (x, y) in corners.items():
            pattern = np.asarray(markers().generateImageMarker(marker, 7), np.uint8)
            self._squares(pattern, x, y, form.MARKER_SIDE)

    def _sign_in(self, students: list[Student]) -> None:
        self._fitted(50, 276, 130, 5, SIGN_HERE, (10,))
        self._grid(SIGN_IN, SIGN_IN_ROWS, ["Student", "Signature"] * 2)
        for n, student in enumerate(students):
            half, row = divmod(n, SIGN_IN_ROWS)
            self._student(student, SIGN_IN, 2 * half, row)

    def _enrolment(self, students: list[Student]) -> None:
        self._fitted(10, 32, 190, 14, ENROL_HERE, (10, 9))
        self._grid(ENROLMENT, 2 * ENROLMENT.students, ["Student", *["Signature"] * 3])
        ys, left = ENROLMENT.ys(2 * len(students)), ENROLMENT.xs[0]
        for n, student in enumerate(students):
            self._student(student, ENROLMENT, 0, 2 * n)
            x, y = form.consent_box(left, ys[2 * n + 1])
            self.rect(x, y, form.CONSENT_SIDE, form.CONSENT_SIDE)
            self._fitted(x + 8, y + 1.2, 31, 5, AGREE, (8,))
            with self.local_context(line_width=2.4 * RULE_MM):
                self.line(left, ys[2 * n + 2], ENROLMENT.xs[-1], ys[2 * n + 2])

    def _grid(self, layout: Form, rows: int, headings: list[str]) -> None:
        ys = layout.ys(rows)
        for y in ys:
            self.line(layout.xs[0], y, layout.xs[-1], y)
        for x in layout.xs:
            self.line(x, ys[0], x, ys[-1])
        for (left, right), heading in zip(pairwise(layout.xs), headings, strict=True):
            self._fitted(left + 2, ys[0] - 5, right - left, 4, heading, (8,))

    def _student(self, student: Student, layout: Form, column: int, row: int) -> None:
        x, width = layout.xs[column] + 2, layout.xs[column + 1] - layout.xs[column] - 4
        y = layout.top + row * layout.row_height
        self._fitted(x, y + 1.5, width, NAME_HEIGHT_MM, student.name, NAME_POINTS)
        self._fitted(x, y + 10.3, width, 3.6, student.id, (8, 6))

    def _fitted(
        self, x: float, y: float, width: float, height: float, text: str, sizes: Sequence[float]
    ) -> None:
        """In the first of these sizes at which it fits the box, or else cut short."""
        tries = [(text, points) for points in sizes]
        tries += [(f"{text[:length]}…", sizes[-1]) for length in (120, 80, 50, 30, 20, 10)]
        for shown, points in tries:
            prepared, line_mm = self._prepared(shown, points), points * 0.42
            self.set_xy(x, y)
            if prepared.isascii() and self.get_string_width(prepared) <= width:
                self.cell(width, line_mm, prepared)
                return
            if self.multi_cell(width, line_mm, prepared, dry_run=True, output="HEIGHT") <= height:  # type: ignore[operator]
                self.multi_cell(width, line_mm, prepared, align="L")
                return

    def _prepared(self, text: str, points: float) -> str:
        """Sets the size, and turns on shaping, which is slow, for text that may need it."""
        self.set_font_size(points)
        self.set_text_shaping(not set(text) <= set(LATIN))
        return " ".join("".join(" " if c in self.unprintable else c for c in text).split())

    def _squares(self, pattern: Image, x: float, y: float, side: float) -> None:
        """Each run of black is one rectangle, which overlaps the next row to leave no seam."""
        unit = side / len(pattern)
        for row, line in enumerate(pattern < 128):
            for start, end in (
                np.flatnonzero(np.diff(np.r_[False, line, False])).reshape(-1, 2).tolist()
            ):
                self.rect(x + start * unit, y + row * unit, (end - start) * unit, unit + 0.02, "F")
