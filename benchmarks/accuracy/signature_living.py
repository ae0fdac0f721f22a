"""Whether refreshing templates helps across sittings, and whether a forger gains by it.

Each share is of lectures, at the door's floors, with three signatures offered in turn.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.signature_trace_scores import Scores, eer, percent, pooled
from rollmark.models.fusion import Bars, weighed
from rollmark.models.signature import SignatureEngine, SignatureSample, SignatureTemplate
from rollmark.records.reviews import MAX_TRIES
from rollmark.settings.door import DoorSettings
from training.fusion.evidence import REFERENCES, SETS
from training.fusion.floors import in_turn
from training.trace.unseen import unseen_engine
from training.trace.writers import PROBES, TWO_SITTINGS, read_writers

VISITS = (0, 1, 2, 5)  # of the later sitting's ten signatures; its last five are the probes


def _visited(
    engine: SignatureEngine, template: SignatureTemplate, probes: Sequence[SignatureSample]
) -> tuple[list[float], SignatureTemplate]:
    """Each attempt's ratio at the time, and the template that they leave."""
    llrs = []
    for probe in probes:
        evidence = engine.verify(probe, template)
        llrs.append(evidence.llr)
        template = engine.refreshed(template, probe, evidence)
    return llrs, template


def _marked(by_writer: Sequence[Sequence[float]], floors: Sequence[float]) -> float:
    lectures = [llrs for own in by_writer for llrs in in_turn(own)]
    cleared = [
        [weighed(llrs[:n]) >= floor for n, floor in enumerate(floors, 1)] for llrs in lectures
    ]
    return round(100 * float(np.any(cleared, axis=1).mean()), 2)


def run(data: Path) -> Iterator[dict[str, object]]:
    scores = defaultdict(list)
    for writer in read_writers(data, SETS):
        if len(writer.genuine) < TWO_SITTINGS:
            continue
        engine = unseen_engine(writer)
        genuine, forged = ([*map(engine.sample, each)] for each in (writer.genuine, writer.forged))
        later = genuine[-PROBES:]

        def llrs(probes, template, engine=engine):
            return [engine.verify(probe, template).llr for probe in probes]

        for count in REFERENCES:
            enrolled = engine.template(genuine[:count])
            for visits in VISITS:
                _, living = _visited(engine, enrolled, later[:visits])
                found = Scores(llrs(later[-5:], living), llrs(forged, living))
                scores[count, f"after {visits} visits"].append(found)
            # The worst case: the forger knows their scores, starts with the best, and is let in.
            best_first = np.argsort(llrs(forged, enrolled))[::-1]
            tries, walked = _visited(engine, enrolled, [forged[n] for n in best_first])
            found = Scores(llrs(later[-5:], walked), np.array(tries)[np.argsort(best_first)])
            scores[count, "under a forger's visits"].append(found)
    bars = Bars.at(DoorSettings().false_accept_rate, 1)
    for (count, name), by_writer in scores.items():
        floors = [bars.forgery_floor(n + 1, count) for n in range(MAX_TRIES)]
        rate, *interval = eer(by_writer, draws=300)
        genuine_llrs, forged_llrs = pooled(by_writer)
        yield {
            "name": f"pen trace, {count} references {name}",
            "writers": len(by_writer),
            "skilled_eer_percent": rate,
            "interval": interval,
            "students_marked_percent": _marked([each.genuine for each in by_writer], floors),
            "students_on_one_percent": percent(genuine_llrs >= floors[0]),
            "forgers_marked_percent": _marked([each.forged for each in by_writer], floors),
            "forged_above_0_percent": percent(forged_llrs >= 0),
        }
