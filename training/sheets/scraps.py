"""Scraps of invented tables, a few columns wide, as they look once photographed and flattened."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from rollmark.paper.cells.contents import Content
from rollmark.samples import Image
from training.sheets import filling, fonts, words
from training.sheets.camera import exposed
from training.sheets.hands import Hands
from training.sheets.page import BLACK, WHITE, Page, Pen, Rect
from training.sheets.words import pick

ROWS, COLUMNS = 12, 3
# Rare contents are commoner here than on a real sheet, so that there is enough to learn from.
MIXES = [
    (0.64, 0.24, 0.1, 0.01, 0.005, 0.005),
    (0.44, 0.37, 0.14, 0.03, 0.01, 0.01),
    (0.45, 0.15, 0.4, 0, 0, 0),
]
KINDS = {"signed": 0.6, "lettered": 0.08, "written": 0.11, "printed": 0.17, "ticked": 0.04}


@dataclass(frozen=True, slots=True)
class Scrap:
    photo: Image
    xs: list[int]
    ys: list[int]
    held: list[list[Content]]  # by column, then row
    signers: list[int]
    lecturer: int


def scrap(hands: Hands, rng: np.random.Generator, only_signed: bool = False) -> Scrap:
    style = rng.random()
    kinds = rng.choice(list(KINDS), COLUMNS, p=list(KINDS.values())).tolist()
    row_mm = np.exp(rng.uniform(np.log(4.5), np.log(17)))
    row_mm = rng.uniform(12, 16) if style > 0.88 else row_mm  # as on Rollmark's own pages
    usual = np.clip(row_mm * np.exp(rng.uniform(np.log(2), np.log(7))), 13, 65)
    if style < 0.07:
        usual = rng.uniform(5, 9)
        row_mm = usual * rng.uniform(0.75, 1.6)
        kinds = [pick(rng, ["called", "spelt", "spelt"])] * COLUMNS
        kinds[0] = pick(rng, [kinds[0], "printed"])
    elif style < 0.4:  # a register
        row_mm, usual = rng.uniform(4.5, 8), rng.uniform(10.5, 20)
        kinds[1:] = ["signed"] * (COLUMNS - 1)
    if only_signed:
        kinds = [kind if kind in ("called", "lettered") else "signed" for kind in kinds]
    px_per_mm = min(rng.uniform(3.8, 8), 72 / row_mm)
    odd = {"ticked": rng.uniform(6, 14)}
    odd["written"] = pick(rng, [usual, rng.uniform(9, 75)])
    odd["printed"] = pick(rng, [usual, rng.uniform(5, 12), *rng.uniform(12, 75, 2)])
    widths = [odd.get(kind, usual) for kind in kinds]
    xs = np.cumsum([rng.uniform(1, 8), *widths])
    ys = np.cumsum([row_mm, *row_mm * rng.uniform(0.95, 1.05, ROWS)])
    page = Page.blank(xs[-1] + rng.uniform(1, 8), ys[-1] + row_mm, px_per_mm, rng)
    font, headed = pick(rng, fonts.PRINTED), rng.random() < 0.45 and not only_signed
    heading_ink = _rule_up(page, xs, ys, headed)
    if rng.random() < 0.3:
        filling.show_through(page, hands, Rect(0, 0, xs[-1], ys[-1]), rng.integers(8, 30))
    spill = np.clip(rng.uniform(5.5, 14) / row_mm, 0.75, 1.8) * rng.uniform(0.85, 1.2)
    people, held = filling.People.any(rng, ROWS), []
    signers, lecturer = people.signers, people.lecturers[0]
    for kind, (left, right) in zip(kinds, pairwise(xs), strict=True):
        column = [Rect(left, top, right - left, bottom - top) for top, bottom in pairwise(ys)]
        labels = [_heading(page, hands, column.pop(0), font[1], heading_ink)] if headed else []
        if kind == "signed":
            if usual > 24 and rng.random() < 0.22:
                filling.prompts(page, column, font[0], pick(rng, ["dots", "number", "box"]))
            labels += filling.signature_column(
                page, hands, column, spill, signers, lecturer, pick(rng, MIXES)
            )
        elif kind == "lettered":
            labels += filling.lettered_column(page, hands, column, signers, lecturer)
        elif kind == "called":
            labels += filling.roll_call(page, hands, column, lecturer)
        elif kind == "spelt":
            labels += _spelt(page, hands, column)
        elif kind == "written":
            labels += _written(page, hands, column)
        elif kind == "printed":
            labels += _printed(page, column, font[rng.random() < 0.15])
        else:
            side, pen = min(rng.uniform(2.5, 5), 0.7 * row_mm), Pen.any(rng)
            for cell in column:
                filling.tick_box(page, cell, side, pen)
            labels += [Content.TICK] * len(column)
        held.append(labels)
    shear = rng.normal(0, 0.006, 2)
    centre = np.array(page.pixels.shape[:2]) / 2
    askew = np.array([[1, shear[0], -shear[0] * centre[0]], [shear[1], 1, -shear[1] * centre[1]]])
    picture = cv2.warpAffine(page.pixels, askew, page.pixels.shape[1::-1], borderValue=WHITE)
    if rng.random() < 0.12:  # the back is printed too
        back = cv2.blur(np.roll(picture[:, ::-1], rng.integers(100), axis=0), (4, 4))
        faint = rng.uniform(0.05, 0.2)
        picture = cv2.multiply(
            picture, cv2.convertScaleAbs(back, alpha=faint, beta=255 * (1 - faint)), scale=1 / 255
        )
    if px_per_mm > 5 and rng.random() < 0.25:  # a small picture, enlarged for reading
        zoom = rng.uniform(0.45, 0.75)
        small = exposed(
            cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), rng
        )
        photo = cv2.resize(small, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    else:
        photo = exposed(picture, rng)
    if rng.random() < 0.6:  # enlarging, turning and flattening each soften it
        photo = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.4, 0.9))
    across, down = (
        np.rint(at * px_per_mm + rng.normal(0, 1, len(at))).astype(int) for at in (xs, ys)
    )
    return Scrap(photo, across.tolist(), down.tolist(), held, signers, lecturer)


def _rule_up(page: Page, xs: np.ndarray, ys: np.ndarray, headed: bool) -> tuple[int, int, int]:
    """Returns the colour to print headings in."""
    rng, width = page.rng, xs[-1] - xs[0]
    if rng.random() < 0.25:
        shade = tuple(rng.uniform(175, 235) + rng.uniform(-15, 15, 3))
        for top, bottom in list(pairwise(ys))[rng.integers(2) :: 2]:
            page.fill(Rect(xs[0], top, width, bottom - top), shade)
    level = pick(rng, [255, 255, 255, 200, 170, 70]) if headed else 255
    if level < 255:
        page.fill(Rect(xs[0], ys[0], width, ys[1] - ys[0]), (level,) * 3)
    thickness, grey = rng.uniform(0.1, 0.45), pick(rng, [20, 20, 20, 90, 160])
    for y in ys:
        page.rule(Rect(xs[0], y, width, 0), thickness * pick(rng, [1] * 9 + [2]), (grey,) * 3)
    for x in xs:
        page.rule(
            Rect(x, ys[0], 0, ys[-1] - ys[0]), thickness * pick(rng, [1, 1, 1, 2]), (grey,) * 3
        )
    return WHITE if level < 100 else BLACK


def _heading(page: Page, hands: Hands, cell: Rect, font: str, ink: tuple[int, int, int]) -> Content:
    rng = page.rng
    if ink == BLACK and rng.random() < 0.3:
        filling.write_in(page, hands.text(rng, words.date(rng)), cell, Pen.any(rng))
        return Content.WRITING
    choices = [pick(rng, words.HEADINGS), pick(rng, words.SIGNATURE_HEADINGS), words.date(rng)]
    text = pick(rng, [*choices, str(rng.integers(1, 16))])
    page.type(cell, text, font, rng.uniform(2.8, 4.6), pick(rng, [0, 0.5, 0.5]), ink)
    return Content.PRINT


def _written(page: Page, hands: Hands, column: list[Rect]) -> list[Content]:
    rng = page.rng
    kind, used = rng.integers(8), rng.random(len(column)) < 0.85
    for cell in (cell for cell, written in zip(column, used, strict=True) if written):
        if cell.width < 20:
            writing = hands.text(rng, pick(rng, [words.date(rng), str(rng.integers(10, 999))]))
        else:
            writing = hands.text(rng, words.detail(rng, kind)) if kind < 4 else hands.name(rng)
        filling.write_in(page, writing, cell, Pen.any(rng))
    return [Content.WRITING if written else Content.BLANK for written in used]


def _spelt(page: Page, hands: Hands, column: list[Rect]) -> list[Content]:
    """Boxes of one character each, though never one that a roll call uses."""
    letters = page.rng.choice(
        list("BCDEFGHIJKLMNORSTUVWYZehmnrsu01234567890123456789"), len(column)
    )
    used = page.rng.random(len(column)) < page.rng.uniform(0.1, 1.1)
    filling.spell(page, hands, column, "".join(np.where(used, letters, " ")))
    return [Content.WRITING if written else Content.BLANK for written in used]


def _printed(page: Page, column: list[Rect], font: str) -> list[Content]:
    rng, count, wide = page.rng, len(column), column[0].width > 22
    serials = [str(n) for n in rng.integers(1, 30) + np.arange(count)]
    texts = pick(
        rng,
        [
            serials,
            serials,
            words.index_numbers(rng, count),
            [pick(rng, ["Mr", "Ms", "A1", "B2", "M", "F"]) for _ in column],
        ],
    )
    if wide and rng.random() < 0.7:
        texts = [words.name(rng) for _ in column]
    size, align = rng.uniform(2.3, 4.4), pick(rng, [0, 0, 0.5, 1])
    barcodes, low = wide and rng.random() < 0.25, rng.random() < 0.3
    beside, span, depth = rng.random() < 0.25, rng.uniform(0.4, 0.9), rng.uniform(0.3, 0.6)
    for cell, text in zip(column, texts, strict=True):
        if barcodes and beside:
            page.barcode(Rect(*cell.at(0.55, 0.15), 0.4 * cell.width, 0.7 * cell.height))
            cell = cell._replace(width=cell.width * 0.55)
        elif barcodes:
            corner = cell.at(0.04 + (0.92 - span) * align, 0.08 if low else 0.92 - depth)
            page.barcode(Rect(*corner, span * cell.width, depth * cell.height))
            rest = (0.9 - depth) * cell.height
            cell = Rect(cell.x, cell.y + low * (cell.height - rest), cell.width, rest)
        elif low and cell.height > 5:
            cell = Rect(cell.x, cell.y + (cell.height - 5) * (align > 0), cell.width, 5)
        page.type(cell, text, font, size, align)
    return [Content.PRINT] * count
