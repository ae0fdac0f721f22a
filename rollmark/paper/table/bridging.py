"""Joins the walls of rows that stand apart, so that their boxes make one table like any other."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.paper.table.ruled_lines import (
    STRIDE,
    Mask,
    Pieces,
    RuledLines,
    brush,
    islands,
    transposed,
    widened,
)
from rollmark.samples import Image

WIDEST_GAP_PX = 45
FEWEST_WALLS, FEWEST_IN_LINE = 30, 3
LEAST_SHARE = 0.4  # of all that may be walls; the print of a crowded register makes up to 0.25

Ways = tuple[bool, bool]  # for the level lines and the upright, as the page may lie on its side


def rows_apart(rules: RuledLines) -> Ways:
    """Whether the lines that run each way are the walls of many boxes with gaps between."""
    # Lengthened pieces would hide the narrower gaps.
    return (
        _stand_apart(Pieces(rules.across, lengthened_px=0), rules.upright_pieces),
        _stand_apart(Pieces(rules.down, lengthened_px=0), rules.level_pieces),
    )


def bridged(rules: RuledLines, ways: Ways) -> RuledLines:
    if not any(ways):
        return rules
    level, upright = rules.level_pieces, rules.upright_pieces
    return RuledLines(
        _joined(rules.across, level, upright) if ways[0] else rules.across,
        _joined(rules.down, upright, level) if ways[1] else rules.down,
        rules.paper,
    )


def _walls(pieces: Pieces, crossing: Pieces) -> Mask:
    """The short pieces that have a long rule at each end, as few strokes of a pen do."""
    x, y, width, height, _ = pieces.boxes.T
    near = transposed(widened(crossing.long_lines, 3 * STRIDE + 1, 1)[::STRIDE]).view(bool)
    middle = y + height // 2
    return np.asarray(near[middle, x] & near[middle, x + width - 1] & ~pieces.long)


def _stand_apart(pieces: Pieces, crossing: Pieces) -> bool:
    """Such walls are in line and have two rules each. Figures in touching rows share theirs."""
    walls = _walls(pieces, crossing)
    if walls.sum() < FEWEST_WALLS:
        return False
    marked = np.ascontiguousarray(pieces.drawn(walls)[:, ::2])
    joined = _closed(marked, WIDEST_GAP_PX // 2 | 1)
    lines, boxes = islands(joined)

    def in_each_line(parts: Image) -> NDArray[np.intp]:
        labels, found = islands(parts)
        line_of = np.zeros(len(found), int)
        line_of[labels[parts > 0]] = lines[parts > 0]
        return np.bincount(line_of[1:], minlength=len(boxes))

    count, rules = in_each_line(marked), in_each_line(joined & transposed(crossing.long_lines[::2]))
    apart = count[(count >= FEWEST_IN_LINE) & (rules > 1.7 * count)].sum()
    return bool(apart >= max(FEWEST_WALLS, LEAST_SHARE * walls.sum()))


def _joined(strength: Image, pieces: Pieces, crossing: Pieces) -> Image:
    rules = strength * pieces.drawn(_walls(pieces, crossing) | pieces.long)
    return _closed(widened(rules, 3, 1), WIDEST_GAP_PX)


def _closed(lines: Image, gap_px: int) -> Image:
    return np.asarray(cv2.morphologyEx(lines, cv2.MORPH_CLOSE, brush(1, gap_px)), np.uint8)
