"""Solid or flat: what one unbroken view of a face says about the thing that carries it.

A turn is measured in short steps, from one waypoint to the next, so a wide or quick turn is never
more than the matching can follow.
"""

import cmath
import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from rollmark.models.face.geometry import centre
from rollmark.models.liveness.flow import Anchor, Floats, Flow, placed, unstretched
from rollmark.models.liveness.relief import Relief, relief
from rollmark.samples import Box, Frame

Sighting = tuple[Frame, Box]

_STEP_DEG = 2.5  # from one waypoint to the next
_PLACED_EVERY_DEG = 7  # by landmarks, which cost as much as a match; until then it moves along
_MOST_ZOOM = 0.2  # between waypoints, as a natural logarithm
_LEAST_LIKENESS = 0.5  # pure noise matches itself up to about 0.4
_SMALLEST_PX = 24
# Log-likelihood ratios. Each part of a turn must reach the first, and the whole the second.
_PART_LLR, _SURE_LLR = 2.5, 6.5
_PARTS_SHARE = 0.65  # of their sum, since both parts show the same surface
_FLAT_LLR = -5.0
_SPANS = ((1, 1), (2, 1), (1, 2), (2, 2))  # the steps in the two parts of a turn
_WIDEST_DEG = 25  # that one match is trusted with
_SAME_WAY = math.radians(60)
# A head has weight. The motion between two frames counts only up to so many times that of the
# moments around it, and most of a turn must count.
_MOST_LURCH, _AROUND_S, _LEAST_GRADUAL = 4, 0.15, 0.7
_REMEMBERED = 60  # frames
_FAR = 0.4  # face widths; a head that crosses so far is seen from 6 degrees further round


@dataclass(frozen=True, slots=True)
class Movement:
    """A turn that showed a head's relief."""

    witnesses: tuple[Sighting, Sighting]
    turned: complex


@dataclass(eq=False, slots=True)
class _Waypoint:
    sighting: Sighting
    anchor: Anchor
    pose: complex
    # From the pixels of the first frame to this one's, as the face has carried them.
    carried: Floats
    reliefs: dict[float, Relief | None] = field(default_factory=dict)  # by the earlier one's time


class Parallax:
    """The face's motion since one frame, for as long as it can be followed."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.newest: Sighting = (frame, box)
        self.turned = 0j  # yaw + i pitch, in degrees
        self.flat = False  # whether the newest frame showed a tilt or a journey with no relief
        self.carried: Floats = np.eye(3)  # from the first frame's pixels to the newest one's
        self._waypoints: deque[_Waypoint] = deque(maxlen=1 + max(map(sum, _SPANS)))
        self._path: deque[tuple[float, complex]] = deque([(frame.taken_at_s, 0j)], _REMEMBERED)
        self._placed_at = 0j
        self._add_waypoint(placed(frame.bgr, box))

    def follow(self, frame: Frame, box: Box) -> bool:
        """False once the view is broken. It says nothing more after that."""
        if box[2] < _SMALLEST_PX:
            return False
        last = self._waypoints[-1]
        guess = self.carried @ np.linalg.solve(last.carried, last.anchor.place)
        guess[:2, 2] += np.subtract(centre(box), centre(self.newest[1]))
        seen = _measured(last.anchor, frame, guess) or _measured(
            last.anchor, frame, placed(frame.bgr, box)
        )
        if seen is None:
            return False
        flow, step = seen
        self.newest, self.turned = (frame, box), last.pose + step.turned
        self.carried = flow.place @ np.linalg.solve(last.anchor.place, last.carried)
        self._path.append((frame.taken_at_s, self.turned))
        change = np.linalg.solve(last.anchor.place, flow.place)
        far = math.hypot(*change[:2, 2]) > _FAR and abs(step.turned) < _STEP_DEG
        self.flat = step.llr < (0 if far else _FLAT_LLR)
        if abs(step.turned) >= _STEP_DEG or abs(math.log(np.linalg.det(change))) > 2 * _MOST_ZOOM:
            place = unstretched(flow.place)
            if abs(self.turned - self._placed_at) > _PLACED_EVERY_DEG:
                place, self._placed_at = placed(frame.bgr, box), self.turned
            self._add_waypoint(place).reliefs[last.sighting[0].taken_at_s] = step
        return True

    def solid(self) -> Movement | None:
        """The turn that ends at the newest frame, if both of its parts showed a head's relief.

        Two photos of one person in different poses have parallax too, but nothing in between.
        """
        points = self._waypoints
        if points[-1].sighting is not self.newest:
            return None
        for early, late in _SPANS:
            if early + late < len(points):
                start, middle, end = points[-1 - late - early], points[-1 - late], points[-1]
                if self._gradual(start, end) and _head_like(start, middle, end):
                    return Movement((start.sighting, end.sighting), end.pose - start.pose)
        return None

    def _add_waypoint(self, place: Floats) -> _Waypoint:
        anchor = Anchor(self.newest[0].bgr, place)
        self._waypoints.append(_Waypoint(self.newest, anchor, self.turned, self.carried))
        return self._waypoints[-1]

    def _gradual(self, start: _Waypoint, end: _Waypoint) -> bool:
        """False for a slide show, which rests, jumps to another pose, and rests again."""
        if abs(end.pose - start.pose) < _STEP_DEG:
            return False
        times_s, poses = map(np.array, zip(*self._path, strict=True))
        shares, times_s = (np.diff(poses) / (end.pose - start.pose)).real, times_s[1:]
        near = np.abs(times_s - times_s[:, None]) <= _AROUND_S
        near |= np.eye(len(near), k=1, dtype=bool) | np.eye(len(near), k=-1, dtype=bool)
        around = np.maximum(near @ shares - shares, 0)
        counted = np.minimum(shares, _MOST_LURCH * around)[times_s > start.sighting[0].taken_at_s]
        return bool(counted.sum() >= _LEAST_GRADUAL)


def _measured(anchor: Anchor, frame: Frame, guess: Floats) -> tuple[Flow, Relief] | None:
    flow = anchor.flow(frame.bgr, guess)
    if flow is None or flow.likeness < _LEAST_LIKENESS or (seen := relief(flow)).cut:
        return None
    return flow, seen


def _head_like(start: _Waypoint, middle: _Waypoint, end: _Waypoint) -> bool:
    early, late = middle.pose - start.pose, end.pose - middle.pose
    if min(abs(early), abs(late)) < _STEP_DEG or abs(cmath.phase(late / early)) > _SAME_WAY:
        return False
    if (first := _llr(start, middle)) < _PART_LLR or (second := _llr(middle, end)) < _PART_LLR:
        return False
    sure = max(first, second, _PARTS_SHARE * (first + second)) >= _SURE_LLR
    return sure or _llr(start, end) >= _SURE_LLR


def _llr(earlier: _Waypoint, later: _Waypoint) -> float:
    key = earlier.sighting[0].taken_at_s
    if key not in later.reliefs and abs(later.pose - earlier.pose) <= _WIDEST_DEG:
        guess = later.carried @ np.linalg.solve(earlier.carried, earlier.anchor.place)
        seen = _measured(earlier.anchor, later.sighting[0], guess)
        later.reliefs[key] = seen[1] if seen else None
    step = later.reliefs.get(key)
    return step.llr if step else -math.inf
