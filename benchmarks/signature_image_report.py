"""Draws DET curves and a map of the embedding, and lists the worst errors."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import DetCurveDisplay

from training.image.trials import Case, Trial

WORST = 15
MAPPED_WRITERS = 20

Scored = Sequence[tuple[Trial, float]]


def draw_det_curves(curves: Mapping[str, Mapping[int, Scored]], path: Path) -> None:
    """One panel for each set, with one curve for each number of references."""
    figure = Figure(figsize=(4.5 * len(curves), 4.5), layout="constrained")
    for axes, (name, by_count) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        for count, scored in by_count.items():
            truth, llrs = zip(
                *((t.kind == "genuine", llr) for t, llr in scored if t.kind != "other"), strict=True
            )
            DetCurveDisplay.from_predictions(truth, llrs, ax=axes, name=f"{count} enrolled")
        axes.set(title=name, xlabel="Forgeries accepted", ylabel="Genuine refused")
        axes.set(xlim=(-3, 0.5), ylim=(-3, 0.5))
    figure.savefig(path)


def draw_map(cases: Sequence[Case], path: Path) -> None:
    """Whole-signature vectors by t-SNE: a colour for each writer, and crosses for forgeries."""
    forged = [case for case in cases if case.forged]
    points = [
        (sample.vector, colour, marker)
        for colour, case in enumerate(forged[:: len(forged) // MAPPED_WRITERS][:MAPPED_WRITERS])
        for samples, marker in ((case.genuine, "o"), (case.forged, "x"))
        for sample in samples.values()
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


def list_worst_errors(by_set: Mapping[str, Scored], path: Path) -> None:
    """For each set, the forgeries that scored highest and the genuine that scored lowest."""
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["set", "kind", "llr", "probe", "first reference"])
        for name, scored in by_set.items():
            rising = sorted(scored, key=lambda pair: pair[1])
            for kind, ordered in (("forged", rising[::-1]), ("genuine", rising)):
                for trial, llr in [pair for pair in ordered if pair[0].kind == kind][:WORST]:
                    reference = next(iter(trial.case.enrolled))
                    rows.writerow([name, kind, f"{llr:.2f}", trial.probe, reference])
