"""Makes sense of a table that Rollmark did not print: its way up, its body, and where to sign."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.paper.cells.contents import Chances, Content, contents
from rollmark.paper.cells.lettering import Lettering, lettering
from rollmark.paper.cells.sheet import Sheet, SignatureColumn
from rollmark.paper.table.darkness import darkness, grey
from rollmark.paper.table.finding import NO_TABLE, Table

Floats = NDArray[np.float64]

INSET_PX = 4
MOST_HEADER_ROWS = 7
MOST_FOOTER_ROWS = 3
# Photos mostly arrive upright, so turning one over takes these log-odds, or half a unit a cell.
TURNING_OVER = 3.0
SAME_WIDTH = 0.17
FEWEST_DATES = 3


def lay_out(table: Table) -> Sheet:
    sideways = bool(_usual_gap(table.ys) > _usual_gap(table.xs))
    grid = _Grid(table.turned() if sideways else table)
    if grid.upside_down(sideways):
        grid = _Grid(grid.table.turned().turned())
    header, body = grid.header_and_body()
    signed = _Columns(grid, header, body).signed()
    if not signed:
        raise SampleError("The table has no column of signatures.")
    held = grid.held[body]
    written = (
        held[..., [Content.PRINT, Content.WRITING, Content.SIGNATURE]].sum(axis=2).mean(axis=0)
    )
    naming = [c for c in grid.columns if c not in signed and written[c] > 0.3]
    columns = [
        SignatureColumn(c, held[:, c], _names_for(c, signed, naming, grid.widths)) for c in signed
    ]
    return Sheet(grid.table, body, columns)


class _Grid:
    """What is known of every cell of a table that lies one particular way."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.held: Chances = contents(darkness(table.picture), table.xs, table.ys)
        self.widths, self.heights = np.diff(table.xs), np.diff(table.ys)
        # Margins, and the gap between two tables, lie between upright lines too.
        floored = table.floors.mean(axis=0) >= 0.45
        self.columns: list[int] = np.flatnonzero(floored & (self.widths > 4 * INSET_PX)).tolist()
        if len(self.columns) < 2:
            raise SampleError(NO_TABLE)
        self.rows = self._ruled_rows()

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

    def upside_down(self, sideways: bool) -> bool:
        printed = self.held[..., Content.PRINT] * self.lettered.sum(axis=2)
        chances = self.lettered[..., Lettering.UPSIDE_DOWN].clip(0.03, 0.97)
        # One figure reads much the same either way up.
        telling = printed * np.minimum(self.widths / np.median(self.heights) / 3, 1)
        odds = float((telling * np.log(chances / (1 - chances))).sum())
        unprinted = [c for c in self.columns if printed[self.rows, c].mean() < 0.4]
        odds += 2 * float(
            printed[self.rows[-1], unprinted].sum() - printed[self.rows[0], unprinted].sum()
        )
        # A table that is written in fills from the top.
        used = self.held[self.rows][:, self.columns, Content.BLANK].mean(axis=1) < 0.8
        odds += float(np.clip(used.argmax() - used[::-1].argmax(), -4, 4))
        return odds > (0 if sideways else max(TURNING_OVER, 0.5 * float(telling.sum())))

    def header_and_body(self) -> tuple[list[int], list[int]]:
        """Cuts the rows where those above look least like the list, and those below most."""
        rows = self.rows
        held, lettered = self.held[rows][:, self.columns], self.lettered[rows][:, self.columns]
        typical = slice(max(1, len(rows) // 4) if len(rows) > 1 else 0, None)
        usual = held[typical].mean(axis=0)
        # A single figure in a narrow cell may be taken for a box to tick.
        listed = usual[:, Content.PRINT] + np.minimum(usual[:, Content.TICK], 0.2) > 0.6
        by_hand = usual[:, Content.PRINT] + usual[:, Content.TICK] < 0.3
        numbered = listed & (lettered[typical, :, Lettering.NUMBER].mean(axis=0) > 0.6)
        signed = by_hand & (usual[:, Content.SIGNATURE] > 2 * usual[:, Content.WRITING] + 0.1)
        worded = lettered[..., Lettering.OTHER] * held[..., Content.PRINT]
        merged = self._merged()
        blank = _mean(held[:, listed, Content.BLANK])
        captions = held[:, by_hand, Content.PRINT]
        unlike = (
            1.2 * merged
            + 1.2 * _mean(worded[:, numbered])
            + 0.6 * captions.max(axis=1, initial=0)
            + 0.8 * _mean(captions)
        )
        marked = _mean(held[:, signed][..., [Content.SIGNATURE, Content.ABSENCE]].sum(axis=2))
        dated = _mean(held[:, signed, Content.WRITING]) * (signed.sum() >= FEWEST_DATES)
        sliver = self.heights[rows] < np.median(self.heights[rows]) / 2  # of a dark heading's band
        heading = unlike + 1.5 * blank + dated + 2 * sliver - 0.4 * marked - 0.5
        heading[0] += 0.4 + lettered[0, :, Lettering.SIGNATURE_HEADING] @ held[0, :, Content.PRINT]
        footing = unlike + 1.6 * blank * worded.max(axis=1) - 0.9
        first = _best_cut(heading[: min(MOST_HEADER_ROWS, len(rows) - 1)])
        last = len(rows) - _best_cut(footing[:first:-1][:MOST_FOOTER_ROWS])
        top = rows[0] - 1 if rows[0] and not first else rows[0]
        return list(range(top, rows[first])), rows[first:last]

    def _inner_walls(self) -> NDArray[np.bool_]:
        return self.table.walls[:, self.columns[1:]]

    def _merged(self) -> Floats:
        """For each ruled row, 1 if it has cells that span others."""
        walls = self._inner_walls()[self.rows]
        floors = self.table.floors[np.add(self.rows, 1)][:, self.columns]
        lacking = [(~sides & (sides.mean(axis=0) > 0.75)).sum(axis=1) for sides in (walls, floors)]
        return np.asarray(np.minimum(0.6 * lacking[0] + 0.3 * lacking[1], 1))

    def _ruled_rows(self) -> list[int]:
        """The longest stretch of rows with the same upright rules: one table of several."""
        walls = self._inner_walls()
        usual = walls.mean(axis=0) > 0.4
        ruled = _mean(walls[:, usual]) > 0.5
        even = np.abs(self.heights / np.median(self.heights) - 1) < 0.2
        stretches: list[list[int]] = []
        for row in np.flatnonzero(ruled).tolist():
            skipped = range(stretches[-1][-1] + 1, row) if stretches else None
            if (
                skipped is not None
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


@dataclass(frozen=True)
class _Columns:
    grid: _Grid
    header: list[int]
    body: list[int]

    @cached_property
    def shares(self) -> Chances:
        """(columns, contents): the share of body rows that hold each content."""
        return np.asarray(self.grid.held[self.body].mean(axis=0))

    @cached_property
    def signedness(self) -> Floats:
        """Of what people wrote in each column, the share that is signatures."""
        kinds = self.shares[:, [Content.SIGNATURE, Content.WRITING, Content.TICK, Content.PRINT]]
        return np.asarray(kinds[:, 0] / (kinds.sum(axis=1) + 0.4 / len(self.body)))

    @cached_property
    def row_height(self) -> float:
        return float(np.median(self.grid.heights[self.body]))

    @cached_property
    def open(self) -> list[int]:
        """The columns left for people to write in."""
        taken = self.shares[:, Content.PRINT] + self.shares[:, Content.TICK]
        return [
            c
            for c in self.grid.columns
            if taken[c] < 0.5 and self.grid.widths[c] > 1.1 * self.row_height
        ]

    def signed(self) -> list[int]:
        used = self.shares[:, Content.SIGNATURE] + self.shares[:, Content.ABSENCE]
        printed = self.shares[:, Content.PRINT] > 0.5
        listed = (printed & (self.grid.widths > 2 * self.row_height)).any()
        dated = [
            column
            for run in (self._dates(run, used) for run in self._even_runs())
            if len(run) >= FEWEST_DATES
            and (listed or (self.signedness[run] > 0.7).sum() > FEWEST_DATES)
            for column in run
        ]
        if dated:
            return dated
        headings = {c: self._heading(c, Lettering.SIGNATURE_HEADING) for c in self.open}
        clearest = max([0.8, *headings.values()])
        headed = [
            c
            for c, chance in headings.items()
            if chance > (0.7 if self.signedness[c] > 0.5 else clearest - 0.1)
        ]
        if not listed:
            return self._written_in(headed)
        least = 0.7 if headed else 0.45
        filled = [c for c in self.open if self.signedness[c] > least and used[c] > 0.2]
        found = sorted({*headed, *filled})
        twins = [
            c
            for c in self.open
            if used[c] > 0.2 and any(self._same_width(c, other) for other in found)
        ]
        return sorted({*found, *(c for c in twins if self.signedness[c] > 0.3)}) or self._likeliest(
            self.open
        )

    def _written_in(self, headed: list[int]) -> list[int]:
        """With no printed names, the first column that is written in holds them."""
        written = [c for c in self.open if self.shares[c, Content.BLANK] < 1 - 0.7 / len(self.body)]
        rest = [c for c in self.open if c not in written[:1]] if len(written) > 1 else self.open
        if headed:
            return headed
        best = self._likeliest(rest)
        alike = [
            c
            for c in rest
            if self.signedness[c] > 0.75 and all(self._same_width(c, b) for b in best)
        ]
        return sorted(
            {*best, *(c for c in alike if self.signedness[c] > 0.9 * self.signedness[best[0]])}
        )

    def _likeliest(self, columns: list[int]) -> list[int]:
        """The column with most signatures or, on an unused sheet, the last empty one."""
        if not columns:
            return []
        best = max(columns, key=lambda c: self.signedness[c])
        empty = [c for c in columns if self.shares[c, [Content.BLANK, Content.ABSENCE]].sum() > 0.9]
        return empty[-1:] if empty and self.signedness[best] < 0.2 else [best]

    def _even_runs(self) -> list[list[int]]:
        """Open columns side by side, of about one width."""
        runs: list[list[int]] = []
        for column in self.open:
            widths = self.grid.widths[runs[-1] if runs and runs[-1][-1] == column - 1 else []]
            if len(widths) and 0.6 < self.grid.widths[column] / np.median(widths) < 1.6:
                runs[-1].append(column)
            else:
                runs.append([column])
        return runs

    def _dates(self, run: list[int], used: Chances) -> list[int]:
        """The date columns, from the first in use to the last that is in use or dated."""
        numbered = [c for c in run if self._heading(c, Lettering.NUMBER) > 0.6]
        in_use = [
            c for c in run if used[c] > 0.25 and used[c] > self.shares[c, Content.WRITING] / 2
        ]
        by_hand = self.grid.held[self.header][..., [Content.WRITING, Content.SIGNATURE]].sum(axis=2)
        dated = [c for c in run if by_hand[:, c].max(initial=0) > 0.6]
        if len(run) < 2 * FEWEST_DATES:  # crosses beside two signature columns are ticks
            in_use = [c for c in in_use if self.shares[c, Content.SIGNATURE] > 0.1]
        if len(numbered) < max(FEWEST_DATES, len(in_use) / 2):
            numbered = []
        if not in_use and not numbered:
            return []
        first = min(in_use + numbered)
        if in_use and in_use[0] == first + 1 and not set(range(first, first + 3)) <= set(numbered):
            first += 1  # a caption that was taken for a number
        return list(range(first, max(in_use + numbered + dated) + 1))

    def _heading(self, column: int, kind: Lettering) -> float:
        return float(self.grid.lettered[self.header, column, kind].max(initial=0))

    def _same_width(self, column: int, other: int) -> bool:
        return bool(abs(self.grid.widths[column] / self.grid.widths[other] - 1) < SAME_WIDTH)


def _names_for(
    column: int, signed: list[int], naming: list[int], widths: NDArray[np.int64]
) -> tuple[int, ...]:
    """The columns that name a signature column's rows: to its left, or right if mirrored."""
    groups = [tuple(group) for _, group in groupby(naming, lambda c: sum(s < c for s in signed))]
    left = [group for group in groups if group[-1] < column][-1:]
    right = [group for group in groups if group[0] > column][:1]
    if left and right:
        between = [c for c in signed if left[0][-1] < c < right[0][0]]
        mirrored = right[0][0] > signed[-1] and len(between) % 2 == 0
        alike = 0.6 < widths[list(right[0])].sum() / widths[list(left[0])].sum() < 1.6
        if mirrored and alike and between.index(column) >= len(between) / 2:
            return right[0]
    return (left or right or [()])[0]


def _usual_gap(levels: list[int]) -> float:
    """The typical gap between rules, weighted by size so that a few slivers do not count."""
    gaps = np.diff(levels)
    return float(np.median(np.repeat(gaps, gaps)))


def _mean(values: NDArray[np.floating] | NDArray[np.bool_]) -> Floats:
    """The mean of each row, or 0 where there are no columns."""
    return np.asarray(values.sum(axis=1) / max(values.shape[1], 1), float)


def _best_cut(gains: Floats) -> int:
    """How many of these to take from the start, for the greatest sum."""
    return int(np.argmax(np.r_[0, np.cumsum(gains)]))
