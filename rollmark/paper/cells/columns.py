"""Chooses the columns of a list that are signed in, by their headings and by what they hold."""

from bisect import bisect
from functools import partial
from itertools import groupby, product

import numpy as np

from rollmark.paper.cells.contents import MARKS, Content
from rollmark.paper.cells.grid import FEWEST_DATES, Grid
from rollmark.paper.cells.lettering import Lettering
from rollmark.paper.cells.lists import Lists

SAME_WIDTH = 0.17
NAMING_WIDTH = 0.5  # of the widest names; less is such as a "Time out", and starts no new list
HANDWRITING = [Content.SIGNATURE, Content.WRITING]


class Columns:
    """Twin columns of lists side by side share their evidence: one list may be all but empty."""

    def __init__(self, grid: Grid, header: list[int], body: list[int], lists: Lists) -> None:
        self._grid, self._header, self._lists = grid, header, lists
        self._one_row = 1 / len(body)
        # (columns, contents): the share of body rows that hold each content.
        shares = grid.held[body].mean(axis=0)
        headings = grid.lettered[header, :, Lettering.SIGNATURE_HEADING]
        # The lecturer's own "Signature" is in a box above the row of headings.
        self._headed = headings[-2:].max(axis=0, initial=0)
        for twins in np.transpose(lists):
            shares[twins] = shares[twins[shares[twins, Content.BLANK].argmin()]]
            self._headed[twins] = self._headed[twins].mean()
        self._shares, self._used = shares, shares[:, MARKS].sum(axis=1)
        present = shares[:, Content.SIGNATURE] + shares[:, Content.PRESENT]
        other = shares[:, [Content.WRITING, Content.TICK, Content.PRINT]].sum(axis=1)
        # Of what people wrote in each column, the share that is signatures.
        self._signedness = present / (present + other + 0.4 * self._one_row)
        self._rows_wide = grid.widths / grid.row_height
        entries = 1 - shares[:, Content.BLANK]
        self._printed = shares[:, Content.PRINT] > np.maximum(0.5 * entries, 1.5 * self._one_row)
        self._listed = bool((self._printed & (self._rows_wide > 2)).any())
        boxed = shares[:, Content.PRINT] + shares[:, Content.TICK] > 0.5
        boxed &= (self._headed < 0.7) | (self._rows_wide < 2)
        self._free = [c for c in grid.columns if not self._printed[c] and not boxed[c]]
        self._ticked = [c for c in grid.columns if boxed[c] and shares[c, Content.PRINT] < 0.25]

    def evident(self, besides: list[int]) -> list[int]:
        """The columns that a date, a heading or their signatures show to be signed in."""
        free = [c for c in self._free if c not in besides]
        dated = [
            column
            for run in map(self._dates, self._grid.even_runs(free))
            if len(run) >= FEWEST_DATES
            and (self._listed or (self._signedness[run] > 0.7).sum() > FEWEST_DATES)
            for column in run
        ]
        if dated:
            return dated
        roomy = [c for c in self._roomy() if c not in besides]
        clearest = max([0.8, *self._headed[roomy]])
        headed = [
            c
            for c in roomy
            if self._headed[c] > (0.7 if self._signedness[c] > 0.5 else clearest - 0.1)
        ]
        if not self._listed:
            return self._with_twins(headed or self._signed_among_writing(roomy))
        least = 0.7 if headed else 0.45
        well_used = [c for c in roomy if self._used[c] > 0.2]
        found = [*headed, *(c for c in well_used if self._signedness[c] > least)]
        found = found or self._most_signed(roomy)
        alike = [
            c
            for c in roomy
            if self._signedness[c] > (0.3 if c in well_used else 0.6)
            and any(self._same_width(c, other) for other in found)
        ]
        return self._with_twins(found + alike)

    def written_in(self) -> list[int]:
        """Where nobody is asked to sign, the first column of each list that people fill in."""
        least = 0.3 if self._listed else 0.7 * self._one_row
        roomy = self._roomy()
        written = [c for c in roomy if self._shares[c, HANDWRITING].sum() > least]
        # Beside printed names, an empty column may be the one to sign and the writing be marks.
        in_doubt = self._listed and written != roomy
        return [] if in_doubt else self._with_twins(written[:1])

    def unsigned(self) -> list[int]:
        """On a printed list that bears no signature and no other writing, the last empty column."""
        roomy = self._roomy()
        others = self._shares[self._free][:, [*HANDWRITING, Content.TICK, Content.PRESENT]]
        written = others.sum(axis=1).max(initial=0) > 0.7 * self._one_row
        if not self._listed or written or self._ticked:
            return []
        return self._with_twins(
            sorted(roomy, key=lambda c: self._used[c] > 0.7 * self._one_row)[-1:]
        )

    def names_for(self, column: int, signed: list[int]) -> tuple[int, ...]:
        """The columns that say whose a signature column's rows are."""
        widths = self._grid.widths
        written = self._shares[:, [Content.PRINT, *HANDWRITING]].sum(axis=1) > 0.3
        mine = next((each for each in self._lists if column in each), self._grid.columns)
        others = sorted(c for c in mine if c not in signed)
        # A list with only a row or two in use has its names where it has most room.
        widest = sorted(others, key=lambda c: widths[c])[-1:]
        naming = [c for c in others if (written | self._printed)[c]] or widest
        groups = [list(group) for _, group in groupby(naming, partial(bisect, signed))]
        least = NAMING_WIDTH * max((widths[group].sum() for group in groups), default=0)
        groups = [group for group in groups if widths[group].sum() >= least]
        # The nearest group between signature columns: on the left, or right if none or mirrored.
        left = [group for group in groups if group[0] < column][::-1]
        right = [group for group in groups if group[0] > column]
        return tuple(next(iter(right + left if mine[0] > mine[-1] else left + right), ()))

    def _roomy(self) -> list[int]:
        """The free columns that are wide enough to sign in, or that hold a roll call."""
        called = self._shares[:, Content.PRESENT] > 0.3
        return [c for c in self._free if self._rows_wide[c] > 1.1 or called[c]]

    def _with_twins(self, columns: list[int]) -> list[int]:
        twins = (each for each in zip(*self._lists, strict=True) if set(each) & set(columns))
        return sorted(set(columns).union(*twins))

    def _signed_among_writing(self, roomy: list[int]) -> list[int]:
        """With no printed names, the first column that is written in holds them."""
        written = [c for c in roomy if self._shares[c, Content.BLANK] < 1 - 0.7 * self._one_row]
        names = self._with_twins(written[:1]) if len(written) > 1 else []
        rest = [c for c in roomy if c not in names]
        best = self._most_signed(rest)
        return best + [
            c
            for c, other in product(rest, best)
            if self._signedness[c] > max(0.75, 0.9 * self._signedness[other])
            and self._same_width(c, other)
        ]

    def _most_signed(self, columns: list[int]) -> list[int]:
        best = sorted(columns, key=lambda c: self._signedness[c])[-1:]
        return [c for c in best if self._signedness[c] > 0.2]

    def _dates(self, run: list[int]) -> list[int]:
        """The date columns, from the first in use to the last that is in use or dated."""
        used, shares = self._used, self._shares
        numbers = self._grid.lettered[self._header, :, Lettering.NUMBER].max(axis=0, initial=0)
        numbered = [c for c in run if numbers[c] > 0.6]
        in_use = [c for c in run if used[c] > 0.25 and used[c] > shares[c, Content.WRITING] / 2]
        by_hand = self._grid.held[self._header][..., HANDWRITING].sum(axis=2)
        dated = [c for c in run if by_hand[:, c].max(initial=0) > 0.6]
        if len(run) < 2 * FEWEST_DATES:  # crosses beside two signature columns are ticks
            in_use = [c for c in in_use if used[c] - shares[c, Content.ABSENCE] > 0.1]
        if len(numbered) < max(FEWEST_DATES, len(in_use) / 2):
            numbered = []
        if not in_use and not numbered:
            return []
        first = min(in_use + numbered)
        if in_use and in_use[0] == first + 1 and not set(range(first, first + 3)) <= set(numbered):
            first += 1  # a caption that was taken for a number
        return list(range(first, max(in_use + numbered + dated) + 1))

    def _same_width(self, column: int, other: int) -> bool:
        return bool(abs(self._grid.widths[column] / self._grid.widths[other] - 1) < SAME_WIDTH)
