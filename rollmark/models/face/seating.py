"""Which student each face of one photo is, given that nobody is in it twice.

Once most of a class has been found, a face that is left has few students to be, and is seldom a
stranger's. It then needs less evidence than a face at the door does.
"""

from collections.abc import Sequence

import numpy as np

from rollmark.models.face.scoring import Scores, least_llr

# Chosen on made-up classes of LFW, Georgia Tech and ORL faces, for as few wrong names as the
# door's rule gives. The class-photo benchmark measures them.
_USUAL_MATCH_LLR = 10.5
_RELIEF = 2.0  # nats below the one-to-one bar; being the last face left is never enough
_DOUBT_PER_FALSE_ACCEPT = 6

_LARGEST_LLR = 25  # beyond this, sums would lose their smaller terms
_ESTIMATES, _ROUNDS = 6, 12


def seated(
    llrs: Scores, sure_llrs: Sequence[float], false_accept_rate: float
) -> dict[int, tuple[int, float]]:
    """By face: its student and the chance of that, for the faces that are beyond fair doubt.

    `llrs` is (faces, students). `sure_llrs` are those of the faces that match by themselves.
    """
    if not sure_llrs:
        return {}
    # Where matches score unusually high, so do strangers: they share the class's camera.
    llrs = llrs - max(float(np.median(sure_llrs)) - _USUAL_MATCH_LLR, 0)
    chances = seat_chances(llrs)
    named = (chances > 1 - _DOUBT_PER_FALSE_ACCEPT * false_accept_rate) & (
        llrs > least_llr(1, false_accept_rate) - _RELIEF
    )
    return {int(f): (int(s), float(chances[f, s])) for f, s in np.argwhere(named)}


def seat_chances(llrs: Scores) -> Scores:
    """(faces, students), by belief propagation over the ways to pair them.

    How many students are away, and how many faces are strangers, is estimated along with it.
    """
    faces, students = llrs.shape
    ratios = np.exp(np.minimum(llrs, _LARGEST_LLR))
    paired = min(faces, students) / 2
    for _ in range(_ESTIMATES):
        odds = ratios * (paired + 1) / ((students - paired + 1) * (faces - paired + 1))
        wanted = odds
        for _ in range(_ROUNDS):
            claims = odds / (1 + wanted.sum(axis=1, keepdims=True) - wanted)
            wanted = odds / (1 + claims.sum(axis=0) - claims)
        chances: Scores = wanted / (1 + wanted.sum(axis=1, keepdims=True))
        paired = min(float(chances.sum()), faces, students)
    return chances
