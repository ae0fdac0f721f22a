"""The pictures of the signature benchmarks: DET curves, and a map of a learnt space."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.manifold import TSNE
from sklearn.metrics import DetCurveDisplay

MAPPED_WRITERS = 20  # as many as there are colours

GenuineAndForged = tuple[Sequence[ArrayLike], Sequence[ArrayLike]]


def draw_det_curves(scores: Mapping[str, Mapping[int, GenuineAndForged]], path: Path) -> None:
    """One panel for each set, with one curve for each number of references."""
    figure = Figure(figsize=(4.5 * len(scores), 4.5), layout="constrained")
    for axes, (name, by_count) in zip(figure.subplots(1, len(scores)), scores.items(), strict=True):
        for count, (genuine, forged) in by_count.items():
            truth = np.repeat([True, False], [len(genuine), len(forged)])
            llrs = np.concatenate([genuine, forged])
            DetCurveDisplay.from_predictions(truth, llrs, ax=axes, name=f"{count} enrolled")
        axes.set(title=name, xlabel="Forgeries accepted", ylabel="Genuine refused")
        axes.set(xlim=(-3, 0.5), ylim=(-3, 0.5))
    figure.savefig(path)


def draw_map(vectors_by_writer: Sequence[GenuineAndForged], path: Path) -> None:
    """Whole-signature vectors by t-SNE: a colour for each writer, and crosses for forgeries."""
    chosen = vectors_by_writer[:: max(len(vectors_by_writer) // MAPPED_WRITERS, 1)]
    points = [
        (vector, colour, marker)
        for colour, kinds in enumerate(chosen[:MAPPED_WRITERS])
        for vectors, marker in zip(kinds, "ox", strict=True)
        for vector in vectors
    ]
    vectors, colours, markers = map(np.array, zip(*points, strict=True))
    flat = TSNE(metric="cosine", random_state=0).fit_transform(vectors)
    figure = Figure(figsize=(8, 8), layout="constrained")
    axes = figure.subplots()
    for marker, label in (("o", "genuine"), ("x", "forged")):
        these = markers == marker
        axes.scatter(*flat[these].T, 14, colours[these], marker=marker, cmap="tab20", label=label)
    axes.set(title="Unseen writers, one colour each", xticks=[], yticks=[])
    axes.legend()
    figure.savefig(path)
