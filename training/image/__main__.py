"""Remakes every weight of the signature image verifier from a data folder."""

import argparse
import json
from pathlib import Path

import keras
import numpy as np

from rollmark.models.signature.image import ImageMatcher
from rollmark.models.signature.image.embedding import CROWD, NAME, NETWORK, PROJECTION
from rollmark.models.signature.image.ink import canvas, spread_out
from rollmark.models.weights import SHIPPED, cache_folder
from training.image.batches import pupils
from training.image.calibration import REFERENCE_COUNTS, calibrate
from training.image.crowd import make_crowd
from training.image.export import export
from training.image.hinges import fit_projection
from training.image.learning import learn
from training.image.network import pretrained
from training.image.photos import off_a_sheet
from training.image.trials import cases, trials
from training.image.writers import DUTCH, split, writers

STEPS = 6500


def train(data: Path, steps: int, precision: str) -> None:
    keras.utils.set_random_seed(0)
    network = pretrained(precision)
    checkpoint = cache_folder() / f"{NAME}-{steps}-steps.npz"
    learners = pupils(data)
    for step, loss in learn(network, learners, steps, checkpoint):
        if step % 100 == 0:
            print(f"Step {step} of {steps}: loss {loss:.3f}", flush=True)
    export(network, (canvas(spread_out(pupil.genuine[0][0])) for pupil in learners), NETWORK)
    checkpoint.unlink()


def fit_scoring(data: Path) -> None:
    matcher, learners = ImageMatcher(), split(data, "learning")
    np.save(PROJECTION, fit_projection(learners))
    np.save(CROWD, make_crowd(learners, matcher))
    unseen = split(data, "calibration")
    clean, spoilt = (
        [trial for count in REFERENCE_COUNTS for trial in trials(seen, count)]
        for seen in (list(cases(unseen, matcher, camera)) for camera in (None, off_a_sheet))
    )
    dutch = list(cases(writers(data, DUTCH), matcher))
    numbers = calibrate(clean, spoilt, [t for n in REFERENCE_COUNTS for t in trials(dutch, n)])
    (SHIPPED / f"{NAME}.json").write_text(json.dumps(numbers, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.image", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS, help="0 keeps the shipped network")
    parser.add_argument("--precision", choices=["float32", "mixed_bfloat16"], default="float32")
    options = parser.parse_args()
    if options.steps:
        train(options.data, options.steps, options.precision)
    fit_scoring(options.data)


if __name__ == "__main__":
    main()
