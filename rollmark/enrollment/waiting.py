"""Open enrolment: students give their samples by themselves, and a lecturer confirms who did.

Until then nothing counts: there is no consent on record and no template, and the door does not
know them.
"""

import json
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import may_see_student, own_student
from rollmark.enrollment.consent import Consent, require_unbarred
from rollmark.enrollment.enrol import Enrolled, SameFaceError, enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.readiness import Readiness, readiness_of
from rollmark.enrollment.status import class_members
from rollmark.errors import InputError, SampleError
from rollmark.messages import Message
from rollmark.models.face import FaceSample
from rollmark.models.packing import as_array, pack, unpack, within
from rollmark.models.signature import SignatureSample
from rollmark.records import waiting_enrolments as stored
from rollmark.records.consents import Purpose, withdrawals_known
from rollmark.records.courses import Student
from rollmark.records.given_names import given_name
from rollmark.records.waiting_enrolments import WaitingEnrolment
from rollmark.samples import Image, Trace
from rollmark.teaching.courses import course_students

# One who gives a classmate's number must not keep that classmate out, nor fill the disk.
MAX_A_STUDENT = 3
SHORTEST_PART, MAX_CHOICES = 3, 5  # of a number to pick from, and how many are offered
PICTURE_PX = 240

SEE_LECTURER = Message("enrol-with-lecturer")

_one_at_a_time = threading.Lock()


@dataclass(frozen=True, slots=True)
class Samples:
    faces: Sequence[FaceSample]
    traces: Sequence[Trace]
    picture: Image  # of the face, or where none is taken of the signature


@dataclass(frozen=True, slots=True)
class Applicant:
    waiting: WaitingEnrolment
    student: Student
    rivals: int  # other sittings under the same number


def numbers_like(actor: Actor, course: str, typed: str) -> list[str]:
    """That student number, or else a few that end so and have yet to enrol. It names nobody."""
    typed = typed.strip().casefold()
    if exact := [s.id for s in course_students(actor, course) if s.id.casefold() == typed]:
        return exact
    alike = [
        member.student.id
        for member in class_members(actor, course)
        if member.student.id.casefold().endswith(typed) and _is_new(member.ready)
    ]
    return alike if len(typed) >= SHORTEST_PART and len(alike) <= MAX_CHOICES else []


def newcomer_name(actor: Actor, student: str) -> str:
    """The given name of one who may enrol by themselves. Anyone else is sent to the lecturer."""
    records, found = actor.records, own_student(actor, student)
    tries = len(stored.waiting_of(records, [student]))
    if not _is_new(readiness_of(records, student)) or tries >= MAX_A_STUDENT:
        raise SampleError(SEE_LECTURER)
    return given_name(records, found)


def hold(actor: Actor, student: str, consent: Consent, samples: Samples, face_model: str) -> None:
    records = actor.records
    notice = records.settings.privacy.notice_version
    facts = {"purposes": list(consent.purposes), "face_model": face_model, "notice": notice}
    arrays = {"facts": as_array(json.dumps(facts))}
    for n, face in enumerate(samples.faces):
        arrays[f"face.{n:02}"] = np.append(face.vector, face.weight).astype(np.float32)
    for n, trace in enumerate(samples.traces):
        arrays[f"trace.{n:02}"] = np.column_stack([trace.t_ms, trace.xy, trace.pen_down])
    scale = PICTURE_PX / max(samples.picture.shape)
    small = cv2.resize(samples.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    picture = cv2.imencode(".jpg", small)[1].tobytes()
    records.key  # noqa: B018 - a first key must not be rolled back with a refused enrolment
    with records.writing():
        newcomer_name(actor, student)
        require_unbarred(records, student, consent, consent.purposes)
        waiting = WaitingEnrolment(uuid.uuid4().hex, student, records.now())
        stored.insert_waiting(records, waiting, picture, pack(arrays))
        actor.audit("took samples in open enrolment", student=student)


def applicants(actor: Actor, course: str) -> list[Applicant]:
    """In the order they came."""
    students = {student.id: student for student in course_students(actor, course)}
    found = stored.waiting_of(actor.records, students)
    numbers = [each.student for each in found]
    return [Applicant(w, students[w.student], numbers.count(w.student) - 1) for w in found]


def applicant_picture(actor: Actor, waiting: str) -> bytes:
    """A JPEG."""
    _own_waiting(actor, waiting)
    return stored.open_waiting(actor.records, waiting, "sealed_picture")


def confirm(actor: Actor, galleries: Galleries, waiting: str) -> Enrolled:
    """The actor's word that this student gave these samples. Their other sittings are erased."""
    with _one_at_a_time:  # or one face could be confirmed under two numbers at once
        known = withdrawals_known(actor.records)
        student = _own_waiting(actor, waiting).student
        if not _is_new(readiness_of(actor.records, student)):
            raise InputError("They have chosen a card or PIN since. Reject these samples.")
        purposes, faces, signatures = _opened(galleries, waiting)
        consent = Consent(purposes, withdrawals_known=known)
        try:
            return enrol(actor, galleries, student, consent, faces, signatures)
        except SameFaceError as error:
            seen = (s if may_see_student(actor, s) else "(of another course)" for s in error.others)
            raise InputError(
                f"This face is already enrolled as student {', '.join(seen)}. "
                "If they are twins, enrol this one with Enrol beside their name."
            ) from error


def reject(actor: Actor, waiting: str) -> None:
    with actor.records.writing():
        student = _own_waiting(actor, waiting).student
        stored.delete_waiting(actor.records, waiting)
        actor.audit("rejected samples from open enrolment", student=student)
    actor.records.purge()


def _is_new(ready: Readiness) -> bool:
    """Only a lecturer who is with the student may replace a way in, or undo a refusal."""
    return not (ready.usable & {"face", "signature"} or ready.card_is_enough)


def _own_waiting(actor: Actor, waiting: str) -> WaitingEnrolment:
    found = stored.get_waiting(actor.records, waiting)
    own_student(actor, found.student)
    return found


def _opened(
    galleries: Galleries, waiting: str
) -> tuple[list[Purpose], list[FaceSample], list[SignatureSample]]:
    records, matchers = galleries.records, galleries.matchers
    arrays = unpack(stored.open_waiting(records, waiting, "sealed"))
    facts = json.loads(arrays["facts"].tobytes())
    faces = [FaceSample(a[:-1], float(a[-1])) for _, a in sorted(within("face.", arrays).items())]
    outdated = faces and facts["face_model"] != matchers.face.model_id
    if outdated or facts["notice"] != records.settings.privacy.notice_version:
        raise InputError("The notice or the face model has changed since. They must enrol again.")
    signatures = [
        matchers.signature.sample(Trace(rows[:, 0], rows[:, 1:3], rows[:, 3] > 0))
        for _, rows in sorted(within("trace.", arrays).items())
    ]
    return facts["purposes"], faces, signatures
