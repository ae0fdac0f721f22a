"""One attempt's liveness: a solid head that, if asked, turns the right way at the right moment."""

import math
import random
from collections import deque
from collections.abc import Callable, Sequence
from typing import Literal

from rollmark.messages import Message
from rollmark.models.face.geometry import centre
from rollmark.models.liveness.cues import CUE_DIRECTIONS, Cue, answered
from rollmark.models.liveness.parallax import Movement, Parallax, Sighting
from rollmark.models.liveness.poses import Poses, sideways
from rollmark.models.liveness.suspicion import Suspicion
from rollmark.samples import Box, Frame

Verdict = Literal["pending", "live", "attack", "undecided"]
Vouch = Callable[[Sequence[Sighting]], bool]  # whether these witnesses show the student

# Five frames a second watch a head at rest, and up to twenty one that moves.
_RESTING_FRAME_GAP_S, _FRAME_GAP_S = 0.19, 0.045
_STIRRING_DEG_S, _STIRRING_WIDTHS = 10, 0.035
_KEPT_MOVEMENTS = 3  # the newest; in the first, the student may be too far away to recognise
_FIRST_CUE_AFTER_S = (0.1, 0.6)
_NEXT_CUE_AFTER_S = (0.8, 1.4)  # time to face the screen again
_PUT_OFF_S = (0.0, 0.2)  # when the head is moving at the chosen moment
_SETTLE_S = 2.5
_SOONEST_S = 0.28  # nobody sees an arrow and turns 7 degrees faster
_WINDOWS_S = (1.1, 1.5)  # to begin the turn: at the first prompt, and at the second
_FINISH_S = 0.7  # for a turn that began in time, or a head that was still coming up from the pad
_BEGUN_DEG, _PLAIN_TURN_DEG = 2, 13
_RISE_SLOPE = 0.65  # the pad may lie to one side
_WARY_ANSWERS = 3  # a loop of left and right turns can meet two cues one time in nine
_UNPROMPTED_S, _PROMPTED_S = 0.9, 2.5  # with no cue

_NOT_SEEN = Message("turn-not-seen")
_FLAT = Message("face-flat")
_EARLY = Message("turned-early")
_OTHER_WAY = Message("turned-other-way")


class LivenessCheck:
    """Give it every frame of one face, from when it steps up or from pen-down.

    All its times come from those frames. `attack` means that this try failed, and `undecided` that
    no turn was made out. `witnesses` are the two ends of each turn that the verdict `live` rests
    on: the caller must check that they show the student who was recognised.
    """

    def __init__(self, cue: bool, rng: random.Random) -> None:
        self.cue: Cue | None = None
        self.prompt: Message | None = None  # for the screen
        self.verdict: Verdict = "pending"
        self.reason: Message | None = None  # why the verdict is not `live`
        self.witnesses: list[Sighting] = []
        self._cued, self._exempt, self._rng = cue, False, rng
        self._vouch: Vouch | None = None
        self._parallax: Parallax | None = None
        self._poses = Poses()
        self._movements: deque[Movement] = deque(maxlen=_KEPT_MOVEMENTS)
        self._suspicion = Suspicion()
        self._seen_s, self._stirring = -math.inf, False
        self._signed_s = self._due_s = self._give_up_s = self._cued_s = math.inf
        self._windows_s: list[float] = list(_WINDOWS_S)  # of the prompts that are left
        self._may_rise = False
        self._asked = 0j  # the direction of the latest cue
        self._origin = 0j  # the pose from which its answer is measured
        self._answers_owed = 1
        self._wary = False  # of a recording, which would meet one cue by luck too often

    @property
    def newest(self) -> Sighting | None:
        """The last frame that it looked at."""
        return self._parallax.newest if self._parallax else None

    @property
    def solid(self) -> bool:
        """Whether a head's relief has been seen, in any movement. A video of a head has it too."""
        return bool(self._movements)

    @property
    def solid_witnesses(self) -> Sequence[Sighting]:
        """The two ends of the newest such movement."""
        return self._movements[-1].witnesses if self._movements else ()

    def pen_down(self, now_s: float) -> None:
        """A signature begins. Looking about before it does not count as a recording's habit."""
        if self._signed_s == math.inf:
            self._poses.forgive(now_s)

    def signed(self, now_s: float, cue: bool = True) -> None:
        """The last signature is finished. `cue=False` is for one who cannot turn their head."""
        if self._signed_s == math.inf:
            self._signed_s, self._exempt = now_s, not cue
            self._plan_cue(now_s, _FIRST_CUE_AFTER_S)
            if self._parallax:
                self._suspicion.look_round(*self._parallax.newest)

    def waive_cue(self, vouch: Vouch) -> None:
        """After `signed`: the other evidence is so strong that any solid movement will do.

        The verdict is `live` at once if one has been seen, and `vouch` says that its witnesses
        show the student. If not, the arrow comes as usual, and the first such movement ends it. A
        face that seems to be on a screen gets no waiver.
        """
        if self._signed_s == math.inf:
            raise RuntimeError("The cue can be waived only after `signed`.")
        self._vouch = vouch
        self._try_waiver()

    def ask_only(self, cue: Cue, shown_s: float) -> None:
        """After `signed`, to judge a clip: this arrow has just been shown, and no other will be."""
        del self._windows_s[1:]
        self._show(cue, shown_s)

    def observe(self, frame: Frame, box: Box) -> None:
        now_s = frame.taken_at_s
        if self.cue and not frame.arrow_shown:  # its time starts when it reaches the screen
            self._cued_s, self._give_up_s = now_s, now_s + self._windows_s[0]
        if self.verdict != "pending" or not self._worth_a_look(now_s, box):
            return
        parallax = self._follow(frame, box)
        if movement := parallax.solid():
            self._keep(movement)
        if now_s < self._signed_s or self._try_waiver():
            return
        if self._suspicion.carried:
            self._end("attack", _FLAT)
        elif self.cue is not None:
            self._judge_answer(parallax, movement, now_s)
        elif self._cued and not self._exempt:
            self._await_cue(now_s)
        else:
            self._judge_without_cue(now_s - self._signed_s)

    def _worth_a_look(self, now_s: float, box: Box) -> bool:
        if self._parallax is None:
            return True
        shift = math.dist(centre(box), centre(self._parallax.newest[1])) / box[2]
        alert = self._stirring or shift > _STIRRING_WIDTHS or now_s >= self._signed_s
        return now_s > self._seen_s + (_FRAME_GAP_S if alert else _RESTING_FRAME_GAP_S)

    def _follow(self, frame: Frame, box: Box) -> Parallax:
        now_s, change = frame.taken_at_s, None
        before = self._parallax.turned if self._parallax else 0j
        if self._parallax and self._parallax.follow(frame, box):
            change = self._parallax.turned - before
            self._suspicion.add(self._parallax)
        else:
            self._parallax, self._origin = Parallax(frame, box), 0j
        self._poses.add(now_s, change)
        self._stirring = change is None or abs(change) > _STIRRING_DEG_S * (now_s - self._seen_s)
        self._seen_s = now_s
        return self._parallax

    def _keep(self, movement: Movement) -> None:
        """One that overlaps the last is the same turn, and would only crowd out the others."""
        ended = self.solid_witnesses[-1:]
        if all(movement.witnesses[0][0].taken_at_s >= frame.taken_at_s for frame, _ in ended):
            self._movements.append(movement)

    def _try_waiver(self) -> bool:
        if self.verdict == "pending" and self._vouch and not self._suspicion.on_a_screen:
            while self._movements and not self._vouch(self.solid_witnesses):
                self._movements.pop()
            if self._movements:  # a video may have made the movement, and a print taken its place
                self._suspicion.look_round(*self.solid_witnesses[0])
            if self._movements and not self._suspicion.on_a_screen:
                self.witnesses = list(self.solid_witnesses)
                self._end("live", None)
        return self.verdict != "pending"

    def _plan_cue(self, now_s: float, after_s: tuple[float, float]) -> None:
        self.cue = None
        self._due_s = now_s + self._rng.uniform(*after_s)
        self._give_up_s = self._due_s + _SETTLE_S

    def _await_cue(self, now_s: float) -> None:
        moved = self._poses.strayed(self._cued_s if self._asked else self._signed_s)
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
            cues = [cue for cue in CUE_DIRECTIONS if cue != "up" or self._poses.lifted]
            self._show(self._rng.choice(cues), now_s)

    def _show(self, cue: Cue, now_s: float) -> None:
        if not self._asked and (self._poses.restless or self._suspicion.on_a_screen):
            self._wary, self._answers_owed = True, _WARY_ANSWERS
        # Looking up from the pad is no answer, right or wrong, or it would be a free guess.
        self._may_rise = cue != "up" and not self._poses.lifted
        self.cue, self._asked = cue, complex(*CUE_DIRECTIONS[cue])
        self.prompt = Message("follow-arrow")
        self._cued_s, self._give_up_s = now_s, now_s + self._windows_s[0]
        if self._parallax:
            self._parallax, self._origin = Parallax(*self._parallax.newest), 0j

    def _judge_answer(self, parallax: Parallax, movement: Movement | None, now_s: float) -> None:
        turned = parallax.turned - self._origin
        answer = answered(turned)
        rising = self._may_rise and -turned.imag > max(_BEGUN_DEG, _RISE_SLOPE * abs(turned.real))
        if now_s > self._give_up_s:
            self._miss(now_s)
            return
        if rising or (turned / self._asked).real > _BEGUN_DEG:
            self._give_up_s = self._cued_s + self._windows_s[0] + _FINISH_S
        if answer == self.cue:
            if now_s < self._cued_s + _SOONEST_S:
                self._end("attack", _EARLY)
            elif movement and (movement.turned / self._asked).real > abs(movement.turned) / 2:
                self._answered(movement, now_s)
        elif answer and rising:
            # Up and to the wrong side may be an honest glance or a guess, so it costs an arrow.
            self._origin = parallax.turned
            self._answers_owed += answer != "up"
        elif answer and (movement or abs(turned) > _PLAIN_TURN_DEG):
            self._end("attack", _OTHER_WAY)

    def _answered(self, movement: Movement, now_s: float) -> None:
        self.witnesses += movement.witnesses
        self._answers_owed -= 1
        if self._answers_owed:
            self.prompt = Message("one-more-arrow")
            self._plan_cue(now_s, _NEXT_CUE_AFTER_S)
        else:
            self._end("live", None)

    def _miss(self, now_s: float) -> None:
        del self._windows_s[0]
        if self._looks_flat():
            self._end("attack", _FLAT)
        elif not self._windows_s or self._wary:
            self._end("undecided", _NOT_SEEN)
        else:
            self.prompt = Message("await-arrow")
            self._plan_cue(now_s, _NEXT_CUE_AFTER_S)

    def _judge_without_cue(self, waited_s: float) -> None:
        if self.solid:
            self.witnesses = list(self.solid_witnesses)
            self._end("live", None)
        elif waited_s > _UNPROMPTED_S:
            if self._looks_flat():
                self._end("attack", _FLAT)
            elif self._exempt or waited_s > _UNPROMPTED_S + _PROMPTED_S:
                self._end("undecided", _NOT_SEEN)
            else:
                self.prompt = Message("turn-aside")

    def _looks_flat(self) -> bool:
        return (self._suspicion.flat or self._suspicion.on_a_screen) and not self.solid

    def _end(self, verdict: Verdict, reason: Message | None) -> None:
        self.verdict, self.reason = verdict, reason
        self.cue = self.prompt = None
