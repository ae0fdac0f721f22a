"""Whether refreshing templates helps across sittings, and whether a forger can exploit it.

The writers are SVC2004's, who signed again a week or more later and whose forgers had practised.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.signature_trace_scores import Scores, eer, percent, pooled
from rollmark.models.signature import SignatureEngine, SignatureSample, SignatureTemplate
from training.trace.unseen import unseen_engine
from training.trace.writers import ENROLLED, PROBES, read_writers

SETS = ["svc2004-task1", "svc2004-task2"]


def _attempts(
    engine: SignatureEngine, template: SignatureTemplate, probes: Sequence[SignatureSample]
) -> tuple[list[float], SignatureTemplate]:
    """Each attempt's ratio at the time, and the template that they leave."""
    llrs = []
    for probe in probes:
        evidence = engine.verify(probe, template)
        llrs.append(evidence.llr)
        template = engine.refreshed(template, probe, evidence)
    return llrs, template


def run(data: Path) -> Iterator[dict[str, object]]:
    fixed, living, attacked, entered = [], [], [], []
    for writer in read_writers(data, SETS):
        engine = unseen_engine(writer)
        genuine, forged = ([*map(engine.sample, each)] for each in (writer.genuine, writer.forged))

        def llrs(probes, template, engine=engine):
            return [engine.verify(probe, template).llr for probe in probes]

        enrolled = engine.template(genuine[:ENROLLED])
        fixed.append(Scores(llrs(genuine[-PROBES:], enrolled), llrs(forged, enrolled)))
        honest, refreshed = _attempts(engine, enrolled, genuine[ENROLLED:])
        living.append(Scores(honest[-PROBES:], llrs(forged, refreshed)))

        # The worst case: the forger knows their scores, starts with the best and is never stopped.
        best_first = [forged[n] for n in np.argsort(fixed[-1].forged)[::-1]]
        tries, walked = _attempts(engine, enrolled, best_first)
        attacked.append(Scores(llrs(genuine[-PROBES:], walked), tries))
        entered.append(len(walked.references) > ENROLLED)

    for name, scores in (("fixed", fixed), ("living", living), ("living, attacked", attacked)):
        genuine_llrs, forged_llrs = pooled(scores)
        rate, *interval = eer(scores, draws=300)
        yield {
            "name": f"pen trace, SVC2004 templates {name}",
            "writers": len(scores),
            "skilled_eer_percent": rate,
            "interval": interval,
            "genuine_below_0_percent": percent(genuine_llrs < 0),
            "forged_above_0_percent": percent(forged_llrs >= 0),
        } | ({"templates_entered": sum(entered)} if scores is attacked else {})
