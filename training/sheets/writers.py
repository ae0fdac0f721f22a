"""Real signatures and words to fill sheets with, split between learning and measuring."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2

from rollmark.errors import SampleError
from rollmark.models.signature.image.thinning import centre_lines
from training.datasets import people
from training.image.writers import read_ink, split
from training.sheets import fonts
from training.sheets.hands import Hands
from training.sheets.scrawls import Scrawl

SIGNATURES_EACH = 6
HELD_OUT_PAGES = 4  # every fourth writer of the handwriting set
WORD_GAP_PX = 17


def real_hands(data: Path, *, held_out: bool) -> Hands:
    """The held-out writers are those that the signature verifier holds out."""
    signatures = []
    for writer in split(data, "held out" if held_out else "learning"):
        # Most sheets are signed in Latin letters or in no letters at all.
        count = SIGNATURES_EACH // 3 if "bhsig" in writer.source else SIGNATURES_EACH
        for path in writer.genuine[:count]:
            with suppress(SampleError):
                signatures.append(Scrawl.traced(read_ink(path).lines))
    pages = [files[0] for files in people(data, "handwriting.iam").values()]
    mine = [page for n, page in enumerate(pages) if held_out == (n % HELD_OUT_PAGES == 0)]
    words = [word for page in mine for word in _words(page)]
    return Hands(signatures, words, fonts.WRITTEN_HELD_OUT if held_out else fonts.WRITTEN)


def _words(page: Path) -> Iterator[Scrawl]:
    ink = cv2.imread(str(page), cv2.IMREAD_GRAYSCALE) < 150
    joined = cv2.blur(ink.astype("uint8") * 255, (WORD_GAP_PX, 3)) > 0
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined.astype("uint8"))
    for label, (x, y, width, height, _) in enumerate(boxes):
        if label and 20 < height < 75 and 2.3 < width / height < 6:
            inside = slice(y, y + height), slice(x, x + width)
            word = Scrawl.traced(centre_lines(ink[inside] & (labels[inside] == label)))
            yield word.moved(-word.points.mean(axis=0))
