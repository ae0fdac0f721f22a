"""Keeps templates up to date from the attempts that were accepted."""

from dataclasses import replace

from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.readiness import readiness_of
from rollmark.kiosk.attempt import Recognised

# A face's template follows only attempts that the signature confirmed by a wide margin.
CONFIRMING_SIGNATURE_LLR = 3.0


def signature_confirms(case: Recognised) -> bool:
    best = case.decision.candidate
    return best is not None and best.signature_llr >= CONFIRMING_SIGNATURE_LLR


def learn_from(galleries: Galleries, case: Recognised) -> None:
    matchers, attempt, best = galleries.matchers, case.attempt, case.decision.candidate
    if (probe := attempt.signature) is not None and best and best.signature:
        # One good signature after poor ones may be a forger's luck, so it counts for no more.
        evidence = replace(best.signature, llr=min(best.signature.llr, best.signature_llr))
        galleries.refresh_signature(
            case.student, lambda old: matchers.signature.refreshed(old, probe, evidence)
        )
    # Where nobody signs, a face is learnt only to carry its template over to a new model.
    confirmed = signature_confirms(case) if probe else _rebuilding_face(galleries, case.student)
    if attempt.faces and confirmed:
        galleries.refresh_face(
            case.student, lambda old: matchers.face.refreshed(old, attempt.faces)
        )


def _rebuilding_face(galleries: Galleries, student: str) -> bool:
    return readiness_of(galleries.records, student).templates.get("face") == "being rebuilt"
