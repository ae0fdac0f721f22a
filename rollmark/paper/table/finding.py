"""Finds the main ruled table in a photo, with no knowledge of what it holds."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.paper.table.bridging import WIDEST_GAP_PX, bridged, rows_apart
from rollmark.paper.table.darkness import grey
from rollmark.paper.table.flattening import Flattening, deskewed
from rollmark.paper.table.ruled_lines import (
    FAINTEST,
    OUTSIDE,
    RUN_PX,
    Mask,
    RuledLines,
    brush,
    islands,
    transposed,
    widened,
)
from rollmark.samples import Image

LONG_SIDE_PX = 2000
MOST_ZOOM = 2
MARGIN_PX = 48
DRIFT_PX = 3  # that a rule may still wander once the page is flat
WAVER_PX = 0.9  # from one run to the next: invented rules keep under 0.1, and letters pass 1.5
OUT_OF_LINE_PX = 7
CLOSEST_PX = 12  # two rules nearer than this are one double rule
FEWEST_CELLS = 3
MESH_REACH_PX = 42  # cells this near to each other are of one table
LARGEST_CELL = 0.04  # of the picture's area
LONGEST_CELL = 0.6  # of its width or height; a longer strip is a margin
DEEPEST_SHADOW = 0.45
FLAT_RUN_PX = 45  # longer than a low row, so that figures above each other make no rule
MOST_ROWS, MOST_COLUMNS = 80, 45
RULED_SHARE = 0.8  # of a cell's side; print stops short of the corners, and a rule does not
GHOST_SHARE = 0.3  # of the usual rule's darkness; fainter ones show through from the back
NO_TABLE = "No ruled table was found. Photograph the whole sheet, from above and in focus."


@dataclass(frozen=True, slots=True)
class Table:
    picture: Image  # flat, so that every cell is an upright rectangle
    xs: list[int]  # the upright rules
    ys: list[int]
    walls: Mask  # (rows, columns + 1): where an upright rule is really drawn
    floors: Mask  # (rows + 1, columns): the same for the level rules

    def turned(self) -> "Table":
        """The table, turned a quarter turn clockwise."""
        picture = np.asarray(cv2.rotate(self.picture, cv2.ROTATE_90_CLOCKWISE), np.uint8)
        xs = [len(self.picture) - 1 - y for y in reversed(self.ys)]
        return Table(picture, xs, self.xs, np.rot90(self.floors, -1), np.rot90(self.walls, -1))

    def cell(self, row: int, column: int, inset: int = 0) -> Image:
        top, bottom, left, right = *self.ys[row : row + 2], *self.xs[column : column + 2]
        return self.picture[top + inset : bottom - inset + 1, left + inset : right - inset + 1]


def check_size(photo: Image) -> None:
    if min(photo.shape[:2]) < max(4 * RUN_PX, max(photo.shape) / 12):
        raise SampleError("The picture is too small or too narrow to be a sheet.")


def working_size(photo: Image) -> Image:
    zoom = min(LONG_SIDE_PX / max(photo.shape), MOST_ZOOM)
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.minimum(
        cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=how), np.uint8(OUTSIDE - 4)
    )


def find_table(photo: Image) -> Table:
    """The photo's main table. It may be upside down or sideways: `turning` sets it upright."""
    picture = working_size(photo)
    picture = deskewed(picture, grey(picture))
    drawn = RuledLines.of(grey(picture))
    apart = rows_apart(drawn)
    rules, reach_px = bridged(drawn, apart), MESH_REACH_PX + WIDEST_GAP_PX * any(apart)
    flat = Flattening.fit(rules, _largest_mesh(rules, reach_px)).apply(picture, MARGIN_PX)
    across_px, down_px = (RUN_PX if short else FLAT_RUN_PX for short in apart)
    drawn = RuledLines.of(grey(flat), (across_px, down_px))
    rules = bridged(drawn, apart)
    mesh = _largest_mesh(rules, reach_px)
    again = Flattening.fit(rules, mesh)
    if again.reach(mesh) > DRIFT_PX:  # rules that sloped steeply were not followed the first time
        flat = again.apply(flat)
        drawn = RuledLines.of(grey(flat), (across_px, down_px))
        rules = bridged(drawn, apart)
        mesh = _largest_mesh(rules, reach_px)
    x, y, width, height = cv2.boundingRect(mesh.view(np.uint8))
    across, down = (
        widened(strength, 2 * DRIFT_PX + 1, 1) for strength in (rules.across, rules.down)
    )
    ys, xs = (
        _candidates(rules.across, y, height, x, width),
        _candidates(rules.down, x, width, y, height),
    )
    ys, xs = _straight(rules.across, ys, x, width), _straight(rules.down, xs, y, height)
    for _ in range(2):
        ys = _drawn(across, ys, xs)
        xs = _drawn(down, xs, ys)
    ys, xs = _with_faint(across, ys, xs), _with_faint(down, xs, ys)
    ys, xs = _with_cut_borders(down, ys, xs), _with_cut_borders(across, xs, ys)
    if (
        len(ys) > MOST_ROWS + 1
        or len(xs) > MOST_ROWS + 1
        or min(len(xs), len(ys)) > MOST_COLUMNS + 1
    ):
        raise SampleError(f"The table has more than {MOST_ROWS} rows or {MOST_COLUMNS} columns.")
    if min(len(xs), len(ys)) < 3:
        raise SampleError(NO_TABLE)
    left, top = max(xs[0] - 2 * MARGIN_PX, 0), max(ys[0] - 2 * MARGIN_PX, 0)
    return Table(
        flat[top : ys[-1] + 2 * MARGIN_PX, left : xs[-1] + 2 * MARGIN_PX],
        [x - left for x in xs],
        [y - top for y in ys],
        _sides(drawn.down, xs, ys).T,
        _sides(drawn.across, ys, xs),
    )


def _largest_mesh(rules: RuledLines, reach_px: int) -> Mask:
    """The biggest cluster of closed cells, and any like it that stand alongside."""
    level, upright = rules.level_pieces.long_lines, transposed(rules.upright_pieces.long_lines)
    # Halved for speed. The grain of a desk leaves no room for a cell between its streaks.
    room = 1 - widened(level | upright, 9, 9)[::2, ::2]
    cells, boxes = islands(room, connectivity=4)
    worth = _worth_as_cells(cells, boxes, rules.paper[::2, ::2])
    # Nor do signatures leave room in a low cell, but their strokes run both ways.
    both = [widened(lines, 31, 31)[::2, ::2] for lines in (level, upright)]
    crowded = widened(1 - widened(1 - (both[0] & both[1]), 41, 41), 41, 41)
    crowded &= (boxes[:, cv2.CC_STAT_AREA] < LARGEST_CELL * room.size).take(cells) | (cells == 0)
    reach = reach_px // 2 | 1
    meshes = widened((worth > 0).view(np.uint8).take(cells) | crowded, reach, reach)
    labels, spans = islands(meshes)
    mesh_of = np.zeros(len(boxes), int)
    mesh_of[cells] = labels
    scores = np.bincount(mesh_of, worth, len(spans))
    best = scores.argmax()
    starts, ends = spans[:, :2], spans[:, :2] + spans[:, 2:4]
    shared = np.minimum(ends, ends[best]) - np.maximum(starts, starts[best])
    in_line = (shared > 0.7 * np.maximum(spans[:, 2:4], spans[best, 2:4])).any(axis=1)
    # A second list is as wide as the first, but may be much shorter.
    as_wide = np.abs(spans[:, 2:4] / spans[best, 2:4] - 1) < 0.2
    shorter = ((shared > 0.9 * spans[:, 2:4]) & as_wide[:, ::-1]).any(axis=1)
    # One that begins and ends with the best may be the last of four lists, the rest having merged.
    flush = (shared > 0.95 * np.maximum(spans[:, 2:4], spans[best, 2:4])).any(axis=1)
    alike = scores >= np.select([flush, shorter, in_line], [0.2, 0.3, 0.45], np.inf) * scores[best]
    chosen = cv2.dilate(alike.view(np.uint8).take(labels), brush(5, 5))
    whole = cv2.resize(chosen, level.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return np.asarray(whole, np.uint8).view(bool)


def _worth_as_cells(
    rooms: NDArray[np.int32], boxes: NDArray[np.int32], paper: Image
) -> NDArray[np.float64]:
    """Scores each area between lines as evidence of a table: 0 if it is no cell."""
    areas, sizes = boxes[:, cv2.CC_STAT_AREA], boxes[:, 2:4]
    closed = (areas > 40) & (areas < LARGEST_CELL * rooms.size)
    closed &= (sizes < LONGEST_CELL * np.array(rooms.shape[::-1])).all(axis=1)
    closed[np.r_[0, rooms[0], rooms[-1], rooms[:, 0], rooms[:, -1], rooms[paper == OUTSIDE]]] = (
        False
    )
    if closed.sum() < FEWEST_CELLS:
        raise SampleError(NO_TABLE)
    # Keyboards and tiles have cells too, but darker than paper.
    brightness = np.bincount(rooms.ravel(), paper.ravel()) / areas
    closed &= brightness > DEEPEST_SHADOW * np.percentile(brightness[closed], 80)
    return np.asarray(closed * brightness**2 * np.sqrt(areas))


def _candidates(strength: Image, first: int, span: int, start: int, length: int) -> list[int]:
    """Levels between `first` and `first + span` where a line covers much of the length."""
    band = widened(strength[:, start : start + length], 3, 1)
    near = cv2.dilate(band, brush(2 * DRIFT_PX - 1, 1))
    covered = (near >= FAINTEST).mean(axis=1)
    profile = cv2.blur(np.sqrt(band, dtype=np.float32).mean(axis=1)[:, None], (1, 3))[:, 0]
    found: list[int] = []
    for at in np.argsort(-profile).tolist():
        inside = first - DRIFT_PX <= at <= first + span + DRIFT_PX
        if inside and covered[at] > 0.2 and all(abs(at - other) >= CLOSEST_PX for other in found):
            found.append(at)
    if len(found) < 2:
        raise SampleError(NO_TABLE)
    return sorted(found)


def _straight(strength: Image, levels: list[int], start: int, length: int) -> list[int]:
    """Drops the lines that waver more than the rest: tall letters that touch from cell to cell."""
    offsets = np.arange(-2 * DRIFT_PX + 1, 2 * DRIFT_PX)
    wavering = []
    for level in levels:
        band = strength[:, start : start + length : FLAT_RUN_PX // 4].take(
            level + offsets, 0, mode="clip"
        )
        mass = band[:, band.max(axis=0) >= FAINTEST].astype(float) ** 2
        middles = offsets @ mass / mass.sum(axis=0)
        steps = np.abs(middles[4:] - middles[:-4])
        wavering.append(np.median(steps) if len(steps) else 0)
    most = max(WAVER_PX, 3 * np.percentile(wavering, 25))
    return [level for level, its in zip(levels, wavering, strict=True) if its <= most]


def _darkness_of_sides(strength: Image, levels: list[int], stops: list[int]) -> NDArray[np.float64]:
    """(levels, stops - 1): the darkness that most of each side of a cell reaches."""
    lines = strength[levels]
    return np.stack(
        [np.quantile(lines[:, a : b + 1], 1 - RULED_SHARE, axis=1) for a, b in pairwise(stops)],
        axis=1,
    )


def _sides(strength: Image, levels: list[int], stops: list[int]) -> Mask:
    """Where rules are drawn. Those of two tables side by side may be a little out of line."""
    near = widened(strength, 2 * OUT_OF_LINE_PX + 1, 1)
    return _darkness_of_sides(near, levels, stops) >= FAINTEST


def _drawn(strength: Image, levels: list[int], stops: list[int]) -> list[int]:
    """The levels that are ruled across about as much of the table as the best are."""
    sides = _darkness_of_sides(strength, levels, stops)
    ruled = sides >= FAINTEST
    widths = np.minimum(np.diff(stops), 3 * np.median(np.diff(stops)))
    shares = ruled @ widths / max((ruled @ widths).max(), 1)
    # Print and barcodes line up down a column, but only a rule runs through the crossings.
    crossed = np.minimum(
        strength[levels][:, np.add(stops[:-1], 3)], strength[levels][:, np.subtract(stops[1:], 3)]
    )
    whole = (ruled & (crossed >= FAINTEST)) @ widths / max((ruled @ widths).max(), 1)
    darkness = (sides * ruled) @ widths / np.maximum(ruled @ widths, 1)
    good = (shares >= 0.45) & (whole >= 0.4)
    if good.sum() < 2:
        raise SampleError(NO_TABLE)
    good &= darkness >= GHOST_SHARE * np.percentile(darkness[good], 60)
    kept = [level for level, keep in zip(levels, good, strict=True) if keep]
    worth = dict(zip(levels, shares * darkness, strict=True))
    return _without_intruders(kept, worth)


def _without_intruders(levels: list[int], worth: dict[int, float]) -> list[int]:
    """Drops a weak line that splits one of many even gaps, such as a row of underlinings."""
    pitch = _pitch(levels)
    kept = levels[:1]
    for level, following in pairwise(levels[1:]):
        splits = pitch and abs(following - kept[-1] - pitch) < 0.15 * pitch
        if not (splits and worth[level] < 0.7 * min(worth[kept[-1]], worth[following])):
            kept.append(level)
    return [*kept, levels[-1]]


def _pitch(levels: list[int]) -> float:
    """The gap that most levels keep, or 0 if there is none."""
    gaps = np.diff(levels)
    usual = float(np.median(gaps))
    return usual if len(gaps) >= 4 and (np.abs(gaps - usual) < 0.15 * usual).mean() > 0.55 else 0


def _with_faint(strength: Image, levels: list[int], stops: list[int]) -> list[int]:
    """Adds rules that are worn or lost in glare, where even spacing says that they must be."""
    pitch, added = _pitch(levels), []
    for before, after in pairwise(levels[1:] if pitch else []):
        count = round((after - before) / pitch)
        if 2 <= count <= 4 and abs((after - before) / count - pitch) < 0.1 * pitch:
            for level in np.linspace(before, after, count + 1)[1:-1].round().astype(int).tolist():
                line = strength[level, stops[0] : stops[-1]]
                if (line >= FAINTEST * 0.6).mean() > 0.45:
                    added.append(level)
    return sorted(levels + added)


def _with_cut_borders(crossing: Image, levels: list[int], stops: list[int]) -> list[int]:
    """Adds a border where the rules that cross these levels run on beyond the outermost."""
    onward = (crossing[stops] >= FAINTEST).mean(axis=0) >= 0.6
    least = max(RUN_PX, 0.6 * np.diff(levels).min())
    before = int(np.argmin(np.r_[onward[levels[0] - DRIFT_PX :: -1], False])) + DRIFT_PX
    after = int(np.argmin(np.r_[onward[levels[-1] + DRIFT_PX :], False])) + DRIFT_PX
    first = [max(levels[0] - before, 0)] if before >= least else []
    last = [min(levels[-1] + after, len(onward) - 1)] if after >= least else []
    return first + levels + last
