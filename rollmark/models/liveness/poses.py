"""Where a head has pointed during an attempt: whether it is at rest, and whether it wanders."""

import bisect
import itertools
from collections import deque

_SWING_DEG, _SWING_S = 9.0, 0.7
_STILL_DEG, _STILL_S = 2.5, 0.15
# Down to the pad and up again, with one look at the screen in between, is four.
_USUAL_NODS = 4
_DRIFT = 0.5  # a quick turn reads short by up to this share, so out and back need not cancel
_REMEMBERED = 300  # frames; more than the longest wait for an arrow


def sideways(change: complex) -> bool:
    """A turn to one side. Looking at a pad that lies to one side also lowers the head."""
    return abs(change.real) > max(_SWING_DEG, 2 * abs(change.imag))


class Poses:
    """Yaw + i pitch in degrees, counted from the first frame."""

    def __init__(self) -> None:
        self._times_s: deque[float] = deque(maxlen=_REMEMBERED)
        self._poses: deque[complex] = deque(maxlen=_REMEMBERED)
        self._known_since_s = self._judged_from_s = 0.0
        self._turned_aside = False
        self._nods = 0
        self._last_nod_down: bool | None = None

    def add(self, now_s: float, change: complex | None) -> None:
        """`change` is since the last frame, or None if the face could not be followed."""
        if change is None:
            self._known_since_s = now_s
        self._times_s.append(now_s)
        self._poses.append((self._poses[-1] if self._poses else 0j) + (change or 0))
        swing = self.since(max(now_s - _SWING_S, self._judged_from_s))
        self._turned_aside |= sideways(swing)
        if abs(swing.imag) > _SWING_DEG and (swing.imag > 0) != self._last_nod_down:
            self._nods, self._last_nod_down = self._nods + 1, swing.imag > 0

    def forgive(self, now_s: float) -> None:
        """What the head did until now does not make it restless."""
        self._judged_from_s, self._turned_aside = now_s, False
        self._nods, self._last_nod_down = 0, None

    def since(self, then_s: float) -> complex:
        return self._poses[-1] - self._poses[self._index(then_s)]

    def strayed(self, then_s: float) -> complex:
        """As `since`, but 0 for a head that went away and has come back."""
        start, *later = itertools.islice(self._poses, self._index(then_s), None)
        furthest = max((abs(pose - start) for pose in later), default=0)
        moved = self.since(then_s)
        return moved if abs(moved) > _DRIFT * furthest else 0j

    def followed_since(self, then_s: float) -> bool:
        return self._known_since_s <= then_s

    @property
    def still(self) -> bool:
        then_s = self._times_s[-1] - _STILL_S
        return self.followed_since(then_s) and abs(self.since(then_s)) < _STILL_DEG

    @property
    def lifted(self) -> bool:
        """Whether the head was seen to come up. If not, the student may still face the pad."""
        return self._last_nod_down is False

    @property
    def restless(self) -> bool:
        """Whether the head has made moves that signing does not call for, as a recording must."""
        up_then_down = self._nods > 1 and not self.lifted
        return self._turned_aside or up_then_down or self._nods > _USUAL_NODS

    def _index(self, then_s: float) -> int:
        return max(bisect.bisect_right(self._times_s, then_s) - 1, 0)
