"""Gathers the evidence for the likeliest students of a class, and has it fused."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rollmark.enrollment.gallery import Galleries
from rollmark.kiosk.attempt import Attempt
from rollmark.models.face import FaceSample
from rollmark.models.fusion import SHORTLIST, Candidate, Decision, Factor, decide
from rollmark.models.signature import SignatureSample
from rollmark.settings.door import BIOMETRICS, Biometric, Mode

# A student this far behind the best cannot win, or unsettle the winner, so is not worth verifying.
OUT_OF_REACH_LLR = 10.0


def identify(
    galleries: Galleries,
    students: Collection[str],
    faces: Sequence[FaceSample] = (),
    signature: SignatureSample | None = None,
    *,
    earlier: Callable[[str], Sequence[float]] = lambda student: (),
    check_replay: bool = True,
) -> Decision:
    """Which of these students it is, in the mode that the samples imply. Nothing is stored.

    `earlier` gives the ratios of the signatures that have been offered for a student already.
    """
    factors: list[Factor] = []
    if faces:
        factors.append("face")
    if signature is not None:
        factors.append("signature")
    candidates, enrolled = shortlist(galleries, students, faces, signature)
    candidates = [replace(each, earlier=earlier(each.student)) for each in candidates]
    if not check_replay:
        candidates = [
            replace(each, signature=replace(each.signature, replay=False))
            if each.signature
            else each
            for each in candidates
        ]
    return decide(candidates, factors, enrolled, galleries.records.settings.door)


def identify_by_own_checks(
    galleries: Galleries,
    modes: Mapping[str, Mode],
    attempt: Attempt,
    earlier: Callable[[str], Sequence[float]],
) -> Decision:
    """Each of these students is sought by as much of the attempt as their mode uses."""
    usable = {mode: frozenset(attempt.offers & {*used}) for mode, used in BIOMETRICS.items()}
    sought_by: defaultdict[frozenset[Biometric], list[str]] = defaultdict(list)
    for student, mode in modes.items():
        sought_by[usable[mode]].append(student)
    found = (
        identify(galleries, students, part.faces, part.signature, earlier=earlier)
        for used, students in sought_by.items()
        if (part := attempt.only(used)).offers
    )
    return max(found, key=lambda each: (each.claimed, each.confidence), default=Decision())


def shortlist(
    galleries: Galleries,
    students: Collection[str],
    faces: Sequence[FaceSample],
    signature: SignatureSample | None,
) -> tuple[list[Candidate], int]:
    """The best few with their evidence, and how many students were searched."""
    matchers = galleries.matchers
    scores = None
    if faces:
        searched, face_gallery = galleries.faces(students)
        if face_gallery is not None:
            scores = matchers.face.scores(faces, face_gallery)
    elif signature is not None:
        searched, signature_gallery = galleries.signatures(students)
        if signature_gallery is not None:
            scores = matchers.signature.identify(signature, signature_gallery)
    if scores is None:
        return [], 0
    candidates = []
    for index in likeliest(scores):
        evidence = None
        if signature is not None and (template := galleries.signature(searched[index])):
            evidence = matchers.signature.verify(signature, template)
        face_llr = float(scores[index]) if faces else None
        candidates.append(Candidate(searched[index], face_llr, evidence))
    return candidates, len(searched)


def likeliest(llrs: NDArray[np.float64]) -> list[int]:
    """Places in the class, the best first."""
    best = np.argsort(-llrs)[:SHORTLIST]
    return [int(place) for place in best if llrs[place] >= llrs[best[0]] - OUT_OF_REACH_LLR]
