"""Reads every research page as it is, and as other pens, scanners and days would show it."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rollmark.camera.photos import read_photo
from rollmark.models.handwriting.cleaning import TooLittleWritingError, handwriting_on
from rollmark.models.handwriting.engine import measure
from rollmark.models.handwriting.hand import Hand
from rollmark.models.handwriting.texture import Vocabulary
from rollmark.models.handwriting.writing import Writing
from training.datasets import people
from training.handwriting.photographs import drifted, photographed
from training.handwriting.scanners import black_and_white

SETS = {"English": "iam", "Arabic": "icfhr2012-arabic", "Kannada": "khtd-kannada"}
VIEWS = (
    "scanned",
    "re-inked, ruled and photographed",
    "a part, drifted",
    "another pen, in black and white",
    "a part, drifted, in black and white",
)
SCANNED, PHOTOGRAPHED, DRIFTED, BLACK_AND_WHITE, DRIFTED_BLACK_AND_WHITE = VIEWS


@dataclass(frozen=True, slots=True)
class Page:
    writing: str  # a key of `SETS`
    writer: int
    number: int  # shared by the views of one page
    view: str
    hand: Hand


def page_files(data: Path) -> list[tuple[str, int, Path]]:
    writers = [
        (writing, files)
        for writing, name in SETS.items()
        for files in people(data, f"handwriting.{name}").values()
    ]
    return [(writing, n, file) for n, (writing, files) in enumerate(writers) for file in files]


def read_pages(data: Path, vocabularies: dict[str, Vocabulary]) -> list[Page]:
    files, pages = page_files(data), []
    for number, (writing, writer, file) in enumerate(files):
        if number % 100 == 0:
            print(f"Pages: {number} of {len(files)}", file=sys.stderr)
        for view, written in views(file, number).items():
            pages.append(Page(writing, writer, number, view, measure(written, vocabularies)))
    return pages


def views(file: Path, seed: int) -> dict[str, Writing]:
    scan = cv2.cvtColor(read_photo(file), cv2.COLOR_BGR2GRAY)
    photo = read_photo(photographed(scan, np.random.default_rng(seed)))
    cleaned = handwriting_on(scan), handwriting_on(photo)
    found = {SCANNED: Writing.of(*cleaned[0]), PHOTOGRAPHED: Writing.of(*cleaned[1])}
    rng = np.random.default_rng([seed, 1])
    found[BLACK_AND_WHITE] = Writing.of(*handwriting_on(black_and_white(scan, rng)))
    with suppress(TooLittleWritingError):  # the part happened to be blank
        ink, tilt = cleaned[seed % 2]
        found[DRIFTED] = Writing.of(drifted(ink, np.random.default_rng(seed)), tilt)
    with suppress(TooLittleWritingError):
        part = np.pad(255 - drifted(cleaned[0][0], rng), 20, constant_values=255)
        found[DRIFTED_BLACK_AND_WHITE] = Writing.of(*handwriting_on(black_and_white(part, rng)))
    return found
