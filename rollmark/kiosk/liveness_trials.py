"""Judges a recorded clip as the door would, had it shown one arrow at a given moment."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from rollmark.enrollment.matchers import Matchers
from rollmark.kiosk.attempt import Requirements
from rollmark.kiosk.watch import FaceWatch
from rollmark.kiosk.witnesses import same_head, sample_of
from rollmark.messages import Message
from rollmark.models.face import FaceSample
from rollmark.models.liveness import Cue, Verdict
from rollmark.models.liveness.clip import JUDGED_S
from rollmark.samples import Frame

_ANSWER_S = 3  # more than the door waits for one
_LEFT = Message("face-left")


class LivenessTrial(BaseModel):
    clip: Path
    cue: Cue
    cue_at_s: float = Field(ge=0, le=JUDGED_S, allow_inf_nan=False)


@dataclass(frozen=True, slots=True)
class Judged:
    verdict: Verdict
    reason: Message | None = None


def judge_clip(matchers: Matchers, frames: Iterable[Frame], cue: Cue, cue_at_s: float) -> Judged:
    """The clip is a student signing until the arrow, and whoever it shows then is that student."""
    tracker = matchers.face.tracker()
    watch = FaceWatch(matchers, Requirements(), random.Random(0))
    watch.begin()
    recognised: list[FaceSample] = []
    for frame in frames:
        if frame.taken_at_s > cue_at_s + _ANSWER_S:
            break
        watch.see(frame, tracker.update(frame, busy=True))
        check = watch.liveness
        if not recognised and watch.in_view and check.newest and frame.taken_at_s >= cue_at_s:
            # The door would wait for a frame good enough to recognise. A clip cannot be asked to.
            recognised = watch.samples() or [sample_of(matchers, check.newest)]
            watch.frozen = True
            check.signed(cue_at_s)
            check.ask_only(cue, cue_at_s)
        if check.verdict == "live" and not same_head(matchers, check.witnesses, recognised):
            return Judged("attack", Message("other-head-turned"))
        if check.verdict != "pending":
            return Judged(check.verdict, check.reason)
        if watch.taken_over:
            return Judged("undecided", _LEFT)
        if recognised and check.cue is None:
            return Judged("undecided", Message("more-arrows-needed"))
    if recognised:
        return Judged("undecided", Message("turn-not-seen") if watch.in_view else _LEFT)
    return Judged("undecided", Message("clip-ends-early") if watch.in_view else Message("no-face"))
