"""Whole sheets as other institutions print them, filled in, with the right answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from rollmark.paper.cells.contents import Content
from rollmark.samples import Image
from training.sheets import filling, words
from training.sheets.hands import Hands
from training.sheets.page import BLACK, WHITE, Colour, Page, Pen, Rect
from training.sheets.words import pick

PX_PER_MM = 6.5
PORTRAIT, LANDSCAPE = (210, 297), (297, 210)
Column = tuple[str, float, str]  # what it holds, its width in millimetres and its heading


@dataclass
class Invented:
    """A sheet as it is being made."""

    hands: Hands
    font: tuple[str, str]
    rng: np.random.Generator
    ids: Sequence[str] = ()
    names: Sequence[str] = ()
    columns: list[list[Content]] = field(default_factory=list)  # the answers
    listed: int = 0
    page: Page = field(init=False)

    def __post_init__(self) -> None:
        self.ids = self.ids or words.index_numbers(self.rng, 100)
        self.names = self.names or [words.name(self.rng) for _ in self.ids]
        self.rule_mm = self.rng.uniform(0.13, 0.35)
        self.rule_colour: Colour = (pick(self.rng, [20, 20, 20, 110]),) * 3

    @property
    def picture(self) -> Image:
        return self.page.pixels

    def start(self, size: tuple[int, int]) -> None:
        self.page = Page.blank(*size, PX_PER_MM, self.rng)
        for top, type_mm in ((8, 5.5), (16, 3.8)):
            title = " ".join(words.word(self.rng) for _ in range(5))
            self.page.type(Rect(15, top, size[0] - 30, 8), title, self.font[1], type_mm, 0.5)

    def grid(self, xs: Sequence[float], ys: Sequence[float]) -> None:
        for y in ys:
            self.page.rule(Rect(xs[0], y, xs[-1] - xs[0], 0), self.rule_mm, self.rule_colour)
        for x in xs:
            self.page.rule(Rect(x, ys[0], 0, ys[-1] - ys[0]), self.rule_mm, self.rule_colour)

    def headings(
        self, left: float, top: float, height: float, columns: Sequence[Column], shade: int = 255
    ) -> None:
        xs = _edges(left, columns)
        self.page.fill(Rect(left, top, xs[-1] - left, height), (shade,) * 3)
        self.grid(xs, [top, top + height])
        for x, (_, width, heading) in zip(xs, columns, strict=False):
            cell = Rect(x, top, width, height)
            if heading == "written date":
                date = self.hands.text(self.rng, words.date(self.rng))
                filling.write_in(self.page, date, cell, Pen.any(self.rng))
            elif heading:
                self.page.type(
                    cell, heading, self.font[1], 3.7, 0.5, WHITE if shade < 120 else BLACK
                )

    def body(
        self,
        left: float,
        top: float,
        heights: Sequence[float],
        columns: Sequence[Column],
        *,
        used: int | None = None,
        striped: bool = False,
        spill: float = 1,
    ) -> None:
        """Only the first `used` rows are filled in."""
        xs, ys = _edges(left, columns), np.cumsum([top, *heights])
        for upper, lower in list(pairwise(ys))[::2] if striped else []:
            self.page.fill(Rect(left, upper, xs[-1] - left, lower - upper), (228, 220, 214))
        self.grid(xs, ys)
        for x, (kind, width, _) in zip(xs, columns, strict=False):
            cells = [Rect(x, y, width, height) for y, height in zip(ys, heights, strict=False)]
            held = []
            if kind == "signed":
                held = filling.signature_column(self.page, self.hands, cells[:used], spill)
            if kind in ("signed", "to come"):
                self.columns.append(held + [Content.BLANK] * (len(cells) - len(held)))
            else:
                self._fill(kind, cells if kind == "serial" else cells[:used])
        self.listed += len(heights)

    def _fill(self, kind: str, cells: list[Rect]) -> None:
        page, rng, pen, detail = self.page, self.rng, Pen.any(self.rng), self.rng.integers(4)
        for n, cell in enumerate(cells, self.listed):
            printed = {"serial": str(n + 1), "id": self.ids[n], "name": self.names[n]}
            printed |= {"title": pick(rng, ["Mr", "Ms"]), "group": pick(rng, ["A1", "B2"])}
            if kind in printed:
                page.type(cell, printed[kind], self.font[0], 3.5, 0 if kind == "name" else 0.5)
            elif kind == "barcode":
                page.type(cell._replace(height=cell.height / 2), self.names[n], self.font[0], 3.2)
                page.barcode(Rect(*cell.at(0.04, 0.52), 0.7 * cell.width, 0.36 * cell.height))
            elif kind == "box":
                filling.tick_box(page, cell, 3.5, pen)
            elif kind == "written name":
                filling.write_in(page, self.hands.name(rng), cell, Pen.any(rng))
            elif kind == "written":
                filling.write_in(
                    page, self.hands.text(rng, words.detail(rng, detail)), cell, Pen.any(rng)
                )
            elif kind == "remarks" and rng.random() < 0.15:
                filling.write_in(page, self.hands.text(rng, pick(rng, words.NOTES)), cell, pen)

    def lecturers_table(self, left: float, top: float, width: float) -> None:
        parts = (
            ("written", 0.2, "Date"),
            ("written", 0.18, "Time"),
            ("written name", 0.37, "Lecturer"),
            ("signed", 0.25, "Signature"),
        )
        columns = [(kind, share * width, heading) for kind, share, heading in parts]
        self.headings(left, top, 6, columns)
        self.body(left, top + 6, [9], columns)
        self.columns.pop()
        self.listed -= 1


def _edges(left: float, columns: Sequence[Column]) -> np.ndarray:
    return np.cumsum([left, *(width for _, width, _ in columns)])


def six_rows(sheet: Invented) -> None:
    """A small class below the lecturer's own table, with signatures that spill."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("serial", 11, "No"), ("id", 27, "Student No"), ("title", 14, "Title")]
    columns += [
        ("name", rng.uniform(60, 80), "Student Name"),
        ("signed", rng.uniform(30, 42), "Signature"),
    ]
    sheet.lecturers_table(18, 40, pick(rng, [sum(width for _, width, _ in columns), 150]))
    top, row = 55 + rng.uniform(3, 14), rng.uniform(6, 9)
    sheet.headings(18, top, row, columns, pick(rng, [255, 255, 205]))
    sheet.body(18, top + row, [row] * 6, columns, spill=1.45)


def mirrored(sheet: Invented) -> None:
    """Two halves with barcodes, and one border off the paper."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    half = [("barcode", 52, "Nom"), ("box", 9, pick(rng, ["", "Abs"])), ("signed", 38, "Signature")]
    left, rows = pick(rng, [-1.5, 14]), [rng.uniform(10, 13)] * rng.integers(10, 19)
    gap = pick(rng, [0, 0, 2.5])
    headed = rng.random() < 0.7
    for x, columns in ((left, half), (left + 99 + gap, half[::-1])):
        if headed:
            sheet.headings(x, 33, 7, columns)
        sheet.body(x, 40, rows, columns, spill=0.9)


def register(sheet: Invented) -> None:
    """Ten dates under a header of several rows, and an empty column before them."""
    rng = sheet.rng
    sheet.start(LANDSCAPE)
    held = pick(rng, [10, 10, 8, 6])
    people = [("serial", 8, "No"), ("id", 24, "Reg. No"), ("name", 48, "Name")]
    kinds = ["signed"] * held + ["to come"] * (10 - held)
    width, spare = rng.uniform(16, 18), pick(rng, [12, 17, 17])
    merged, top = rng.random() < 0.5, 30
    for label in ("Lecture", "Date", "Time")[: rng.integers(2, 4)]:
        texts = [
            str(n + 1) if label == "Lecture" else "written date" * (n < held) for n in range(10)
        ]
        dates = [("", width, text) for text in texts]
        sheet.headings(92, top, 6, [("", spare, label), *dates])
        if not merged:
            sheet.headings(12, top, 6, [(kind, size, "") for kind, size, _ in people])
        top += 6
    if merged:
        sheet.headings(12, 30, top - 30, people)
    else:
        sheet.headings(12, top - 6, 6, people)
    columns = [*people, ("empty", spare, ""), *((kind, width, "") for kind in kinds)]
    sheet.body(12, top, [5] * 25, columns, spill=1.3)


def write_in(sheet: Invented) -> None:
    """A blank striped table with the signature in the middle, used on both sides."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    filling.show_through(sheet.page, sheet.hands, Rect(15, 30, 150, 230), 45)
    heading = pick(rng, ["Signature", "Signature", "SIGNATURE", "Sign", "Attendance"])
    columns = [("written name", 64, "Name"), ("signed", 52, heading)]
    columns.append(pick(rng, [("written", 56, "Email"), ("written name", 56, "Department")]))
    columns = [("serial", 9, "#"), *columns] if rng.random() < 0.4 else columns
    rows = [rng.uniform(8, 11)] * rng.integers(12, 22)
    sheet.headings(14, 30, 9, columns, pick(rng, [255, 190, 70]))
    sheet.body(
        14,
        39,
        rows,
        columns,
        used=rng.integers(5, len(rows) + 1),
        striped=rng.random() < 0.7,
        spill=0.9,
    )


def in_and_out(sheet: Invented) -> None:
    """Two signatures a student, remarks beside them, and the invigilator's table below."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("id", 26, "Roll No"), ("name", 52, "Candidate"), ("group", 12, "Set")]
    columns += [("signed", 33, "Sign in"), ("signed", 33, "Sign out"), ("remarks", 28, "Remarks")]
    rows = [pick(rng, [8, 8, 8, 8, 12]) for _ in range(rng.integers(12, 22))]
    sheet.headings(13, 28, 11, columns, 215)
    sheet.body(13, 39, rows, columns)
    sheet.lecturers_table(13, 45 + sum(rows), 184)


def two_lists(sheet: Invented) -> None:
    """Two separate tables side by side."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("serial", 9, "Sl."), ("id", 30, "Index"), ("signed", 45, "Signature")]
    rows = [rng.uniform(7, 9.5)] * rng.integers(15, 26)
    for left in (15, 110):
        sheet.headings(left, 30, 8, columns)
        sheet.body(left, 38, rows, columns)


def weekly(sheet: Invented) -> None:
    """Five printed dates under one spanning heading, and a row of totals."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    people = [("serial", 9, "S/N"), ("name", 55, "Full name")]
    dates = [("signed" if n < 4 else "to come", 24, words.date(rng)) for n in range(5)]
    rows = [rng.uniform(7, 9)] * rng.integers(14, 25)
    sheet.headings(13, 30, 14, people, 225)
    sheet.headings(77, 30, 7, [("", 120, "Tutorial dates")], 225)
    sheet.headings(77, 37, 7, dates, 225)
    sheet.body(13, 44, rows, [*people, *dates])
    sheet.headings(13, 44 + sum(rows), 8, [("", 64, "Total present"), *[("", 24, "")] * 5])


Layout = Callable[[Invented], None]
TUNED_ON: list[Layout] = [six_rows, mirrored, register, write_in]
HELD_OUT: list[Layout] = [in_and_out, two_lists, weekly]
