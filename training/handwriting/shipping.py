"""Fits the model to everyone and writes its two files."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from rollmark.models.handwriting.model import NAME, WEIGHTS, Model
from rollmark.models.handwriting.texture import Vocabulary
from training.handwriting.fitting import fit_metric, fit_population
from training.handwriting.pages import DRIFTED_BLACK_AND_WHITE, SCANNED, Page
from training.handwriting.results import page_results
from training.handwriting.trials import fit_heads


def write_weights(pages: Sequence[Page], vocabularies: dict[str, Vocabulary]) -> None:
    arrays = Model(vocabularies, fit_metric(pages), fit_population(pages)).arrays()
    small = {n: a.astype(np.float32) if a.dtype.kind == "f" else a for n, a in arrays.items()}
    np.savez_compressed(WEIGHTS, **small)


def write_calibration(known: np.ndarray, strange: np.ndarray) -> None:
    """With the measured error rates that each report quotes."""
    with np.load(WEIGHTS) as arrays:
        digest = hashlib.sha256(arrays["metric.axes"].tobytes()).hexdigest()
    calibration = {
        "model_id": f"handwriting-{digest[:12]}",
        "heads": fit_heads(known, strange),
        "measured": [
            row
            for row in page_results(known, strange)
            if (row.get("enrolled"), row.get("references")) == (SCANNED, 1)
            and row["probe"] != DRIFTED_BLACK_AND_WHITE
        ],
    }
    WEIGHTS.with_name(f"{NAME}.json").write_text(json.dumps(calibration) + "\n", encoding="utf-8")
