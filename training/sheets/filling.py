"""Fills the cells of an invented sheet as a class and its lecturer would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rollmark.paper.cells.contents import Content
from training.sheets import words
from training.sheets.hands import Hands
from training.sheets.page import Page, Pen, Rect
from training.sheets.scrawls import Scrawl, curve, line
from training.sheets.words import pick

# Signed, absence marks, blank, struck out, notes and ticks.
KINDS = (
    Content.SIGNATURE,
    Content.ABSENCE,
    Content.BLANK,
    Content.STRUCK,
    Content.WRITING,
    Content.TICK,
)
USUAL = (0.76, 0.145, 0.075, 0.01, 0.01, 0)


@dataclass(frozen=True, slots=True)
class People:
    """Who writes in a list, each as the seed of their habits."""

    signers: list[int]  # of each row
    lecturers: list[int]

    @classmethod
    def any(cls, rng: np.random.Generator, rows: int) -> Self:
        signers = rng.integers(2**62, size=rows)
        for_a_friend = rng.random(rows) < 0.02
        signers[for_a_friend] = rng.choice(signers, for_a_friend.sum())
        return cls(signers.tolist(), rng.integers(2**62, size=pick(rng, [1, 1, 2, 4])).tolist())


def signature_column(
    page: Page,
    hands: Hands,
    cells: Sequence[Rect],
    spill: float,
    signers: Sequence[int],
    lecturer: int,
    shares: Sequence[float] = USUAL,
) -> list[Content]:
    """`spill` is the height of a usual signature, in rows."""
    rng = page.rng
    held = []
    for signer in signers[: len(cells)]:
        odds = np.array(shares, float)
        odds[0] *= 0.15 if signer % 10 == 0 else 1.2  # some seldom come
        held.append(KINDS[rng.choice(len(KINDS), p=odds / odds.sum())])
    lecturers = Pen.any(rng, red=0.3)
    crossed = range(0)
    if len(cells) > 3 and rng.random() < shares[1] * 0.4:
        count = rng.integers(2, min(len(cells), 8))
        first = rng.integers(len(cells) - count + 1)
        crossed = range(first, first + count)
        height = cells[crossed[-1]].at(0, 1)[1] - cells[first].y
        page.write(cross_out(rng, cells[first]._replace(height=height)), lecturers)
    for row, cell in enumerate(cells):
        if row in crossed:
            held[row] = Content.ABSENCE
        elif held[row] == Content.SIGNATURE:
            signature, roomy = (
                hands.signature(rng, signers[row]),
                cell.height > 12 and rng.random() < 0.6,
            )
            signature = (
                boxed(rng, signature, cell) if roomy else placed(rng, signature, cell, spill)
            )
            page.write(signature, Pen.any(rng))
        elif held[row] == Content.ABSENCE:
            page.write(
                absence(rng, hands, cell, lecturer if rng.random() < 0.88 else None), lecturers
            )
        elif held[row] == Content.STRUCK:
            strike(page, hands, cell, spill, lecturers)
        elif held[row] == Content.WRITING:
            write_in(page, hands.text(rng, pick(rng, words.NOTES)), cell, lecturers)
        elif held[row] == Content.TICK:
            page.write(_lettered(rng, tick(rng), cell), lecturers)
        elif rng.random() < 0.12:
            dot = cell.at(*rng.random(2))
            page.write(line(rng, dot, dot + rng.normal(0, 0.35, 2)), Pen.any(rng))
    return held


def lettered_column(
    page: Page, hands: Hands, cells: Sequence[Rect], signers: Sequence[int], lecturer: int
) -> list[Content]:
    """The lecturer's letter is in every cell, often so tall that it touches the next.

    Those absent get an "A". The others get a "P", or else sign, and the lecturer initials that.
    """
    rng, habit = page.rng, np.random.default_rng(lecturer)
    pen, signing = Pen.any(rng, red=0.35), habit.random() < 0.5
    letter = pick(habit, "PPPSRKJV") if signing else "P"
    rows_high, across, absent = habit.uniform((0.6, 0.2, 0.05), (1.45, 0.8, 0.45))
    held = []
    for cell, signer in zip(cells, signers, strict=False):
        came = rng.random() > absent
        if came and signing:
            page.write(placed(rng, hands.signature(rng, signer), cell, 0.9), Pen.any(rng))
        mark = hands.letters(rng, np.random.default_rng(lecturer + 1), letter if came else "A")
        height = min(rows_high * cell.height, 14) * rng.uniform(0.9, 1.1)
        width = min(height * mark.size[0] / mark.size[1] * rng.uniform(0.7, 1.1), 0.9 * cell.width)
        play = (across - 0.5 + rng.normal(0, 0.04)) * (cell.width - width)
        centre = cell.centre + np.array([play, rng.normal(0, 0.07) * cell.height])
        page.write(mark.wobbled(rng, 0.03).fitted(centre, (width, height)), pen)
        present = Content.SIGNATURE if signing else Content.PRESENT
        held.append(present if came else Content.ABSENCE)
    return held


def prompts(page: Page, cells: Sequence[Rect], font: str, style: str) -> None:
    """What some forms print in the cell to be signed: "dots", a "number" or a "box"."""
    rng = page.rng
    side, dots = rng.integers(2), "." * pick(rng, [0, 8, 14])
    for n, cell in enumerate(cells, 1):
        if style == "dots":
            page.type(cell._replace(y=cell.y + 0.2 * cell.height), "." * 40, font, 3.5)
        elif style == "number":  # on the left and in the middle by turns, to leave more room
            half = Rect(*cell.at(0.5 * (1 - n % 2), 0), cell.width / 2, min(cell.height, 7))
            page.type(half, f"{n}.{dots}", font, 3)
        else:
            x, y = cell.at(side, 0.5)
            page.frame(Rect(x + 1.5 - 6 * side, y - 1.5, 3, 3), 0.25)


def roll_call(page: Page, hands: Hands, cells: Sequence[Rect], lecturer: int) -> list[Content]:
    """A small "P" or "A" in each cell."""
    rng, pen = page.rng, Pen.any(page.rng, red=0.15)
    came = rng.random(len(cells)) < 0.8
    for cell, present in zip(cells, came, strict=True):
        mark = hands.letters(rng, np.random.default_rng(lecturer), "P" if present else "A")
        page.write(_lettered(rng, mark.wobbled(rng, 0.03), cell), pen)
    return [Content.PRESENT if present else Content.ABSENCE for present in came]


def spell(page: Page, hands: Hands, boxes: Sequence[Rect], text: str) -> None:
    """One character to a box."""
    rng, pen, font = page.rng, Pen.any(page.rng), pick(page.rng, hands.fonts)
    for box, character in zip(boxes, text, strict=False):
        if character.isalnum():
            mark = hands.text(rng, character, font=font)
            zoom = (rng.uniform(0.5, 0.9) * np.array([box.width, box.height]) / mark.size).min()
            page.write(mark.fitted(box.at(*rng.normal(0.5, 0.06, 2)), mark.size * zoom), pen)


def placed(rng: np.random.Generator, signature: Scrawl, cell: Rect, spill: float) -> Scrawl:
    """Where and how large someone signs in this cell."""
    height = np.clip(spill * rng.lognormal(0, 0.22), 0.45, 2.5) * cell.height
    if rng.random() < 0.3:  # keeps within the rules, as a mark of absence does
        height = cell.height * rng.uniform(0.55, 1)
    height = min(height, rng.uniform(14, 22))
    natural = height * signature.size[0] / signature.size[1] * rng.uniform(0.85, 1.4)
    width = min(max(natural, 6, 0.25 * cell.width), cell.width * rng.uniform(0.7, 1.2), 55)
    height = min(height, height * 2.8 * width / natural)
    across = rng.uniform(-0.5, 0.35) * max(cell.width - width, 0) + rng.normal(0, 0.04 * width)
    down = np.clip(rng.normal(0, 0.15), -0.33, 0.33) * cell.height
    rise = rng.uniform(0.1, 0.5) if rng.random() < 0.25 else rng.normal(0.02, 0.04)
    tilted = signature.fitted(0, (width, height)).turned(rise * min(1, 2 * height / width))
    return tilted.fitted(cell.centre + np.array([across, down]), (width, height))


def boxed(rng: np.random.Generator, signature: Scrawl, cell: Rect) -> Scrawl:
    """In a roomy cell: in its own shape, and large enough that some signatures leave the box."""
    room = np.array([cell.width * rng.uniform(0.6, 1), cell.height * rng.uniform(0.75, 1.35)])
    size = signature.size * (room / signature.size).min()
    play = 0.4 * (cell.width - size[0]) + 1, 0.15 * cell.height
    return signature.fitted(cell.centre + rng.uniform(-1, 1, 2) * play, size).turned(
        rng.normal(0, 0.03)
    )


def absence(
    rng: np.random.Generator, hands: Hands, cell: Rect, lecturer: int | None = None
) -> Scrawl:
    style = rng.random() if lecturer is None else lecturer % 100 / 100
    if style < 0.78:
        return _lettered(rng, hands.absence(rng, lecturer), cell)
    half = min(rng.uniform(0.08, 0.47), 22 / cell.width)
    middle = 0.5 + rng.uniform(-0.6, 0.6) * (0.5 - half)
    left, right = middle - half, middle + half
    if style < 0.87:
        level = rng.uniform(0.35, 0.7)
        return line(
            rng, cell.at(left, level), cell.at(right, level + rng.normal(-0.03, 0.07)), 0.012
        )
    top, bottom = rng.uniform(-0.05, 0.3), rng.uniform(0.7, 1.05)
    if rng.random() < 0.5:
        left, right = middle + np.array([-1, 1]) * min(half, 0.4 * cell.height / cell.width)
    rising = line(rng, cell.at(left, bottom), cell.at(right, top))
    falling = line(rng, cell.at(left, top), cell.at(right, bottom))
    return pick(rng, [rising, rising, rising, rising + falling, rising + falling, falling])


def tick(rng: np.random.Generator) -> Scrawl:
    aims = np.array([(0, -3), (2, 0), (2, 0), (rng.uniform(6, 12), -8)]) + rng.normal(
        0, 0.4, (4, 2)
    )
    return Scrawl.of([curve(aims)])


def tick_box(page: Page, cell: Rect, side: float, pen: Pen, ticked: float = 0.5) -> None:
    box = Rect(*(cell.centre - side / 2), side, side)
    page.frame(box, 0.25)
    if page.rng.random() < ticked:
        mark = pick(page.rng, [tick(page.rng), cross_out(page.rng, box)])
        page.write(mark.fitted(cell.centre, side * page.rng.uniform(0.8, 1.5, 2)), pen)


def write_in(page: Page, writing: Scrawl, cell: Rect, pen: Pen) -> None:
    rng = page.rng
    height = min(cell.height * rng.uniform(0.5, 0.95), rng.uniform(4, 7.5))
    width = min(
        height * writing.size[0] / writing.size[1] * rng.uniform(0.9, 1.3), 0.93 * cell.width
    )
    x = cell.x + width / 2 + (cell.width - width) * rng.uniform(0.05, 0.5)
    centre = x, cell.at(0, rng.normal(0.55, 0.06))[1]
    page.write(
        writing.turned(rng.normal(0, 0.015), rng.normal(0, 0.15)).fitted(centre, (width, height)),
        pen,
    )


def show_through(page: Page, hands: Hands, area: Rect, count: int) -> None:
    """What was written on the back."""
    rng = page.rng
    strength = rng.uniform(0.06, 0.26)
    for _ in range(count):
        cell = Rect(*area.at(*rng.uniform(-0.1, 1, 2)), 40, 8)
        scrawl = placed(rng, hands.signature(rng).moved(scale=(-1, 1)), cell, 1.1)
        pen = replace(Pen.any(rng), strength=strength * rng.uniform(0.6, 1.1), width_mm=0.55)
        page.write(scrawl, pen, blur_mm=rng.uniform(0.12, 0.3))


def _lettered(rng: np.random.Generator, mark: Scrawl, cell: Rect) -> Scrawl:
    mark = mark.turned(rng.normal(0.04, 0.09), rng.normal(0.1, 0.16))
    height = min(cell.height * rng.uniform(0.45, 1.2), rng.uniform(4, 9))
    width = min(height * mark.size[0] / mark.size[1] * rng.uniform(0.8, 1.6), 0.95 * cell.width)
    across = np.clip(rng.normal(-0.03, 0.2), -0.48, 0.48) * (cell.width - width)
    return mark.fitted(
        cell.centre + np.array([across, rng.normal(0, 0.08) * cell.height]), (width, height)
    )


def cross_out(rng: np.random.Generator, area: Rect) -> Scrawl:
    left, right = rng.uniform(0, 0.3), rng.uniform(0.7, 1)
    top, bottom = rng.uniform(0, 0.05), rng.uniform(0.95, 1)
    rising = line(rng, area.at(left, bottom), area.at(right, top))
    falling = line(rng, area.at(left, top), area.at(right, bottom))
    upright = line(rng, area.at(0.5, top), area.at(rng.uniform(0.4, 0.6), bottom))
    return pick(rng, [*4 * [rising + falling], rising, rising, upright])


def strike(page: Page, hands: Hands, cell: Rect, spill: float, lecturers: Pen) -> None:
    rng = page.rng
    signature, own = placed(rng, hands.signature(rng), cell, min(spill, 1)), Pen.any(rng)
    page.write(signature, own)
    over = Rect(*signature.points.min(axis=0), *signature.size)
    style, pen = rng.random(), pick(rng, [own, lecturers])
    if style < 0.35:
        turns = rng.integers(7, 16)
        swing = np.arange(turns) % 2
        aims = (
            np.c_[np.linspace(0, 1, turns), swing]
            if style < 0.18
            else np.c_[swing, np.linspace(0.2, 0.8, turns)]
        )
        aims = over.at(0, 0) + (aims + rng.normal(0, 0.05, aims.shape)) * signature.size
        page.write(Scrawl.of([curve(np.repeat(aims, 2, axis=0))]), pen)
    elif style < 0.55:
        for start in (0, 1):
            page.write(line(rng, over.at(0, start), over.at(1, 1 - start)), pen)
    else:
        # One line in the signer's own pen is a common flourish, so it takes two, or another ink.
        count = rng.integers(1, 4)
        pen = Pen.any(rng, red=1) if count == 1 else pen
        for level in 0.5 + (np.arange(count) - (count - 1) / 2) * 0.16:
            ends = (
                over.at(-0.1, level + rng.normal(0, 0.04)),
                over.at(1.1, level + rng.normal(0, 0.04)),
            )
            page.write(line(rng, *ends, bend=0.008), pen)
