"""A signature while it is being written."""

from collections.abc import Iterable

import numpy as np

from rollmark.models.signature.pauses import PAUSE_S
from rollmark.samples import MAX_TRACE_POINTS, Trace
from rollmark.signature_pad.sources import PenPoint

REST_S = 4.0  # a pen that has paused may go on. One that has rested this long will not.
ENDLESS_S = 45
SHOWN_POINTS = 1500

Strokes = list[list[tuple[float, float]]]


class SignatureDraft:
    def __init__(self) -> None:
        self._points: list[PenPoint] = []
        self._strokes: Strokes = []  # kept as they grow, since the screen asks at every turn
        self._first_s = self._last_s = 0.0

    def __len__(self) -> int:
        return len(self._points)

    def add(self, points: Iterable[PenPoint], now_s: float) -> None:
        """Keeps the touching points and one for each lift; a hovering pen is at rest."""
        for point in points:
            if len(self._points) > MAX_TRACE_POINTS:
                return
            if point.pen_down or (self._points and self._points[-1].pen_down):
                if not self._points:
                    self._first_s = now_s
                if not (self._points and self._points[-1].pen_down):
                    self._strokes.append([])
                if point.pen_down:
                    self._strokes[-1].append((round(point.x, 4), round(point.y, 4)))
                self._points.append(point)
                self._last_s = now_s

    def paused(self, now_s: float) -> bool:
        """Whether the signature may be finished."""
        return self._lifted_for(PAUSE_S, now_s) or self.finished(now_s)

    def finished(self, now_s: float) -> bool:
        endless = now_s - self._first_s > ENDLESS_S or len(self._points) > MAX_TRACE_POINTS
        return self._lifted_for(REST_S, now_s) or (bool(self._points) and endless)

    def _lifted_for(self, seconds: float, now_s: float) -> bool:
        lifted = bool(self._points) and not self._points[-1].pen_down
        return lifted and now_s - self._last_s >= seconds

    def trace(self) -> Trace:
        rows = np.array([(p.t_ms, p.x, p.y, p.pen_down) for p in self._points]).reshape(-1, 4)
        return Trace(np.maximum.accumulate(rows[:, 0]), rows[:, 1:3], rows[:, 3] > 0)

    def strokes(self) -> Strokes:
        """For drawing on the screen."""
        step = len(self._points) // SHOWN_POINTS + 1
        return [stroke[::step] for stroke in self._strokes]
