"""The explainable module: autoencoders fitted to one writer, and what they fail to reproduce.

They are linear, so fitting is exact and instant, and so is each trait's share of the error.
"""

from dataclasses import dataclass

import numpy as np

from rollmark.models.handwriting.hand import Hand
from rollmark.models.handwriting.writing import Floats

TRAIT_CODES, GRAPHEME_CODES = 4, 20
# A page is little to learn from, so this many of everyone's examples join the writer's own.
LENT_STRETCHES, LENT_GRAPHEMES = 25, 60


@dataclass(frozen=True, slots=True)
class Population:
    stretches: Floats  # the covariance of traits along a page
    sittings: Floats  # and of the further change from one of a writer's pages to another
    graphemes: Floats  # the mean outer product of (descriptor, 1)


@dataclass(frozen=True, slots=True)
class Autoencoder:
    mean: Floats
    axes: Floats  # (width, codes), orthonormal

    @classmethod
    def fit(cls, moments: Floats, codes: int) -> "Autoencoder":
        mean = moments[-1, :-1] / moments[-1, -1]
        covariance = moments[:-1, :-1] / moments[-1, -1] - np.outer(mean, mean)
        return cls(mean, np.linalg.eigh(covariance)[1][:, -codes:].astype(np.float32))

    def errors(self, examples: Floats) -> Floats:
        centred = examples - self.mean
        return np.asarray((centred**2).sum(axis=1) - ((centred @ self.axes) ** 2).sum(axis=1))

    def mean_error(self, moments: Floats) -> float:
        """The mean of `errors`, from the examples' moments alone."""
        mean = moments[-1, :-1] / moments[-1, -1]
        second = moments[:-1, :-1] / moments[-1, -1]
        spread = np.trace(second) - (second @ self.axes * self.axes).sum()
        spread -= mean @ mean - ((mean @ self.axes) ** 2).sum()
        return float(spread + self.errors(mean[None])[0])


@dataclass(frozen=True, slots=True)
class Differences:
    """How one hand strays from a writer's habits. Arrays are in the order of `TRAITS`."""

    sigmas: Floats  # each trait's change, in what is usual between one writer's pages
    shares: Floats  # each trait's exact Shapley value; they add up to `trait_error`
    grapheme_error: float  # the log of the writer's autoencoder's error over the hand's own's

    @property
    def trait_error(self) -> float:
        return float(self.shares.sum())


@dataclass(frozen=True, slots=True)
class Habits:
    hand: Hand
    variation: Floats  # the traits' covariance as the writer's autoencoder has it
    graphemes: Autoencoder
    own_error: float

    @classmethod
    def of(cls, hand: Hand, everyone: Population) -> "Habits":
        colour = np.linalg.cholesky(everyone.stretches)
        white = np.linalg.solve(colour, (hand.traits - hand.usual_traits).T)
        scatter = white @ white.T + LENT_STRETCHES * np.eye(len(white))
        variances, axes = np.linalg.eigh(scatter / (len(hand.traits) - 1 + LENT_STRETCHES))
        variances[:-TRAIT_CODES] = variances[:-TRAIT_CODES].mean()  # what the code leaves out
        variation = (colour @ axes * variances) @ (colour @ axes).T
        moments = hand.graphemes + LENT_GRAPHEMES * everyone.graphemes
        graphemes = Autoencoder.fit(moments, GRAPHEME_CODES)
        return cls(hand, variation, graphemes, graphemes.mean_error(hand.graphemes))

    def differences(self, other: "Habits", everyone: Population) -> Differences:
        change = other.hand.usual_traits - self.hand.usual_traits
        sampling = 1 / len(self.hand.traits) + 1 / len(other.hand.traits)
        usual = everyone.sittings + self.variation * sampling
        return Differences(
            change / np.sqrt(np.diag(usual)),
            change * np.linalg.solve(usual, change),
            float(np.log(self.graphemes.mean_error(other.hand.graphemes) / other.own_error)),
        )
