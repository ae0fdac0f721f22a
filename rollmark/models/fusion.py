"""One decision from a face and a signature, either of which may be faked.

A student's signatures at one lecture are weighed together, so that a forger gains little by trying
again and an honest student is asked for no more than it takes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rollmark.messages import Message
from rollmark.models.face import least_llr
from rollmark.models.odds import class_confidences
from rollmark.models.signature import SignatureEvidence
from rollmark.models.signature.engine import USUAL_REFERENCES
from rollmark.models.weights import calibration
from rollmark.settings.door import DoorSettings

Factor = Literal["face", "signature"]
Verdict = Literal["accepted", "doubtful", "refused"]

# Prior odds of an attempt in which the other factor is faked perfectly, against an honest one.
# They cap the score at what the weaker factor can prove.
PHOTO_WITH_FORGERY = 0.1
OTHER_FACE_WITH_PERFECT_SIGNATURE = 0.01
RIVAL_MARGIN = math.log(20)  # the best student must be this much likelier than the next
SHORTLIST = 3  # the likeliest students, whose evidence is worth weighing
# No signature counts for less than this, so that one slip of the pen can be made up for.
WORST_LLR = -3.0

NOBODY_ENROLLED = Message("nobody-enrolled")
_WEAK = {"face": Message("face-weak"), "signature": Message("signature-weak")}
_SIGNATURE_MAY_MEND = ("signature-mismatch", "signature-weak", "both-weak", "could-be-another")


@dataclass(frozen=True, slots=True)
class Bars:
    """Thresholds on log-likelihood ratios, for a class of one size."""

    face_alone: float
    signature_alone: float
    face_floor: float
    total: float
    identity_floor: float  # the signature against other people's own
    forgery_floors: Sequence[float]  # and against a practised forger: for one, two or three weighed
    few_references: float  # what those rise by for a student who enrolled fewer than the usual
    without_cue: float  # from here on, the signature needs no arrow beside it

    @classmethod
    def at(
        cls, false_accept_rate: float, students: int, fitted: dict[str, Any] | None = None
    ) -> "Bars":
        """A calibrated ratio's tail falls as exp(-t), so ten times the students, or a tenth of the
        rate, adds log 10."""
        fitted = fitted or calibration("fusion")
        stricter = math.log(fitted["false_accept_rate"] / false_accept_rate)
        crowd = math.log(students)
        face_alone = least_llr(students, false_accept_rate)
        return cls(
            face_alone=face_alone,
            signature_alone=fitted["signature_alone"] + stricter + crowd,
            face_floor=face_alone - fitted["face_relief"],
            total=crowd - math.log(false_accept_rate),
            identity_floor=fitted["identity_floor"] + stricter,
            forgery_floors=[floor + stricter for floor in fitted["forgery_floors"]],
            few_references=fitted["few_references"],
            without_cue=fitted["without_cue"] + max(stricter, 0),
        )

    @classmethod
    def of_a_comparison(cls, false_accept_rate: float) -> "Bars":
        """For one signature, where no other can be offered or asked for."""
        fitted = calibration("fusion")
        lone = {"forgery_floors": [fitted["lone_floor"]], "few_references": 0}
        return cls.at(false_accept_rate, 1, fitted | lone)

    def forgery_floor(self, signatures: int, references: int) -> float:
        """A forger comes nearer to few references. That was measured with five."""
        lacking = min(max(USUAL_REFERENCES - references, 0) / 3, 1)
        return self.forgery_floors[:signatures][-1] + lacking * self.few_references


def weighed(llrs: Sequence[float]) -> float:
    """Their mean and not their sum: one hand's signatures share its skill, or its drift."""
    return sum(max(llr, WORST_LLR) for llr in llrs) / len(llrs)


@dataclass(frozen=True, slots=True)
class Candidate:
    """The evidence for one student; None where there is no sample or no template."""

    student: str
    face_llr: float | None = None
    signature: SignatureEvidence | None = None
    earlier: Sequence[float] = ()  # the `llr` of each signature offered before, at this lecture

    @property
    def signature_llr(self) -> float:
        """Against a practised forger, from all of the signatures."""
        if self.signature is None:
            return -math.inf
        return weighed([*self.earlier, self.signature.llr]) if self.earlier else self.signature.llr


@dataclass(frozen=True, slots=True)
class Decision:
    candidate: Candidate | None = None  # the best, accepted or not
    score: float | None = None
    confidence: float = 0.0
    verdict: Verdict = "refused"
    cause: Message | None = NOBODY_ENROLLED  # why it was not accepted, for the lecturer
    claimed: bool = False  # clearly an attempt to pass as this student, so it uses up a try
    once_more: bool = False  # the face will do, and another signature could be enough
    cue_needed: bool = False  # accepted, but on so little that even a solid head gets an arrow

    @property
    def student(self) -> str | None:
        return self.candidate.student if self.candidate else None

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"


def decide(
    candidates: Sequence[Candidate],
    factors: Sequence[Factor],
    students: int,
    settings: DoorSettings,
    bars: Bars | None = None,
) -> Decision:
    """`candidates` is a shortlist of a class of `students`; one-to-one is a class of one."""
    if not candidates:
        return Decision()
    bars = bars or Bars.at(settings.false_accept_rate, students)
    crowd = math.log(students)
    ranked = sorted(candidates, key=_total, reverse=True)
    best = ranked[0]
    if _failed_floor(best, factors, bars) and "face" in factors:
        best = _whose_face(ranked, bars)
    score = _score(best, crowd)
    rivals = [_total(rival) - _total(best) for rival in ranked if rival is not best]
    confidence = float(class_confidences([score, *(score + gap for gap in rivals)], students)[0])

    alone = {"face": bars.face_alone, "signature": bars.signature_alone}
    cause = _failed_floor(best, factors, bars)
    if not cause and _total(best) < (bars.total if len(factors) > 1 else alone[factors[0]]):
        cause = Message("both-weak") if len(factors) > 1 else _WEAK[factors[0]]
    if not cause and (
        confidence < settings.min_confidence or any(g > -RIVAL_MARGIN for g in rivals)
    ):
        cause = Message("could-be-another")
    replay = best.signature is not None and best.signature.replay
    doubtful = confidence >= settings.min_confidence and not replay
    verdict: Verdict = "accepted" if not cause else "doubtful" if doubtful else "refused"
    once_more = bool(cause and best.signature and cause.code in _SIGNATURE_MAY_MEND)
    cued = "face" in factors and settings.liveness and settings.cue
    cue_needed = cued and not cause and best.signature_llr < bars.without_cue
    claimed = doubtful or _is_aimed_at(best, bars, crowd)
    return Decision(best, score, confidence, verdict, cause, claimed, once_more, cue_needed)


def _whose_face(ranked: Sequence[Candidate], bars: Bars) -> Candidate:
    """A failure is charged to the face that was shown. Only between twins does the hand decide."""
    faces = [-math.inf if each.face_llr is None else each.face_llr for each in ranked]
    least = min(max(faces), bars.face_alone)
    return next(each for each, face in zip(ranked, faces, strict=True) if face >= least)


def _is_aimed_at(candidate: Candidate, bars: Bars, crowd: float) -> bool:
    """A stranger may come near some student's face, but not near their signature as well."""
    if candidate.face_llr is None:
        return candidate.signature is not None and _total(candidate) >= crowd
    like_theirs = candidate.signature and candidate.signature.identity_llr >= bars.identity_floor
    return candidate.face_llr >= (bars.face_floor if like_theirs else bars.face_alone)


def _total(candidate: Candidate) -> float:
    """The ratio against an unrelated person. Face and signature are then independent, and add."""
    signature = candidate.signature.identity_llr if candidate.signature else 0
    return (candidate.face_llr or 0) + signature


def _score(candidate: Candidate, crowd: float) -> float:
    """The ratio against any impostor: a different person, or a friend who fakes one factor."""
    against = [-_total(candidate)]
    if candidate.signature:
        against.append(math.log(PHOTO_WITH_FORGERY) - crowd - candidate.signature_llr)
        if candidate.face_llr is not None:
            against.append(math.log(OTHER_FACE_WITH_PERFECT_SIGNATURE) - candidate.face_llr)
    return -float(np.logaddexp.reduce(against))


def _failed_floor(best: Candidate, factors: Sequence[Factor], bars: Bars) -> Message | None:
    """A strong face never excuses a wrong signature, nor the reverse."""
    if "face" in factors:
        if best.face_llr is None:
            return Message("face-not-enrolled")
        if best.face_llr < bars.face_floor:
            return Message("face-mismatch")
    if "signature" in factors:
        if best.signature is None:
            return Message("signature-not-enrolled")
        if best.signature.replay:
            return Message("signature-replayed")
        floor = bars.forgery_floor(len(best.earlier) + 1, best.signature.enrolled)
        if best.signature_llr < floor or best.signature.identity_llr < bars.identity_floor:
            return Message("signature-mismatch")
    return None
