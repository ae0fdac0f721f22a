"""The parts that invented sheets are made of, filled in, with the right answers."""

from collections.abc import Sequence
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
STATES = {
    Content.SIGNATURE: "signed",
    Content.PRESENT: "signed",
    Content.BLANK: "blank",
    Content.ABSENCE: "absent-mark",
}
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
        self.ids = self.ids or words.index_numbers(self.rng, 130)
        self.names = self.names or [words.name(self.rng) for _ in self.ids]
        self.lecturer = int(self.rng.integers(2**62))
        self.rule_mm = self.rng.uniform(0.13, 0.35)
        self.rule_colour: Colour = (pick(self.rng, [20, 20, 20, 110]),) * 3

    @property
    def picture(self) -> Image:
        return self.page.pixels

    @property
    def states(self) -> list[list[str]]:
        """The right reading. A note, a tick or a struck-out signature is for the lecturer."""
        return [[STATES.get(content, "unsure") for content in held] for held in self.columns]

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
        xs = edges(left, columns)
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
        shares: Sequence[float] = filling.USUAL,
    ) -> None:
        """Only the first `used` rows are filled in."""
        xs, ys = edges(left, columns), np.cumsum([top, *heights])
        for upper, lower in list(pairwise(ys))[::2] if striped else []:
            self.page.fill(Rect(left, upper, xs[-1] - left, lower - upper), (228, 220, 214))
        self.grid(xs, ys)
        people = filling.People.any(self.rng, len(heights))
        page, hands, signers = self.page, self.hands, people.signers
        for x, (kind, width, _) in zip(xs, columns, strict=False):
            cells = [Rect(x, y, width, height) for y, height in zip(ys, heights, strict=False)]
            lecturer, filled = pick(self.rng, people.lecturers), cells[:used]
            if kind == "signed":
                held = filling.signature_column(
                    page, hands, filled, spill, signers, lecturer, shares
                )
            elif kind == "lettered":
                held = filling.lettered_column(page, hands, filled, signers, self.lecturer)
            elif kind == "called":
                held = filling.roll_call(page, hands, filled, self.lecturer)
            elif kind == "to come":
                held = []
            else:
                self._fill(kind, cells if kind in ("serial", "box") else filled)
                continue
            self.columns.append(held + [Content.BLANK] * (len(cells) - len(held)))
        self.listed += len(heights)

    def _fill(self, kind: str, cells: list[Rect]) -> None:
        page, rng, pen, detail = self.page, self.rng, Pen.any(self.rng), self.rng.integers(4)
        bars_above, bars_width = rng.random() < 0.6, rng.uniform(0.5, 0.92)
        bars_left, ticked = pick(rng, [0.04, (1 - bars_width) / 2]), pick(rng, [0, 0.1, 0.5])
        for n, cell in enumerate(cells, self.listed):
            printed = {"serial": str(n + 1), "id": self.ids[n], "name": self.names[n]}
            printed |= {"title": pick(rng, ["Mr", "Ms"]), "group": pick(rng, ["A1", "B2"])}
            if kind in printed:
                page.type(cell, printed[kind], self.font[0], 3.5, 0 if kind == "name" else 0.5)
            elif kind == "barcode":
                half = Rect(*cell.at(0, 0.5 * bars_above), cell.width, cell.height / 2)
                page.type(half, self.names[n], self.font[0], 3.2, 0.5 * (bars_left > 0.04))
                corner = cell.at(bars_left, 0.1 if bars_above else 0.52)
                page.barcode(Rect(*corner, bars_width * cell.width, 0.38 * cell.height))
            elif kind == "box":
                filling.tick_box(page, cell, 3.5, pen, ticked)
            elif kind == "photo":
                portrait = Rect(*cell.at(0.15, 0.08), 0.7 * cell.width, 0.84 * cell.height)
                page.portrait(portrait)
            elif kind == "time":
                time = f"{rng.integers(8, 18)}:{rng.integers(60):02}"
                filling.write_in(page, self.hands.text(rng, time), cell, Pen.any(rng))
            elif kind == "written name":
                filling.write_in(page, self.hands.name(rng), cell, Pen.any(rng))
            elif kind == "written":
                filling.write_in(
                    page, self.hands.text(rng, words.detail(rng, detail)), cell, Pen.any(rng)
                )
            elif kind == "remarks" and rng.random() < 0.15:
                filling.write_in(page, self.hands.text(rng, pick(rng, words.NOTES)), cell, pen)

    def header_boxes(self, left: float, top: float, width: float, walls: Sequence[float]) -> float:
        """Rows of captioned boxes, one for the lecturer's signature. Returns where they end.

        Some of their walls continue the table's, which stand at `walls`.
        """
        rng, page, rows = self.rng, self.page, self.rng.integers(2, 6)
        signed_row, apart = rng.integers(rows + 1), rng.random() < 0.5
        inner = [x for x in walls if left + 15 < x < left + width - 15]
        for row in range(rows):
            height = rng.uniform(9, 15) if row == signed_row else rng.uniform(6, 10)
            if not row or rng.random() < 0.6:
                count = rng.integers(1, 5)
                cuts = (
                    left + width * (np.arange(1, count) + rng.uniform(-0.2, 0.2, count - 1)) / count
                )
                cuts = [x for x in inner if rng.random() < 0.7] if rng.random() < 0.4 else cuts
            xs = [left, *cuts, left + width]
            self.grid(xs, [top, top + height])
            for n, (x, end) in enumerate(pairwise(xs), 1):
                box, last = Rect(x, top, end - x, height), n == len(xs) - 1
                signed = row == signed_row and last
                caption = "Signature" if signed else pick(rng, words.CAPTIONS)
                if not apart or len(xs) == 2:
                    page.type(box._replace(width=box.width / 2), f"{caption}:", self.font[1], 3.3)
                    box = Rect(*box.at(0.5, 0), box.width / 2, height)
                elif n % 2 and not last:
                    page.type(box, caption, self.font[1], 3.3)
                    continue
                if signed:
                    page.write(filling.placed(rng, self.hands.signature(rng), box, 1), Pen.any(rng))
                elif rng.random() < 0.5:
                    filling.write_in(page, self.hands.name(rng), box, Pen.any(rng))
                elif rng.random() < 0.7:
                    page.type(box, pick(rng, [words.name(rng), words.date(rng)]), self.font[0], 3.3)
            top += height
        return top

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


def edges(left: float, columns: Sequence[Column]) -> np.ndarray:
    return np.cumsum([left, *(width for _, width, _ in columns)])
