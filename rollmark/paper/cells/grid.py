"""What is known of every cell of an upright table, and which of its rows are the list."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.paper.cells.contents import MARKS, Chances, Content, contents
from rollmark.paper.cells.lettering import Lettering, lettering
from rollmark.paper.table.darkness import darkness, grey
from rollmark.paper.table.finding import NO_TABLE, Table
from rollmark.paper.table.ruled_lines import Mask

Floats = NDArray[np.float64]

INSET_PX = 4
MOST_HEADER_ROWS = 9
MOST_FOOTER_ROWS = 6
FEWEST_DATES = 3
FEWEST_GAPS = 3


class Grid:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._dark = darkness(table.picture)
        self.held: Chances = contents(self._dark, table.xs, table.ys)
        self.widths, self.heights = np.diff(table.xs), np.diff(table.ys)
        # Margins, and the gap between two tables, lie between upright lines too.
        floored = table.floors.mean(axis=0) >= 0.45
        self.columns: list[int] = np.flatnonzero(floored & (self.widths > 4 * INSET_PX)).tolist()
        if len(self.columns) < 2:
            raise SampleError(NO_TABLE)
        self.gaps = self._gaps()
        self.rows = self._ruled_rows()
        self.row_height = float(np.median(self.heights[self.rows]))

    @cached_property
    def lettered(self) -> Chances:
        """(rows, columns, letterings), all zero where a cell holds no print."""
        printed = self.held[..., Content.PRINT] > 0.3
        ends = [*range(self.rows[0] + 1), self.rows[-1]]  # print on a dark band can pass for ink
        printed[ends] |= self.held[ends, :, Content.BLANK] < 0.5
        printed &= (
            np.isin(np.arange(len(self.widths)), self.columns)
            & (self.heights > 3 * INSET_PX)[:, None]
        )
        found = np.zeros((*printed.shape, len(Lettering)), np.float32)
        if cells := [grey(self.table.cell(r, c, INSET_PX)) for r, c in np.argwhere(printed)]:
            found[printed] = lettering(cells)
        return found

    def header_and_body(self) -> tuple[list[int], list[int]]:
        """Cuts the rows where those above look least like the list, and those below most."""
        rows, merged = self.rows, self._merged()
        held, lettered = self.held[rows][:, self.columns], self.lettered[rows][:, self.columns]
        printed, typical = held[..., Content.PRINT], self._typical(merged)
        usual = held[typical].mean(axis=0)
        # A single figure in a narrow cell may be taken for a box to tick.
        listed = usual[:, Content.PRINT] + np.minimum(usual[:, Content.TICK], 0.2) > 0.6
        by_hand = usual[:, Content.PRINT] + usual[:, Content.TICK] < 0.3
        boxed = usual[:, Content.TICK] > 0.6
        numbered = listed & (lettered[typical, :, Lettering.NUMBER].mean(axis=0) > 0.6)
        signed = by_hand & (usual[:, Content.SIGNATURE] > 2 * usual[:, Content.WRITING] + 0.1)
        worded = lettered[..., Lettering.OTHER] * printed
        blank, captions = _mean(held[:, listed, Content.BLANK]), printed[:, by_hand]
        # A list may name only a few people. Their print is no caption, since it leaves cells free.
        entry = (1 - merged) * (1 - captions.min(axis=1, initial=1))
        entry *= np.maximum.reduce(
            [
                _mean((lettered[..., Lettering.NUMBER] * printed)[:, numbered]),
                _mean(held[:, boxed, Content.TICK]),
                (1 - blank)
                * _after(np.asarray(_mean(printed[:, listed | by_hand]) > 0.85) & (merged == 0)),
            ]
        )
        unlike = (
            1.2 * merged
            + 1.2 * _mean(worded[:, numbered])
            + (1 - entry) * (0.6 * captions.max(axis=1, initial=0) + 0.8 * _mean(captions))
        )
        marked = _mean(held[:, signed][..., MARKS].sum(axis=2))
        dated = _mean(held[:, signed, Content.WRITING]) * (signed.sum() >= FEWEST_DATES)
        sliver = self.heights[rows] < self.row_height / 2  # of a dark heading's band
        low = self.heights[rows] < 0.8 * self.heights[rows][typical].min()
        lacking = _mean(held[:, listed | boxed, Content.BLANK])
        titled = (lettered[..., Lettering.SIGNATURE_HEADING] * printed)[:, ~listed]
        heading = unlike + 1.5 * lacking + dated + 0.7 * low + 2 * sliver - 0.4 * marked - 0.5
        heading += (1 - entry) * titled.max(axis=1, initial=0)
        heading += 1.5 * (by_hand.sum() > 1) * captions.min(axis=1, initial=1)
        heading[0] += 0.4 * (1 - entry[0])
        # A row of totals lacks its number. The rows after a second list's last name do not.
        leading = listed & (np.cumsum(listed) <= (listed.sum() + 1) / 2)
        unnumbered = np.minimum(blank, _mean(held[:, leading, Content.BLANK]))
        footing = unlike + 1.6 * unnumbered * worded.max(axis=1) - 0.9
        first = _best_cut(heading[: min(MOST_HEADER_ROWS, len(rows) - 1)])
        last = len(rows) - _best_cut(footing[:first:-1][:MOST_FOOTER_ROWS])
        top = rows[0] - 1 if rows[0] and not first else rows[0]
        return list(range(top, rows[first])), rows[first:last]

    def _typical(self, merged: Floats) -> Mask:
        """The ruled rows that are surely the list's: neither among the first, nor merged."""
        later = np.arange(len(merged)) >= min(max(1, len(merged) // 4), len(merged) - 1)
        plain = later & (merged == 0)
        return plain if plain.any() else later

    def _inner_walls(self) -> Mask:
        return self.table.walls[:, self.columns[1:]]

    def _merged(self) -> Floats:
        """For each ruled row, 1 if it has cells that span others."""
        walls = self._inner_walls()[self.rows]
        floors = self.table.floors[np.add(self.rows, 1)][:, self.columns]
        lacking = [(~sides & (sides.mean(axis=0) > 0.75)).sum(axis=1) for sides in (walls, floors)]
        merged = np.minimum(0.6 * lacking[0] + 0.3 * lacking[1], 1)
        return np.asarray(merged * ~self._beside_an_ended_list()[self.rows])

    def _beside_an_ended_list(self) -> Mask:
        """The last rows, if they are ruled as usual on the left and not at all on the right."""
        floors = self.table.floors[1:, self.columns]
        ruled = floors.sum(axis=1)
        from_the_left = (floors == (np.arange(len(self.columns)) < ruled[:, None])).all(axis=1)
        shorter = from_the_left & (ruled >= 2) & (ruled <= len(self.columns) - 2)
        walled = self.table.walls[:, np.add(self.columns, 1)] == floors
        return np.asarray(np.logical_and.accumulate((shorter & walled.all(axis=1))[::-1])[::-1])

    def _gaps(self) -> Mask:
        """The strips between rows that stand apart. A single strip parts two tables instead."""
        walled = self._inner_walls().mean(axis=1)
        beside = _neighbours(walled)
        gaps = (walled < beside.max(axis=0) / 2) & (walled <= beside.min(axis=0))
        gaps &= self.heights < 1.1 * _neighbours(self.heights).min(axis=0)
        apart = gaps.sum() >= max(FEWEST_GAPS, len(gaps) / 3)
        return np.asarray(gaps & apart)

    def _ruled_rows(self) -> list[int]:
        """The longest stretch of rows with the same upright rules: one table of several."""
        walls = self._inner_walls()
        usual = walls[~self.gaps].mean(axis=0) > 0.4
        ruled = ((_mean(walls[:, usual]) > 0.5) | self._beside_an_ended_list()) & ~self.gaps
        even = np.abs(self.heights / np.median(self.heights[~self.gaps]) - 1) < 0.2
        stretches: list[list[int]] = []
        for row in np.flatnonzero(ruled).tolist():
            between = range(stretches[-1][-1] + 1 if stretches else row, row)
            skipped = [r for r in between if not self.gaps[r]]
            if (
                stretches
                and all(even[r] and self.table.walls[r].any() for r in skipped)
                and len(skipped) < 3
            ):
                # Between ruled rows: a title across the table, or else a row lost in glare.
                stretches[-1] += [*(r for r in skipped if walls[r].any()), row]
            else:
                stretches.append([row])
        if not stretches:
            raise SampleError(NO_TABLE)
        return max(stretches, key=len)

    def rows_of(self, column: int, body: list[int]) -> list[int]:
        """The body's rows that this column reaches: the last of several lists may end early."""
        beyond = self._beside_an_ended_list() & ~self.table.floors[1:, column]
        return [row for row in body if not beyond[row]]

    def beyond(self, row: int, way: Literal[-1, 1], count: int) -> Chances:
        """(rows, columns, contents) of so many rows above or below this one, the nearest first.

        Past the table's edge, rules are imagined as far as the picture goes.
        """
        onward = np.arange(len(self.heights))[row::way][1:]
        known = self.held[onward[~self.gaps[onward]][:count]]
        edge = self.table.ys[0 if way < 0 else -1]
        levels = edge + way * self.heights[row] * np.arange(count - len(known) + 1)
        ys = [y for y in levels.tolist() if 0 <= y < len(self._dark)]
        if len(ys) < 2:
            return known
        return np.concatenate([known, contents(self._dark, self.table.xs, ys[::way])[::way]])

    def even_runs(self, columns: list[int]) -> list[list[int]]:
        """These columns, in runs that stand side by side and are of about one width."""
        runs: list[list[int]] = []
        for column in columns:
            widths = self.widths[runs[-1] if runs and runs[-1][-1] == column - 1 else []]
            if len(widths) and 0.6 < self.widths[column] / np.median(widths) < 1.6:
                runs[-1].append(column)
            else:
                runs.append([column])
        return runs


def _mean(values: NDArray[np.floating] | Mask) -> Floats:
    """The mean of each row, or 0 where there are no columns."""
    return np.asarray(values.sum(axis=1) / max(values.shape[1], 1), float)


def _neighbours(values: NDArray[np.number]) -> Floats:
    """(2, values): the one before each and the one after, or 0 at the ends."""
    return np.array([np.r_[0, values[:-1]], np.r_[values[1:], 0]], float)


def _after(marked: Mask) -> Mask:
    return np.asarray(np.cumsum(marked) - marked > 0)


def _best_cut(gains: Floats) -> int:
    """How many of these to take from the start, for the greatest sum."""
    return int(np.argmax(np.r_[0, np.cumsum(gains)]))
