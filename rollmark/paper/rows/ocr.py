"""Reads the print beside each signature, with Tesseract."""

import os
import subprocess

import cv2
import numpy as np

from rollmark.errors import InputError
from rollmark.paper.cells.lettering import print_box, print_in
from rollmark.paper.cells.sheet import Sheet
from rollmark.paper.table.darkness import grey
from rollmark.samples import Image

LETTER_HEIGHT_PX = 28  # what Tesseract reads best
INSET_PX = 3
GAP_PX = 30
WAIT_S = 60


class OcrError(InputError):
    """The print could not be read, though the signatures can."""


class NoOcrError(OcrError):
    def __init__(self) -> None:
        super().__init__(
            "Reading index numbers needs Tesseract (Debian's package tesseract-ocr). "
            "Without it, say that the rows are in the roster's order."
        )


def read_rows(sheet: Sheet, columns: tuple[int, ...]) -> list[list[str]]:
    """The words in these columns, for each body row."""
    cells = [
        [_line(grey(sheet.table.cell(row, c, INSET_PX))) for c in columns] for row in sheet.rows
    ]
    heights = [len(cell) for row in cells for cell in row if cell.size]
    if not heights:
        return [[] for _ in cells]
    # Set out again with no rules and wide gaps, since Tesseract takes rules for letters.
    zoom = float(np.clip(LETTER_HEIGHT_PX / np.median(heights), 1, 3))
    widths = np.max([[cell.shape[1] for cell in row] for row in cells], axis=0) + GAP_PX
    pitch = max(heights) + GAP_PX // 2
    page = np.zeros((pitch * len(cells), widths.sum() + GAP_PX), np.uint8)
    for n, row in enumerate(cells):
        for left, cell in zip(np.cumsum(widths) - widths + GAP_PX, row, strict=True):
            top = n * pitch + (pitch - len(cell)) // 2
            page[top : top + len(cell), left : left + cell.shape[1]] = cell
    zoomed = cv2.resize(255 - page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    words: list[list[str]] = [[] for _ in cells]
    for line in _tesseract(cv2.imencode(".pgm", zoomed)[1].tobytes()).splitlines()[1:]:
        *_, top_px, _, height_px, _, word = line.split("\t")
        if word.strip():
            words[int((int(top_px) + int(height_px) / 2) / zoom / pitch) % len(cells)].append(word)
    return words


def _line(cell: Image) -> Image:
    """The cell's print, cropped and white on black."""
    strength = print_in(cell)
    x, y, width, height = print_box(strength)
    return (
        strength[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
        if width
        else strength[:0, :0]
    )


def _tesseract(picture: bytes) -> str:
    command = [
        "tesseract",
        "stdin",
        "stdout",
        "--psm",
        "6",
        "--dpi",
        "300",
        "-c",
        "tessedit_do_invert=0",
        "tsv",
    ]
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}  # its threads only slow a page down
    try:
        ran = subprocess.run(
            command, input=picture, env=environment, capture_output=True, timeout=WAIT_S, check=True
        )
    except FileNotFoundError:
        raise NoOcrError from None
    except subprocess.SubprocessError as error:
        raise OcrError(
            "Tesseract could not read the page. Is its English data installed?"
        ) from error
    return ran.stdout.decode(errors="replace")
