"""Real turns of the head, answered through a station: as JPEG, in batches, over a slow network.

Each head rests on the turn's first frame until 0.4 s after the arrow reaches the tablet's screen.
The door is the real one in `face` mode, on a simulated clock.
"""

import math
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from benchmarks.real_turns import AS_FILMED, CUE_AT_S, OPPOSITE, TURN_AT_S, Footage, turns
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.enrollment.matchers import Matchers
from rollmark.kiosk.link import Input
from rollmark.kiosk.service import Kiosk
from rollmark.models.liveness import Cue
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.records.lectures import start_lecture
from rollmark.samples import Image
from rollmark.settings import change_settings, load_settings
from rollmark.simulation.doorway import SimulatedCamera
from rollmark.simulation.tablets import Hall, Network, Tablet
from tests.factories import MONDAY_9AM, add_students, operator

NETWORKS = {
    "no delay": Network(),
    "150 ms each way, give or take 50": Network(0.15, 0.05),
    "300 ms each way, give or take 100": Network(0.3, 0.1),
}


class Filmed:
    def __init__(self, footage: Footage) -> None:
        self._footage, self._turns_s = footage, math.inf

    def render(self, now_s: float, cue: Cue | None) -> Image:
        if cue:
            self._turns_s = min(self._turns_s, now_s + TURN_AT_S - CUE_AT_S)
        bgr = self._footage.at(now_s - self._turns_s)
        grain = cv2.randn(np.empty(bgr.shape[:2], np.int16), 0, AS_FILMED.noise)
        return cv2.add(bgr, cv2.merge([grain] * 3), dtype=cv2.CV_8U)


class Arrows(random.Random):
    """Draws this arrow first, and after it one that the footage cannot have answered."""

    def ask(self, cue: Cue) -> None:
        self._coming = [cue]

    def choice(self, cues: Sequence[Cue]) -> Cue:
        return self._coming.pop() if self._coming else "down"


def run(data: Path) -> Iterator[dict[str, object]]:
    every = turns(data)
    with tempfile.TemporaryDirectory() as home:
        matchers = Matchers(load_settings(Path(home)))
    for name, network in NETWORKS.items():
        yield {
            "name": f"stations: real turns, {name}",
            "turns": len(every),
            "passed": sum(marked(matchers, t.footage, t.cue, network) for t in every),
            "passed_opposite": sum(
                marked(matchers, t.footage, OPPOSITE[t.cue], network) for t in every
            ),
        }


def marked(matchers: Matchers, footage: Footage, cue: Cue, network: Network) -> bool:
    cv2.setRNGSeed(0)
    with tempfile.TemporaryDirectory() as home:
        settings = change_settings(Path(home), {"door": {"mode": "face"}})
        with closing(Records(settings, SimulatedClock(MONDAY_9AM))) as records:
            add_students(records, "TURNS", head="A head")
            start_lecture(records, "TURNS")
            arrows, camera = Arrows(0), SimulatedCamera()
            arrows.ask(cue)
            camera.fault = "There is none, so the tablet lends its own."
            kiosk = Kiosk(records, camera, rng=arrows, matchers=matchers)
            resting = footage.at(0)
            face = matchers.face.embed(resting, matchers.face.nearest(resting), alone=True)
            enrol(operator(records), kiosk.galleries, "head", Consent(["face"]), [face])
            tablet = Tablet(kiosk, network)
            hall = Hall(kiosk, tablet)
            tablet.scene = Filmed(footage)
            hall.wait(2)
            tablet.give(Input(press="done"))
            hall.until(lambda: kiosk.answer)
            return kiosk.answer.outcome == "present"
