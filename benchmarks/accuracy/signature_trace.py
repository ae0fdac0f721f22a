"""Error rates of pen traces, on writers who neither trained nor calibrated what scores them.

Curves, a map and the worst errors go to `reports/signature-trace` in the cache folder.
"""

import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import signature_trace_peer as peer
from benchmarks.signature_plots import draw_det_curves, draw_map
from benchmarks.signature_trace_scores import Case, Scores, eer, percent, pooled
from rollmark.models.signature.replay import SAME_OUTLINE, outline_gaps
from rollmark.models.signature.trace.matcher import NETWORKS
from rollmark.models.signature.trace.review import odd_ones, too_simple
from rollmark.models.signature.trace.shortlist import Shortlist, sketch
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.models.weights import cache_folder
from rollmark.samples import Trace
from training.trace.distortions import hurried, on_touch_screen
from training.trace.writers import ENROLLED, read_writers

SETS = {
    "SVC2004": "svc2004",
    "SUSIG-visual": "susig-visual",
    "SUSIG-blind": "susig-blind",
    "SigComp2009 NFI": "sigcomp2009-nfi",
}
WITH_A_LATER_SITTING = ("SVC2004", "SUSIG-visual")
WORST = 15

Result = dict[str, object]


def _rates(name: str, scores: Sequence[Scores], **about: object) -> Result:
    genuine, forged = pooled(scores)
    rate, *interval = eer(scores, draws=300)
    cost = (np.logaddexp(0, -genuine).mean() + np.logaddexp(0, forged).mean()) / np.log(4)
    return {
        "name": f"pen trace, {name}",
        **about,
        "writers": len(scores),
        "skilled_eer_percent": rate,
        "interval": interval,
        "cllr": round(float(cost), 3),
        "genuine_below_0_percent": percent(genuine < 0),
        "forged_above_0_percent": percent(forged >= 0),
        "forged_above_3_percent": percent(forged >= 3),
    }


def _peer(case: Case, count: int) -> Scores:
    references = [peer.features(trace) for trace in case.writer.genuine[:count]]
    spread = peer.spread(references)
    genuine, forged = (
        [-peer.distance(peer.features(trace), references) / spread for trace in traces]
        for traces in case.writer.probes
    )
    return Scores(genuine, forged)


def _changed(case: Case, change: Callable[[Trace], Trace], kind: int) -> list[float]:
    return case.llrs([case.matcher.sample(change(trace)) for trace in case.writer.probes[kind]])


def _degraded(name: str, cases: Sequence[Case], plain: Sequence[Scores]) -> Iterator[Result]:
    rng = np.random.default_rng(0)
    for rate_hz in (60, 30):

        def touch(trace: Trace, rate_hz: float = rate_hz) -> Trace:
            return on_touch_screen(trace, rng, rate_hz)

        scores = [Scores(_changed(case, touch, 0), _changed(case, touch, 1)) for case in cases]
        yield _rates(f"{name}, probes as on a {rate_hz} Hz touch screen", scores)
    scores = [
        Scores(own.genuine, _changed(case, lambda t, c=case: hurried(t, c.writer.genuine), 1))
        for case, own in zip(cases, plain, strict=True)
    ]
    yield _rates(f"{name}, forgeries sped up to the writer's pace", scores)


def _enrolment(cases: Sequence[Case]) -> Result:
    own, others, forgeries = [], [], []
    for case in cases:
        first = case.genuine[:ENROLLED]
        own.append(len(odd_ones(first, case.matcher)) / ENROLLED)
        for caught, samples in ((others, case.strangers(cases)), (forgeries, case.forged)):
            caught += [0 in odd_ones([sample, *first[1:]], case.matcher) for sample in samples[:1]]
    return {
        "name": "pen trace, enrolment",
        "writers": len(cases),
        "too_simple_percent": percent([too_simple(case.genuine[:ENROLLED]) for case in cases]),
        "own_samples_asked_again_percent": percent(own),
        "another_writers_caught_percent": percent(others),
        "skilled_forgeries_caught_percent": percent(forgeries),
    }


def _replays(cases: Sequence[Case]) -> Result:
    rng = np.random.default_rng(0)
    honest, copied = [], []
    for case in cases:
        outlines = np.array([sample.outline for sample in case.genuine])
        honest += [outline_gaps(outlines[n], outlines[:n]).min() for n in range(1, len(outlines))]
        copy = case.matcher.sample(on_touch_screen(case.writer.genuine[0], rng, 120))
        copied.append(outline_gaps(copy.outline, outlines).min())
    return {
        "name": "pen trace, replays",
        "honest_attempts": len(honest),
        "honest_taken_for_replays": int(np.less(honest, SAME_OUTLINE).sum()),
        "copies_resampled_at_120_hz_caught_percent": percent(np.less(copied, SAME_OUTLINE)),
    }


def _whose(cases: Sequence[Case]) -> Result:
    right = []
    for fold in range(NETWORKS):
        students = [case for case in cases if case.writer.fold == fold]
        templates = [TraceTemplate.of(case.genuine[:ENROLLED]) for case in students]
        shortlist = Shortlist(templates)
        for place, case in enumerate(students):
            for probe in case.later[-2:]:
                few = shortlist.nearest(probe)
                llrs = [case.matcher.llrs(probe, templates[n])[1] for n in few]
                right.append(few[np.argmax(llrs)] == place)
    size = len(cases) // NETWORKS
    return {"name": "pen trace, whose is it", "class": size, "right_percent": percent(right)}


def _list_worst_errors(scored: Sequence[tuple[Case, Scores]], path: Path) -> None:
    """Files are counted in name order from 1, among the writer's files of that kind."""
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["kind", "llr", "set", "writer", "file", "duration over the references'"])
        for kind, falling in (("forged", True), ("genuine", False)):
            found = []
            for case, scores in scored:
                probes = case.forged if falling else case.later
                first = 1 if falling else len(case.genuine) - len(probes) + 1
                usual = np.mean([sample.totals[0] for sample in case.genuine[:ENROLLED]])
                for n, (probe, llr) in enumerate(zip(probes, getattr(scores, kind), strict=True)):
                    where = case.writer.collection, case.writer.name, first + n
                    slower = f"{np.exp(probe.totals[0] - usual):.2f}"
                    found.append([kind, round(llr, 2), *where, slower])
            rows.writerows(sorted(found, reverse=falling)[:WORST])


def run(data: Path) -> Iterator[Result]:
    everyone = [Case(writer) for writer in read_writers(data)]
    curves: dict[str, dict[int, tuple[np.ndarray, np.ndarray]]] = {}
    scored: list[tuple[Case, Scores]] = []
    for name, prefix in SETS.items():
        cases = [case for case in everyone if case.writer.collection.startswith(prefix)]
        for count in (1, 3, ENROLLED):
            scores = [Scores(c.llrs(c.later, count), c.llrs(c.forged, count)) for c in cases]
            curves.setdefault(name, {})[count] = pooled(scores)
            others = [
                Scores(own.genuine, case.llrs(case.strangers(everyone), count))
                for case, own in zip(cases, scores, strict=True)
            ]
            yield _rates(name, scores, references=count) | {
                "other_writers_eer_percent": eer(others)[0],
                "other_writers_above_0_percent": percent(pooled(others)[1] >= 0),
                "peer": peer.NAME,
                "peer_percent": eer([_peer(case, count) for case in cases])[0],
            }
        scored += zip(cases, scores, strict=True)
        if name in WITH_A_LATER_SITTING:
            yield from _degraded(name, cases, scores)
    yield _enrolment(everyone)
    yield _replays(everyone)
    yield _whose([case for case in everyone if len(case.genuine) >= ENROLLED + 2])

    folder = cache_folder() / "reports" / "signature-trace"
    folder.mkdir(parents=True, exist_ok=True)
    draw_det_curves(curves, folder / "det.png")
    mapped = [case for case in everyone if case.writer.fold == 0 and case.forged]
    sketches = [([*map(sketch, c.genuine)], [*map(sketch, c.forged)]) for c in mapped]
    draw_map(sketches, folder / "embedding.png")
    _list_worst_errors(scored, folder / "worst-errors.csv")
    yield {"name": "pen trace, curves, map and worst errors", "folder": str(folder)}
