"""Who is in a few photos of the whole class. Nothing is recorded until a lecturer confirms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError
from rollmark.kiosk.identify import SHORTLIST
from rollmark.models.face import FaceEngine, FaceGallery
from rollmark.models.face.geometry import clipped, scaled
from rollmark.models.fusion import Candidate, decide
from rollmark.records.audit import audit
from rollmark.records.consents import consenting
from rollmark.records.courses import Student
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.records.marks import record_attendance
from rollmark.reports.register import lecture_roster
from rollmark.samples import Box, Image
from rollmark.settings.door import DoorSettings

PREVIEW_PX = 2000


@dataclass(frozen=True, slots=True)
class SeenFace:
    box: Box
    candidate: str | None = None  # the best student, accepted or not
    score: float | None = None
    confidence: float = 0.0
    accepted: bool = False
    repeat: bool = False  # it matched, but another face matched the same student better


@dataclass(frozen=True, slots=True)
class ClassPhoto:
    name: str
    faces: list[SeenFace]
    preview: Image  # at most PREVIEW_PX long
    preview_scale: float


@dataclass(frozen=True, slots=True)
class Sightings:
    photos: list[ClassPhoto]
    searched: list[str]  # the students who could have been recognised

    @property
    def matched(self) -> dict[str, SeenFace]:
        """By student, in the order that the annotated pictures number them."""
        faces = (face for photo in self.photos for face in photo.faces)
        return {face.candidate: face for face in faces if face.accepted and face.candidate}

    @property
    def heads(self) -> int:
        """An unrecognised person who is in two photos counts twice."""
        return sum(not face.repeat for photo in self.photos for face in photo.faces)


@dataclass(frozen=True, slots=True)
class HeadCount:
    """The photos set against a lecture's marks."""

    heads: int
    attending: int  # marked present or late
    unmarked: list[Student]  # matched, and so far without a mark
    unseen: list[Student]  # marked present or late and searched for, but not matched


def find_students(
    galleries: Galleries, students: Iterable[str], photos: Iterable[tuple[str, Image]]
) -> Sightings:
    """Searches (name, picture)s for those of the students who agreed to class photos."""
    door = galleries.records.settings.door
    if not door.uses_face:
        raise InputError("This site has turned face recognition off.")
    agreed = consenting(galleries.records, "class-photo")
    searched, gallery = galleries.faces([student for student in students if student in agreed])
    read = []
    for name, bgr in photos:
        faces = _faces(galleries.matchers.face, bgr, searched, gallery, door)
        scale = min(PREVIEW_PX / max(bgr.shape), 1)
        read.append(ClassPhoto(name, faces, scaled(bgr, scale), scale))
    return Sightings(_each_student_once(read), searched)


def head_count(records: Records, lecture: Lecture, sightings: Sightings) -> HeadCount:
    roster = lecture_roster(records, lecture.id)
    matched = sightings.matched
    missed = set(sightings.searched) - matched.keys()
    attending = [row.student for row in roster if row.status in ("present", "late")]
    return HeadCount(
        heads=sightings.heads,
        attending=len(attending),
        unmarked=[row.student for row in roster if row.student.id in matched and not row.mark],
        unseen=[student for student in attending if student.id in missed],
    )


def expected_students(records: Records, lecture: Lecture) -> list[Student]:
    if lecture.cancelled:
        raise InputError("That lecture is cancelled. Restore it first.")
    return [row.student for row in lecture_roster(records, lecture.id)]


def record_confirmed(
    records: Records, lecture: Lecture, confidences: Mapping[str, float], *, who: str
) -> int:
    """Marks these students present, all or none, and returns how many had no mark yet."""
    with records.writing():
        expected = {student.id for student in expected_students(records, lecture)}
        if others := confidences.keys() - (expected & consenting(records, "class-photo")):
            raise InputError(
                f"Student {min(others)} is not in this lecture, or has not agreed to class photos. "
                "Nothing was recorded."
            )
        marks = [
            record_attendance(
                records, lecture.id, student, "present", "photo", confidence=confidence, who=who
            )
            for student, confidence in confidences.items()
        ]
        audit(records, who, "confirmed class photos", lecture.course)
    records.purge()  # a mark settles a waiting attempt, whose picture must then go
    return sum(mark is not None for mark in marks)


def _faces(
    engine: FaceEngine,
    bgr: Image,
    students: Sequence[str],
    gallery: FaceGallery | None,
    settings: DoorSettings,
) -> list[SeenFace]:
    seen = []
    for face in engine.detect_all(bgr):
        box = clipped(face.box, bgr)
        if gallery is None:
            seen.append(SeenFace(box))
            continue
        scores = engine.scores([engine.embed(bgr, face, alone=True)], gallery)
        best = [Candidate(students[n], float(scores[n])) for n in np.argsort(-scores)[:SHORTLIST]]
        said = decide(best, ["face"], len(students), settings)
        seen.append(SeenFace(box, said.student, said.score, said.confidence, said.accepted))
    return seen


def _each_student_once(photos: list[ClassPhoto]) -> list[ClassPhoto]:
    """A face that loses is not given its second choice: it is the same student, seen again."""
    accepted = (face for photo in photos for face in photo.faces if face.accepted)
    best = {face.candidate: face for face in sorted(accepted, key=lambda face: face.score or 0)}

    def once(face: SeenFace) -> SeenFace:
        lost = face.accepted and best[face.candidate] is not face
        return replace(face, accepted=False, repeat=True) if lost else face

    return [replace(photo, faces=[once(face) for face in photo.faces]) for photo in photos]
