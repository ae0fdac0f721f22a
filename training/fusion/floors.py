"""Each floor is where a stated share of one kind of impostor is left above it."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from rollmark.models.face import least_llr
from rollmark.models.fusion import weighed
from rollmark.records.reviews import MAX_TRIES
from training.fusion.evidence import REFERENCES, Class, Signatures

Signature = TypeVar("Signature")

FALSE_ACCEPT_RATE = 0.005
# Of a forger's first signatures, first two and all three. Mostly the same forgers are above each.
# They are scored by one trace network, without the image, whose evidence lowers a forgery further.
FORGERS = (0.0085, 0.0085, 0.0125)
FORGERIES_WITHOUT_CUE = 0.0042  # the door promises 0.5%
LONE_FORGERIES = 0.03  # for `compare`, which has one signature to go by
OTHER_SIGNATURES = 0.0025
OTHER_FACES = 0.001  # that clear one given student's floor


def in_turn(signatures: Sequence[Signature]) -> list[list[Signature]]:
    """From each signature on, those of one lecture. Neighbours are mostly by the same forger."""
    count = len(signatures)
    return [[signatures[(n + step) % count] for step in range(MAX_TRIES)] for n in range(count)]


def fit_floors(classes: Sequence[Class]) -> dict[str, Any]:
    fewest, usual = (
        [student.signatures[count] for each in classes for student in each.students]
        for count in REFERENCES
    )
    floors = _forgery_floors(usual)
    lone = [evidence.llr for own in fewest for evidence in own.forged]
    others = [evidence.identity_llr for own in fewest for evidence in own.others]
    strangers = np.concatenate([s for each in classes for s in each.strangers if s is not None])
    face_alone = least_llr(len(classes[0].students), FALSE_ACCEPT_RATE)
    return {
        "false_accept_rate": FALSE_ACCEPT_RATE,
        "forgery_floors": floors,
        "few_references": round(float(np.subtract(_forgery_floors(fewest), floors).mean()), 2),
        "without_cue": _leaving(
            FORGERIES_WITHOUT_CUE, [e.llr for own in usual for e in own.forged]
        ),
        "lone_floor": _leaving(LONE_FORGERIES, lone),
        "identity_floor": _leaving(OTHER_SIGNATURES, others),
        "signature_alone": _leaving(FALSE_ACCEPT_RATE, others),
        "face_relief": round(face_alone - _leaving(OTHER_FACES, strangers), 2),
    }


def _forgery_floors(students: Sequence[Signatures]) -> list[float]:
    lectures = [each for own in students for each in in_turn([e.llr for e in own.forged])]
    return [
        _leaving(share, [weighed(llrs[:offered]) for llrs in lectures])
        for offered, share in enumerate(FORGERS, 1)
    ]


def _leaving(share: float, llrs: Sequence[float]) -> float:
    return round(float(np.quantile(llrs, 1 - share)), 2)
