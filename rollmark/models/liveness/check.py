"""One attempt's liveness: a solid head that turns the right way at the right moment."""

import cmath
import math
import random
from typing import Literal

from rollmark.messages import Message
from rollmark.models.liveness.parallax import (
    ENOUGH_FRAMES,
    LEAST_TURN_DEG,
    Parallax,
    Sighting,
    Suspicion,
)
from rollmark.models.liveness.poses import Poses, sideways
from rollmark.samples import Box, Frame

Cue = Literal["left", "right", "up", "down"]
Verdict = Literal["pending", "live", "attack", "undecided"]

# Where the nose goes in the camera's image. The screen is a mirror, so its left is the right here.
CUE_DIRECTIONS: dict[Cue, tuple[int, int]] = {
    "left": (1, 0),
    "right": (-1, 0),
    "up": (0, -1),
    "down": (0, 1),
}

# A dozen frames a second follow a student who is writing, and twenty the answer to a cue.
_SIGNING_FRAME_GAP_S, _FRAME_GAP_S = 0.08, 0.045
_FIRST_CUE_AFTER_S = (0.1, 0.6)
_NEXT_CUE_AFTER_S = (0.8, 1.4)  # time to face the screen again
_PUT_OFF_S = (0.0, 0.2)  # when the head is moving at the chosen moment
_SETTLE_S = 2.5
_SOONEST_S = 0.28  # nobody sees an arrow and turns 7 degrees faster
_WINDOWS_S = (1.1, 1.5)  # to begin the turn: at the first prompt, and at the second
_FINISH_S = 0.5  # for a turn that began in time, or a head that was still coming up from the pad
# These add up to a right angle, so that a turn that answers one cue fails every other.
_AIM, _WRONG_WAY = math.radians(40), math.radians(50)
_BEGUN_DEG, _RISE_DEG, _PLAIN_TURN_DEG = 3, 3, 10
_RISE_SLOPE = 0.65  # the pad may lie to one side
_RESTLESS_ANSWERS = 3  # a loop of left and right turns can meet two cues one time in nine
_UNPROMPTED_S, _PROMPTED_S = 0.9, 2.5  # with no cue

_NOT_SEEN = Message("turn-not-seen")
_FLAT = Message("face-flat")
_EARLY = Message("turned-early")
_OTHER_WAY = Message("turned-other-way")


class LivenessCheck:
    """Give it every frame of one face from pen-down on. All its times come from those frames.

    `attack` means that this try failed, and `undecided` that no turn was made out.
    `witnesses` are the two ends of each feature track that the verdict `live` rests on: the caller
    must check that they show the student who was recognised.
    """

    def __init__(self, cue: bool, rng: random.Random) -> None:
        self.cue: Cue | None = None
        self.prompt: Message | None = None  # for the screen
        self.verdict: Verdict = "pending"
        self.reason: Message | None = None  # why the verdict is not `live`
        self.witnesses: list[Sighting] = []
        self._cued, self._exempt, self._rng = cue, False, rng
        self._parallax: Parallax | None = None
        self._poses = Poses()
        self._solid: list[Sighting] = []
        self._suspicion = Suspicion()
        self._seen_s = -math.inf
        self._signed_s = self._due_s = self._give_up_s = self._cued_s = math.inf
        self._missed = 0
        self._may_rise = False
        self._asked = 0j  # the direction of the latest cue
        # A recording that keeps turning would meet one cue by luck too often, so a head that was
        # restless before the first cue must answer several.
        self._restless = False

    def signed(self, now_s: float, cue: bool = True) -> None:
        """The signature is finished. `cue=False` is for a student who cannot turn their head."""
        if self._signed_s == math.inf:
            self._signed_s, self._exempt = now_s, not cue
            self._plan_cue(now_s, _FIRST_CUE_AFTER_S)

    def observe(self, frame: Frame, box: Box) -> None:
        now_s = frame.taken_at_s
        signing = now_s < self._signed_s
        gap_s = _SIGNING_FRAME_GAP_S if signing else _FRAME_GAP_S
        if self.verdict != "pending" or now_s <= self._seen_s + gap_s:
            return
        self._seen_s = now_s
        parallax = self._follow(frame, box)
        if self._suspicion.bordered and not signing:
            self._end("attack", _FLAT)
            return
        if self.cue is not None:
            self._judge_answer(parallax, frame, box)
            return
        if parallax.solid():
            self._solid = [parallax.anchor, (frame, box)]
            self._parallax = Parallax(frame, box)
        if signing:
            return
        if self._cued and not self._exempt:
            self._await_cue(frame, box)
        else:
            self._judge_without_cue(now_s - self._signed_s)

    def _follow(self, frame: Frame, box: Box) -> Parallax:
        before = self._parallax.turned if self._parallax else 0j
        if self._parallax and self._parallax.follow(frame, box):
            self._poses.add(frame.taken_at_s, self._parallax.turned - before)
            self._suspicion.add([self._parallax])
        else:
            self._poses.add(frame.taken_at_s, None)
            self._parallax = Parallax(frame, box)
        return self._parallax

    def _plan_cue(self, now_s: float, after_s: tuple[float, float]) -> None:
        self.cue = None
        self._due_s = now_s + self._rng.uniform(*after_s)
        self._give_up_s = self._due_s + _SETTLE_S

    def _await_cue(self, frame: Frame, box: Box) -> None:
        now_s = frame.taken_at_s
        moved = self._poses.since(self._cued_s if self._asked else self._signed_s)
        if self._asked and not self._poses.followed_since(self._cued_s):
            moved = 0j  # the answer was lost from view, and its return would look like a new turn
        # Towards the last arrow is a late answer, or a head that has yet to come back.
        if sideways(moved) and moved.real * self._asked.real <= 0:
            self._end("attack", _EARLY)
        elif now_s > self._give_up_s:
            self._miss(now_s)
        elif now_s >= self._due_s and (sideways(moved) or not self._poses.still):
            self._due_s = now_s + self._rng.uniform(*_PUT_OFF_S)
        elif now_s >= self._due_s:
            if not self._asked:
                self._restless = self._poses.restless
            # Looking up from the pad is no answer, right or wrong, or it would be a free guess.
            self._may_rise = not self._poses.lifted
            cues = [cue for cue in CUE_DIRECTIONS if cue != "up" or not self._may_rise]
            self.cue = self._rng.choice(cues)
            self._asked = complex(*CUE_DIRECTIONS[self.cue])
            self.prompt = Message("follow-arrow")
            self._cued_s, self._give_up_s = now_s, now_s + _WINDOWS_S[self._missed]
            self._parallax = Parallax(frame, box)

    def _judge_answer(self, parallax: Parallax, frame: Frame, box: Box) -> None:
        now_s, turned = frame.taken_at_s, parallax.turned
        off_cue = abs(cmath.phase(turned / self._asked))
        latest_s = self._cued_s + _WINDOWS_S[self._missed] + _FINISH_S
        if now_s > self._give_up_s:
            self._miss(now_s)
        elif self._may_rise and -turned.imag > max(_RISE_DEG, _RISE_SLOPE * abs(turned.real)):
            self._give_up_s, self._parallax = latest_s, Parallax(frame, box)
        elif off_cue > _WRONG_WAY and (abs(turned) > _PLAIN_TURN_DEG or parallax.solid()):
            self._end("attack", _OTHER_WAY)
        elif off_cue < _AIM and abs(turned) > _BEGUN_DEG:
            self._give_up_s = latest_s
            if abs(turned) >= LEAST_TURN_DEG and now_s < self._cued_s + _SOONEST_S:
                self._end("attack", _EARLY)
            elif parallax.solid():
                self.witnesses += [parallax.anchor, (frame, box)]
                self._answered(now_s)

    def _answered(self, now_s: float) -> None:
        if self._restless and len(self.witnesses) < 2 * _RESTLESS_ANSWERS:
            self.prompt = Message("one-more-arrow")
            self._plan_cue(now_s, _NEXT_CUE_AFTER_S)
        else:
            self._end("live", None)

    def _miss(self, now_s: float) -> None:
        self._missed += 1
        if self._looks_flat():
            self._end("attack", _FLAT)
        elif self._missed == len(_WINDOWS_S) or self._restless:
            self._end("undecided", _NOT_SEEN)
        else:
            self.prompt = Message("await-arrow")
            self._plan_cue(now_s, _NEXT_CUE_AFTER_S)

    def _judge_without_cue(self, waited_s: float) -> None:
        if self._solid:
            self.witnesses = self._solid
            self._end("live", None)
        elif waited_s > _UNPROMPTED_S:
            if self._looks_flat():
                self._end("attack", _FLAT)
            elif self._exempt or waited_s > _UNPROMPTED_S + _PROMPTED_S:
                self._end("undecided", _NOT_SEEN)
            else:
                self.prompt = Message("turn-aside")

    def _looks_flat(self) -> bool:
        flat = self._suspicion.flat_frames >= ENOUGH_FRAMES
        return flat and not (self._solid or self.witnesses)

    def _end(self, verdict: Verdict, reason: Message | None) -> None:
        self.verdict, self.reason = verdict, reason
        self.cue = self.prompt = None
