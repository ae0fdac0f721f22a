"""A student's known handwriting, kept like any other template.

The cleaned ink of its pages is sealed with it, so that new weights can measure it again.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_student
from rollmark.enrollment.consent import Consent, enrollable_student, require_unbarred, take_consent
from rollmark.enrollment.folders import digest_of
from rollmark.enrollment.readiness import model_state, readiness_of
from rollmark.errors import StorageError
from rollmark.exams.files import File, names_of, pages_of
from rollmark.models.handwriting.cleaning import TooLittleWritingError, handwriting_on
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.handwriting.hand import Hand
from rollmark.models.handwriting.weighing import DIFFERENT_LLR
from rollmark.models.handwriting.writing import Writing
from rollmark.models.packing import as_array, pack_template, unpack_template, within
from rollmark.records.database import Records
from rollmark.records.exams import open_replaced_reference
from rollmark.records.templates import (
    note_enrolled_files,
    open_template,
    refresh_template,
    save_template,
    stored_templates,
    were_enrolled,
)

AMPLE_LENGTH = 500  # of ink, in units: about six lines
PAGES_KEPT = 4  # the fullest


@dataclass(frozen=True, slots=True)
class Reference:
    hand: Hand
    pages: list[bytes]  # PNG; format 1 kept none, and is rebuilt from the hand's excerpt
    files: list[str]  # their names; format 1 kept none

    def to_bytes(self) -> bytes:
        pages = {f"page.{n}": as_array(page) for n, page in enumerate(self.pages)}
        whole = {"hand": as_array(self.hand.to_bytes()), "files": as_array(json.dumps(self.files))}
        return pack_template("handwriting", whole | pages)

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Reference":
        arrays = unpack_template("handwriting", blob)
        hand = Hand.from_bytes(blob if arrays["format"] == 1 else arrays["hand"].tobytes())
        files = json.loads(arrays["files"].tobytes()) if "files" in arrays else []
        return cls(hand, [page.tobytes() for page in within("page.", arrays).values()], files)


@dataclass(frozen=True, slots=True)
class EnrolledHandwriting:
    pages: int
    notes: list[str]


def handwriting_consent(with_signature: bool, guardian: str = "", bulk: bool = False) -> Consent:
    """A cover's signature is read only with the consent that signatures always need."""
    given: Literal["in bulk", "in person"] = "in bulk" if bulk else "in person"
    if with_signature:
        return Consent(["handwriting", "signature"], guardian, given)
    return Consent(["handwriting"], guardian, given)


def enrol_handwriting(
    actor: Actor,
    engine: HandwritingEngine,
    student: str,
    files: Sequence[File],
    consent: Consent,
) -> EnrolledHandwriting:
    """Replaces the student's reference. Scripts that were checked keep the one they had.

    In bulk, pages that were enrolled before change nothing, and count as no pages.
    """
    records, who, bulk = actor.records, actor.name, consent.given == "in bulk"
    require_unbarred(records, own_student(actor, student).id, consent, ["handwriting"])
    files = [file for file in files if not file.is_signature]
    digest = digest_of(records, (file.content for file in files))
    replacing = "handwriting" in readiness_of(records, student).usable
    if bulk and replacing and were_enrolled(records, student, "handwriting", digest):
        return EnrolledHandwriting(0, [])
    enrollable_student(actor, student, ["handwriting"])
    pages, reference = _read(engine, files)
    old = open_references(records, engine, [student]).get(student) if bulk else None
    if old and np.array_equal(old.hand.traits, reference.hand.traits):
        return EnrolledHandwriting(0, [])
    hands, notes = list(pages.values()), []
    if reference.hand.length < AMPLE_LENGTH:
        notes.append("This is only a few lines. A full page gives firmer answers.")
    # A hurried page may well differ from a neat one, so disagreement is noted and not refused.
    alike = engine.textures(hands, hands[:1])
    for number, llr, usable in zip(pages, alike.llrs[:, 0], alike.usable[:, 0], strict=True):
        if usable and llr <= DIFFERENT_LLR:
            notes.append(f"Page {number} is unlike the first. Check that it is theirs and upright.")
    with records.writing():
        take_consent(actor, student, consent, ["handwriting"])
        save_template(
            records, student, "handwriting", engine.model_id, reference.to_bytes(), who=who
        )
        note_enrolled_files(records, student, "handwriting", digest)
        actor.audit("enrolled handwriting", student=student)
    return EnrolledHandwriting(len(hands), notes)


def open_references(
    records: Records, engine: HandwritingEngine, students: Iterable[str]
) -> dict[str, Reference]:
    """Those of other weights are rebuilt, and stored so."""
    references = {}
    for student, (_, edition, model) in stored_templates(records, "handwriting", students).items():
        usable = model_state(records.settings, "handwriting", model) != "must enrol again"
        if usable and (blob := open_template(records, student, "handwriting")):
            references[student] = reference = _by_todays_weights(engine, model, blob)
            if model != engine.model_id:
                with suppress(StorageError):  # then it is rebuilt again next time
                    rebuilt = engine.model_id, reference.to_bytes()
                    refresh_template(records, student, "handwriting", edition, *rebuilt)
    return references


def replaced_reference(records: Records, engine: HandwritingEngine, enrolment: str) -> Hand | None:
    """One that has been enrolled over, if a script was checked against it."""
    found = open_replaced_reference(records, enrolment)
    return _by_todays_weights(engine, *found).hand if found else None


def remeasured(engine: HandwritingEngine, hand: Hand, pages: Sequence[bytes] = ()) -> Hand:
    """With its texture, the only part that weights make, taken from these pages or its excerpt."""
    inks = (cv2.imdecode(as_array(png), cv2.IMREAD_GRAYSCALE) for png in pages or [hand.excerpt])
    again = Hand.together([engine.hand(Writing(np.asarray(ink, np.uint8))) for ink in inks])
    return replace(hand, texture=again.texture, length=again.length)


def _by_todays_weights(engine: HandwritingEngine, model: str, blob: bytes) -> Reference:
    reference = Reference.from_bytes(blob)
    if model == engine.model_id:
        return reference
    return replace(reference, hand=remeasured(engine, reference.hand, reference.pages))


def _read(engine: HandwritingEngine, files: Sequence[File]) -> tuple[dict[int, Hand], Reference]:
    """The hand on each page that holds enough writing, by its number, and all of them together."""
    hands: dict[int, Hand] = {}
    fullest: list[Writing] = []
    for number, page in enumerate(pages_of(files), 1):
        with suppress(TooLittleWritingError):
            writing = Writing.of(*handwriting_on(page))
            hands[number] = engine.hand(writing)
            fullest = sorted([*fullest, writing], key=lambda each: -each.length)[:PAGES_KEPT]
    if not hands:
        raise TooLittleWritingError
    # 16 greys pack far smaller.
    inks = [cv2.imencode(".png", each.ink & 0xF0)[1].tobytes() for each in fullest]
    return hands, Reference(Hand.together(list(hands.values())), inks, names_of(files))
