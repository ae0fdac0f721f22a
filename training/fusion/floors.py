"""Each floor is where a stated share of one kind of impostor is left above it."""

from collections.abc import Sequence

import numpy as np

from rollmark.models.face import least_llr
from training.fusion.evidence import Class

FALSE_ACCEPT_RATE = 0.005
# These are scored by one trace network; the door averages four, which leaves a margin.
SKILLED_FORGERIES = 0.03
OTHER_SIGNATURES = 0.0025
OTHER_FACES = 0.001  # that clear one given student's floor


def fit_floors(classes: Sequence[Class]) -> dict[str, float]:
    students = [student for each in classes for student in each.students]
    forged = [evidence.llr for student in students for evidence in student.forged]
    others = [evidence.identity_llr for student in students for evidence in student.others]
    strangers = np.concatenate([s for each in classes for s in each.strangers if s is not None])
    face_alone = least_llr(len(classes[0].students), FALSE_ACCEPT_RATE)
    floors = {
        "forgery_floor": np.quantile(forged, 1 - SKILLED_FORGERIES),
        "identity_floor": np.quantile(others, 1 - OTHER_SIGNATURES),
        "signature_alone": np.quantile(others, 1 - FALSE_ACCEPT_RATE),
        "face_relief": face_alone - np.quantile(strangers, 1 - OTHER_FACES),
    }
    rounded = {name: round(float(value), 2) for name, value in floors.items()}
    return {"false_accept_rate": FALSE_ACCEPT_RATE, **rounded}
