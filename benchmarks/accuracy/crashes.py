"""Marks lost, doubled or falsely shown, when the door is killed or its disk fails.

It takes about two minutes of processor time.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.devices.disks import FAULTS, answers_on_a_bad_disk, flushed_before_green
from tests.devices.kills import kill_repeatedly

KILLS = {"cards": 200, "biometrics": 100, "enrolment": 100, "migration": 100}
STUDENTS = 20


def run(data: Path) -> Iterator[dict[str, object]]:
    for work, tally in kill_repeatedly(**KILLS).items():
        yield {"name": f"killed during {work}", **tally}
    with tempfile.TemporaryDirectory() as folder:
        in_order = flushed_before_green(Path(folder, "sound"), STUDENTS)
        yield {"name": "flushed before green", "check_ins": STUDENTS, "in_order": sum(in_order)}
        for fault in FAULTS:
            answers, health, marks = answers_on_a_bad_disk(Path(folder, fault), fault, STUDENTS)
            yield {
                "name": f"disk: {fault}",
                "check_ins": STUDENTS,
                "not_recorded": answers.count(("ask-lecturer", "not recorded")),
                "marks": marks,
                "health": health.status_code,
            }
