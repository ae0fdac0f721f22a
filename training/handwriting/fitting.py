"""Fits the texture metric, and how traits and shapes vary across everyone."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from rollmark.models.handwriting.descriptors import HINGE_BINS, HINGE_LEGS_PX
from rollmark.models.handwriting.habits import Population
from rollmark.models.handwriting.metric import Metric
from training.handwriting.pages import Page
from training.handwriting.vocabularies import SIZES

# Each kind of feature in the texture's order, with its width and its share of the variance.
KINDS = {
    "hinge": (len(HINGE_LEGS_PX) * HINGE_BINS * (HINGE_BINS + 1) // 2, 1.5),
    "dinov2": (768, 0.3),
    "paths": (np.prod(SIZES["paths"]), 1.5),
    "near": (np.prod(SIZES["near"]), 1.0),
    "around": (np.prod(SIZES["around"]), 2.0),
    "wide": (np.prod(SIZES["wide"]), 0.6),
}
RANK = 440  # as many axes as fit the package
FLOOR = 1e-4  # of the variance; weaker axes are mostly the accidents of these pages
WRITER_WEIGHT = 0.6  # damping what differs most between writers lets rarer habits count too
VIEW_WEIGHT = 2.0  # of what a pen or a scanner does to one page, against what its text does


def grouped(pages: Sequence[Page], key: Callable[[Page], Hashable]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for place, page in enumerate(pages):
        groups.setdefault(key(page), []).append(place)
    return list(groups.values())


def fit_metric(pages: Sequence[Page]) -> Metric:
    """Whitens the ways in which one writer's pages differ from each other."""
    textures = np.array([page.hand.texture for page in pages])
    alphabets = grouped(pages, lambda page: page.writing)
    averages = np.array([textures[theirs].mean(axis=0) for theirs in alphabets])
    for theirs, average in zip(alphabets, averages, strict=True):
        textures[theirs] -= average
    widths, shares = np.array(list(KINDS.values())).T
    widths = widths.astype(int)
    variances = np.add.reduceat((textures**2).mean(axis=0), np.cumsum(widths) - widths)
    gains = np.repeat(np.sqrt(shares / shares.sum() / variances), widths).astype(np.float32)
    textures *= gains
    for theirs in grouped(pages, lambda page: page.number):
        textures[theirs] += (VIEW_WEIGHT - 1) * (textures[theirs] - textures[theirs].mean(axis=0))
    for theirs in grouped(pages, lambda page: page.writer):
        textures[theirs] -= (1 - WRITER_WEIGHT) * textures[theirs].mean(axis=0)
    variances, mixes = eigh(textures @ textures.T / len(pages), driver="evd")
    variances, axes = variances[-RANK:], mixes[:, -RANK:].T @ textures
    axes = np.rint(12 * axes / axes.std(axis=1, keepdims=True)).clip(-127, 127).astype(np.int8)
    shrinks = 1 - np.sqrt((variances[0] / 2 + FLOOR) / (variances + FLOOR))
    metric = Metric(averages.mean(axis=0), gains, axes, shrinks, averages)
    return replace(metric, alphabets=metric.project(averages))


def fit_population(pages: Sequence[Page]) -> Population:
    hands = [page.hand for page in pages]
    along = np.concatenate([hand.traits - hand.usual_traits for hand in hands])
    stretches = along.T @ along / (len(along) - len(hands))
    pairs = [
        (hands[a], hands[b])
        for theirs in grouped(pages, lambda page: page.writer)
        for a, b in combinations(theirs, 2)
        if pages[a].number != pages[b].number
    ]
    changes = np.array([a.usual_traits - b.usual_traits for a, b in pairs])
    sampling = np.mean([1 / len(a.traits) + 1 / len(b.traits) for a, b in pairs])
    further, axes = eigh(changes.T @ changes / len(changes) - sampling * stretches, stretches)
    back = stretches @ axes
    sittings = back * further.clip(0.02) @ back.T
    graphemes = np.sum([hand.graphemes for hand in hands], axis=0)
    return Population(stretches, sittings, graphemes / graphemes[-1, -1])


def projected(pages: Sequence[Page], metric: Metric) -> list[Page]:
    textures = metric.project(np.array([page.hand.texture for page in pages]))
    return [
        replace(page, hand=replace(page.hand, texture=texture))
        for page, texture in zip(pages, textures, strict=True)
    ]
