"""Turns a student's samples into templates, or refuses them and stores nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from rollmark.accounts.actor import Actor
from rollmark.enrollment.consent import Consent, enrollable_student, require_unbarred, take_consent
from rollmark.enrollment.face_models import keep_own_embedder
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.lookalikes import Lookalikes
from rollmark.enrollment.readiness import readiness_of
from rollmark.enrollment.withdrawals import finish_erasing, withdraw
from rollmark.errors import InputError, SampleError
from rollmark.messages import Message
from rollmark.models.face import FaceSample
from rollmark.models.signature import SignatureSample
from rollmark.models.signature.engine import USUAL_REFERENCES
from rollmark.records.consents import Purpose, consented
from rollmark.records.courses import get_student
from rollmark.records.templates import confirm_twins, save_template
from rollmark.records.ways_in import withdraw_pin

MAX_SAMPLES = 30
OTHER_FACE_LLR = -6.0
TOO_SIMPLE = Message("signature-too-simple")


class SameFaceError(SampleError):
    """Someone is enrolling a friend's face, or has an identical twin."""

    def __init__(self, others: Sequence[str]) -> None:
        super().__init__(
            f"This face is already enrolled as student {', '.join(others)}. "
            "If they are twins, a lecturer can confirm that."
        )
        self.others = list(others)


@dataclass(frozen=True, slots=True)
class Enrolled:
    """No faces and no signatures: they were enrolled from these samples already."""

    faces: int
    signatures: int
    notes: list[str] = field(default_factory=list)
    obstacle: str | None = None  # why they still cannot check in


def enrol(
    actor: Actor,
    galleries: Galleries,
    student: str,
    consent: Consent,
    faces: Sequence[FaceSample] = (),
    signatures: Sequence[SignatureSample] = (),
    *,
    twins: Collection[str] = (),
    lookalikes: Lookalikes | None = None,
) -> Enrolled:
    """Replaces the student's template of each kind that has samples.

    In bulk, a template that was made from these very samples stays as it is. A run of enrolments
    shares one `lookalikes`.
    """
    records, matchers = galleries.records, galleries.matchers
    enrollable_student(actor, student, _kinds(faces, signatures))
    require_unbarred(records, student, consent, _kinds(faces, signatures))
    if not faces and not signatures:
        raise InputError("There is no face and no signature to enrol.")
    if max(len(faces), len(signatures)) > MAX_SAMPLES:
        raise InputError(f"A student enrols with at most {MAX_SAMPLES} samples of each kind.")
    notes: list[str] = []
    faces = _agreeing_faces(galleries, faces, notes)
    signatures = _agreeing_signatures(galleries, signatures, notes)
    if len(signatures) >= USUAL_REFERENCES:
        wanted = matchers.signature.references_wanted(signatures)
        if len(signatures) < wanted:
            notes.append(f"Their signature varies, so {wanted} samples would serve them better.")
    if consent.given == "in bulk":
        if faces and (old := galleries.face(student)) and matchers.face.made_from(old, faces):
            faces = ()
        signed = galleries.signature(student) if signatures else None
        if signed and matchers.signature.made_from(signed, signatures):
            signatures = ()
    if not (kinds := _kinds(faces, signatures)):
        return Enrolled(0, 0)
    lookalikes = lookalikes or Lookalikes(galleries)
    if faces and (others := lookalikes.of(student, faces) - set(twins)):
        raise SameFaceError(sorted(others))
    face = matchers.face.template(faces).to_bytes() if faces else None
    signature = matchers.signature.template(signatures).to_bytes() if signatures else None
    if face:
        keep_own_embedder(records.settings)
    who = actor.name
    records.key  # noqa: B018 - a first key must not be rolled back with a refused enrolment
    with records.writing():
        leaves_photos = face and "class-photo" in consented(records, student) - {*consent.purposes}
        take_consent(actor, student, consent, kinds)
        if leaves_photos:
            withdraw(records, student, ["class-photo"], who=who)
        if face:
            save_template(records, student, "face", matchers.face.model_id, face, who=who)
        if signature:
            model = matchers.signature.model_id
            save_template(records, student, "signature", model, signature, who=who)
        for twin in twins:
            confirm_twins(records, student, get_student(records, twin).id)
            actor.audit("confirmed twins", student=student, detail=f"with {twin}")
        withdraw_pin(records, student)
        actor.audit("enrolled", student=student, detail=" and ".join(kinds))
    if leaves_photos:
        finish_erasing(records)
    return Enrolled(len(faces), len(signatures), notes, readiness_of(records, student).obstacle)


def _kinds(faces: Sequence[FaceSample], signatures: Sequence[SignatureSample]) -> list[Purpose]:
    offered: dict[Purpose, object] = {"face": faces, "signature": signatures}
    return [kind for kind, samples in offered.items() if samples]


def _agreeing_faces(
    galleries: Galleries, faces: Sequence[FaceSample], notes: list[str]
) -> Sequence[FaceSample]:
    """Leaves out one photo of someone else: a template of two people would let either in."""
    if len(faces) < 2:
        return faces
    agreement = [
        galleries.matchers.compare_faces([face], [*faces[:n], *faces[n + 1 :]])
        for n, face in enumerate(faces)
    ]
    worst = agreement.index(min(agreement))
    if agreement[worst] > OTHER_FACE_LLR:
        return faces
    if len(faces) == 2 or notes:
        raise SampleError(Message("faces-disagree"))
    notes.append(f"Photo {worst + 1} was left out: it does not look like the others.")
    return _agreeing_faces(galleries, [*faces[:worst], *faces[worst + 1 :]], notes)


def _agreeing_signatures(
    galleries: Galleries, signatures: Sequence[SignatureSample], notes: list[str]
) -> Sequence[SignatureSample]:
    if not signatures:
        return signatures
    review = galleries.matchers.signature.review(signatures)
    if review.too_simple:
        raise SampleError(TOO_SIMPLE)
    if 2 * len(review.odd) >= len(signatures):
        raise SampleError(Message("signatures-disagree"))
    notes += [f"Signature {n + 1} was left out: it differs from the others." for n in review.odd]
    return [sample for n, sample in enumerate(signatures) if n not in review.odd]
