"""Pictures of a sheet and its parts, for people to look at."""

import cv2
import numpy as np

from rollmark.paper.cells.extraction import cell_box
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.samples import Image

COLOURS = {
    "signed": (70, 150, 20),
    "blank": (150, 150, 150),
    "absent-mark": (50, 35, 200),
    "unsure": (0, 160, 245),
}


def coloured_png(sheet: Sheet) -> bytes:
    """The flattened table, with each signature cell in the colour of its state."""
    tinted = sheet.table.picture.copy()
    for c, column in enumerate(sheet.columns):
        for r, state in enumerate(column.states):
            x, y, width, height = cell_box(sheet, (c, r))
            cv2.rectangle(
                tinted, (x + 2, y + 2), (x + width - 2, y + height - 2), COLOURS[state], -1
            )
    return cv2.imencode(".png", cv2.addWeighted(sheet.table.picture, 0.7, tinted, 0.3, 0))[
        1
    ].tobytes()


def cell_picture(sheet: Sheet, place: Place) -> Image:
    """The cell, with a little of the rows above and below, where a signature may spill."""
    x, y, width, height = cell_box(sheet, place)
    reach = height // 3
    return sheet.table.picture[
        max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach
    ]


def names_picture(sheet: Sheet, names: tuple[int, ...], row: int) -> Image:
    """The cells that say whose a body row is, or else its first signature."""
    return np.hstack(
        [sheet.table.cell(sheet.rows[row], c) for c in names or [sheet.columns[0].place]]
    )
