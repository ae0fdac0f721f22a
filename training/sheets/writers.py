"""Real signatures and words to fill sheets with, split between learning, fitting and measuring."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import cv2

from rollmark.errors import SampleError
from rollmark.models.signature.image.thinning import centre_lines
from training.datasets import people
from training.image.writers import Role, read_ink, split
from training.sheets import fonts
from training.sheets.hands import Hands
from training.sheets.scrawls import Scrawl

SIGNATURES_EACH = 8
# The writers of the handwriting set take these roles in turn.
PAGE_ROLES = ("held out", "learning", "calibration", "learning", "held out", *3 * ["learning"])
WORD_GAP_PX = 17


def real_hands(data: Path, role: Role) -> Hands:
    """Those who sign have the roles that the signature verifier gives them."""
    signatures, signers = [], []
    for number, writer in enumerate(split(data, role)):
        # Most sheets are signed in Latin letters or in no letters at all.
        count = SIGNATURES_EACH // 3 if "bhsig" in writer.source else SIGNATURES_EACH
        for path in writer.genuine[:count]:
            with suppress(SampleError):
                signatures.append(Scrawl.traced(read_ink(path).lines))
                signers.append(number)
    everyone = zip(people(data, "handwriting.iam").values(), cycle(PAGE_ROLES))
    words = [
        word for pages, its in everyone if its == role for page in pages for word in _words(page)
    ]
    return Hands(signatures, words, fonts.WRITTEN[role].split(), signers)


def _words(page: Path) -> Iterator[Scrawl]:
    ink = cv2.imread(str(page), cv2.IMREAD_GRAYSCALE) < 150
    joined = cv2.blur(ink.astype("uint8") * 255, (WORD_GAP_PX, 3)) > 0
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined.astype("uint8"))
    for label, (x, y, width, height, _) in enumerate(boxes):
        if label and 20 < height < 75 and 1.5 < width / height < 6:
            inside = slice(y, y + height), slice(x, x + width)
            word = Scrawl.traced(centre_lines(ink[inside] & (labels[inside] == label)))
            yield word.moved(-word.points.mean(axis=0))
