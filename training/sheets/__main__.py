"""Trains a sheet network on invented examples, and ships it."""

import argparse
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from rollmark.paper.cells import contents as cells
from rollmark.paper.cells import lettering, shapes
from training.sheets import examples, networks
from training.sheets.writers import real_hands


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.sheets", description=__doc__)
    parser.add_argument("network", choices=["cells", "lettering", "shapes"])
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
    if options.network == "cells":
        build, shipped = networks.cell_network, cells.NETWORK
        hands = real_hands(options.data, held_out=False)
        scraps = options.examples // (examples.ROWS * examples.COLUMNS)
        made = (zip(*examples.cell_examples(hands, rng), strict=True) for _ in range(scraps))
        pairs = [pair for scrap in made for pair in scrap]
    elif options.network == "shapes":
        build, shipped = networks.shape_network, shapes.NETWORK
        hands = real_hands(options.data, held_out=False)
        pairs = [examples.shape_example(hands, rng) for _ in range(options.examples)]
    else:
        build, shipped = networks.lettering_network, lettering.NETWORK
        pairs = [examples.lettering_example(rng) for _ in range(options.examples)]
    views, labels = (np.array(part) for part in zip(*pairs, strict=True))
    del pairs
    network = build()
    if options.weights.is_file():
        network.load_weights(options.weights)
    networks.learn(network, views, labels, options.steps, options.rate)
    network.save_weights(options.weights)
    networks.export(build, options.weights, shipped)


if __name__ == "__main__":
    main()
