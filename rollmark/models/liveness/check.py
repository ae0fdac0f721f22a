"""One attempt's liveness: a solid head that turns the right way at the right moment."""

import random
from typing import Literal

from rollmark.models.liveness.features import FeatureTrack
from rollmark.models.liveness.relief import relief, turn
from rollmark.samples import Box, Frame

Cue = Literal["left", "right", "up", "down"]
Verdict = Literal["pending", "live", "attack", "undecided"]
CUE_DIRECTIONS: dict[Cue, tuple[int, int]] = {
    "left": (1, 0), "right": (-1, 0), "up": (0, -1), "down": (0, 1)}


class LivenessCheck:
    def __init__(self, cue: bool, rng: random.Random) -> None:
        self._cued, self._rng = cue, rng
        self.cue: Cue | None = None
        self.verdict: Verdict = "pending"
        self.reason = ""
        self.witnesses: list[tuple[Frame, Box]] = []
        self._track: FeatureTrack | None = None
        self._due_s = float("inf")
        self._prompts = 0

    def signed(self, now_s: float) -> None:
        self._due_s = now_s + (self._rng.uniform(0.4, 0.9) if self._cued else 0)

    def observe(self, frame: Frame, box: Box) -> None:
        now_s = frame.taken_at_s
        if self.verdict != "pending":
            return
        if self._cued and self.cue is None:
            if now_s < self._due_s:
                return
            self.cue, self._track = self._rng.choice(list(CUE_DIRECTIONS)), None
        flow = self._track.follow(frame, box) if self._track else None
        if self._track is None or flow is None:
            self._track = FeatureTrack(frame, box)
        else:
            turned = turn(flow)
            along = (turned / complex(*CUE_DIRECTIONS[self.cue])).real if self.cue else abs(turned)
            shape = relief(flow, turned)
            if along > 7 and shape.degrees > 3 and shape.fit > 0.5:
                self.verdict, self.cue = "live", None
                self.witnesses = [self._track.anchor, (frame, box)]
                return
        if now_s > self._due_s + 1.3:
            self.cue, self._due_s, self._prompts = None, now_s + 0.9, self._prompts + 1
            if self._prompts == 2:
                self.verdict, self.reason = "undecided", "The camera did not see your head turn."
