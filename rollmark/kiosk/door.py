"""One check-in after another, as a state machine. Time, frames and pen points are passed in."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from rollmark.enrollment.draft import SignatureDraft
from rollmark.enrollment.matchers import Matchers, crowded
from rollmark.errors import SampleError
from rollmark.kiosk.attempt import CAMERA_DOWN, Attempt, Claim, Recognised, Requirements
from rollmark.kiosk.screen import Phase, Result, Screen
from rollmark.kiosk.watch import FaceWatch
from rollmark.messages import Message
from rollmark.models.face import Track
from rollmark.models.liveness import LivenessCheck
from rollmark.samples import Frame
from rollmark.signature_pad.sources import PenPoint

# How long each phase may wait for the student.
PATIENCE_S: dict[Phase, float] = {"pin": 20, "signing": 20, "looking": 4, "cue": 15, "result": 4}
GREEN_S = 2.5
FRAMES_WITHOUT_SIGNATURE = 3


class Judge(Protocol):
    """The door's questions to the register. A `Result` ends the attempt, and is already stored."""

    def claim(self, text: str) -> Claim | Result: ...
    def check_pin(self, claim: Claim, pin: str) -> Result: ...
    def recognise(self, attempt: Attempt, needs: Requirements) -> Recognised | Result: ...
    def conclude(self, recognised: Recognised, liveness: LivenessCheck) -> Result: ...


@dataclass(slots=True)
class _Underway:
    started_s: float
    watch: FaceWatch
    claim: Claim | None = None
    ink: SignatureDraft = field(default_factory=SignatureDraft)
    recognised: Recognised | None = None


class Door:
    def __init__(self, judge: Judge, matchers: Matchers, rng: random.Random) -> None:
        self.needs = Requirements()
        self._judge, self._matchers, self._rng = judge, matchers, rng
        self._phase: Phase = "idle"
        self._since_s = 0.0
        self._now: _Underway | None = None
        self._result: Result | None = None
        self._unreported: Result | None = None
        # A signature still being written after its attempt ended. It must not start another.
        self._abandoned: SignatureDraft | None = None
        self._tracks: Sequence[Track] = ()
        self._advice: Message | None = None
        self._wipes = 0

    @property
    def busy(self) -> bool:
        return self._now is not None

    def see(self, frame: Frame, tracks: Sequence[Track], advice: Message | None = None) -> None:
        """Until an attempt starts, nobody is recognised. `advice` is about the whole picture."""
        self._tracks, self._advice = tracks, advice
        now = self._now
        if now and self._phase != "pin" and frame.taken_at_s >= now.started_s:
            now.watch.see(frame, tracks)

    def pen(self, points: Sequence[PenPoint], now_s: float) -> None:
        if self._abandoned is not None:
            self._abandoned.add(points, now_s)
        elif self._takes_ink() and (self._now or any(point.pen_down for point in points)):
            (self._now or self._start("signing", now_s)).ink.add(points, now_s)

    def typed(self, text: str, now_s: float) -> None:
        """A card, a student number or a PIN."""
        if not self.needs.open or self._phase in ("looking", "cue"):
            return
        if self._now and self._now.claim and self._phase == "pin":
            self.end(self._judge.check_pin(self._now.claim, text), now_s)
        elif isinstance(claim := self._judge.claim(text), Result):
            self.end(claim, now_s)
        else:
            phase: Phase = "signing" if self.needs.signature else "looking"
            self._start("pin" if claim.by_pin else phase, now_s).claim = claim

    def done(self, now_s: float) -> None:
        """The main button: Done after signing, or Check in where nobody signs."""
        if self._abandoned is not None:
            self._abandoned = None
        elif self._now and self._now.ink and self._phase == "signing":
            self._enter("looking", now_s)
        elif not self._now and self._starts_by_button():
            self._start("looking", now_s)

    def clear(self) -> None:
        """Wipes the pad and drops the attempt, unless its signature has already been judged."""
        if self._phase != "cue":
            self._now, self._result, self._abandoned, self._phase = None, None, None, "idle"
            self._wipes += 1

    def end(self, result: Result, now_s: float) -> None:
        """Drops the attempt with all its frames, so that a retry starts from nothing."""
        self._now, self._result, self._unreported = None, result, result
        self._wipes += 1
        self._enter("result", now_s)

    def tick(self, now_s: float) -> Result | None:
        """Advances the attempt and its timeouts. Returns each new result once."""
        if self._abandoned is not None and self._abandoned.finished(now_s):
            self._abandoned = None
        if self._now:
            self._advance(self._now, now_s)
        if self._result:
            shown_s = GREEN_S if self._result.marked else PATIENCE_S["result"]
            if now_s - self._since_s > shown_s:
                self._phase, self._result = "idle", None
        fresh, self._unreported = self._unreported, None
        return fresh

    def screen(self) -> Screen:
        now = self._now
        shut = not self.needs.open and self._phase == "idle"
        instruction, detail = (Message("no-lecture"), None) if shut else self._words()
        signing = bool(now and now.ink and self._phase == "signing")
        return Screen(
            phase="closed" if shut else self._phase,
            instruction=instruction,
            detail=detail,
            result=self._result,
            cue=now.watch.liveness.cue if now else None,
            face_in_view=bool(self._tracks),
            wipes=self._wipes,
            ink=now.ink.strokes() if now else [],
            takes_ink=self._takes_ink(),
            button=Message("done")
            if signing
            else Message("check-in")
            if self._starts_by_button()
            else None,
        )

    def _advance(self, now: _Underway, now_s: float) -> None:
        waited_out = now_s - self._since_s > PATIENCE_S[self._phase]
        liveness = now.watch.liveness
        if now.recognised:
            if liveness.verdict != "pending" or now.watch.taken_over or waited_out:
                self.end(self._judge.conclude(now.recognised, liveness), now_s)
        elif now.watch.taken_over:
            self._abandoned = now.ink if now.ink and self._phase == "signing" else None
            self.end(Result("try-again", Message("someone-stepped-in")), now_s)
        elif self._phase == "looking":
            self._look(now, now_s, waited_out)
        elif now.ink.finished(now_s):
            self._enter("looking", now_s)
            self._look(now, now_s, waited_out=False)
        elif waited_out and not now.ink:
            self.clear()

    def _look(self, now: _Underway, now_s: float, waited_out: bool) -> None:
        """The signature is finished; this waits, if it must, for the face."""
        watch, needs = now.watch, self.needs
        enough = now.ink or waited_out or watch.count() >= FRAMES_WITHOUT_SIGNATURE
        faces = watch.samples() if enough else []
        if watch.taken_over:
            return
        if needs.face and not (faces and watch.in_view):
            if waited_out:
                advice = watch.advice or self._advice or Message("face-turned")
                self.end(Result("try-again", Message("not-seen", advice=advice)), now_s)
            return
        try:
            signature = self._matchers.signature.sample(now.ink.trace()) if now.ink else None
        except SampleError:
            self.end(Result("try-again", Message("signature-incomplete")), now_s)
            return
        attempt = Attempt(faces, signature, now.claim, watch.picture())
        if not faces and signature is None:
            self.end(Result("ask-lecturer", CAMERA_DOWN), now_s)
        elif isinstance(answer := self._judge.recognise(attempt, needs), Result):
            self.end(answer, now_s)
        else:
            now.recognised, watch.frozen = answer, True
            watch.liveness.signed(now_s, cue=not answer.cue_exempt)
            self._enter("cue", now_s)

    def _start(self, phase: Phase, now_s: float) -> _Underway:
        if self._now:
            self._wipes += 1
        watch = FaceWatch(self._matchers, self.needs, self._rng)
        self._now, self._result = _Underway(now_s, watch), None
        self._enter(phase, now_s)
        return self._now

    def _enter(self, phase: Phase, now_s: float) -> None:
        self._phase, self._since_s = phase, now_s

    def _may_start(self) -> bool:
        return self.needs.open and not self._now and not self.needs.require_id

    def _takes_ink(self) -> bool:
        return self.needs.signature and (self._phase == "signing" or self._may_start())

    def _starts_by_button(self) -> bool:
        needs = self.needs
        return self._may_start() and needs.face and (not needs.signature or bool(needs.fault))

    def _words(self) -> tuple[Message, Message | None]:
        """One instruction, and perhaps a smaller line under it."""
        now, needs = self._now, self.needs
        if result := self._result:
            named = Message("name", name=result.first_name)
            return named if result.first_name else Message(result.outcome), result.reason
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
        if now:
            return (Message("press-done"), None) if now.ink else (Message("sign"), None)
        if needs.require_id:
            return Message("give-card-or-number"), None
        if not needs.signature:
            return Message("press-check-in"), None
        if needs.face and not self._tracks:
            return Message("step-up"), Message("then-sign")
        return Message("sign"), None
