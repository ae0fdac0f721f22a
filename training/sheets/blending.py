"""Fits how the cell and shape networks combine, on hands new to both. Run it after either."""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.sheet_site import scratch_site
from rollmark.errors import SampleError
from rollmark.models.weights import SHIPPED
from rollmark.paper.cells import shapes
from rollmark.paper.cells.contents import Chances, Content
from rollmark.paper.cells.extraction import lift_ink
from rollmark.paper.cells.layout import lay_out
from rollmark.paper.cells.own_page import own_sheet
from rollmark.paper.form import SIGN_IN, SIGN_IN_ROWS
from rollmark.paper.table.finding import find_table
from training.image.writers import Writer, read_ink, split
from training.sheets import filling, fonts, layouts
from training.sheets.camera import photographed
from training.sheets.hands import Hands
from training.sheets.own_pages import sign, sign_in_cell
from training.sheets.page import Page, Pen, Rect
from training.sheets.scrawls import Scrawl
from training.sheets.words import NOTES, pick
from training.sheets.writers import real_hands

SHEETS_EACH = 16
OWN_PAGES = 48
OWN_SHARES = (0.76, 0.08, 0.1, 0.02, 0.04, 0)  # of `filling.KINDS`
WHOLE_SHARE = 0.7  # of signatures on those pages; the rest are shortened, as in small cells
# Taking either for a signature marks a student who may not have come.
COSTLIER = {Content.STRUCK: 3, Content.WRITING: 2}


def inked_cells(hands: Hands) -> Iterator[tuple[Chances, Content]]:
    """The cues and the truth, on whole sheets, where each content is as common as in life."""
    for layout, seed in product(layouts.TUNED_ON, range(SHEETS_EACH)):
        invented = layouts.drawn(layout, hands, fonts.PRINTED, seed)
        try:
            sheet = lay_out(find_table(photographed(invented.picture, invented.rng)))
        except SampleError:
            continue
        aligned = [len(c.held) for c in sheet.columns] == list(map(len, invented.columns))
        if aligned and not sheet.columns[0].filled_in and (inks := lift_ink(sheet)):
            truths = (invented.columns[column][row] for column, row in inks)
            yield from zip(shapes.cues(sheet, inks), truths, strict=True)


def own_cells(hands: Hands, writers: Sequence[Writer]) -> Iterator[tuple[Chances, Content]]:
    """The same on Rollmark's own pages."""
    rng = np.random.default_rng(0)
    with scratch_site(SIGN_IN.students, rng) as site:
        for _ in range(OWN_PAGES):
            page = site.sign_in_page()
            cells = map(sign_in_cell, range(SIGN_IN.students))
            truths = [_fill(page, cell, hands, pick(rng, writers)) for cell in cells]
            with suppress(SampleError):
                if sheet := own_sheet(photographed(page.pixels, rng)):
                    inks = lift_ink(sheet)
                    held = (truths[column * SIGN_IN_ROWS + row] for column, row in inks)
                    yield from zip(shapes.cues(sheet, inks), held, strict=True)


def _fill(page: Page, cell: Rect, hands: Hands, writer: Writer) -> Content:
    rng, pen = page.rng, Pen.any(page.rng, red=0.3)
    kind = Content(rng.choice(filling.KINDS, p=OWN_SHARES))
    match kind:
        case Content.SIGNATURE if rng.random() < WHOLE_SHARE:
            sign(page, cell, Scrawl.traced(read_ink(pick(rng, writer.genuine)).lines))
        case Content.SIGNATURE:
            sign(page, cell, hands.signature(rng))
        case Content.ABSENCE:
            page.write(filling.absence(rng, hands, cell), pen)
        case Content.WRITING:
            filling.write_in(page, hands.text(rng, pick(rng, NOTES)), cell, pen)
        case Content.STRUCK:
            filling.strike(page, hands, cell, 1, pen)
    return kind


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.sheets.blending", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    hands = real_hands(data, "calibration")
    fit(shapes.BLEND, inked_cells(hands))
    fit(shapes.OWN_BLEND, own_cells(hands, split(data, "calibration")))


def fit(name: str, examples: Iterator[tuple[Chances, Content]]) -> None:
    cues, truths = zip(*examples, strict=True)
    costs = [COSTLIER.get(truth, 1) for truth in truths]
    model = LogisticRegression(C=0.1, max_iter=1000).fit(cues, truths, sample_weight=costs)
    fitted = {
        "contents": model.classes_.tolist(),
        "weights": model.coef_.round(3).tolist(),
        "offsets": model.intercept_.round(3).tolist(),
    }
    (SHIPPED / f"{name}.json").write_text(json.dumps(fitted) + "\n")


if __name__ == "__main__":
    main()
