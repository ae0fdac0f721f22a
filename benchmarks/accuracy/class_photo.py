"""Class photos through `rollmark photo`: real groups to be found, made-up ones to be named."""

import csv
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.faces import ENROLLING, FaceSite, draw_class_photo, face_site
from rollmark.models.face.geometry import centre
from rollmark.samples import Box
from training.datasets import dataset
from training.face.unseen import Photos, unseen_people

CLASS_SIZE, PRESENT, STRANGERS = 200, 30, 30  # the last two in each photo
ROOMS = ((4000, (60, 180)), (2000, (30, 60)))  # the width, and that of the back and front faces


def run(data: Path) -> Iterator[dict]:
    students, strangers = unseen_people(data)
    students = dict(list(students.items())[:CLASS_SIZE])
    with face_site(students) as site:
        yield _real_groups(site, dataset(data, "groups.cmu-mit"))
        for width, face_px in ROOMS:
            yield _made_up_classes(site, students, strangers, width, face_px)


def _real_groups(site: FaceSite, folder: Path) -> dict:
    true_boxes = defaultdict(list)
    with (folder / "boxes.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            left, top, right, bottom = (int(row[key]) for key in ("x1", "y1", "x2", "y2"))
            true_boxes[row["file"]].append((left, top, right - left, bottom - top))
    photos = sorted(folder.glob("*.jpg"))
    tally = Counter(photos=len(photos))
    for photo, faces in zip(photos, site.photo(photos), strict=True):
        found = len(_seated(faces, true_boxes[photo.name]))
        named = sum(face["accepted"] for face in faces)
        tally.update(faces=len(true_boxes[photo.name]), found=found, strangers_named=named)
        tally.update(false_boxes=len(faces) - found)
    return {"name": "class photo: CMU+MIT", **tally}


def _made_up_classes(
    site: FaceSite, students: Photos, strangers: Photos, width: int, face_px: tuple[int, int]
) -> dict:
    """Each student and each stranger sits in one photo at most."""
    present = [(name, photos[ENROLLING]) for name, photos in students.items()]
    visiting = [(None, photos[0]) for photos in strangers.values()]
    files, seatings = [], []
    for number in range(min(len(present) // PRESENT, len(visiting) // STRANGERS)):
        room = present[number * PRESENT :][:PRESENT] + visiting[number * STRANGERS :][:STRANGERS]
        random.Random(number).shuffle(room)
        files.append(site.home / f"{number}.jpg")
        seats = draw_class_photo([photo for _, photo in room], files[-1], width, face_px)
        seatings.append((room, seats))
    tally: Counter[str] = Counter()
    for file, (room, seats) in zip(files, seatings, strict=True):
        # One run each, or a student's own face elsewhere would hide a stranger named as them.
        faces = _seated(site.photo([file])[0], seats)
        tally.update(faces=len(room), found=len(faces), students=PRESENT, strangers=STRANGERS)
        named = [(room[n][0], face["candidate"]) for n, face in faces.items() if face["accepted"]]
        tally.update(
            named=sum(who == said for who, said in named),
            misnamed=sum(who not in (said, None) for who, said in named),
            strangers_named=sum(who is None for who, _ in named),
        )
    return {"name": "class photo: LFW faces {} to {} px wide".format(*face_px), **tally}


def _seated(faces: Sequence[dict], boxes: Sequence[Box]) -> dict[int, dict]:
    """Gives each face the nearest free box that holds its centre, by the box's index."""
    seated: dict[int, dict] = {}
    for face in faces:
        x, y = centre(face["box"])
        free = [
            n
            for n, (left, top, width, height) in enumerate(boxes)
            if n not in seated and 0 <= x - left <= width and 0 <= y - top <= height
        ]
        if free:
            seated[min(free, key=lambda n: math.dist(centre(boxes[n]), (x, y)))] = face
    return seated
