"""Makes `0.1.0.tar.xz`, a small site as that release stored it. Every sample is drawn or invented.

It imports that release's modules, so run it from a checkout of it:

    PYTHONPATH=. python /path/to/this/freeze.py /path/to/this/0.1.0.tar.xz
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import cv2
from rollmark.demo.doorway import Doorway
from rollmark.demo.portraits import drawn_portrait
from rollmark.demo.scenes import Head
from rollmark.demo.signatures import forged_signature, invented_signature
from rollmark.exams.store import Exam
from rollmark.records.backup import back_up

from rollmark.enrollment.enrol import Consent, enrol
from rollmark.enrollment.rights import choose_no_biometrics, everything_held, forget
from rollmark.exams.checking import Checker
from rollmark.exams.files import File
from rollmark.exams.references import enrol_handwriting, handwriting_consent
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.signature.image import draw
from rollmark.records.accounts import add_account, set_courses
from rollmark.records.consents import PURPOSES
from rollmark.records.marks import correct
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.records.sealing import create_key
from rollmark.records.tokens import create_token
from rollmark.records.ways_in import set_card
from tests.exams.hands import save, written
from tests.factories import MONDAY_9AM
from tests.sync import campus as campuses
from tests.sync.campus import Campus, add_lecture, import_class, register, synced
from tests.sync.postgres import programs, running_server

WHO, PASSWORD, WEEK_S = "grace", "plum kettle orbit", 7 * 86400


def enrol_class(galleries, folder):
    """Ada: face, traces and handwriting. Ben: pictures of a signature. Cem: a PIN. Dee withdrew."""
    records, matchers = galleries.records, galleries.matchers
    faces = [matchers.face.photo_sample(drawn_portrait(0))]
    for student, writer in (("ada", 0), ("ben", 1), ("dee", 3)):
        signed = [invented_signature(writer, n) for n in range(5)]
        if student == "ben":
            signed = [draw(trace).picture() for trace in signed]
        samples = [matchers.signature.sample(each) for each in signed]
        agreed = Consent(PURPOSES if student == "ada" else ["signature"], WHO)
        enrol(galleries, student, agreed, faces * (student == "ada"), samples)
    known, script = (File.at(save(folder / f"{n}.png", written(0, n))) for n in range(2))
    enrol_handwriting(records, HandwritingEngine(), "ada", [known], handwriting_consent(WHO, False))
    Checker(records, Exam("CS101", "mock")).check("ada", [script])
    set_card(records, "ada", "CARD-ADA", who=WHO)
    set_card(records, "cem", "04:A1:B2:C3", who=WHO)
    return choose_no_biometrics(records, "cem", WHO)


def hold_lecture(doorway):
    records = doorway.kiosk.records
    assert doorway.attempt(Head(drawn_portrait(0), seed=1), invented_signature(0, 5)).marked
    doorway.kiosk.typed("04:A1:B2:C3")
    assert doorway.result().marked
    png = cv2.imencode(".png", draw(forged_signature(1, 0)).picture())[1].tobytes()
    cause = "The signature was not close enough to the enrolled ones."
    ask_lecturer(records, "week1", "ben", cause, confidence=0.75, signature_png=png)
    correct(records, "week1", "dee", "excused", who=WHO, reason="Ill")


with running_server() as server, tempfile.TemporaryDirectory() as scratch:
    out = Path(scratch, "site")
    out.mkdir()
    create_key(out / "site.key")
    campuses._numbers = iter(["_released"])  # roles are named after it, and shared by a server
    campus = Campus(server, Path(scratch))
    records = campus.door("b201", "B201", MONDAY_9AM, site_key_file="site.key")
    home = records.settings.home
    shutil.move(out / "site.key", home)
    import_class(records, ("ada", "ben", "cem", "dee"), groups={"ada": ("Lab A",)})
    import_class(records, ("ada",), "MA201")
    for week in range(3):
        add_lecture(records, f"week{week + 1}", start=MONDAY_9AM + week * WEEK_S, room="B201")
    add_account(records, WHO, PASSWORD, "administrator", who="first run")
    add_account(records, "okafor", PASSWORD, "lecturer", who=WHO)
    set_courses(records, "okafor", ["CS101"], who=WHO)
    token = create_token(records, "okafor", "Dashboard", who=WHO)
    doorway = Doorway(records, fps=10)
    pin = enrol_class(doorway.kiosk.galleries, Path(scratch))
    hold_lecture(doorway)
    backup = back_up(records)
    forget(records, "dee", WHO)
    records.clock.at = MONDAY_9AM + 2 * 3600
    synced(records)
    expected = {
        "pin": pin,
        "token": token,
        "backup": backup.name,
        "register": {
            f"{lecture} {student}": s for (lecture, student), s in register(records).items()
        },
        "review": list_reviews(records, "week1")[0].id,
        "held": {s: everything_held(records, s) for s in ("ada", "ben", "cem", "dee")},
    }
    (out / "expected.json").write_text(json.dumps(expected, indent=1))
    dump = subprocess.check_output([programs() / "pg_dump", "--inserts", server.url(campus.name)])
    statements = (line for line in dump.splitlines(True) if not line.startswith(b"\\"))
    (out / "central.sql").write_bytes(b"".join(statements))
    campus.close()
    shutil.copytree(home, out / "home", ignore=shutil.ignore_patterns("*.lock"))
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        archive.add(out, ".")
