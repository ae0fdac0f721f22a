"""Teaches the network to put a writer's signatures closer together than any forgery of them."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from numpy.typing import NDArray

from rollmark.models.signature.image.places import SHIFT_COST, ink_shares
from rollmark.models.signature.image.scoring import FLOOR
from training.image.batches import FORGED, GENUINE, MIRRORS, WRITERS, Pupil, batches
from training.image.network import VECTOR_SIZE

LEARNING_RATE = 2e-3
WARMUP_STEPS = 100
CHECKPOINT_STEPS = 100
GROUP = GENUINE + FORGED


def _pairs() -> NDArray[np.int64]:
    """Pairs of rows in a batch, and whether one hand wrote both."""
    pairs = []
    for start in range(0, WRITERS * GROUP, GROUP):
        for one, other in itertools.combinations(range(GROUP), 2):
            if one < GENUINE:
                pairs.append((start + one, start + other, other < GENUINE))
        pairs.append((start, (start + GROUP) % (WRITERS * GROUP), False))
    return np.array(pairs).T


FIRST, SECOND, SAME_HAND = _pairs()
TRUE, FALSE = np.flatnonzero(SAME_HAND), np.flatnonzero(SAME_HAND == 0)
SAME_WRITER = FIRST[TRUE, None] // GROUP == FIRST[FALSE] // GROUP
# Genuine pairs must be closer than false ones within a writer and, half as much, across writers.
RANKING_WEIGHTS = (SAME_WRITER / SAME_WRITER.sum() + 0.5 / SAME_WRITER.size).astype(np.float32)


def _best_matches(places: NDArray[np.float32]) -> NDArray[np.int64]:
    """(2 ways, pairs, places): where each place finds its match in the pair's other signature."""
    tables = (places[a] @ places[b].T - SHIFT_COST for a, b in zip(FIRST, SECOND, strict=True))
    return np.stack([(table.argmax(axis=1), table.argmax(axis=0)) for table in tables], axis=1)


def _place_distances(places: tf.Tensor, shares: tf.Tensor) -> tf.Tensor:
    """The run-time place distance of each pair, with gradients through the best matches only."""
    count = len(SHIFT_COST)
    best = tf.numpy_function(_best_matches, [tf.stop_gradient(places)], tf.int64)
    best = tf.ensure_shape(best, (2, len(FIRST), count))
    sources, targets = np.stack([FIRST, SECOND]), np.stack([SECOND, FIRST])
    matched = tf.gather(
        tf.reshape(places, (-1, places.shape[-1])), best + targets[..., None] * count
    )
    shifts = tf.gather(SHIFT_COST.ravel(), best + np.arange(count) * count)
    gaps = 1 - ops.sum(tf.gather(places, sources) * matched, axis=-1) + shifts
    return ops.sum(gaps * tf.gather(shares, sources), axis=(0, 2)) / 2


def _ranking_loss(distances: tf.Tensor, sharpness: float) -> tf.Tensor:
    logs = ops.log(distances + FLOOR)
    gaps = tf.gather(logs, TRUE)[:, None] - tf.gather(logs, FALSE)
    return ops.sum(ops.softplus(sharpness * gaps + 1) * RANKING_WEIGHTS)


def learn(
    network: keras.Model, pupils: list[Pupil], steps: int, checkpoint: Path
) -> Iterator[tuple[int, float]]:
    """Trains in place, from the checkpoint if there is one, yielding each step and its loss."""
    # One class for each writer's own signatures and one for the forgeries of them.
    shape = (len(pupils) * len(MIRRORS) * 2, VECTOR_SIZE)
    classes = keras.Variable(keras.random.normal(shape, stddev=0.02), dtype="float32")
    variables = [*network.trainable_variables, classes]
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - WARMUP_STEPS, warmup_target=LEARNING_RATE, warmup_steps=WARMUP_STEPS
    )
    optimiser = keras.optimizers.AdamW(rate, weight_decay=0.05)
    optimiser.build(variables)
    state = [*network.weights, classes, *optimiser.variables]
    if checkpoint.is_file():
        with np.load(checkpoint) as stored:
            for variable, values in zip(state, stored.values(), strict=True):
                variable.assign(values)

    @tf.function(autograph=False)
    def step(canvases: tf.Tensor, shares: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            vectors, places = network(canvases, training=True)
            truth = ops.one_hot(targets, shape[0], dtype="float32")
            logits = 20 * (vectors @ ops.transpose(ops.normalize(classes)) - 0.1 * truth)
            cosines = ops.sum(tf.gather(vectors, FIRST) * tf.gather(vectors, SECOND), axis=1)
            loss = (
                0.1 * ops.mean(ops.categorical_crossentropy(truth, logits, from_logits=True))
                + 0.3 * _ranking_loss(1 - cosines, 3)
                + _ranking_loss(_place_distances(places, shares), 10)
            )
        optimiser.apply(tape.gradient(loss, variables), variables)
        return loss

    done = int(optimiser.iterations.numpy())
    fresh = batches(pupils, np.random.default_rng(done))
    for number, (grouped, labels) in zip(range(done + 1, steps + 1), fresh, strict=False):
        canvases = grouped.reshape(-1, *grouped.shape[2:])
        shares = np.stack([ink_shares(canvas) for canvas in canvases])
        targets = labels[:, None] * 2 + (np.arange(GROUP) >= GENUINE)
        loss = float(step(canvases[..., None], shares, targets.ravel()))
        if number % CHECKPOINT_STEPS == 0 or number == steps:
            partial = checkpoint.with_name("partial.npz")
            np.savez(partial, *(variable.numpy() for variable in state))
            partial.replace(checkpoint)
        yield number, loss
