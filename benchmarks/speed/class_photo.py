"""A class photo from the file to the names, through each interface. The peer only encodes."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2

from benchmarks.face_peer import FacePeer
from benchmarks.faces import COURSE, ENROLLING, FaceSite, draw_class_photo, face_site
from benchmarks.timing import processor_s, race
from rollmark.camera.photos import read_photo
from rollmark.class_photo.search import find_students
from rollmark.enrollment.gallery import Galleries
from rollmark.records.database import Records
from rollmark.records.lectures import start_lecture
from rollmark.settings import load_settings
from rollmark.web.app import create_app
from tests.factories import operator
from tests.web.site import administrator, logged_in
from training.face.unseen import Photos, unseen_people

# Faces, the photo's width, and that of the back and front faces.
ROOMS = ((10, 1280, (60, 60)), (60, 4000, (80, 200)))
REPEATS = 5  # the median leaves out the server's first upload, which loads the models


def run(data: Path) -> Iterator[dict]:
    cv2.setNumThreads(1)
    students = dict(list(unseen_people(data)[0].items())[:60])
    with (
        face_site(students) as site,
        FacePeer() as peer,
        closing(Records(load_settings(site.home))) as records,
    ):
        yield from _races(site, records, students, peer)


def _races(site: FaceSite, records: Records, students: Photos, peer: FacePeer) -> Iterator[dict]:
    galleries = Galleries(records)
    client = logged_in(create_app(records), administrator(records))
    lecture = {"lecture": start_lecture(records, COURSE).id}

    def web(file: Path) -> None:
        photos = {"photos": (file.name, file.read_bytes())}
        client.post("/class-photo", params=lecture, files=photos).raise_for_status()

    def theirs(file: Path) -> int:
        return len(peer.encodings([file])[0])

    interfaces = {
        "Python": lambda file: find_students(
            operator(galleries.records), galleries, students, [("", read_photo(file))]
        ),
        "web": web,
        "command": lambda file: site.photo([file]),
    }
    portraits = [photos[ENROLLING] for photos in students.values()]
    for faces, width, face_px in ROOMS:
        file = site.home / "class.jpg"
        draw_class_photo(portraits[:faces], file, width, face_px)
        counts = {
            "found": interfaces["Python"](file).heads,
            "peer_found": theirs(file),
        }
        for interface, ours in interfaces.items():
            name = f"class photo, {faces} faces, {width * width * 0.75e-6:.0f} MP, {interface}"
            yield race(name, ours, peer.name, theirs, [file] * REPEATS, peer.clock) | counts
        name += ", the peer's start-up counted too"
        yield race(name, interfaces["command"], peer.name, _theirs_afresh, [file] * 3, processor_s)


def _theirs_afresh(file: Path) -> None:
    with FacePeer() as peer:
        peer.encodings([file])
