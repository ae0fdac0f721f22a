"""One check-in after another, as a state machine. Time, frames and pen points are passed in."""

import random
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from rollmark.enrollment.draft import SignatureDraft
from rollmark.enrollment.matchers import Matchers, crowded
from rollmark.errors import SampleError
from rollmark.kiosk import answers
from rollmark.kiosk.attempt import (
    CAMERA_DOWN,
    PAD_DOWN,
    Attempt,
    Claim,
    Recognised,
    Requirements,
)
from rollmark.kiosk.busy_spell import BusySpell
from rollmark.kiosk.screen import Phase, Result, Screen
from rollmark.kiosk.visit import Approach, Signing, Visit
from rollmark.kiosk.watch import FaceWatch
from rollmark.messages import Message
from rollmark.models.face import Track
from rollmark.models.liveness import LivenessCheck, Sighting
from rollmark.samples import Frame
from rollmark.signature_pad.sources import PenPoint

# How long each phase may wait for the student.
PATIENCE_S: dict[Phase, float] = {"pin": 20, "signing": 20, "looking": 4, "cue": 15, "result": 4}
GREEN_S = 2.5
LEFT_S = 3.0  # someone who was to sign, and whose face has been gone this long, has walked away
BLIND_S = 1.0  # without a frame. The camera's own fault is known only seconds later.
VANISHED_S = 5.0  # without a frame, after which the attempt is given up
FRAME_GAP_S = 0.045  # frames that come closer together add cost and no evidence
APPROACH_S = 8.0  # a head that stays longer without starting is watched afresh
FRAMES_FOR_A_FACE_ALONE = 3  # in `spot` one will do, since a doubt there only brings the pad
GUESSES, GUESS_WINDOW_S = 10, 60  # unknown cards and numbers
NOTE_BUSY_EVERY_S = 1.0
UNRECOGNISED, UNRECOGNISED_WINDOW_S = 3, 45  # then trying again is no longer the advice


class Judge(Protocol):
    """The door's questions to the register. Whatever a `Result` says is already stored."""

    def claim(self, readings: Sequence[str]) -> Claim | Result: ...
    def check_pin(self, claim: Claim, readings: Sequence[str]) -> Claim | Result: ...
    def recognise(self, attempt: Attempt, needs: Requirements) -> Recognised | Result: ...
    def vouches(self, case: Recognised, witnesses: Sequence[Sighting]) -> bool: ...
    def conclude(self, case: Recognised, liveness: LivenessCheck, blind: bool) -> Result: ...
    def cut_short(self, attempt: Attempt, needs: Requirements, told: Result) -> Result: ...
    def leave(self, attempts: Collection[str]) -> object: ...
    def note_busy(self, busy_s: float) -> object: ...


class Door:
    def __init__(self, judge: Judge, matchers: Matchers, rng: random.Random) -> None:
        self.needs = Requirements()
        self._judge, self._matchers, self._rng = judge, matchers, rng
        self._phase: Phase = "idle"
        self._since_s = self._frame_s = 0.0
        self._now: Visit | None = None
        self._approach: Approach | None = None
        self._result: Result | None = None
        self._last: tuple[Result, float] | None = None  # a visit's result, and when it goes
        self._unreported: deque[Result] = deque()
        # A signature still being written after its attempt ended. It must not start another.
        self._abandoned: SignatureDraft | None = None
        self._unrecognised_s: deque[float] = deque(maxlen=UNRECOGNISED)
        self._guesses_s: deque[float] = deque(maxlen=GUESSES)
        self._spell, self._note_busy_s = BusySpell(), 0.0
        self._tracks: Sequence[Track] = ()
        self._advice: Message | None = None
        self._wipes = 0

    @property
    def busy(self) -> bool:
        return self._now is not None

    def wants(self, frame: Frame) -> bool:
        """Whether it is worth finding this frame's faces."""
        needs, gap_s = self.needs, frame.taken_at_s - self._frame_s
        return needs.open and needs.face and not 0 <= gap_s < FRAME_GAP_S

    def see(self, frame: Frame, tracks: Sequence[Track], advice: Message | None = None) -> None:
        """Until an attempt starts, nobody is recognised. `advice` is about the whole picture."""
        self._tracks, self._advice = tracks, advice
        now = self._now
        if now and now.recognised and frame.taken_at_s - self._frame_s > BLIND_S:
            now.blind = True
        self._frame_s = frame.taken_at_s
        if now and self._phase != "pin" and frame.taken_at_s >= now.started_s:
            now.watch.see(frame, tracks)
        elif not now:
            self._see_approach(frame, tracks)

    def pen(self, points: Sequence[PenPoint], now_s: float) -> None:
        if self._abandoned is not None:
            self._abandoned.add(points, now_s)
        elif self._takes_ink() and (self._now or any(point.pen_down for point in points)):
            now = self._now or self._start("signing", now_s)
            if not now.signing.ink:
                now.watch.liveness.pen_down(now_s)
            now.signing.ink.add(points, now_s)
            self._result = None if now.signing.ink else self._result

    def take_back_ink(self) -> None:
        """What was written was a palm's, or is to be written again."""
        if self._now and self._phase == "signing":
            old = self._now.signing
            self._now.signing = Signing() if old.kept_back else Signing(id=old.id)

    def typed(self, readings: Sequence[str], now_s: float) -> None:
        """A card, a student number or a PIN, in each way that its keys can be read."""
        if not self.needs.open or self._phase in ("looking", "cue"):
            return
        guesses_s = self._guesses_s
        if self._now and self._now.claim and self._phase == "pin":
            answer = self._judge.check_pin(self._now.claim, readings)
        elif len(guesses_s) == GUESSES and now_s - guesses_s[0] < GUESS_WINDOW_S:
            answer = answers.TOO_MANY_GUESSES
        else:
            answer = self._judge.claim(readings)
        if answer == answers.NOT_ON_LIST:
            guesses_s.append(now_s)
        if isinstance(answer, Result):
            self.end(answer, now_s)
            return
        now = self._start(answer.next, now_s)
        now.claim = answer
        if answer.spot_check:
            now.signing.id = answer.spot_check
            now.underway.add(answer.spot_check)
            self._answer(now, answers.SIGN_TOO, now_s)

    def still_typing(self, now_s: float) -> None:
        self._spell.active(now_s)
        if self._phase == "pin":
            self._enter("pin", now_s)

    def done(self, now_s: float) -> None:
        """The main button: Done after signing, or Check in where nobody signs."""
        now = self._now
        if self._abandoned is not None:
            self._abandoned = None
        elif now and self._phase == "signing" and (now.signing.ink or self._pad_is_down()):
            now.signing.done = True
            self._enter("looking", now_s)
        elif not now and self._starts_by_button():
            self._start("looking", now_s)

    def clear(self) -> None:
        """Wipes the pad. A number or an earlier signature stays, until there is no ink to wipe."""
        now = self._now
        if now and now.signing.ink and self._phase == "signing" and (now.claim or now.underway):
            self.take_back_ink()
            self._wipes += 1
        elif self._phase != "cue":
            self.reset()

    def reset(self) -> None:
        """Back to idle, with no result."""
        self._drop_visit()
        self._result = self._last = self._abandoned = None
        self._phase = "idle"
        self._wipes += 1

    def end(self, result: Result, now_s: float) -> None:
        """Drops the visit with all its frames."""
        self._drop_visit()
        if result == answers.NOT_RECOGNISED:
            times = self._unrecognised_s
            times.append(now_s)
            if len(times) == UNRECOGNISED and now_s - times[0] < UNRECOGNISED_WINDOW_S:
                result = answers.NEVER_RECOGNISED
        if result != answers.NOT_RECOGNISED:
            self._unrecognised_s.clear()
        self._spell.active(now_s)
        if result.served:
            self._spell.served(now_s)
        self._show(result, "result", now_s)
        self._last = result, now_s + (GREEN_S if result.marked else PATIENCE_S["result"])

    def tick(self, now_s: float) -> Result | None:
        """Advances the attempt and its timeouts. Returns each new result once."""
        if self._abandoned is not None and self._abandoned.paused(now_s):
            self._abandoned = None
        self._follow_queue(now_s)
        if self._now:
            self._advance(self._now, now_s)
        if self._last and now_s > self._last[1]:
            self._last = None
            if self._phase == "result":
                self._phase, self._result = "idle", None
        return self._unreported.popleft() if self._unreported else None

    def screen(self) -> Screen:
        now = self._now
        shut = not self.needs.open and self._phase == "idle"
        instruction, detail = (Message("no-lecture"), None) if shut else self._words()
        return Screen(
            phase="closed" if shut else self._phase,
            instruction=instruction,
            detail=detail,
            result=self._result,
            previous=self._last[0] if now and self._last else None,
            cue=now.watch.liveness.cue if now else None,
            face_in_view=bool(self._tracks),
            wipes=self._wipes,
            ink=now.signing.ink.strokes() if now else [],
            takes_ink=self._takes_ink(),
            button=self._button(),
        )

    def _follow_queue(self, now_s: float) -> None:
        if self._now:
            self._spell.active(now_s)
        if now_s >= self._note_busy_s and (busy_s := self._spell.length_s(now_s)) is not None:
            self._note_busy_s = now_s + NOTE_BUSY_EVERY_S
            self._judge.note_busy(busy_s)

    def _see_approach(self, frame: Frame, tracks: Sequence[Track]) -> None:
        if not (tracks and self.needs.liveness):
            self._approach = None
            return
        now_s = frame.taken_at_s
        self._approach = self._approaching(now_s) or Approach(now_s, self.needs, self._new_watch())
        self._approach.watch.see(frame, tracks)

    def _approaching(self, now_s: float) -> Approach | None:
        seen = self._approach
        fresh = seen and seen.needs == self.needs and now_s - seen.since_s < APPROACH_S
        return seen if fresh else None

    def _new_watch(self) -> FaceWatch:
        return FaceWatch(self._matchers, self.needs, self._rng)

    def _advance(self, now: Visit, now_s: float) -> None:
        waited_out = now_s - self._since_s > PATIENCE_S[self._phase]
        vanished = self.needs.face and now_s - max(self._frame_s, now.started_s) > VANISHED_S
        if now.recognised:
            liveness, down = now.watch.liveness, vanished or CAMERA_DOWN in self.needs.faults
            if liveness.verdict != "pending" or now.watch.taken_over or waited_out or down:
                blind = now.blind or down or now_s - self._frame_s > BLIND_S
                self.end(self._judge.conclude(now.recognised, liveness, blind), now_s)
        elif now.watch.taken_over:
            self._break_off(now, answers.STEPPED_IN, now_s)
        elif vanished and self._phase != "pin":
            self._break_off(now, answers.LOST_SIGHT, now_s)
        elif self._phase == "looking":
            self._look(now, now_s, waited_out)
        elif now.signing.ink:
            self._since_s = now_s  # once the pad is wiped, the wait for ink starts afresh
            self._follow_pen(now, now_s)
        elif waited_out or now.watch.gone_s > LEFT_S:
            self.reset()

    def _break_off(self, now: Visit, told: Result, now_s: float) -> None:
        """Another person has taken the place of the one who began, or the camera has gone."""
        if now.signing.has_new_ink or self._phase == "looking":
            writing = self._phase == "signing" and not now.signing.ink.paused(now_s)
            self._abandoned = now.signing.ink if writing else None
            self._cut_short(now, told, now_s)
        elif self.needs.require_id and not now.underway:  # it may be the number's true owner
            self.end(told, now_s)
        else:
            self.reset()

    def _follow_pen(self, now: Visit, now_s: float) -> None:
        signing, watch = now.signing, now.watch
        if signing.ink.finished(now_s):
            if signing.kept_back and not signing.has_new_ink:
                self._answer(now, signing.kept_back, now_s)
            else:
                self._enter("looking", now_s)
                self._look(now, now_s, waited_out=False)
        elif signing.ink.paused(now_s) and signing.may_be_judged_early:
            if self.needs.face and not (self._in_view(now, now_s) and watch.count()):
                return
            answer = self._judged(now)
            if isinstance(answer, Result) and not answer.marked:
                signing.kept_back, signing.judged_points = answer, len(signing.ink)
            elif answer:
                self._answer(now, answer, now_s)

    def _look(self, now: Visit, now_s: float, waited_out: bool) -> None:
        """The signature is finished; this waits, if it must, for the face."""
        watch, frames = now.watch, FRAMES_FOR_A_FACE_ALONE if "face" in self.needs.modes else 1
        enough = now.signing.ink or waited_out or watch.count() >= frames
        if not self.needs.face or (enough and self._in_view(now, now_s) and watch.samples()):
            if answer := self._judged(now):
                self._answer(now, answer, now_s)
        elif waited_out:
            advice = watch.advice or self._advice or Message("face-turned")
            self._cut_short(now, Result("try-again", Message("not-seen", advice=advice)), now_s)

    def _in_view(self, now: Visit, now_s: float) -> bool:
        """Not if the frames have stopped: the ink may then have been cut off with them."""
        return now.watch.in_view and now_s - self._frame_s <= BLIND_S

    def _judged(self, now: Visit) -> Recognised | Result | None:
        """None if the last frames turn out to show someone else."""
        attempt = self._attempt(now)
        if now.watch.taken_over:
            return None
        if now.signing.ink and attempt.signature is None:
            return answers.INCOMPLETE
        answer = self._judge.recognise(attempt, self.needs)
        if attempt.may_go_on or isinstance(answer, Recognised) or answer.outcome == "once-more":
            now.underway.add(attempt.id)
        return answer

    def _attempt(self, now: Visit) -> Attempt:
        signing, signature = now.signing, None
        with suppress(SampleError):
            signature = (
                self._matchers.signature.sample(signing.ink.trace()) if signing.ink else None
            )
        faces, may_go_on = now.watch.samples(), bool(signing.ink) and not signing.done
        return Attempt(faces, signature, now.claim, now.watch.picture(), signing.id, may_go_on)

    def _answer(self, now: Visit, answer: Recognised | Result, now_s: float) -> None:
        if isinstance(answer, Recognised):
            now.recognised, now.watch.frozen = answer, True
            now.watch.liveness.signed(now_s, cue=not answer.cue_exempt)
            if not answer.decision.cue_needed:
                now.watch.liveness.waive_cue(partial(self._judge.vouches, answer))
            self._enter("cue", now_s)
            self._advance(now, now_s)
        elif answer.outcome == "once-more":
            # The signature that was asked for takes the place of the attempt that lacked one.
            now.signing = Signing() if now.signing.ink else Signing(id=now.signing.id)
            self._show(answer, "signing", now_s)
        else:
            self.end(answer, now_s)

    def _cut_short(self, now: Visit, told: Result, now_s: float) -> None:
        attempt = replace(self._attempt(now), may_go_on=False)
        self.end(self._judge.cut_short(attempt, self.needs, told), now_s)

    def _start(self, phase: Phase, now_s: float) -> Visit:
        if self._now:
            self._wipes += 1
        self._drop_visit()
        approach, self._approach = self._approaching(now_s), None
        watch = approach.watch if approach else self._new_watch()
        watch.begin()
        self._now, self._result = Visit(now_s, watch), None
        self._enter(phase, now_s)
        return self._now

    def _drop_visit(self) -> None:
        visit, self._now = self._now, None
        if visit and visit.underway:
            self._judge.leave(visit.underway)

    def _show(self, result: Result, phase: Phase, now_s: float) -> None:
        self._result = result
        self._unreported.append(result)
        self._wipes += 1
        self._enter(phase, now_s)

    def _enter(self, phase: Phase, now_s: float) -> None:
        self._phase, self._since_s = phase, now_s

    def _may_start(self) -> bool:
        return self.needs.open and not self._now and not self.needs.require_id

    def _takes_ink(self) -> bool:
        return self._phase == "signing" or (self._may_start() and self.needs.starts_by_pen)

    def _pad_is_down(self) -> bool:
        return PAD_DOWN in self.needs.faults

    def _starts_by_button(self) -> bool:
        return self._may_start() and self.needs.starts_by_button

    def _button(self) -> Message | None:
        signing = self._now is not None and self._phase == "signing"
        if signing and self._now and self._now.signing.ink:
            return Message("done")
        offered = self._starts_by_button() or (signing and self._pad_is_down())
        return Message("check-in") if offered else None

    def _words(self) -> tuple[Message, Message | None]:
        """One instruction, and perhaps a smaller line under it."""
        now, needs = self._now, self.needs
        if result := self._result:
            return result.headline, result.reason
        if self._phase == "pin":
            return Message("type-pin"), None
        if now and now.recognised:
            liveness = now.watch.liveness
            if liveness.cue:
                return Message(f"cue-{liveness.cue}"), liveness.prompt
            return Message("look-at-camera"), liveness.prompt
        advice = Message("crowded") if crowded(self._tracks) else self._advice
        advice = (now.watch.advice if now else None) or advice
        if advice and needs.face:
            return advice, None
        if self._phase == "looking":
            return Message("look-at-camera"), None
        if now and now.signing.ink:
            return Message("press-done"), None
        if needs.require_id and not now:
            return Message("give-card-or-number"), None
        if needs.suggests_button and (not now or self._pad_is_down()):
            return Message("press-check-in"), None
        if needs.face and not (self._tracks or now):
            return Message("step-up"), Message("then-sign")
        return Message("sign"), None
