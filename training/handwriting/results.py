"""Error rates on writers and signers whom no part of the model has seen."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from sklearn.metrics import roc_auc_score

from rollmark.models.handwriting.weighing import DIFFERENT_LLR, SAME_LLR, vote
from training.error_rates import equal_error_interval, equal_error_rate
from training.handwriting.pages import SCANNED, SETS, VIEWS
from training.handwriting.signers import CHOSEN, FEATURES, Signed, unseen_llrs
from training.handwriting.trials import FOLDS, Scores, fit_heads, scores


def held_out_scores(known: np.ndarray, strange: np.ndarray, signature: np.ndarray) -> Scores:
    """Each fold is calibrated on the others."""
    found = Scores(*np.zeros((3, len(known))))
    for fold in range(FOLDS):
        theirs = known["writer"] % FOLDS == fold
        heads = fit_heads(known[~theirs], strange[strange["writer"] % FOLDS != fold])
        scored = scores(heads, known[theirs], signature[theirs])
        for name in ("texture", "habits", "fused"):
            getattr(found, name)[theirs] = getattr(scored, name)
    return found


def page_results(known: np.ndarray, strange: np.ndarray) -> Iterator[dict]:
    scored = held_out_scores(known, strange, np.zeros(len(known)))
    for writing, view, references in product(SETS, VIEWS, (1, 2)):
        chosen = (known["writing"] == writing) & (known["view"] == view)
        chosen &= known["references"] == references
        trials, llrs = known[chosen], scored.fused[chosen]
        genuine, answered = trials["genuine"], trials["familiar"] & ~trials["two_alphabets"]
        same, different = answered & (llrs >= SAME_LLR), answered & (llrs <= DIFFERENT_LLR)
        yield {
            "name": "handwriting",
            "writing": writing,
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
        trials = strange[theirs & (strange["view"] == SCANNED)]
        yield {
            "name": "handwriting, alphabet left out of training",
            "writing": writing,
            **_equal_error(trials, scores(heads, trials).fused),
            "noticed": _share(~trials["familiar"]),
        }


def signature_results(signed: Sequence[Signed], prompts: np.ndarray) -> Iterator[dict]:
    genuine, sets = np.array([s.genuine for s in signed]), np.array([s.dataset for s in signed])
    embeddings = np.array([s.looks.embedding for s in signed])
    ways = {"prompts, untrained": embeddings @ (prompts[::2] - prompts[1::2]).sum(axis=0)}
    ways |= {name: unseen_llrs(signed, prompts, used) for name, used in FEATURES.items()}
    for name, llrs in ways.items():
        areas = {s: round(roc_auc_score(genuine[sets == s], llrs[sets == s]), 3) for s in CHOSEN}
        yield {"name": "signature without a reference, AUC", "features": name, **areas}


def vote_results(
    known: np.ndarray, strange: np.ndarray, signed: Sequence[Signed], prompts: np.ndarray
) -> Iterator[dict]:
    """Pairs each writer with a signer. A stand-in's script carries a skilled forgery."""
    llrs, rng = unseen_llrs(signed, prompts), np.random.default_rng(0)
    signers = sorted({s.signer for s in signed})
    theirs: dict[tuple[str, bool], list[float]] = {}
    for each, llr in zip(signed, llrs, strict=True):
        theirs.setdefault((each.signer, each.genuine), []).append(llr)
    pairs = zip(known["writer"] % len(signers), known["genuine"], strict=True)
    signature = np.array([rng.choice(theirs[signers[n], genuine]) for n, genuine in pairs])
    scored = held_out_scores(known, strange, signature)
    same = {
        "signature": signature > 0,
        "texture": scored.texture > 0,
        "habits": scored.habits > 0,
        "vote": vote(signature, scored.texture, scored.habits),
        "fusion": scored.fused > 0,
    }
    for view in VIEWS:
        chosen = (known["view"] == view) & (known["references"] == 1)
        genuine = known["genuine"][chosen]
        errors = {name: _balanced(said[chosen] != genuine, genuine) for name, said in same.items()}
        yield {"name": "exam modules, balanced error at even odds", "probe": view, **errors}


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
