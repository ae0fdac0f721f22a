"""The one handwriting verifier that the rest of Rollmark calls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rollmark.messages import Message
from rollmark.models.handwriting import weighing
from rollmark.models.handwriting.cleaning import TooLittleWritingError, handwriting_on
from rollmark.models.handwriting.descriptors import direction_maps
from rollmark.models.handwriting.graphemes import graphemes, moments
from rollmark.models.handwriting.habits import Habits
from rollmark.models.handwriting.hand import Hand, excerpt
from rollmark.models.handwriting.lines import lay_out
from rollmark.models.handwriting.metric import CLEAR, Likeness, Metric
from rollmark.models.handwriting.model import NAME, shipped_model
from rollmark.models.handwriting.texture import Vocabulary, texture
from rollmark.models.handwriting.traits import stretches
from rollmark.models.handwriting.weighing import Evidence, Numbers
from rollmark.models.handwriting.writing import Floats, Writing
from rollmark.models.versions import handwriting_model
from rollmark.models.weights import calibration
from rollmark.samples import Image

LEAST_CLASS = 10  # hands, for their average to stand for an alphabet that training never saw
UNFAMILIAR = Message("unfamiliar-alphabet")
TWO_ALPHABETS = Message("two-alphabets")


def measure(writing: Writing, vocabularies: dict[str, Vocabulary]) -> Hand:
    """Its texture has yet to pass through the metric."""
    layout, maps = lay_out(writing), direction_maps(writing)
    return Hand(
        np.concatenate(list(texture(writing, layout, maps, vocabularies).values())),
        np.array([stretch.values for stretch in stretches(writing, layout)]),
        moments(graphemes(maps)[1]),
        float(writing.length),
        excerpt(writing, layout),
    )


def liken(
    metric: Metric, probes: Sequence[Hand], references: Sequence[Hand], local: Floats | None = None
) -> tuple[Likeness, Numbers]:
    """How alike each pair's textures are, and how sure that is from the amount of writing."""
    (a, a_lengths), (b, b_lengths) = _stacked(probes), _stacked(references)
    sure = np.outer(weighing.sureness(a_lengths), weighing.sureness(b_lengths))
    return metric.likeness(a, b, local), sure


def _stacked(hands: Sequence[Hand]) -> tuple[Floats, Floats]:
    return np.array([h.texture for h in hands]), np.array([h.length for h in hands], np.float32)


@dataclass(frozen=True, slots=True)
class TextureEvidence:
    """Every array is (probes, references)."""

    llrs: Numbers
    usable: NDArray[np.bool_]  # False where the ratio is no ground for an answer


class HandwritingEngine:
    """Safe to call from several threads."""

    def __init__(self) -> None:
        self._model = shipped_model()
        self._heads: weighing.Heads = calibration(NAME)["heads"]
        self._local: Floats | None = None
        self.model_id: str = handwriting_model()

    def learn_class(self, references: Sequence[Hand]) -> None:
        """Takes the average hand of an unknown alphabet from a class that writes it."""
        if len(references) >= LEAST_CLASS:
            textures, _ = _stacked(references)
            strange = self._model.metric.clarity(textures) < CLEAR
            self._local = textures[strange].mean(axis=0) if strange.sum() >= LEAST_CLASS else None

    def read(self, page: Image, like: Hand | None = None) -> Hand:
        """A page that fits `like` only when upside down is taken to have been scanned so."""
        writing = Writing.of(*handwriting_on(page))
        hand = self.hand(writing)
        if like is None or self.textures([hand], [like]).llrs[0, 0] >= weighing.SAME_LLR:
            return hand
        turned = self.hand(Writing(writing.ink[::-1, ::-1].copy()))
        upright, upside_down = self.textures([hand, turned], [like]).llrs[:, 0]
        return turned if upside_down > max(upright, 0) else hand

    def read_all(self, pages: Iterable[Image], like: Hand | None = None) -> dict[int, Hand]:
        """By page number, those that hold enough writing. At least one must."""
        hands = {}
        for number, page in enumerate(pages, 1):
            try:
                hands[number] = self.read(page, like)
            except TooLittleWritingError:
                continue
        if not hands:
            raise TooLittleWritingError
        return hands

    def habits(self, hand: Hand) -> Habits:
        return Habits.of(hand, self._model.population)

    def textures(self, probes: Sequence[Hand], references: Sequence[Hand]) -> TextureEvidence:
        """The texture module alone, which is quick enough to try every pair of an exam."""
        likeness, sure = liken(self._model.metric, probes, references, self._local)
        llrs = weighing.damped(self._texture_llrs(likeness, sure))
        return TextureEvidence(llrs, likeness.familiar & ~likeness.two_alphabets)

    def compare(self, probe: Habits, reference: Habits, signature: float | None = None) -> Evidence:
        """`signature` is the ratio of the cover's signature against the enrolled ones, if any."""
        likeness, sure = liken(self._model.metric, [probe.hand], [reference.hand], self._local)
        by_texture = self._texture_llrs(likeness, sure)[0, 0]
        differences = reference.differences(probe, self._model.population)
        terms = weighing.habit_terms(
            differences.trait_error, differences.grapheme_error, sure[0, 0]
        )
        by_habits = weighing.weigh(self._heads["habits"], terms)
        return Evidence(
            float(weighing.fuse(self._heads, by_texture, by_habits, signature or 0)),
            float(weighing.damped(by_texture)),
            float(weighing.damped(by_habits)),
            signature,
            differences,
            TWO_ALPHABETS if likeness.two_alphabets else None if likeness.familiar else UNFAMILIAR,
        )

    def hand(self, writing: Writing) -> Hand:
        hand = measure(writing, self._model.vocabularies)
        return replace(hand, texture=self._model.metric.project(hand.texture))

    def _texture_llrs(self, likeness: Likeness, sure: Numbers) -> Numbers:
        measured = likeness.cosine, likeness.distance, sure, likeness.familiar
        return weighing.texture_llrs(self._heads, *measured)
