"""Bulk enrolment from one photo each. The peer only encodes; Rollmark also checks and stores."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2

import rollmark
from benchmarks.face_peer import FacePeer
from benchmarks.timing import race
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.database import Records
from rollmark.settings import load_settings
from tests.factories import operator
from training.datasets import people

THUMBNAIL_PX, PASSPORT_PX = 250, 600  # LFW as it comes, and enlarged to a digital passport photo
CASES = ((50, THUMBNAIL_PX), (50, PASSPORT_PX), (500, PASSPORT_PX))


def run(data: Path) -> Iterator[dict[str, object]]:
    sources = [own[0] for own in people(data, "faces.lfw").values()]
    with FacePeer() as peer:
        for students, side_px in CASES:
            with tempfile.TemporaryDirectory() as scratch:
                yield from _case(Path(scratch), sources[-students:], side_px, peer)


def _case(
    scratch: Path, sources: list[Path], side_px: int, peer: FacePeer
) -> Iterator[dict[str, object]]:
    photos = [scratch / "class" / str(n) / "face.jpg" for n in range(len(sources))]
    for source, photo in zip(sources, photos, strict=True):
        photo.parent.mkdir(parents=True)
        cv2.imwrite(str(photo), cv2.resize(cv2.imread(str(source)), (side_px, side_px)))
    roster = Roster([ListedStudent(photo.parent.name, "A student") for photo in photos])
    records = Records(load_settings(scratch / "home"))
    import_roster(operator(records), "BULK", roster)

    def command(_: object) -> None:
        arguments = ["enroll", "--from", scratch / "class", "--consent-given"]
        environment = os.environ | {"ROLLMARK_HOME": str(scratch / "home")}
        enroll = [sys.executable, "-m", "rollmark", *arguments]
        subprocess.run(enroll, env=environment, capture_output=True, check=True)

    name = f"enrolment: {len(photos)} students, {side_px} px"
    result = race(f"{name}, command", command, peer.name, peer.encodings, [photos], peer.clock)
    yield result | {"enrolled": records.value("SELECT count(*) FROM templates")}
    enrolled = {row[0] for row in records.rows("SELECT student FROM templates")}
    with rollmark.Site(scratch / "home") as site:
        yield race(
            f"{name}, Python, each",
            lambda photo: site.enroll(photo.parent.name, photo, consent=["face"]),
            peer.name,
            lambda photo: peer.encodings([photo]),
            [photo for photo in photos if photo.parent.name in enrolled][:20],
            peer.clock,
        )
