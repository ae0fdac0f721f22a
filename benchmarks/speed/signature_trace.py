"""Pen traces beside dtaidistance against every reference, on invented signatures."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import signature_trace_peer as peer
from benchmarks.timing import commands_s, race
from rollmark.models.signature import SignatureEngine, SignatureTemplate
from rollmark.samples import Trace
from rollmark.signature_pad.trace_csv import write_trace
from rollmark.simulation.signatures import invented_signature

REFERENCES = 5
WRITERS = 50
PROBES = 9
PEER_COMMAND = """
import json, sys, numpy as np
from functools import cache
from benchmarks.signature_trace_peer import distance, features
from rollmark.samples import Trace
@cache
def read(path):
    table = np.genfromtxt(path, delimiter=",", skip_header=1)
    return features(Trace(table[:, 0], table[:, 1:3], table[:, 4] > 0))
for trial in map(json.loads, open(sys.argv[1])):
    print(distance(read(trial["probe"]), [*map(read, trial["references"])]))
"""

Result = dict[str, object]


def _references(writer: int) -> list[Trace]:
    return [invented_signature(writer, attempt) for attempt in range(REFERENCES)]


def _enrolled(engine: SignatureEngine, traces: list[Trace]) -> SignatureTemplate:
    samples = [engine.sample(trace) for trace in traces]
    engine.review(samples)
    return engine.template(samples)


def _one_to_one(engine: SignatureEngine, templates: list[SignatureTemplate]) -> Iterator[Result]:
    probes = [invented_signature(writer, REFERENCES) for writer in range(WRITERS)]
    known = [[peer.features(trace) for trace in _references(n)] for n in range(WRITERS)]
    yield race(
        "pen trace, verify one against five references, as a trace and as an image",
        lambda n: engine.verify(engine.sample(probes[n]), templates[n]),
        peer.NAME,
        lambda n: peer.distance(peer.features(probes[n]), known[n]),
        range(WRITERS),
        time.process_time,
    )
    yield race(
        "pen trace, enrol five, with the review",
        lambda traces: _enrolled(engine, traces).to_bytes(),
        f"{peer.NAME}, between every pair",
        lambda traces: peer.spread([peer.features(trace) for trace in traces]),
        map(_references, range(PROBES)),
        time.process_time,
    ) | {"template_kb": round(np.median([len(t.to_bytes()) for t in templates]) / 1000)}


def _one_to_many(
    engine: SignatureEngine, templates: list[SignatureTemplate], students: int
) -> Result:
    # A large class is the same writers again. Their copies fill the shortlist, which saves no work.
    copies = students // WRITERS
    gallery = engine.gallery(templates * copies)
    known = [[peer.features(trace) for trace in _references(n)] for n in range(WRITERS)] * copies

    def theirs(trace: Trace) -> object:
        probe = peer.features(trace)
        return np.argmin([peer.distance(probe, references) for references in known])

    return race(
        f"pen trace, identify in a class of {students}",
        lambda trace: engine.identify(engine.sample(trace), gallery).argmax(),
        f"{peer.NAME}, against every reference",
        theirs,
        [invented_signature(n, REFERENCES) for n in range(PROBES if students <= 500 else 1)],
        time.process_time,
    )


def _command(folder: Path) -> Result:
    lines = []
    for writer in range(PROBES):
        paths = [folder / f"{writer}-{attempt}.csv" for attempt in range(3 * REFERENCES)]
        for attempt, path in enumerate(paths):
            path.write_text(write_trace(invented_signature(writer, attempt)))
        lines += [{"references": paths[:REFERENCES], "probe": path} for path in paths[REFERENCES:]]
    trials = folder / "trials.jsonl"
    trials.write_text("\n".join(json.dumps(line, default=str) for line in lines))
    rollmark = [Path(sys.executable).with_name("rollmark"), "compare", "signature", "--trials"]
    return race(
        f"pen trace, rollmark compare on {len(lines)} trials",
        lambda file: subprocess.run([*rollmark, file], check=True, capture_output=True),
        f"a script for {peer.NAME}",
        lambda file: subprocess.run(
            [sys.executable, "-c", PEER_COMMAND, file], check=True, capture_output=True
        ),
        [trials],
        commands_s,
    )


def run(data: Path) -> Iterator[Result]:
    cv2.setNumThreads(1)
    engine = SignatureEngine()
    engine.warm()
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        templates = [
            engine.template([engine.sample(trace) for trace in _references(writer)])
            for writer in range(WRITERS)
        ]
        yield from _one_to_one(engine, templates)
        for students in (WRITERS, 500, 5000):
            yield _one_to_many(engine, templates, students)
        yield _command(Path(folder))
