"""Trains a sheet network on invented examples, and ships it."""

import argparse
from itertools import count
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from rollmark.paper.cells import contents as cells
from rollmark.paper.cells import lettering, shapes
from rollmark.paper.table import turning
from training.sheets import examples, networks
from training.sheets.writers import real_hands

NETWORKS = {
    "cells": (networks.cell_network, examples.cell_examples, cells.NETWORK),
    "shapes": (networks.shape_network, examples.shape_examples, shapes.NETWORK),
    "lettering": (networks.lettering_network, examples.lettering_examples, lettering.NETWORK),
    "turns": (networks.turn_network, examples.turn_examples, turning.NETWORK),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.sheets", description=__doc__)
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument(
        "weights", type=Path, help="a .weights.h5 file to continue from and save to"
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--examples", type=int, default=72_000)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--rate", type=float, default=4e-3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    keras.utils.set_random_seed(options.seed)
    keras.config.set_dtype_policy("mixed_bfloat16")
    rng = np.random.default_rng(options.seed)
    build, draw, shipped = NETWORKS[options.network]
    hands = real_hands(options.data, "learning")
    drawn = (example for _ in count() for example in draw(hands, rng))
    network = build()
    if options.weights.is_file():
        network.load_weights(options.weights)
    for report in networks.learn(network, drawn, options.examples, options.steps, options.rate):
        network.save_weights(options.weights)
        print(report, flush=True)
    networks.export(build, options.weights, shipped)


if __name__ == "__main__":
    main()
