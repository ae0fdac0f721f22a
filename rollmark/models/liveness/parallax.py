"""Solid or flat: what one unbroken feature track says about the thing that carries the face."""

from collections import deque

import numpy as np

from rollmark.models.liveness.features import FeatureTrack, Flow
from rollmark.models.liveness.relief import foreshortening, relief, turn
from rollmark.samples import Box, Frame

Sighting = tuple[Frame, Box]

LEAST_TURN_DEG = 7.0  # below this, a blink or a sliding reflection can pass for relief
_LEAST_RELIEF_DEG = 3.0  # times its fit; real prints and simulated sheets stay under 2.5
_LEAST_FIT = 0.35
# A head cannot be foreshortened without parallax. The slope is half that of the flattest heads.
_LEAST_FORESHORTENING = 0.035
_FLAT_LEFTOVER, _FLAT_LEFTOVER_SLOPE = 0.001, 0.026  # face widths
# Nor can it move this many face widths sideways, which shows it from 6 degrees further round.
_FAR, _FAR_AS_TILT = 0.4, 0.07
_CUT_LIKENESS_DROP = 0.2  # from one frame to the next


class Parallax:
    """The face's motion since one frame, for as long as its features can be followed."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.anchor: Sighting = (frame, box)
        self.turned = 0j  # yaw + i pitch, in degrees
        self._track = FeatureTrack(frame, box)
        self._views: deque[tuple[Flow, complex]] = deque(maxlen=60)

    def follow(self, frame: Frame, box: Box) -> bool:
        """False once the track is broken. It says nothing more after that."""
        flow = self._track.follow(frame, box)
        before = self._views[-1][0].likeness if self._views else 1.0
        if flow is None or flow.likeness < before - _CUT_LIKENESS_DROP:
            return False
        self.turned = turn(flow)
        self._views.append((flow, self.turned))
        return True

    def solid(self) -> bool:
        """Whether the newest frame shows a face's relief, and one before it shows part of that.

        Two photos of one person in different poses have parallax too, but nothing in between.
        """
        if abs(self.turned) < LEAST_TURN_DEG:
            return False
        now = relief(self._views[-1][0], self.turned)
        if now.fit < _LEAST_FIT or now.degrees * now.fit < _LEAST_RELIEF_DEG:
            return False
        halfway = [flow for flow, turned in self._views if abs(turned / self.turned - 0.5) < 0.3]
        return any(
            0.15 < relief(flow, self.turned).degrees / now.degrees < 0.8 for flow in halfway[-4:]
        )

    def flat(self) -> bool:
        """Whether one homography explains a face that has tilted, or crossed the camera's view."""
        flow = self._views[-1][0]
        tilt = foreshortening(flow)
        leftover = np.median(np.linalg.norm(flow.leftover, axis=1))
        if np.linalg.norm((flow.moved - flow.points).mean(axis=0)) > _FAR:
            tilt = max(tilt, _FAR_AS_TILT)
        return bool(
            tilt > _LEAST_FORESHORTENING and leftover < _FLAT_LEFTOVER + _FLAT_LEFTOVER_SLOPE * tilt
        )
