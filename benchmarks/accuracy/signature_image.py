"""Error rates of signature images, on writers who neither trained nor calibrated the verifier.

Curves, a map and the worst errors go to `reports/signature-image` in the cache folder.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import signature_image_peer as peer
from benchmarks.signature_plots import draw_det_curves, draw_map
from rollmark.camera.photos import read_photo
from rollmark.models.signature.image import ImageGallery, ImageMatcher, odd_ones
from rollmark.models.signature.image.scoring import forger_llr, lines_for
from rollmark.models.weights import cache_folder
from training.error_rates import equal_error_interval
from training.image.calibration import pressure_line
from training.image.photos import photographed, rescanned
from training.image.trials import Case, Kind, Trial, cases, embedded, trials
from training.image.writers import DUTCH, split, writers

SETS = {
    "CEDAR": "cedar",
    "BHSig": "bhsig",
    "SigComp2009 NFI": "sigcomp2009-nfi",
}
CAMERAS = {"in another pen, small and blurred": rescanned, "as phone photos": photographed}
FOLDS = 4
CLASS_SIZE = 103
WORST = 15

Result = dict[str, object]
Scored = Sequence[tuple[Trial, float]]


@cache
def _hog(path: Path) -> peer.Features:
    return peer.features(read_photo(path))


def _hog_score(trial: Trial) -> float:
    references = [_hog(path) for path in list(trial.case.enrolled)[: trial.references]]
    return -float(np.linalg.norm(_hog(trial.probe) - references, axis=1).mean())


def _scored(group: Sequence[Case], references: int) -> Scored:
    lines = lines_for(references)
    return [(t, forger_llr(t.cues, t.pressure, lines)) for t in trials(group, references)]


def _cross_validated(group: Sequence[Case], others: Sequence[Case], references: int) -> Scored:
    """For writers who calibrated pressure: each fold is weighed by a line fitted without it."""
    theirs, rest = (list(trials(each, references)) for each in (group, others))
    scored = []
    for fold in range(FOLDS):
        unseen = {case.person for case in group[fold::FOLDS]}
        line = pressure_line(rest + [t for t in theirs if t.case.person not in unseen])
        lines = {**lines_for(references), "pressure": line}
        scored += [
            (t, forger_llr(t.cues, t.pressure, lines)) for t in theirs if t.case.person in unseen
        ]
    return scored


def _eer(scored: Scored, against: Kind, draws: int = 1) -> list[float]:
    """The equal error rate in per cent, and the ends of its interval."""
    by_person: dict[int, dict[Kind, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial, score in scored:
        by_person[id(trial.case)][trial.kind].append(score)
    pairs = [(scores["genuine"], scores[against]) for scores in by_person.values()]
    return [round(100 * rate, 1) for rate in equal_error_interval(pairs, draws)]


def _genuine_and_forged(scored: Scored) -> list[NDArray[np.float64]]:
    return [
        np.array([llr for t, llr in scored if t.kind == kind]) for kind in ("genuine", "forged")
    ]


def _rates(name: str, scored: Scored) -> Result:
    genuine, forged = _genuine_and_forged(scored)
    by_shape = [(t, forger_llr(t.cues, None, lines_for(t.references))) for t, _ in scored]
    rate, *interval = _eer(scored, "forged", draws=300)
    cost = (np.logaddexp(0, -genuine).mean() + np.logaddexp(0, forged).mean()) / np.log(4)
    return {
        "name": f"signature image, {name}",
        "references": scored[0][0].references,
        "writers": len({id(trial.case) for trial, _ in scored}),
        "skilled_eer_percent": rate,
        "interval": interval,
        "by_shape_alone_percent": _eer(by_shape, "forged")[0],
        "other_writers_eer_percent": _eer(scored, "other")[0],
        "cllr": round(float(cost), 3),
        "genuine_below_0_percent": round(100 * float(np.mean(genuine < 0)), 1),
        "forged_above_0_percent": round(100 * float(np.mean(forged >= 0)), 1),
    }


def _each_cue_alone(scored: Scored) -> dict[str, float]:
    signs = {"mean": -1, "hinges": -1, "whole": -1, "svm": 1, "ks": 1}
    return {
        cue: _eer([(trial, sign * trial.cues[cue]) for trial, _ in scored], "forged")[0]
        for cue, sign in signs.items()
    }


def _whose(everyone: Sequence[Case]) -> Result:
    enough = [case for case in everyone if len(case.probes(5)) >= 2]
    students = [enough[n] for n in np.random.default_rng(0).permutation(len(enough))[:CLASS_SIZE]]
    gallery = ImageGallery([case.template(5) for case in students])
    svm = peer.classifier([[_hog(path) for path in list(case.enrolled)[:5]] for case in students])
    right = [
        (gallery.identify(sample).argmax() == place, svm.predict([_hog(path)])[0] == place)
        for place, case in enumerate(students)
        for path, sample in list(case.genuine.items())[-2:]
    ]
    ours, theirs = np.round(100 * np.mean(right, axis=0), 1).tolist()
    return {
        "name": "signature image, whose is it",
        "writers": len(students),
        "right_percent": ours,
        "peer": peer.NAME,
        "peer_right_percent": theirs,
    }


def _enrolment(everyone: Sequence[Case]) -> Result:
    """How often a writer's own sample is asked for again, and how often a stranger's is."""
    firsts = [list(case.enrolled.values())[:5] for case in everyone]
    own = [len(odd_ones(samples)) / len(samples) for samples in firsts]
    mixed = [0 in odd_ones([firsts[n - 1][0], *own[1:]]) for n, own in enumerate(firsts)]
    return {
        "name": "signature image, samples asked for again at enrolment",
        "own_percent": round(100 * float(np.mean(own)), 1),
        "another_writers_percent": round(100 * float(np.mean(mixed)), 1),
    }


def _report(curves: dict[str, dict[int, Scored]], everyone: Sequence[Case]) -> Result:
    folder = cache_folder() / "reports" / "signature-image"
    folder.mkdir(parents=True, exist_ok=True)
    scores = {
        name: {count: _genuine_and_forged(scored) for count, scored in by_count.items()}
        for name, by_count in curves.items()
    }
    draw_det_curves(scores, folder / "det.png")
    vectors = [
        [[sample.vector for sample in kind.values()] for kind in (case.genuine, case.forged)]
        for case in everyone
        if case.forged
    ]
    draw_map(vectors, folder / "embedding.png")
    with (folder / "worst-errors.csv").open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["set", "kind", "llr", "probe", "first reference"])
        for name, by_count in curves.items():
            rising = sorted(by_count[max(by_count)], key=lambda pair: pair[1])
            for kind, ordered in (("forged", rising[::-1]), ("genuine", rising)):
                for trial, llr in [pair for pair in ordered if pair[0].kind == kind][:WORST]:
                    reference = next(iter(trial.case.enrolled))
                    rows.writerow([name, kind, f"{llr:.2f}", trial.probe, reference])
    return {"name": "signature image, curves, map and worst errors", "folder": str(folder)}


def run(data: Path) -> Iterator[Result]:
    matcher = ImageMatcher()
    everyone = list(cases(split(data, "held out"), matcher))
    sets = {name: [c for c in everyone if c.group.startswith(key)] for name, key in SETS.items()}
    dutch = list(cases(writers(data, DUTCH), matcher))
    calibrating = list(cases([w for w in split(data, "calibration") if w.scanned], matcher))
    scorers = {name: partial(_scored, group) for name, group in sets.items()}
    scorers["SigComp2011 Dutch"] = partial(_cross_validated, dutch, calibrating)
    curves: dict[str, dict[int, Scored]] = defaultdict(dict)
    for name, score in scorers.items():
        for references in (1, 3, 5):
            if scored := score(references):
                curves[name][references] = scored
                hog = _eer([(trial, _hog_score(trial)) for trial, _ in scored], "forged")[0]
                alone = {"each_cue_alone": _each_cue_alone(scored)} if references == 5 else {}
                yield _rates(name, scored) | {"peer": "HOG distance", "peer_percent": hog} | alone
    yield _whose(everyone)
    yield _enrolment(everyone)

    on_pad = {w.name: w.genuine[:5] for w in writers(data, "signatures-online.sigcomp2009-nfi")}
    paired = [
        replace(case, enrolled=embedded(on_pad[case.person], matcher))
        for case in sets["SigComp2009 NFI"]
    ]
    yield _rates("NFI enrolled on a pad and checked on paper", _scored(paired, 5))
    for name, camera in CAMERAS.items():
        seen = [
            replace(
                case,
                genuine=embedded(list(case.genuine), matcher, camera),
                forged=embedded(list(case.forged), matcher, camera),
            )
            for case in sets["CEDAR"]
        ]
        yield _rates(f"CEDAR probes {name}", _scored(seen, 5))
    yield _report(curves, everyone)
