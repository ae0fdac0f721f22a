"""Solid or flat: what one unbroken feature track says about the thing that carries the face."""

from collections import Counter, deque
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rollmark.models.liveness import borders
from rollmark.models.liveness.features import MIN_FEATURES, FeatureTrack, Floats, Flow, median
from rollmark.models.liveness.relief import Relief, foreshortening, relief, turn
from rollmark.samples import Box, Frame

Sighting = tuple[Frame, Box]

ENOUGH_FRAMES = 2  # one frame may be a slip of the tracker
LEAST_TURN_DEG = 7.0  # below this, a blink or a sliding reflection can pass for relief
# Relief times its fit. Tightly rolled simulated sheets reach about 2.5, and bare heads show 6.
_LEAST_RELIEF_DEG, _SURE_RELIEF_DEG = 3.0, 4.5  # in two frames running, or in one
# A rolled sheet must tilt far to mimic a small turn, and narrows more than simulated heads do.
_NARROWING, _NARROWING_SLOPE = 0.05, 0.007  # the slope is for each degree
_LEAST_FIT = 0.35  # glasses and talking bring a head's usual 0.8 down to about 0.5
# A head narrows more than this for each degree only when seen from aside, and must then fit well.
_USUAL_NARROWING, _GOOD_FIT = 0.0055, 0.72
# Of each half of a turn: its least share of the relief, and its least fit.
_HALF_SHARE, _HALF_FIT = 0.2, 0.3
_OFF_MIDDLE = 0.35  # how far from halfway, as a share of the turn, the frame between them may lie
# A head cannot be foreshortened without parallax. The slope is half that of the flattest heads.
_LEAST_FORESHORTENING = 0.035
_FLAT_LEFTOVER, _FLAT_LEFTOVER_SLOPE = 0.001, 0.026  # face widths
# Nor can it move this many face widths sideways, which shows it from 6 degrees further round.
_FAR, _FAR_AS_TILT = 0.4, 0.07
_CUT_LIKENESS_DROP = 0.2  # from one frame to the next
# A head has weight. Even a flick of 0.2 s, seen at 10 frames a second, moves 0.46 as far in the
# steps either side of its largest step as in that one.
_JUMP_DEG, _LEAST_RUN_UP = 5.0, 0.35
_FASTEST_START_DEG_S = 100  # from rest; a step may be twice the one before it on top of that


class Parallax:
    """The face's motion since one frame, for as long as its features can be followed."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.anchor: Sighting = (frame, box)
        self.turned = 0j  # yaw + i pitch, in degrees
        self._newest = self.anchor
        self._track = FeatureTrack(frame, box)
        self._views: deque[tuple[Flow, complex]] = deque(maxlen=60)
        self._steps_deg = deque([0j, 0j], maxlen=3)
        self._narrowed_frames = 0

    def follow(self, frame: Frame, box: Box) -> bool:
        """False once the track is broken. It says nothing more after that."""
        flow = self._track.follow(frame, box)
        likeness = self._views[-1][0].likeness if self._views else 1.0
        if flow is None or flow.likeness < likeness - _CUT_LIKENESS_DROP:
            return False
        turned = turn(flow)
        self._steps_deg.append(turned - self.turned)
        from_rest_deg = _FASTEST_START_DEG_S * (frame.taken_at_s - self._newest[0].taken_at_s)
        self.turned, self._newest = turned, (frame, box)
        self._views.append((flow, turned))
        self._narrowed_frames += _too_narrow(flow, turned)
        before, step, after = self._steps_deg
        # A track may begin in the middle of a turn, so its first step can be any size.
        sudden = len(self._views) > 1 and abs(after) > max(_JUMP_DEG, from_rest_deg) + 2 * abs(step)
        # A wobble the other way is no run-up.
        jumped = abs(step) >= _JUMP_DEG and ((before + after) / step).real <= _LEAST_RUN_UP
        return not sudden and not jumped

    def solid(self) -> bool:
        """Whether the face has shown its relief in a turn, and some of it in each half of that.

        Two photos of one person in different poses have parallax too, but nothing in between.
        """
        if len(self._views) < 2 or self._narrowed_frames >= ENOUGH_FRAMES:
            return False
        if not (whole := _head_like(*self._views[-1])):
            return False
        if whole.degrees * whole.fit < _SURE_RELIEF_DEG and not _head_like(*self._views[-2]):
            return False
        now = self._views[-1][0]
        if foreshortening(now) > _USUAL_NARROWING * abs(self.turned) and whole.fit < _GOOD_FIT:
            return False
        by_middle = sorted(
            ((abs(turned / self.turned - 0.5), flow) for flow, turned in self._views),
            key=lambda view: view[0],
        )
        return any(
            self._part_of(whole, flow) and self._part_of(whole, now.since(flow))
            for off_middle, flow in by_middle[:2]
            if off_middle < _OFF_MIDDLE
        )

    def flat(self) -> bool:
        """Whether one homography explains a face that has tilted, or crossed the camera's view."""
        flow = self._views[-1][0]
        tilt = foreshortening(flow)
        leftover = median(np.linalg.norm(flow.leftover, axis=1))
        if np.linalg.norm((flow.moved - flow.points).mean(axis=0)) > _FAR:
            tilt = max(tilt, _FAR_AS_TILT)
        return bool(
            tilt > _LEAST_FORESHORTENING and leftover < _FLAT_LEFTOVER + _FLAT_LEFTOVER_SLOPE * tilt
        )

    def carried_edges(self) -> set[borders.Side]:
        """Where straight edges have moved along with the face."""
        motion = self._views[-1][0].affine()
        if np.abs(motion - np.eye(3, 2)).max() < borders.LEAST_MOVE / 2 or not self._edges:
            return set()
        (before, face_before), (after, face_after) = self.anchor, self._newest
        if not borders.room_stood_still(before.bgr, after.bgr, face_before, face_after):
            return set()
        later = self._lines(self._newest)
        return {side for side, edge in self._edges if borders.carried(edge, motion, later)}

    def _part_of(self, whole: Relief, flow: Flow) -> bool:
        if len(flow.points) < MIN_FEATURES:
            return False
        part = relief(flow, self.turned, like=whole)
        return part.fit > _HALF_FIT and part.degrees > _HALF_SHARE * whole.degrees

    @cached_property
    def _edges(self) -> list[tuple[borders.Side, Floats]]:
        edges = borders.possible_edges(self._lines(self.anchor))
        return edges if len({side for side, _ in edges}) > 1 else []

    def _lines(self, sighting: Sighting) -> Floats:
        frame, box = sighting
        return self._track.in_face(borders.straight_lines(frame.bgr, box))


def _too_narrow(flow: Flow, turned: complex) -> bool:
    return foreshortening(flow) > _NARROWING + _NARROWING_SLOPE * abs(turned)


def _head_like(flow: Flow, turned: complex) -> Relief | None:
    """The relief of one frame, if it and the foreshortening are those of a head turned so far."""
    if abs(turned) < LEAST_TURN_DEG or _too_narrow(flow, turned):
        return None
    seen = relief(flow, turned)
    return seen if seen.fit >= _LEAST_FIT and seen.degrees * seen.fit >= _LEAST_RELIEF_DEG else None


class Suspicion:
    """What counts against a face, over all its tracks. None of it can count for one."""

    def __init__(self) -> None:
        self.flat_frames = 0
        self._edges: Counter[borders.Side] = Counter()

    def add(self, tracks: Sequence[Parallax]) -> None:
        """Once a frame, with the tracks that were followed into it."""
        self.flat_frames += any(track.flat() for track in tracks)
        if tracks and not self.bordered:
            self._edges.update(tracks[0].carried_edges())

    @property
    def bordered(self) -> bool:
        return min(self._edges["top"], self._edges["side"]) >= ENOUGH_FRAMES
