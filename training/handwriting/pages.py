"""Reads every research page three ways: as scanned, photographed, and a part of it drifted."""

import sys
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

SETS = {"English": "iam", "Arabic": "icfhr2012-arabic", "Kannada": "khtd-kannada"}
VIEWS = ("scanned", "re-inked, ruled and photographed", "a part, drifted")
SCANNED, PHOTOGRAPHED, DRIFTED = VIEWS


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
    whole = {SCANNED: Writing.of(*cleaned[0]), PHOTOGRAPHED: Writing.of(*cleaned[1])}
    ink, tilt = cleaned[seed % 2]
    try:
        return whole | {DRIFTED: Writing.of(drifted(ink, np.random.default_rng(seed)), tilt)}
    except TooLittleWritingError:  # the part happened to be blank
        return whole
