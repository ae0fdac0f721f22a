"""A picture of a sheet, for people to look at."""

import cv2

from rollmark.paper.cells.extraction import cell_box
from rollmark.paper.cells.sheet import Sheet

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
