"""Fits how the cell and shape networks combine, on hands new to both. Run it after either."""

import argparse
import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from rollmark.errors import SampleError
from rollmark.models.weights import SHIPPED
from rollmark.paper.cells import shapes
from rollmark.paper.cells.contents import Chances, Content
from rollmark.paper.cells.extraction import lift_ink
from rollmark.paper.cells.layout import lay_out
from rollmark.paper.table.finding import find_table
from training.sheets import fonts, layouts
from training.sheets.camera import photographed
from training.sheets.hands import Hands
from training.sheets.writers import real_hands

SHEETS_EACH = 16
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


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.sheets.blending", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    hands = real_hands(parser.parse_args().data, "calibration")
    cues, truths = zip(*inked_cells(hands), strict=True)
    costs = [COSTLIER.get(truth, 1) for truth in truths]
    model = LogisticRegression(C=0.1, max_iter=1000).fit(cues, truths, sample_weight=costs)
    fitted = {
        "contents": model.classes_.tolist(),
        "weights": model.coef_.round(3).tolist(),
        "offsets": model.intercept_.round(3).tolist(),
    }
    (SHIPPED / f"{shapes.BLEND}.json").write_text(json.dumps(fitted) + "\n")


if __name__ == "__main__":
    main()
