"""Finds lists that stand side by side, by columns that repeat or mirror each other."""

from collections.abc import Iterator
from functools import cache
from itertools import product

import cv2
import numpy as np

from rollmark.paper.cells.contents import MARKS, Content
from rollmark.paper.cells.grid import INSET_PX, Floats, Grid
from rollmark.paper.cells.lettering import view
from rollmark.paper.table.darkness import grey

Lists = list[list[int]]  # each list's columns, with those that do the same job at the same place

MOST_LISTS = 4
MOST_COLUMNS = 8  # in each
MOST_UNLIKENESS = 0.27  # of twin columns on average; a width that differs by a third costs this
MOST_OF_ANY = 0.9
LEFT_OUT = 0.15  # the cost of a column that belongs to no list
HEADINGS = 0.35  # the cost of two that differ, and the gain of two that look the same


def lists_in(grid: Grid, header: list[int], body: list[int]) -> Lists:
    """One list of every column, if nothing repeats."""
    held = grid.held[body].argmax(axis=2)
    kinds = [[Content.PRINT], [Content.WRITING], MARKS, [Content.TICK]]
    counts = np.stack([np.isin(held, kind).sum(axis=0) for kind in kinds], axis=1)
    # An empty column has no share of any kind, and so is unlike none.
    printed, written, marked, ticked = (counts / (counts.sum(axis=1, keepdims=True) + 0.5)).T
    naming = (printed > 0.5) | (written > 0.35)

    # The row above the list may be the last of some header boxes, which have walls of their own.
    headed = bool(header) and grid.table.walls[header[-1], grid.columns[1:]].all()

    @cache
    def heading(column: int) -> Floats | None:
        if not headed or grid.held[header[-1], column, Content.BLANK] > 0.5:
            return None
        cell = view(grey(grid.table.cell(header[-1], column, INSET_PX)))
        soft = cv2.GaussianBlur(cell.astype(float), (0, 0), 2).ravel()
        return np.asarray((soft - soft.mean()) / (soft.std() + 1))

    @cache
    def unlikeness(a: int, b: int) -> float:
        cost = abs(float(np.log(grid.widths[a] / grid.widths[b])))
        narrower = min(a, b, key=lambda column: grid.widths[column])
        if grid.table.walls[body, narrower : narrower + 2].mean() < 0.6:  # the photo's edge cut it
            cost = min(cost, 0.2)
        for one, other in ((a, b), (b, a)):
            cost += printed[one] * (written[other] + marked[other]) * 2
            cost += marked[one] * (written[other] + ticked[other] / 2)
        first, second = heading(a), heading(b)
        if first is not None and second is not None:
            cost += float(np.interp(np.mean(first * second), (0.5, 0.9), (HEADINGS, -HEADINGS)))
        return cost - 0.2 * float(printed[a] * printed[b] + ticked[a] * ticked[b])

    def cost(lists: Lists) -> float:
        twins = np.transpose(lists)
        named = naming[twins].any(axis=1)
        wide = grid.widths[twins].min(axis=1) > 0.8 * grid.row_height
        if not named.any() or not (wide & (printed[twins].mean(axis=1) < 0.5)).any():
            return np.inf
        left_out = [column for column in grid.columns if column not in twins]
        costs = [unlikeness(first, other) for first, *others in twins.tolist() for other in others]
        if max(costs) > MOST_OF_ANY:
            return np.inf
        return float(np.mean(costs) + np.sum(LEFT_OUT + marked[left_out]) - 0.01 * len(lists))

    best = min(_partitions(grid.columns), key=cost, default=None)
    return best if best and cost(best) < MOST_UNLIKENESS else [grid.columns]


def _partitions(columns: list[int]) -> Iterator[Lists]:
    """With or without a spare column before, between and after the lists."""
    for count, before, between, after in product(range(2, MOST_LISTS + 1), *3 * [(0, 1)]):
        size, rest = divmod(len(columns) - before - after - between * (count - 1), count)
        if not rest and 2 <= size <= MOST_COLUMNS:
            lists = [columns[before + n * (size + between) :][:size] for n in range(count)]
            yield lists
            if count == 2:
                yield [lists[0], lists[1][::-1]]
