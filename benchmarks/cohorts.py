"""Lectures of 200, whose queuing students have an ORL face and a real writer's hand.

There is one for each fold of writers, so that no network scores a writer whom it has met.
"""

import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from rollmark.camera.photos import read_photo
from rollmark.enrollment.matchers import Matchers
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.kiosk.spot import ONE_IN, is_drawn
from rollmark.models.signature.engine import USUAL_REFERENCES
from rollmark.models.signature.trace.matcher import NETWORKS
from rollmark.records.checks import save_choice
from rollmark.records.clock import SimulatedClock
from rollmark.records.consents import record_consent
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.records.sealing import key_path
from rollmark.records.templates import save_template
from rollmark.samples import Image, Trace
from rollmark.settings import load_settings
from rollmark.settings.door import Mode
from tests.factories import MONDAY_9AM, operator
from training.datasets import people
from training.fusion.evidence import SETS
from training.trace.unseen import unseen_engine
from training.trace.writers import TWO_SITTINGS, Writer, read_writers

COURSE, CLASS_SIZE, PHOTOS = "HALL", 200, 5
_LFW_FACE = (70, 75, 110, 110)


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    portrait: Image  # not one that enrolled
    signatures: Sequence[Trace]  # from a later sitting
    forgeries: Sequence[Trace]


class Cohort:
    """A class and its templates. Those who fill it up to 200 have LFW faces, and never come."""

    def __init__(
        self,
        matchers: Matchers,
        writers: Sequence[Writer],
        sitters: Sequence[tuple[bytes, Image]],
        absentees: Sequence[bytes],
    ) -> None:
        self._matchers, self._hand = matchers, unseen_engine(writers[0])
        self.students, self._templates = [], {}
        for number, (writer, (face, portrait)) in enumerate(zip(writers, sitters, strict=False)):
            references = [self._hand.sample(each) for each in writer.genuine[:USUAL_REFERENCES]]
            self._templates[str(number)] = face, self._hand.template(references).to_bytes()
            self.students.append(Student(str(number), portrait, *writer.probes))
        borrowed = self._templates["0"][1]
        for number in range(len(self.students), CLASS_SIZE):
            self._templates[str(number)] = absentees[number], borrowed

    @contextmanager
    def lecture(self, mode: Mode) -> Iterator[tuple[Records, Matchers, Lecture]]:
        """A new site with default settings, at the start of a lecture with that check."""
        self._matchers.signature = self._hand
        with tempfile.TemporaryDirectory() as home:
            settings = load_settings(Path(home))
            with closing(Records(settings, SimulatedClock(MONDAY_9AM))) as records:
                key_path(settings).write_text("00" * 32)  # so every run draws the same students
                self._enrol(records)
                times = MONDAY_9AM, MONDAY_9AM + 7200
                lecture = Lecture(self._fairly_drawn(records), COURSE, "", *times)
                save_lecture(records, lecture)
                save_choice(records, COURSE, None, mode)
                yield records, self._matchers, lecture

    def _enrol(self, records: Records) -> None:
        listed = [ListedStudent(student, f"Student {student}") for student in self._templates]
        import_roster(operator(records), COURSE, Roster(listed))
        face_model, signature_model = self._matchers.face.model_id, self._hand.model_id
        records.key  # noqa: B018 - made outside the transaction
        with records.writing():
            for student, (face, signature) in self._templates.items():
                record_consent(records, student, ["face", "signature"], who="benchmark")
                save_template(records, student, "face", face_model, face, who="")
                save_template(records, student, "signature", signature_model, signature, who="")

    def _fairly_drawn(self, records: Records) -> str:
        """A lecture id that draws just one in five of those who come, and not by luck fewer."""
        due = round(len(self.students) / ONE_IN)
        ids = (uuid.UUID(int=number).hex for number in count())
        return next(
            id_ for id_ in ids if sum(is_drawn(records, id_, s.id) for s in self.students) == due
        )


def cohorts(data: Path) -> Iterator[Cohort]:
    with tempfile.TemporaryDirectory() as home:
        matchers = Matchers(load_settings(Path(home)))
    face, sitters, absentees = matchers.face, [], []
    for files in people(data, "faces.orl").values():
        *enrolled, later = map(read_photo, files[: PHOTOS + 1])
        sitters.append((face.template(list(map(face.photo_sample, enrolled))).to_bytes(), later))
    for files in list(people(data, "faces.lfw").values())[:CLASS_SIZE]:
        bgr = read_photo(files[0])
        sample = face.embed(bgr, face.landmarks(bgr, _LFW_FACE))
        absentees.append(face.template([sample]).to_bytes())
    writers = [each for each in read_writers(data, SETS) if len(each.genuine) >= TWO_SITTINGS]
    for fold in range(NETWORKS):
        yield Cohort(matchers, [each for each in writers if each.fold == fold], sitters, absentees)
