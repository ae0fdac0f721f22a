import threading

import pytest

from rollmark.records.marks import record_attendance
from rollmark.settings import change_settings
from tests.sync.campus import NAMES, PAST, add_lecture, synced
from tests.sync.moodle.stand_in import MODULE, TOKEN, MoodleStandIn


@pytest.fixture
def moodle():
    with MoodleStandIn() as moodle:
        for student, group in (("ada", 1), ("ben", 1), ("cem", 2)):
            moodle.enrol(student, NAMES[student], [group])
        moodle.enrol("t1", "Dr Teacher", role="editingteacher")
        threading.Thread(target=moodle.serve_forever, args=[0.02]).start()
        yield moodle
        moodle.shutdown()


@pytest.fixture
def door(records, home, moodle):
    """With Moodle's roster, and a lecture that Ada came to and that is now over."""
    (home / "token").write_text(TOKEN + "\n")
    table = {"url": moodle.url + "/", "token_file": "token", "activities": {"CS101": MODULE}}
    tables = {"folder": {"enabled": False}, "moodle": table}
    records.settings = change_settings(home, {"sync": tables})
    records.clock.at = PAST + 7200
    synced(records)
    add_lecture(records, title="<b>Trees</b>")
    record_attendance(records, "week1", "ada", "present", "face")
    return records
