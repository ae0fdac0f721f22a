"""Remakes the pen-trace networks and their calibration from a data folder."""

import argparse
import hashlib
import json
from pathlib import Path

import torch

from rollmark.models.signature.trace.matcher import NAME, network_file
from rollmark.models.weights import SHIPPED, open_network
from training.trace.combination import compare_fold, fit_combinations
from training.trace.network import export, train
FOLDS = 4
from training.trace.writers import read_writers

def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.trace", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    writers = read_writers(options.data)
    compared = []
    digest = hashlib.sha256()
    for fold in range(FOLDS):
        path = SHIPPED / network_file(fold)
        export(train([w for w in writers if w.fold != fold], options.steps, fold), path)
        digest.update(path.read_bytes())
        compared += compare_fold([w for w in writers if w.fold == fold], open_network(path), fold)
    import pickle; pickle.dump(compared, open('/tmp/trace/compared.pkl','wb'))
    numbers = {
        "model_id": f"{NAME}-{digest.hexdigest()[:8]}",
        "combinations": fit_combinations(compared),
        "with_image": {"trace": 1, "image": 0, "offset": 0},
    }
    (SHIPPED / f"{NAME}.json").write_text(json.dumps(numbers) + "\n")
main()
