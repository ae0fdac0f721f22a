"""What a report draws on the writing, as SVG paths in the excerpt's own pixels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rollmark.models.handwriting.descriptors import direction_maps
from rollmark.models.handwriting.graphemes import graphemes
from rollmark.models.handwriting.habits import Autoencoder
from rollmark.models.handwriting.hand import Hand
from rollmark.models.handwriting.lines import lay_out
from rollmark.models.handwriting.traits import TRAITS, Stretch, stretches
from rollmark.models.handwriting.writing import UNIT_PX, Floats

CLOSE_UP_PX = (26 * UNIT_PX, 7 * UNIT_PX)  # width and height
EXAMPLES = 6


@dataclass(frozen=True, slots=True)
class Excerpt:
    png: bytes
    width: int
    height: int
    stretches: list[Stretch]
    knots: Floats  # (graphemes, 2)
    shapes: Floats  # their descriptors

    @classmethod
    def of(cls, hand: Hand) -> "Excerpt":
        writing = hand.writing()
        png = cv2.imencode(".png", 255 - writing.ink)[1].tobytes()
        height, width = writing.ink.shape
        measured = stretches(writing, lay_out(writing))
        return cls(png, width, height, measured, *graphemes(direction_maps(writing)))

    def close_up(self, trait: str) -> str:
        """The SVG view box around the stretch that shows this trait most typically."""
        values = np.array([stretch.values[TRAITS.index(trait)] for stretch in self.stretches])
        typical = self.stretches[np.abs(values - values.mean()).argmin()]
        size = np.array(CLOSE_UP_PX)
        room = np.maximum((self.width, self.height) - size, 0)
        corner = np.clip(typical.xy.mean(axis=0) - size / 2, 0, room)
        return " ".join(f"{value:.0f}" for value in (*corner, *size))

    def overlay(self, trait: str) -> str:
        return "".join(part for stretch in self.stretches for part in _marks(stretch, trait))


def recurring_shapes(script: Excerpt, reference: Excerpt) -> Iterator[tuple[Floats, Floats]]:
    """The reference's two most repeated intricate shapes, each with the script's nearest."""
    alike = reference.shapes @ reference.shapes.T
    nearest = np.argsort(-alike, axis=1)[:, :EXAMPLES]
    intricacy = reference.shapes.sum(axis=1)  # or a bare upright stroke would always win
    likeness = np.take_along_axis(alike, nearest, axis=1).mean(axis=1)
    scores = likeness + 0.25 * intricacy / intricacy.mean()
    for _ in range(2):
        best = scores.argmax()
        shape = reference.shapes[nearest[best]].mean(axis=0)
        matches = np.argsort(-(script.shapes @ shape))[:EXAMPLES]
        yield script.knots[matches], reference.knots[nearest[best]]
        scores[np.argsort(-alike[best])[: len(scores) // 4]] = -1


def foreign_shapes(script: Excerpt, writer: Autoencoder) -> Floats:
    """Where the script has the shapes that the writer's autoencoder reproduces worst."""
    return script.knots[np.argsort(-writer.errors(script.shapes))[: 2 * EXAMPLES]]


def _marks(stretch: Stretch, trait: str) -> Iterable[str]:
    left, right = stretch.xy[:, 0].min(), stretch.xy[:, 0].max()

    def at(x: float, above: float = 0) -> tuple[float, float]:
        return x, stretch.middle[0] * x + stretch.middle[1] - above

    match trait:
        case "slant" | "slant spread":
            slant, spread = stretch.values[:2]
            leans = np.radians([slant] if trait == "slant" else [slant - spread, slant + spread])
            arms = 1.4 * UNIT_PX * np.column_stack([np.sin(leans), -np.cos(leans)])
            places = np.arange(left + UNIT_PX, right, 3 * UNIT_PX)
            return (_line([at(x) - arm, at(x) + arm]) for x in places for arm in arms)
        case "word spacing":
            tick = UNIT_PX / 3
            return (
                _line([at(a, tick), at(a, -tick), at(a), at(b), at(b, tick), at(b, -tick)])
                for a, b in stretch.spaces
            )
        case "baseline":
            return [_line(stretch.feet[np.argsort(stretch.feet[:, 0])])]
        case "letter height" | "reach up" | "reach down":
            lower = ("reach down", "letter height", "reach up").index(trait)
            return (_line([at(left, z), at(right, z)]) for z in stretch.zones[lower : lower + 2])
        case "pen lifts" | "letter spacing":
            return (_line([at(x, UNIT_PX), at(x, -UNIT_PX)]) for x in stretch.lifts[:, 0])
        case "loops":
            return (f"M{x - 9:.0f} {y:.0f}a9 9 0 1 0 18 0a9 9 0 1 0-18 0" for x, y in stretch.loops)
        case "stroke width":
            return _dots(stretch.xy[::9])
        case "roundness":
            return _dots(stretch.curves[::2])
    return _dots(stretch.levels[::2])


def _line(points: ArrayLike) -> str:
    steps = "L".join(f"{x:.0f} {y:.0f}" for x, y in np.asarray(points))
    return steps and f"M{steps}"


def _dots(points: Floats) -> Iterator[str]:
    return (f"M{x:.0f} {y:.0f}h.1" for x, y in points)
