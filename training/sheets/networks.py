"""The small classifiers, and how they learn."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray

from rollmark.paper.cells import contents as cells
from rollmark.paper.cells import lettering, shapes
from rollmark.samples import Image

BATCH = 64
WARMUP_STEPS = 60
REPORT_STEPS = 250
EASY_WEIGHT = 0.15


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


def shape_network() -> keras.Model:
    views = keras.Input((*shapes.VIEW, 1), name="views")
    maps = _convolved(layers.Rescaling(1 / 128)(views), 16, 2, size=4)
    maps = _convolved(_convolved(maps, 32, 2), 32)
    maps = _convolved(_convolved(maps, 32, 2), 40, size=(4, 3), padding="valid")
    return _classifier(views, maps, 2)


def _varied(views: tf.Tensor) -> tf.Tensor:
    """Shifted a little, and in slightly other inks."""
    padded = tf.pad(views, [(0, 0), (1, 1), (4, 4), (0, 0)])
    gain = tf.random.uniform((BATCH, 1, 1, 1), 0.75, 1.3)
    tint = tf.random.uniform((BATCH, 1, 1, views.shape[-1]), 0.94, 1.06)
    return tf.cast(tf.image.random_crop(padded, views.shape), tf.float32) * (gain * tint)


def learn(
    network: keras.Model, views: Image, labels: NDArray[np.int64], steps: int, rate: float
) -> None:
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, steps - WARMUP_STEPS, warmup_target=rate, warmup_steps=WARMUP_STEPS
    )
    optimiser = keras.optimizers.AdamW(schedule, weight_decay=0.05)
    entropy = keras.losses.CategoricalCrossentropy(label_smoothing=0.004, reduction=None)

    @tf.function(autograph=False)
    def step(batch: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            chances = network(_varied(batch), training=True)
            each = entropy(tf.one_hot(truth, chances.shape[-1]), chances)
            loss = tf.reduce_mean(each)
        variables = network.trainable_variables
        optimiser.apply(tape.gradient(loss, variables), variables)
        return each

    rng = np.random.default_rng(0)
    unseen, hardness, losses = rng.permutation(len(labels)), np.zeros(len(labels)), []
    for _ in range(steps):
        # Each example once, and from then on the hard ones more often.
        batch, unseen = unseen[:BATCH], unseen[BATCH:]
        if len(batch) < BATCH:
            odds = np.cumsum(hardness + EASY_WEIGHT)
            batch = np.searchsorted(odds, rng.uniform(0, odds[-1], BATCH))
        each = step(views[batch], labels[batch]).numpy()
        hardness[batch] = each.clip(max=1)
        losses.append(each.mean())
        if len(losses) % REPORT_STEPS == 0:
            loss, spent_s = np.mean(losses[-REPORT_STEPS:]), time.process_time()
            print(
                f"Step {len(losses)} of {steps}: loss {loss:.3f}, {spent_s:.0f} s", file=sys.stderr
            )


def export(build: Callable[[], keras.Model], weights: Path, path: Path) -> None:
    keras.config.set_dtype_policy("float32")
    network = build()
    network.load_weights(weights)
    batch = keras.InputSpec(shape=network.input_shape, dtype="float32", name="views")
    network(np.zeros((1, *batch.shape[1:]), np.float32))
    network.export(str(path), format="onnx", input_signature=[batch], verbose=False)
