"""Who is in a few photos of the whole class. Nothing is recorded until a lecturer confirms."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_student
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError
from rollmark.models.face import FaceEngine, FaceGallery
from rollmark.models.face.geometry import clipped, scaled
from rollmark.models.face.seating import seated
from rollmark.models.fusion import SHORTLIST, Candidate, decide
from rollmark.records.consents import consenting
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
    not_searched: list[str]

    @property
    def matched(self) -> dict[str, SeenFace]:
        """By student, in the order that the annotated pictures number them."""
        faces = (face for photo in self.photos for face in photo.faces)
        return {face.candidate: face for face in faces if face.accepted and face.candidate}

    @property
    def not_found(self) -> list[str]:
        matched = self.matched
        return [student for student in self.searched if student not in matched]

    @property
    def unnamed(self) -> dict[int, tuple[int, SeenFace]]:
        """By the numbers that follow the matched faces': each face, after its photo's index."""
        faces = ((n, face) for n, photo in enumerate(self.photos) for face in photo.faces)
        left = (pair for pair in faces if not (pair[1].accepted or pair[1].repeat))
        return dict(enumerate(left, len(self.matched) + 1))

    @property
    def heads(self) -> int:
        """An unrecognised person who is in two photos counts twice."""
        return sum(not face.repeat for photo in self.photos for face in photo.faces)


def find_students(
    actor: Actor,
    galleries: Galleries,
    students: Collection[str],
    photos: Iterable[tuple[str, Image]],
) -> Sightings:
    """Searches (name, picture)s for those of the students who agreed to class photos."""
    door = actor.records.settings.door
    if not door.uses_face:
        raise InputError("This site has turned face recognition off.")
    agreed = consenting(actor.records, "class-photo")
    wanted = [each for each in students if each in agreed and may_see_student(actor, each)]
    searched, gallery = galleries.faces(wanted)
    read = []
    for name, bgr in photos:
        faces = _faces(galleries.matchers.face, bgr, searched, gallery, door)
        scale = min(PREVIEW_PX / max(bgr.shape), 1)
        read.append(ClassPhoto(name, faces, scaled(bgr, scale), scale))
    found = set(searched)
    return Sightings(
        _each_student_once(read),
        [each for each in students if each in found],
        [each for each in students if each not in found],
    )


def _faces(
    engine: FaceEngine,
    bgr: Image,
    students: Sequence[str],
    gallery: FaceGallery | None,
    settings: DoorSettings,
) -> list[SeenFace]:
    faces = engine.detect_all(bgr)
    boxes = [clipped(face.box, bgr) for face in faces]
    if gallery is None or not faces:
        return list(map(SeenFace, boxes))
    llrs = np.array([engine.scores([engine.embed(bgr, f, alone=True)], gallery) for f in faces])
    seen = []
    for box, scores in zip(boxes, llrs, strict=True):
        best = [Candidate(students[n], float(scores[n])) for n in np.argsort(-scores)[:SHORTLIST]]
        said = decide(best, ["face"], len(students), settings)
        seen.append(SeenFace(box, said.student, said.score, said.confidence, said.accepted))
    sure = [face.score or 0 for face in seen if face.accepted]
    for n, (student, chance) in seated(llrs, sure, settings.false_accept_rate).items():
        if chance >= settings.min_confidence:
            seen[n] = SeenFace(boxes[n], students[student], float(llrs[n, student]), chance, True)
    return seen


def _each_student_once(photos: list[ClassPhoto]) -> list[ClassPhoto]:
    """Where several faces match one student, the best keeps the match and the rest are repeats."""
    accepted = (face for photo in photos for face in photo.faces if face.accepted)
    best = {face.candidate: face for face in sorted(accepted, key=lambda face: face.score or 0)}

    def once(face: SeenFace) -> SeenFace:
        lost = face.accepted and best[face.candidate] is not face
        return replace(face, accepted=False, repeat=True) if lost else face

    return [replace(photo, faces=[once(face) for face in photo.faces]) for photo in photos]
