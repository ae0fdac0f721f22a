"""Class photos through `rollmark photo`: real groups to be found, made-up ones to be named."""

import csv
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from benchmarks.faces import COURSE, ENROLLING, FaceSite, draw_class_photo, face_site
from rollmark.models.face.geometry import centre
from rollmark.samples import Box
from training.datasets import dataset
from training.face.unseen import unseen_people

ROOMS = ((4000, (60, 180)), (2000, (30, 60)))  # the width, and that of the back and front faces
LARGE_CLASS, PRESENT, STRANGERS = 200, 30, 30  # the last two in each photo
SMALL_CLASS = 24
SMALL_SEATINGS = ((24, 0), (20, 4))  # students and strangers

Room = list[tuple[str | None, Path]]  # each head's student, if it is one's, and its photo


def run(data: Path) -> Iterator[dict]:
    students, strangers = unseen_people(data)
    names = list(students)[:LARGE_CLASS]
    visitors: Room = [(None, photos[0]) for photos in strangers.values()]
    with face_site({name: students[name] for name in names}) as site:
        yield _real_groups(site, dataset(data, "groups.cmu-mit"))
        present: Room = [(name, students[name][ENROLLING]) for name in names]
        rooms = [
            (COURSE, some + others)
            for some, others in zip(
                _parts(present, PRESENT), _parts(visitors, STRANGERS), strict=False
            )
        ]
        yield from _made_up(site, f"{PRESENT} of {LARGE_CLASS} and {STRANGERS} strangers", rooms)
        courses = {f"C{n}": some for n, some in enumerate(_parts(names, SMALL_CLASS))}
        for course, members in courses.items():
            site.import_roster(course, members)
        for came, others in SMALL_SEATINGS:
            visiting = iter(visitors)
            rooms = [
                (
                    course,
                    [(n, students[n][probe]) for n in members[:came]] + [*islice(visiting, others)],
                )
                for course, members in courses.items()
                for probe in (ENROLLING, ENROLLING + 1)
            ]
            yield from _made_up(site, f"{came} of {SMALL_CLASS} and {others} strangers", rooms)


def _parts(items: list, size: int) -> list[list]:
    return [items[n : n + size] for n in range(0, len(items) - size + 1, size)]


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


def _made_up(site: FaceSite, who: str, rooms: list[tuple[str, Room]]) -> Iterator[dict]:
    """Each of `rooms` is a photo of a course. Each size of face gives a result."""
    for width, face_px in ROOMS:
        tally: Counter[str] = Counter()
        for number, (course, heads) in enumerate(rooms):
            room, file = list(heads), site.home / "class.jpg"
            random.Random(number).shuffle(room)
            seats = draw_class_photo([photo for _, photo in room], file, width, face_px)
            # One run each, or a student's own face elsewhere would hide a stranger named as them.
            faces = _seated(site.photo([file], course)[0], seats)
            strangers = sum(name is None for name, _ in room)
            named = [(room[n][0], f["candidate"]) for n, f in faces.items() if f["accepted"]]
            tally.update(
                photos=1,
                faces=len(room),
                found=len(faces),
                students=len(room) - strangers,
                strangers=strangers,
                named=sum(name == said for name, said in named),
                misnamed=sum(name not in (said, None) for name, said in named),
                strangers_named=sum(name is None for name, _ in named),
            )
        yield {"name": "class photo: {}, LFW faces {} to {} px wide".format(who, *face_px), **tally}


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
