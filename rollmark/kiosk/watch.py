"""Follows one face from when it steps up, and keeps the best few frames of its attempt."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from rollmark.enrollment.matchers import Matchers, crowded
from rollmark.kiosk.attempt import Requirements
from rollmark.messages import Message
from rollmark.models.face import Face, FaceSample, Track
from rollmark.models.liveness import LivenessCheck
from rollmark.samples import Frame

BEST_FRAMES = 4
SPAN_S = 0.3  # one frame is taken from each span, since neighbouring frames say the same
# Frames are rated often while they are poor, once a span while they are good, and seldom once there
# are enough good ones. Then only one that is plainly better is embedded.
RATE_POOR_EVERY_S, RATE_WITH_ENOUGH_EVERY_S = 0.09, 1.0
GOOD_WEIGHT, WORTH_EMBEDDING = 0.7, 1.1
TAKEOVER_SIZE = 1.25  # a face this much wider than the watched one is now the nearest
PICTURE_PX = 160


@dataclass(frozen=True, slots=True)
class _Glimpse:
    weight: float
    frame: Frame
    face: Face


_Kept = tuple[FaceSample, _Glimpse]


class FaceWatch:
    def __init__(self, matchers: Matchers, needs: Requirements, rng: random.Random) -> None:
        self._matchers, self._needs, self._rng = matchers, needs, rng
        self._track: int | None = None
        self._kept: list[_Kept] = []
        self._best: _Glimpse | None = None  # of the span now running
        self._span_ends_s = self._rate_at_s = float("-inf")
        self._earlier: list[_Kept] = []  # from a track that was lost, to compare with the next
        self._seen_s: float | None = None
        self._begun = False
        self.liveness = LivenessCheck(needs.cue, rng)
        self.advice: Message | None = None
        self.in_view = False
        self.frozen = False  # once set, no frame is kept and the track may not change
        self.taken_over = False  # the samples are then still those of the person who began
        self.gone_s = 0.0  # since a face that had been seen was last in view

    def begin(self) -> None:
        """The attempt starts. Until now only the head's movement was watched, not who it is."""
        self._begun, self._seen_s, self.gone_s, self.in_view = True, None, 0.0, False

    def see(self, frame: Frame, tracks: Sequence[Track]) -> None:
        """`tracks` are the frame's faces, largest first."""
        if self.taken_over:
            return
        track = next((track for track in tracks if track.id == self._track), None)
        if tracks and (track is None or tracks[0].box[2] > TAKEOVER_SIZE * track.box[2]):
            if self.frozen:
                self.taken_over = True
                return
            track = tracks[0]
            self._follow(track)
        self.in_view = track is not None
        self._seen_s = frame.taken_at_s if track else self._seen_s
        self.gone_s = 0 if self._seen_s is None else frame.taken_at_s - self._seen_s
        if track is None:
            self.advice = None
            return
        if self._needs.liveness:
            self.liveness.observe(frame, track.box)
        if self._begun and not self.frozen and frame.taken_at_s >= self._rate_at_s:
            self._rate(frame, track, crowded(tracks))
            self._rate_at_s = frame.taken_at_s + self._rate_again_in_s()

    def samples(self) -> list[FaceSample]:
        self._close_span()
        return [sample for sample, _ in self._kept]

    def count(self) -> int:
        return len(self._kept)

    def picture(self) -> bytes | None:
        """A small JPEG of the best frame's face."""
        if not self._kept:
            return None
        glimpse = self._kept[0][1]
        x, y, width, height = glimpse.face.box
        margin = width // 4
        crop = glimpse.frame.bgr[
            max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin
        ]
        scale = PICTURE_PX / max(crop.shape)
        small = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", small)[1].tobytes()

    def _follow(self, track: Track) -> None:
        """Switches to a new track and drops the samples so far.

        A head bent over the pad is often lost and found again, so the new track's first sample is
        compared with the old track's to tell whether this is another person. If it is not, what
        the head has shown of its liveness still counts.
        """
        self._close_span()
        self._earlier = self._kept or self._earlier
        self._track, self._kept = track.id, []
        self._span_ends_s = self._rate_at_s = float("-inf")
        if not self._earlier:
            self.liveness = LivenessCheck(self._needs.cue, self._rng)

    def _has_enough(self) -> bool:
        return len(self._kept) == BEST_FRAMES

    def _rate_again_in_s(self) -> float:
        if self.advice or not self._kept or self._kept[-1][1].weight < GOOD_WEIGHT:
            return RATE_POOR_EVERY_S
        return RATE_WITH_ENOUGH_EVERY_S if self._has_enough() else SPAN_S

    def _rate(self, frame: Frame, track: Track, in_crowd: bool) -> None:
        face = self._matchers.face.landmarks(frame.bgr, track.box)
        quality = self._matchers.face.quality(frame.bgr, face)
        self.advice = Message("crowded") if in_crowd else quality.advice
        if not self.advice and (self._best is None or quality.weight > self._best.weight):
            self._best = _Glimpse(quality.weight, frame, face)
        if self._best and frame.taken_at_s >= self._span_ends_s:
            self._span_ends_s = frame.taken_at_s + SPAN_S
            self._close_span()

    def _close_span(self) -> None:
        best, self._best = self._best, None
        least = WORTH_EMBEDDING * self._kept[-1][1].weight if self._has_enough() else 0
        if not best or best.weight <= least:
            return
        sample = self._matchers.face.embed(best.frame.bgr, best.face)
        earlier, self._earlier = self._earlier, []
        if earlier and not self._matchers.same_person(sample, [each for each, _ in earlier]):
            self.taken_over, self._kept = True, earlier
            return
        self._kept = sorted([*self._kept, (sample, best)], key=lambda kept: -kept[1].weight)
        del self._kept[BEST_FRAMES:]
