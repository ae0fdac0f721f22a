"""Error rates on writers whom no part of the model has seen."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from rollmark.models.handwriting.weighing import DIFFERENT_LLR, SAME_LLR
from training.error_rates import equal_error_interval, equal_error_rate
from training.handwriting.pages import SCANNED, SETS, VIEWS
from training.handwriting.trials import ENROLMENTS, FOLDS, Scores, fit_heads, scores


def held_out_scores(known: np.ndarray, strange: np.ndarray) -> Scores:
    """Each fold is calibrated on the others."""
    found = Scores(*np.zeros((3, len(known))))
    for fold in range(FOLDS):
        theirs = known["writer"] % FOLDS == fold
        heads = fit_heads(known[~theirs], strange[strange["writer"] % FOLDS != fold])
        scored = scores(heads, known[theirs])
        for name in ("texture", "habits", "fused"):
            getattr(found, name)[theirs] = getattr(scored, name)
    return found


def page_results(known: np.ndarray, strange: np.ndarray) -> Iterator[dict]:
    scored = held_out_scores(known, strange)
    for writing, (enrolled, references), view in product(SETS, ENROLMENTS, VIEWS):
        chosen = (known["writing"] == writing) & (known["view"] == view)
        chosen &= (known["enrolled"] == enrolled) & (known["references"] == references)
        trials, llrs = known[chosen], scored.fused[chosen]
        genuine, answered = trials["genuine"], trials["familiar"] & ~trials["two_alphabets"]
        same, different = answered & (llrs >= SAME_LLR), answered & (llrs <= DIFFERENT_LLR)
        yield {
            "name": "handwriting",
            "writing": writing,
            "enrolled": enrolled,
            "probe": view,
            "references": references,
            "writers": len(set(trials["writer"])),
            **_equal_error(trials, llrs),
            "texture_eer": _eer(genuine, scored.texture[chosen]),
            "habits_eer": _eer(genuine, scored.habits[chosen]),
            "own_called_different": _share(different[genuine]),
            "other_called_same": _share(same[~genuine]),
            "inconclusive": _balanced(~same & ~different, genuine),
        }
    for writing in SETS:
        theirs = strange["writing"] == writing
        heads = fit_heads(known[known["writing"] != writing], strange[~theirs])
        trials = strange[theirs & (strange["view"] == SCANNED) & (strange["enrolled"] == SCANNED)]
        yield {
            "name": "handwriting, alphabet left out of training",
            "writing": writing,
            **_equal_error(trials, scores(heads, trials).fused),
            "noticed": _share(~trials["familiar"]),
        }


def _equal_error(trials: np.ndarray, llrs: np.ndarray) -> dict:
    writers = [trials["writer"] == writer for writer in np.unique(trials["writer"])]
    by_writer = [(llrs[w & trials["genuine"]], llrs[w & ~trials["genuine"]]) for w in writers]
    rate, low, high = (round(value, 4) for value in equal_error_interval(by_writer))
    return {"eer": rate, "interval": [low, high]}


def _eer(genuine: np.ndarray, llrs: np.ndarray) -> float:
    return round(equal_error_rate(llrs[genuine], llrs[~genuine]), 4)


def _share(happened: np.ndarray) -> float:
    return round(float(happened.mean()), 4)


def _balanced(happened: np.ndarray, genuine: np.ndarray) -> float:
    return round(float(happened[genuine].mean() + happened[~genuine].mean()) / 2, 4)
