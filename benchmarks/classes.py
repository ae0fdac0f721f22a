"""Judges one research student's attempts as the door would, with floors that never saw them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rollmark.kiosk.identify import likeliest
from rollmark.kiosk.in_turn import Earlier, weigh_in_turn
from rollmark.models.face.scoring import Scores
from rollmark.models.fusion import Bars, Candidate, Decision, decide
from rollmark.models.signature import SignatureEvidence
from rollmark.settings.door import DoorSettings
from training.fusion.evidence import Class, Student
from training.fusion.floors import fit_floors

DEFAULTS = DoorSettings()


@dataclass(frozen=True, slots=True)
class Seat:
    among: Class
    place: int
    bars: Bars

    @property
    def student(self) -> Student:
        return self.among.students[self.place]

    def marked(
        self, faces: Scores | None, signatures: Sequence[SignatureEvidence], references: int
    ) -> tuple[bool, int, bool]:
        """Whether this student is marked, on how many signatures, and whether it takes an arrow."""
        if faces is None or self.place not in (shortlist := likeliest(faces)):
            return False, 1, False

        def decide_on(signature: SignatureEvidence, earlier: Earlier) -> Decision:
            # To anyone else on the shortlist, it is another person's own signature.
            evidence = {
                at: self.among.students[at].signatures[references].others[0] for at in shortlist
            }
            evidence[self.place] = signature
            candidates = [
                Candidate(str(at), faces[at], evidence[at], earlier(str(at))) for at in shortlist
            ]
            return decide(candidates, ["face", "signature"], len(faces), DEFAULTS, self.bars)

        decision, used = weigh_in_turn(signatures, decide_on)
        return decision.accepted and decision.student == str(self.place), used, decision.cue_needed


def seats(classes: Sequence[Class]) -> Iterator[Seat]:
    """Each student's floors are fitted on everyone else, and on the other class's strangers."""
    for judged, other in zip(classes, reversed(classes), strict=True):
        for place, student in enumerate(judged.students):
            rest = Class([each for each in judged.students if each is not student], [])
            floors = fit_floors([other, rest])
            yield Seat(
                judged, place, Bars.at(DEFAULTS.false_accept_rate, len(judged.students), floors)
            )


def interval(rates: Sequence[float]) -> list[float]:
    """Of their mean: 95%, by bootstrap over students."""
    resampled = np.random.default_rng(0).choice(rates, (1000, len(rates))).mean(axis=1)
    return np.percentile(resampled, [2.5, 97.5]).round(4).tolist()
