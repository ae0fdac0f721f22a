"""What a trace's image adds to the trace, on writers whom neither network learnt from.

Each writer is scored with weights fitted to the others, for five references and for one together.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.signature_trace_scores import Scores, eer
from training.trace.blending import blend_trials, fit_blend
from training.trace.writers import read_writers


def run(data: Path) -> Iterator[dict[str, object]]:
    trials = [both for _, both in blend_trials(read_writers(data))]
    weights = {
        "trace alone": [(1, 0)] * len(trials),
        "image alone": [(0, 1)] * len(trials),
        "trace and image": [
            tuple(fit_blend(trials[:n] + trials[n + 1 :]).values()) for n in range(len(trials))
        ],
    }
    for name, by_writer in weights.items():
        scores = [
            Scores(np.dot(genuine, own), np.dot(forged, own))
            for (genuine, forged), own in zip(trials, by_writer, strict=True)
        ]
        rate, *interval = eer(scores, draws=300)
        yield {
            "name": f"pen trace, {name}",
            "writers": len(trials),
            "skilled_eer_percent": rate,
            "interval": interval,
        }
