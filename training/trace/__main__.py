"""Remakes the pen-trace networks and their calibration from a data folder."""

import argparse
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from rollmark.models.signature.trace.matcher import NAME, NETWORKS, network_file
from rollmark.models.weights import SHIPPED, calibration
from training.trace.blending import blend_trials, fit_blend
from training.trace.combination import fit_combinations
from training.trace.episodes import Hand
from training.trace.learning import train
from training.trace.trials import fold_trials
from training.trace.writers import Writer, read_writers

STAGES = ("networks", "combination", "blend")


def _folds(doing: str) -> Iterable[int]:
    return track(range(NETWORKS), doing, console=Console(stderr=True))


def _networks(writers: list[Writer], steps: int) -> None:
    rng = np.random.default_rng(0)
    hands = [(writer.fold, Hand.of(writer, rng)) for writer in writers]
    for fold in _folds("Training"):
        network = train([hand for own, hand in hands if own != fold], steps, seed=fold)
        network.export(SHIPPED / network_file(fold))


def _combination(writers: list[Writer]) -> None:
    trials = [each for fold in _folds("Comparing") for each in fold_trials(writers, fold)]
    weights = b"".join((SHIPPED / network_file(fold)).read_bytes() for fold in range(NETWORKS))
    _save(
        model_id=f"{NAME}-{hashlib.sha256(weights).hexdigest()[:8]}",
        combinations=fit_combinations(trials).round(4).tolist(),
    )


def _save(**changed: object) -> None:
    (SHIPPED / f"{NAME}.json").write_text(json.dumps(calibration(NAME) | changed) + "\n")
    calibration.cache_clear()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.trace", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--start", choices=STAGES, default=STAGES[0], help="keep earlier stages")
    parser.add_argument("--steps", type=int, default=800, help="for each member of each network")
    options = parser.parse_args()
    torch.set_num_threads(1)
    stages = STAGES[STAGES.index(options.start) :]
    writers = read_writers(options.data)
    if "networks" in stages:
        _networks(writers, options.steps)
    if "combination" in stages:
        _combination(writers)
    _save(with_image=fit_blend([both for _, both in blend_trials(writers)]))


if __name__ == "__main__":
    main()
