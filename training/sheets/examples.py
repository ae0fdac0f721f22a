"""Labelled inputs for the networks, cut from scraps of invented tables."""

from itertools import pairwise

import cv2
import numpy as np

from rollmark.paper.cells import contents as cells
from rollmark.paper.cells import lettering, shapes
from rollmark.paper.cells.contents import Content
from rollmark.paper.cells.lettering import Lettering
from rollmark.paper.table.darkness import darkness
from rollmark.samples import Image
from training.sheets import filling, fonts, words
from training.sheets.camera import exposed
from training.sheets.hands import Hands
from training.sheets.page import BLACK, TYPE_PX, WHITE, Page, Pen, Rect, typeset
from training.sheets.scrawls import Scrawl
from training.sheets.words import pick

ROWS, COLUMNS = 12, 3
# Rare contents are commoner here than on a real sheet, so that there is enough to learn from.
MIXES = [
    (0.64, 0.24, 0.1, 0.01, 0.005, 0.005),
    (0.44, 0.37, 0.14, 0.03, 0.01, 0.01),
    (0.45, 0.15, 0.4, 0, 0, 0),
]


def cell_examples(hands: Hands, rng: np.random.Generator) -> tuple[Image, list[Content]]:
    row_mm = np.exp(rng.uniform(np.log(4.5), np.log(17)))
    row_mm = rng.uniform(12, 16) if rng.random() < 0.15 else row_mm  # as on Rollmark's own pages
    px_per_mm = min(rng.uniform(3.8, 8), 72 / row_mm)
    usual = np.clip(row_mm * np.exp(rng.uniform(np.log(2), np.log(7))), 13, 65)
    kinds = rng.choice(
        ["signed", "written", "printed", "ticked"], COLUMNS, p=[0.79, 0.1, 0.09, 0.02]
    )
    widths = [
        {"signed": usual, "ticked": rng.uniform(6, 14)}.get(
            kind, pick(rng, [usual, rng.uniform(9, 75)])
        )
        for kind in kinds
    ]
    xs = np.cumsum([rng.uniform(1, 8), *widths])
    ys = np.cumsum([row_mm, *row_mm * rng.uniform(0.95, 1.05, ROWS)])
    page = Page.blank(xs[-1] + rng.uniform(1, 8), ys[-1] + row_mm, px_per_mm, rng)
    font, headed = pick(rng, fonts.PRINTED), rng.random() < 0.45
    heading_ink = _rule_up(page, xs, ys, headed)
    if rng.random() < 0.3:
        filling.show_through(page, hands, Rect(0, 0, xs[-1], ys[-1]), rng.integers(8, 30))
    spill = np.clip(rng.uniform(5.5, 14) / row_mm, 0.75, 1.8) * rng.uniform(0.85, 1.2)
    labels = []
    for kind, (left, right) in zip(kinds, pairwise(xs), strict=True):
        column = [Rect(left, top, right - left, bottom - top) for top, bottom in pairwise(ys)]
        if headed:
            labels.append(_heading(page, hands, column.pop(0), font[1], heading_ink))
        if kind == "signed":
            if rng.random() < 0.05:
                for cell in column:
                    page.type(cell._replace(y=cell.y + 0.2 * cell.height), "." * 40, font[0], 3.5)
            labels += filling.signature_column(page, hands, column, spill, pick(rng, MIXES))
        elif kind == "written":
            labels += _written(page, hands, column)
        elif kind == "printed":
            labels += _printed(page, column, font[rng.random() < 0.15])
        else:
            side, pen = min(rng.uniform(2.5, 5), 0.7 * row_mm), Pen.any(rng)
            for cell in column:
                filling.tick_box(page, cell, side, pen)
            labels += [Content.TICK] * len(column)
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
    dark = cells.evened(darkness(photo))
    across, down = (
        np.rint(at * px_per_mm + rng.normal(0, 1, len(at))).astype(int) for at in (xs, ys)
    )
    return np.concatenate([cells.views(dark, *pair, down) for pair in pairwise(across)]), labels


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


def _printed(page: Page, column: list[Rect], font: str) -> list[Content]:
    rng, count, wide = page.rng, len(column), column[0].width > 28
    serials = [str(n) for n in rng.integers(1, 30) + np.arange(count)]
    texts = pick(
        rng, [serials, serials, words.index_numbers(rng, count), [pick(rng, ["Mr", "Ms"])] * count]
    )
    if wide and rng.random() < 0.7:
        texts = [words.name(rng) for _ in column]
    size, align = rng.uniform(2.6, 4.4), pick(rng, [0, 0, 0.5, 1])
    barcodes, low = wide and rng.random() < 0.35, rng.random() < 0.3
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


def shape_example(hands: Hands, rng: np.random.Generator) -> tuple[Image, int]:
    """A cell's ink as lifted off a sheet, with its faults, and 1 if it marks an absence."""
    row_mm, absent = rng.uniform(5, 13), rng.random() < 0.5
    cell = Rect(3, 0.6 * row_mm, np.clip(row_mm * rng.uniform(2.5, 5), 14, 50), row_mm)
    px_per_mm = min(6.5, 50 / row_mm)
    canvas = np.zeros(
        (round(2.2 * row_mm * px_per_mm), round((cell.width + 6) * px_per_mm)), np.uint8
    )

    def draw(scrawl: Scrawl, onto: Image) -> None:
        strokes = np.split(np.rint(scrawl.points * px_per_mm * 16).astype(np.int32), scrawl.starts)
        thickness = pick(rng, [1, 1, 1, 2, 2, 3])
        cv2.polylines(onto, strokes, False, int(rng.integers(140, 256)), thickness, cv2.LINE_AA, 4)

    if absent and rng.random() < 0.1:  # its slice of one cross over several rows
        rows = rng.integers(2, 7)
        area = cell._replace(y=cell.y - rng.integers(rows) * row_mm, height=rows * row_mm)
        draw(filling.cross_out(rng, area), canvas)
        canvas[: round(cell.y * px_per_mm)] = canvas[round((cell.y + row_mm) * px_per_mm) :] = 0
    elif absent:
        draw(filling.absence(rng, hands, cell), canvas)
    else:
        draw(filling.placed(rng, hands.signature(rng), cell, rng.uniform(0.7, 1.4)), canvas)
    for way, edge in ((-1, cell.y), (1, cell.y + row_mm)):
        at = round(edge * px_per_mm)
        if rng.random() < 0.17:  # a neighbour's stroke was tangled with it
            other = np.zeros_like(canvas)
            beside = cell._replace(y=cell.y + way * row_mm * rng.uniform(0.7, 1))
            draw(filling.placed(rng, pick(rng, hands.signatures), beside, 1.3), other)
            canvas = np.maximum(canvas, other)
        elif rng.random() < 0.7:
            canvas[at - 1 : at + rng.integers(3)] //= 3
            continue
        cut = at + way * rng.integers(-2, 6)
        canvas[slice(cut) if way < 0 else slice(cut, None)] = 0
    if rng.random() < 0.15:
        x, y = (cell.at(*rng.uniform(-0.05, 1.05, 2)) * px_per_mm).astype(int).tolist()
        cv2.line(
            canvas, (x, y), (x + int(rng.integers(-9, 9)), y + int(rng.integers(-5, 5))), 150, 2
        )
    lifted = 255 - cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 1.3))
    return shapes.view(lifted)[..., None], int(absent)


def lettering_example(rng: np.random.Generator) -> tuple[Image, Lettering]:
    label = Lettering(rng.choice(4, p=[0.33, 0.2, 0.27, 0.2]))
    other = pick(rng, [words.name(rng), words.word(rng), *2 * [pick(rng, words.HEADINGS)]])
    texts = {
        Lettering.OTHER: other,
        Lettering.SIGNATURE_HEADING: pick(rng, words.SIGNATURE_HEADINGS),
        Lettering.NUMBER: words.number(rng),
    }
    text = texts.get(label) or pick(rng, [other, other, *texts.values()])
    text = text.upper() if rng.random() < 0.25 else text
    text = text.replace(" ", "\n", 1) if rng.random() < 0.2 else text
    mask = typeset(text, pick(rng, pick(rng, fonts.PRINTED)))
    if rng.random() < 0.08:
        bars = np.repeat(np.uint8([255, 0] * 200), rng.integers(2, 7, 400))[: mask.shape[1]]
        bars = np.tile(bars, (rng.integers(20, 50), 1))
        mask = (
            mask
            if label == Lettering.SIGNATURE_HEADING
            else np.vstack(pick(rng, [(mask, bars), (bars, mask)]))
        )
    zoom = rng.uniform(11, 30) / TYPE_PX
    mask = cv2.resize(
        mask, None, fx=zoom * rng.uniform(0.85, 1.15), fy=zoom, interpolation=cv2.INTER_AREA
    )
    mask = np.pad(mask, rng.integers((2, 2), (14, 14), (2, 2)))
    if rng.random() < 0.15:
        ends = (rng.random((2, 2)) * mask.shape[::-1]).astype(int).tolist()
        cv2.line(mask, ends[0], pick(rng, [ends[1], [ends[0][0], 0]]), 200, 1, cv2.LINE_AA)
    mask = mask[::-1, ::-1] if label == Lettering.UPSIDE_DOWN else mask
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(0.4, 1.3))
    cell = (
        200
        - soft * rng.uniform(0.3, 0.7)
        + rng.standard_normal(soft.shape, np.float32) * rng.uniform(1, 4)
    )
    return lettering.view(cell.clip(0, 255).astype(np.uint8))[..., None], label
