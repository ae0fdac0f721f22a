"""The small classifiers, and how they learn."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from rollmark.paper.cells import contents as cells
from rollmark.paper.cells import lettering, shapes
from rollmark.paper.table import turning
from training.sheets.examples import Example

BATCH = 64
WARMUP_STEPS = 60
EASY_WEIGHT = 0.15
ROUND_STEPS = 1000  # between one set of new examples and the next
LIKENESS_SCALE, LIKENESS_WEIGHT = 10, 0.3


def _convolved(maps, filters, stride=1, size=3, padding="same"):
    maps = layers.Conv2D(filters, size, stride, padding, use_bias=False)(maps)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(maps))


def _refined(maps):
    return maps + _convolved(maps, maps.shape[-1])


def _classifier(views, maps, classes: int) -> keras.Model:
    pooled = [layers.GlobalMaxPooling2D()(maps), layers.GlobalAveragePooling2D()(maps)]
    hidden = layers.Dense(48, activation="relu")(layers.Concatenate()(pooled))
    return keras.Model(views, layers.Dense(classes, activation="softmax", dtype="float32")(hidden))


def cell_network() -> keras.Model:
    views = keras.Input((*cells.VIEW, 3), name="views")
    maps = _convolved(layers.Rescaling(1 / 128)(views), 16, 2, size=4)
    maps = _convolved(_convolved(maps, 32, 2), 32)
    maps = _refined(_convolved(maps, 64, 2))
    maps = _refined(_convolved(maps, 96, 2))
    # This layer spans the whole height, and so knows the cell's own row from its neighbours'.
    maps = _convolved(maps, 128, size=(5, 3), padding="valid")
    return _classifier(views, maps, len(cells.Content))


def lettering_network() -> keras.Model:
    views = keras.Input((*lettering.VIEW, 1), name="views")
    maps = _convolved(layers.Rescaling(1 / 128)(views), 16, 2, size=4)
    maps = _convolved(_convolved(maps, 32, 2), 32, (2, 1))
    maps = _convolved(maps, 32, (1, 2), padding="valid")
    return _classifier(views, _convolved(maps, 48, size=(1, 7)), len(lettering.Lettering))


def turn_network() -> keras.Model:
    views = keras.Input((turning.TILE_PX, turning.TILE_PX, 1), name="views")
    maps = _convolved(layers.Rescaling(1 / 128)(views), 16, 2, size=4)
    maps = _convolved(_convolved(maps, 32, 2), 32)
    return _classifier(views, _convolved(_convolved(maps, 32, 2), 48), 4)


def shape_network() -> keras.Model:
    """Its second output is a direction, shared by the marks that one person makes."""
    views = keras.Input((*shapes.VIEW, 1), name="views")
    maps = _convolved(layers.Rescaling(1 / 128)(views), 16, 2, size=4)
    maps = _convolved(_convolved(maps, 32), 48, 2)
    maps = _refined(_convolved(_refined(maps), 80, 2))
    maps = _convolved(maps, 128, size=(4, 3), padding="valid")
    pooled = [layers.GlobalMaxPooling2D()(maps), layers.GlobalAveragePooling2D()(maps)]
    direction = layers.Dense(48, dtype="float32")(layers.Concatenate()(pooled))
    return keras.Model(views, [_classifier(views, maps, len(cells.Content)).output, direction])


def _varied(views: tf.Tensor) -> tf.Tensor:
    """Shifted a little, and in slightly other inks."""
    padded = tf.pad(views, [(0, 0), (1, 1), (4, 4), (0, 0)])
    gain = tf.random.uniform((BATCH, 1, 1, 1), 0.75, 1.3)
    tint = tf.random.uniform((BATCH, 1, 1, views.shape[-1]), 0.94, 1.06)
    return tf.cast(tf.image.random_crop(padded, views.shape), tf.float32) * (gain * tint)


def _unlikeness(directions: tf.Tensor, marks: tf.Tensor) -> tf.Tensor:
    """Low if each example lies nearer to those of its own mark than to the rest."""
    unit, itself = tf.math.l2_normalize(directions, axis=1), tf.eye(BATCH)
    odds = tf.nn.log_softmax(LIKENESS_SCALE * unit @ tf.transpose(unit) - 100 * itself)
    same = tf.cast(marks[:, None] == marks, tf.float32) - itself
    return -tf.reduce_mean(tf.reduce_sum(odds * same, 1) / tf.maximum(tf.reduce_sum(same, 1), 1))


def learn(
    network: keras.Model, examples: Iterator[Example], count: int, steps: int, rate: float
) -> Iterator[str]:
    """Draws `count` examples in all, a round at a time, and reports after each round."""
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, steps - WARMUP_STEPS, warmup_target=rate, warmup_steps=WARMUP_STEPS
    )
    optimiser = keras.optimizers.AdamW(schedule, weight_decay=0.05)
    entropy = keras.losses.CategoricalCrossentropy(label_smoothing=0.004, reduction=None)

    paired = len(network.outputs) > 1

    @tf.function(autograph=False)
    def step(batch: tf.Tensor, truth: tf.Tensor, marks: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            chances, *rest = tf.nest.flatten(network(_varied(batch), training=True))
            each = entropy(tf.one_hot(truth, chances.shape[-1]), chances)
            loss = tf.reduce_mean(each) + (
                LIKENESS_WEIGHT * _unlikeness(*rest, marks) if paired else 0
            )
        variables = network.trainable_variables
        optimiser.apply(tape.gradient(loss, variables), variables)
        return each

    rng, rounds = np.random.default_rng(0), max(steps // ROUND_STEPS, 1)
    for done in range(1, rounds + 1):
        drawn = zip(*islice(examples, count // rounds), strict=True)
        views, labels, marks = map(np.array, drawn)
        mates, unseen = _mates(marks, rng), rng.permutation(len(labels))
        hardness, losses, size = np.zeros(len(labels)), [], BATCH // 2 if paired else BATCH
        for _ in range(steps // rounds):
            # Each example once, and from then on the hard ones more often.
            batch, unseen = unseen[:size], unseen[size:]
            if len(batch) < size:
                odds = np.cumsum(hardness + EASY_WEIGHT)
                batch = np.searchsorted(odds, rng.uniform(0, odds[-1], size))
            batch = np.r_[batch, mates[batch]] if paired else batch
            each = step(views[batch], labels[batch], marks[batch]).numpy()
            hardness[batch] = each.clip(max=1)
            losses.append(each.mean())
        loss, spent_s = np.mean(losses), time.process_time()
        yield f"Round {done} of {rounds}: loss {loss:.3f}, {spent_s:.0f} s"


def _mates(marks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each example, another of the same mark if there is one, or else any other."""
    order = np.lexsort((rng.random(len(marks)), marks))
    before, after = np.roll(order, 1), np.roll(order, -1)
    return np.where(marks[after] == marks[order], after, before)[np.argsort(order)]


def export(build: Callable[[], keras.Model], weights: Path, path: Path) -> None:
    keras.config.set_dtype_policy("float32")
    network = build()
    network.load_weights(weights)
    batch = keras.InputSpec(shape=network.input_shape, dtype="float32", name="views")
    network(np.zeros((1, *batch.shape[1:]), np.float32))
    network.export(str(path), format="onnx", input_signature=[batch], verbose=False)
