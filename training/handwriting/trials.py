"""Compares pages of writers whom the metric has not seen, and fits the heads to those trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression

from rollmark.models.handwriting import weighing
from rollmark.models.handwriting.engine import liken
from rollmark.models.handwriting.habits import Habits
from rollmark.models.handwriting.hand import Hand
from training.handwriting.fitting import fit_metric, fit_population, grouped, projected
from training.handwriting.pages import BLACK_AND_WHITE, SCANNED, SETS, Page

FOLDS = 4
OTHER_WRITERS = 8
ENROLMENTS = ((SCANNED, 1), (BLACK_AND_WHITE, 1), (SCANNED, 2))  # the view, and how many pages
TRIAL = np.dtype(
    [
        ("writing", "U8"),
        ("writer", int),
        ("references", int),
        ("enrolled", "U40"),  # the references' view
        ("view", "U40"),
        ("genuine", bool),
        ("familiar", bool),
        ("two_alphabets", bool),
        *((name, float) for name in ("cosine", "distance", "sure", "traits", "graphemes")),
    ]
)


@dataclass(frozen=True, slots=True)
class Scores:
    texture: np.ndarray
    habits: np.ndarray
    fused: np.ndarray


def unseen_writers(pages: Sequence[Page]) -> np.ndarray:
    """Each writer's trials, from models fitted without them or any of their impostors."""
    rows = []
    for fold in range(FOLDS):
        seen = [page for page in pages if page.writer % FOLDS != fold]
        rows += _trials(seen, [page for page in pages if page.writer % FOLDS == fold])
    return np.array(rows, TRIAL)


def unseen_alphabets(pages: Sequence[Page]) -> np.ndarray:
    """Trials in each alphabet, from models fitted on the other two."""
    rows = []
    for writing in SETS:
        seen = [page for page in pages if page.writing != writing]
        unseen = [page for page in pages if page.writing == writing]
        rows += _trials(seen, unseen, most_references=1)
    return np.array(rows, TRIAL)


def _trials(seen: list[Page], unseen: list[Page], most_references: int = 2) -> Iterator[tuple]:
    """Every page, and pair of them, enrols in turn."""
    metric, everyone, rng = fit_metric(seen), fit_population(seen), np.random.default_rng(0)
    for members in grouped(unseen, lambda page: page.writing):
        pages = projected([unseen[place] for place in members], metric)
        habits = [Habits.of(page.hand, everyone) for page in pages]
        writers = grouped(pages, lambda page: page.writer)
        enrolments = [
            (theirs, [pages[place] for place in chosen])
            for theirs in writers
            for view, count in ENROLMENTS
            if count <= min(most_references, len({pages[p].number for p in theirs}) - 1)
            for chosen in combinations([p for p in theirs if pages[p].view == view], count)
        ]
        hands = [Hand.together([page.hand for page in known]) for _, known in enrolments]
        likeness, sure = liken(metric, [page.hand for page in pages], hands)
        for column, (theirs, known) in enumerate(enrolments):
            reference, first = Habits.of(hands[column], everyone), known[0]
            probes = [p for p in theirs if all(pages[p].number != k.number for k in known)]
            others = [other for other in writers if other is not theirs]
            for n in rng.permutation(len(others))[:OTHER_WRITERS]:
                number = pages[rng.choice(others[n])].number
                probes += [place for place in others[n] if pages[place].number == number]
            for place in probes:
                differences, at = reference.differences(habits[place], everyone), (place, column)
                yield (
                    *(first.writing, first.writer, len(known), first.view),
                    *(pages[place].view, place in theirs),
                    *(likeness.familiar[at], likeness.two_alphabets[at], likeness.cosine[at]),
                    *(likeness.distance[at], sure[at]),
                    *(differences.trait_error, differences.grapheme_error),
                )


def fit_heads(known: np.ndarray, strange: np.ndarray) -> dict[str, list[float]]:
    """From trials of unseen writers, and of unseen alphabets."""
    usual = weighing.texture_terms(known["cosine"], known["distance"], known["sure"])[0]
    unusual = weighing.texture_terms(strange["cosine"], strange["distance"], strange["sure"])[1]
    heads = {
        "texture": _logistic(usual, known["genuine"]),
        "unfamiliar": _logistic(unusual, strange["genuine"]),
        "habits": _logistic(_habit_terms(known), known["genuine"]),
        "fusion": [1, 0, 0],
    }
    alone = scores(heads, known)
    fusion = _logistic(np.column_stack([alone.texture, alone.habits]), known["genuine"])
    return heads | {"fusion": fusion}


def scores(heads: weighing.Heads, trials: np.ndarray) -> Scores:
    measured = (trials[name] for name in ("cosine", "distance", "sure", "familiar"))
    texture = weighing.texture_llrs(heads, *measured)
    habits = weighing.weigh(heads["habits"], _habit_terms(trials))
    return Scores(texture, habits, weighing.fuse(heads, texture, habits))


def _habit_terms(trials: np.ndarray) -> np.ndarray:
    return weighing.habit_terms(trials["traits"], trials["graphemes"], trials["sure"])


def _logistic(terms: np.ndarray, genuine: np.ndarray) -> list[float]:
    """With the classes balanced, its log-odds are a log-likelihood ratio."""
    mean, spread = terms.mean(axis=0), terms.std(axis=0)
    fitted = LogisticRegression(class_weight="balanced", max_iter=500)
    weights = fitted.fit((terms - mean) / spread, genuine).coef_[0] / spread
    return [round(float(w), 4) for w in (*weights, fitted.intercept_[0] - weights @ mean)]
