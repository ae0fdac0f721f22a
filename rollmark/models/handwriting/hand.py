"""All that is kept of some handwriting: of one page, of a script, or of a student's references."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rollmark.models.handwriting.lines import Layout
from rollmark.models.handwriting.writing import UNIT_PX, Floats, Writing
from rollmark.models.packing import pack, unpack

EXCERPT_PX = (26 * UNIT_PX, 50 * UNIT_PX)  # height and width


@dataclass(frozen=True)
class Hand:
    texture: Floats  # in the metric's space
    traits: Floats  # (stretches, traits)
    graphemes: Floats  # the sum of outer products of (descriptor, 1)
    length: float  # of ink, in units
    excerpt: bytes  # a PNG of a few lines, for the report

    @classmethod
    def together(cls, hands: Sequence["Hand"]) -> "Hand":
        """Each page counts by how much is written on it."""
        lengths = np.array([hand.length for hand in hands], np.float32)
        return cls(
            lengths / lengths.sum() @ np.array([hand.texture for hand in hands]),
            np.concatenate([hand.traits for hand in hands]),
            np.sum([hand.graphemes for hand in hands], axis=0),
            float(lengths.sum()),
            max(hands, key=lambda hand: hand.length).excerpt,
        )

    @cached_property
    def usual_traits(self) -> Floats:
        return np.asarray(self.traits.mean(axis=0))

    def writing(self) -> Writing:
        ink = cv2.imdecode(np.frombuffer(self.excerpt, np.uint8), cv2.IMREAD_GRAYSCALE)
        return Writing(np.asarray(ink, np.uint8))

    def to_bytes(self) -> bytes:
        return pack(
            {
                "texture": self.texture,
                "traits": self.traits,
                "graphemes": self.graphemes,
                "length": self.length,
                "excerpt": np.frombuffer(self.excerpt, np.uint8),
            }
        )

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Hand":
        arrays = unpack(blob)
        features = arrays["texture"], arrays["traits"], arrays["graphemes"]
        return cls(*features, float(arrays["length"]), arrays["excerpt"].tobytes())


def excerpt(writing: Writing, layout: Layout) -> bytes:
    """The fullest part of the page, without the marks that its edges would cut."""
    height, width = EXCERPT_PX
    starts, ends = layout.boxes[:, :2], layout.boxes[:, :2] + layout.boxes[:, 2:]
    lines = np.array([(starts[marks[0], 0], starts[marks, 1].min()) for marks in layout.lines])
    corners = np.r_[lines, starts[[layout.lengths.argmax()]]][:, None]
    inside = ((starts >= corners) & (ends <= corners + np.array([width, height]))).all(axis=2)
    inside[-1, layout.lengths.argmax()] = True  # so that there is one, however large the marks
    shown = np.r_[False, inside[(inside @ layout.lengths).argmax()]][layout.labels]
    near = cv2.dilate(shown.view(np.uint8), np.ones((9, 9), np.uint8))
    x, y, width, height = cv2.boundingRect(near)
    ink = np.where(near, writing.ink, 0)[y : y + height, x : x + width]
    ink &= 0xF0  # 16 greys pack far smaller
    return cv2.imencode(".png", np.pad(ink, UNIT_PX))[1].tobytes()
