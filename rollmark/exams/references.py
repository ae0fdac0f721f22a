"""A student's known handwriting, kept like any other template."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.enrollment.consent import Consent, enrollable_student
from rollmark.exams.files import File, pages_of
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.handwriting.hand import Hand
from rollmark.models.handwriting.weighing import DIFFERENT_LLR
from rollmark.records.consents import record_consent
from rollmark.records.database import Records
from rollmark.records.templates import open_template, save_template

AMPLE_LENGTH = 500  # of ink, in units: about six lines


@dataclass(frozen=True, slots=True)
class EnrolledHandwriting:
    pages: int
    notes: list[str]


def handwriting_consent(with_signature: bool, guardian: str = "") -> Consent:
    """A cover's signature is read only with the consent that signatures always need."""
    if with_signature:
        return Consent(["handwriting", "signature"], guardian)
    return Consent(["handwriting"], guardian)


def enrol_handwriting(
    actor: Actor,
    engine: HandwritingEngine,
    student: str,
    files: Sequence[File],
    consent: Consent,
) -> EnrolledHandwriting:
    """Replaces the student's reference, and so erases what was measured on their scripts."""
    records, who = actor.records, actor.name
    enrollable_student(actor, student, ["handwriting"])
    pages = engine.read_all(pages_of(file for file in files if not file.is_signature))
    hands = list(pages.values())
    hand = Hand.together(hands)
    notes = []
    if hand.length < AMPLE_LENGTH:
        notes.append("This is only a few lines. A full page gives firmer answers.")
    # A hurried page may well differ from a neat one, so disagreement is noted and not refused.
    alike = engine.textures(hands, hands[:1])
    for number, llr, usable in zip(pages, alike.llrs[:, 0], alike.usable[:, 0], strict=True):
        if usable and llr <= DIFFERENT_LLR:
            notes.append(f"Page {number} is unlike the first. Check that it is theirs and upright.")
    records.key  # noqa: B018 - a first key must not be rolled back with a refused enrolment
    with records.writing():
        enrollable_student(actor, student, ["handwriting"])  # again, with no other writer
        record_consent(records, student, consent.purposes, who=who, guardian=consent.guardian)
        save_template(records, student, "handwriting", engine.model_id, hand.to_bytes(), who=who)
        actor.audit("enrolled handwriting", student=student)
    return EnrolledHandwriting(len(hands), notes)


def open_references(
    records: Records, engine: HandwritingEngine, students: Iterable[str]
) -> dict[str, Hand]:
    blobs = {s: open_template(records, s, "handwriting", engine.model_id) for s in students}
    return {student: Hand.from_bytes(blob) for student, blob in blobs.items() if blob}
