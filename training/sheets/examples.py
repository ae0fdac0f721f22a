"""Labelled inputs for the networks. Each function draws a handful, all of them new."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from rollmark.paper.cells import contents as cells
from rollmark.paper.cells import lettering, shapes
from rollmark.paper.cells.contents import Content
from rollmark.paper.cells.extraction import lift_ink
from rollmark.paper.cells.lettering import Lettering
from rollmark.paper.cells.sheet import Sheet, SignatureColumn
from rollmark.paper.table import turning
from rollmark.paper.table.darkness import darkness, grey
from rollmark.paper.table.finding import Table
from rollmark.samples import Image
from training.sheets import fonts, layouts, words
from training.sheets.camera import exposed
from training.sheets.hands import Hands
from training.sheets.invented import Invented
from training.sheets.page import TYPE_PX, typeset
from training.sheets.scraps import COLUMNS, ROWS, scrap
from training.sheets.words import pick


class Example(NamedTuple):
    view: Image
    label: int
    mark: int = 0  # the same for one person's signatures, or one lecturer's marks of absence


def cell_examples(hands: Hands, rng: np.random.Generator) -> Iterator[Example]:
    made = scrap(hands, rng)
    dark = cells.evened(darkness(made.photo))
    for (left, right), held in zip(pairwise(made.xs), made.held, strict=True):
        yield from map(Example, cells.views(dark, left, right, made.ys), held)


def shape_examples(hands: Hands, rng: np.random.Generator) -> Iterator[Example]:
    made = scrap(hands, rng, only_signed=True)
    ruled = np.ones((ROWS + 1, COLUMNS + 1), bool)
    table = Table(made.photo, made.xs, made.ys, ruled[1:], ruled[:, 1:])
    sure = np.eye(len(Content), dtype=np.float32)
    columns = [SignatureColumn(n, sure[held], ()) for n, held in enumerate(made.held)]
    for (column, row), ink in lift_ink(Sheet(table, list(range(ROWS)), columns)).items():
        content = made.held[column][row]
        writer = made.signers[row] if content == Content.SIGNATURE else made.lecturer + content
        yield Example(shapes.view(ink)[..., None], content, writer)


def turn_examples(hands: Hands, rng: np.random.Generator) -> Iterator[Example]:
    font, names = pick(rng, fonts.PRINTED), []
    if rng.random() < 0.2:
        file, first, last = pick(rng, fonts.OTHER_SCRIPTS)
        letters = rng.integers(first, last + 1, (130, 2, 7))
        names = [" ".join("".join(map(chr, word)) for word in name) for name in letters]
        font = file, font[1]
    ids = [str(n) for n in rng.integers(10**5, 10**8, len(names))]
    sheet = Invented(hands, font, rng, ids, names)
    pick(rng, layouts.TUNED_ON)(sheet)
    zoom = np.exp(rng.uniform(-0.5, 0.5))
    photo = exposed(
        cv2.resize(sheet.picture, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA), rng
    )
    for tile in turning.tiles(cv2.resize(grey(photo), None, fx=zoom / 0.8, fy=zoom / 0.8)):
        turns = int(rng.integers(4))
        yield Example(np.rot90(tile, turns), turns)


def lettering_examples(hands: Hands, rng: np.random.Generator) -> Iterator[Example]:
    label = Lettering(rng.choice(3, p=[0.46, 0.28, 0.26]))
    other = pick(rng, [words.name(rng), words.word(rng), *2 * [pick(rng, words.HEADINGS)]])
    texts = {
        Lettering.OTHER: other,
        Lettering.SIGNATURE_HEADING: pick(rng, words.SIGNATURE_HEADINGS),
        Lettering.NUMBER: words.number(rng),
    }
    text = texts[label]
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
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(0.4, 1.3))
    cell = (
        200
        - soft * rng.uniform(0.3, 0.7)
        + rng.standard_normal(soft.shape, np.float32) * rng.uniform(1, 4)
    )
    yield Example(lettering.view(cell.clip(0, 255).astype(np.uint8))[..., None], label)
