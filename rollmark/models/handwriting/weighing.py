"""From what the three modules measured to log-likelihood ratios, a vote and an answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rollmark.messages import Message
from rollmark.models.handwriting.habits import Differences

Answer = Literal["same writer", "different writer", "inconclusive"]
Heads = Mapping[str, Sequence[float]]  # logistic regressions: weights, then an offset
Numbers = NDArray[np.float64]

# "Different writer" can cost a student dearly, so it takes ten times the evidence.
SAME_LLR, DIFFERENT_LLR = float(np.log(10)), -float(np.log(100))
# A student can sign the cover and hand the script on, so a signature excuses little.
SIGNATURE_LLRS = (-4.0, 1.5)
MEASURED_LLR = 6.0  # a few hundred writers cannot confirm larger ratios, so those are damped
HALF_SURE_LENGTH = 250  # about three lines
LONGEST_MEASURED = 2000  # two pages


@dataclass(frozen=True, slots=True)
class Evidence:
    """Ratios are natural logs, for the same writer against another."""

    llr: float  # the fusion of the three modules
    texture: float
    habits: float
    signature: float | None  # None without both a cover's signature and enrolled ones
    differences: Differences
    doubt: Message | None = None  # why no answer is given, whatever the ratio

    @property
    def answer(self) -> Answer:
        if self.doubt or DIFFERENT_LLR < self.llr < SAME_LLR:
            return "inconclusive"
        return "same writer" if self.llr > 0 else "different writer"

    @property
    def vote(self) -> Answer:
        signature = np.nan if self.signature is None else self.signature
        return "same writer" if vote(signature, self.texture, self.habits) else "different writer"


def vote(signature: ArrayLike, texture: ArrayLike, habits: ArrayLike) -> NDArray[np.bool_]:
    """True for the same writer. Habits break a tie; a signature of NaN abstains."""
    tied = np.multiply(signature, texture) < 0
    return np.where(tied, habits, texture) > 0


def sureness(lengths: ArrayLike) -> Numbers:
    """Grows from 0 towards 1 with the amount of writing."""
    capped = np.minimum(lengths, LONGEST_MEASURED)
    return np.asarray(np.sqrt(capped / (capped + HALF_SURE_LENGTH)), np.float64)


def texture_terms(
    cosine: ArrayLike, distance: ArrayLike, sure: ArrayLike
) -> tuple[Numbers, Numbers]:
    """For a familiar alphabet, and for one whose average hand is not known."""
    return _terms([cosine], sure), _terms([cosine, np.log(distance)], sure)


def habit_terms(trait_error: ArrayLike, grapheme_error: ArrayLike, sure: ArrayLike) -> Numbers:
    return _terms([np.log(np.add(trait_error, 4)), grapheme_error], sure)


def _terms(measures: Sequence[ArrayLike], sure: ArrayLike) -> Numbers:
    """What a head weighs: each measure, its product with the pair's sureness, and that itself."""
    columns = [*measures, *(np.multiply(measure, sure) for measure in measures), sure]
    return np.stack(columns, axis=-1, dtype=np.float64)


def texture_llrs(
    heads: Heads, cosine: ArrayLike, distance: ArrayLike, sure: ArrayLike, familiar: ArrayLike
) -> Numbers:
    usual, unusual = texture_terms(cosine, distance, sure)
    return np.where(familiar, weigh(heads["texture"], usual), weigh(heads["unfamiliar"], unusual))


def weigh(head: Sequence[float], weighed: Numbers) -> Numbers:
    return np.asarray(weighed @ head[:-1] + head[-1])


def fuse(heads: Heads, texture: ArrayLike, habits: ArrayLike, signature: ArrayLike = 0) -> Numbers:
    """A signature is another act of writing, so its ratio multiplies that of the pages."""
    pages = weigh(heads["fusion"], np.stack([texture, habits], axis=-1))
    return damped(pages + np.clip(signature, *SIGNATURE_LLRS))


def damped(llr: ArrayLike) -> Numbers:
    beyond = np.maximum(np.abs(llr) - MEASURED_LLR, 0)
    return np.asarray(np.sign(llr) * (np.abs(llr) - beyond + 2 * np.log1p(beyond / 2)))
