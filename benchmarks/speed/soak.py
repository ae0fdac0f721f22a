"""100,000 frames and 2,000 check-ins at one door. It takes about seven minutes."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.settings import load_settings
from tests.devices.soak import Reading, Soak
from tests.factories import MONDAY_9AM

STUDENTS, LECTURES, FRAMES = 10, 200, 100_000
UNPLUG_EVERY, CUE_EVERY = 5, 40  # lectures
WARM_UP, WINDOW = 40, 20  # lectures; by the end of the warm-up every path has run once
GROWTH_ALLOWED = 0.05


def _resident_mb(readings: list[Reading]) -> float:
    return statistics.median(reading.resident_mb for reading in readings)


def _latency_ms(readings: list[Reading]) -> float:
    return statistics.median(ms for reading in readings for ms in reading.latencies_ms)


def run(data: Path) -> Iterator[dict[str, object]]:
    with tempfile.TemporaryDirectory() as home:
        records = Records(load_settings(Path(home)), SimulatedClock(MONDAY_9AM))
        soak = Soak(records, STUDENTS)
        for number, reading in enumerate(soak.run(LECTURES, FRAMES, UNPLUG_EVERY, CUE_EVERY), 1):
            if number % 5 == 0:
                print(
                    f"soak: {reading.frames} frames, {reading.resident_mb:.1f} MB", file=sys.stderr
                )
        marks = records.value("SELECT count(*) FROM marks")
        records.close()
    early, late = soak.readings[WARM_UP:][:WINDOW], soak.readings[-WINDOW:]
    growth = _resident_mb(late) / _resident_mb(early) - 1
    yield {
        "name": "soak: memory at the end",
        "budget": GROWTH_ALLOWED,
        "growth": round(growth, 4),
        "early_mb": round(_resident_mb(early), 1),
        "late_mb": round(_resident_mb(late), 1),
        "files_and_threads": [early[0].files_and_threads, late[-1].files_and_threads],
        "frames": soak.frames,
        "attempts": len(soak.results),
        "marks": marks,
        "unpluggings": len(soak.while_unplugged),
        "sent_to_the_lecturer": soak.while_unplugged.count("ask-lecturer"),
    }
    yield {
        "name": "soak: Done to green at the end",
        "ms": round(_latency_ms(late), 1),
        "early_ms": round(_latency_ms(early), 1),
        "ms_by_window": [
            round(_latency_ms(soak.readings[start:][:WINDOW]), 1)
            for start in range(0, LECTURES, WINDOW)
        ],
    }
