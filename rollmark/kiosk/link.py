"""What a browser sends to its station: frames and input, in one order and on one clock.

The station's time is that of the last thing it has heard. So a network that is slow or uneven
delays the answers, and never looks like a pen that paused or a head that did not turn.
"""

import secrets
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rollmark.camera.sent_frames import SentFrame
from rollmark.camera.sources import STALE_S
from rollmark.errors import InputError
from rollmark.signature_pad.sources import PenPoint

CUT_S = 3.0  # of silence. A page speaks at least twice a second.
MAX_FPS = 20
MAX_EVENTS_A_SECOND = 100  # frames, batches of ink and messages; a page makes about 55
MAX_WAITING_EVENTS = 300
_SLOW_FOR_S = 20
_CLOCK_SAMPLES = 200  # messages over which the two clocks are compared, as they drift
# Frames that have to wait for the processor are thinned to one in that time, but no further than
# this. On a core seven times slower, that halved the delay of leaving out every other one.
_THINNEST_GAP_S = 0.45


class FloodError(InputError):
    """More input than any person could make."""


@dataclass(frozen=True, slots=True)
class Input:
    """What a student did on a page."""

    points: Sequence[PenPoint] = ()
    # The `Screen.wipes` that the page showed. Points from before the latest wipe are dropped.
    wipes: int | None = None
    anew: bool = False  # the points replace the ink so far, some of which was a palm's
    readings: Sequence[str] = ()  # of one card, number or PIN, the likeliest first
    press: Literal["done", "clear", "key", "stop"] | None = None


class Event(NamedTuple):
    at_s: float  # on the kiosk's monotonic clock
    arrived_s: float
    what: SentFrame | Input | None  # None: nothing happened until then


class Link:
    """One page's unbroken run of messages. One thread calls `receive`, and another `next`."""

    def __init__(self, now_s: float, camera_works: bool) -> None:
        self.id = secrets.token_hex(8)
        self.camera_works = camera_works
        self.closed = False
        self._opened_s = self._heard_s = now_s
        self._lost_frame_s = float("-inf")
        self._offsets_s: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._events: deque[Event] = deque()
        self._allowance = float(MAX_EVENTS_A_SECOND)
        self._frame_due_s = self._handed_s = float("-inf")

    def is_alive(self, now_s: float) -> bool:
        return not self.closed and now_s - self._heard_s < CUT_S

    def gives_way(self, now_s: float) -> bool:
        """To a new link. Not in its first second, or a flood would gain by starting afresh."""
        return not self.is_alive(now_s) and now_s - self._opened_s >= 1

    @property
    def is_slow(self) -> bool:
        """Whether frames have lately come too late to be of use."""
        return self._heard_s - self._lost_frame_s < _SLOW_FOR_S

    @property
    def has_more(self) -> bool:
        return bool(self._events)

    def receive(
        self, happened: Sequence[tuple[float, SentFrame | Input]], sent_s: float, now_s: float
    ) -> None:
        """All times but `now_s` are the browser's. A flood closes the link."""
        earned = (now_s - self._heard_s) * MAX_EVENTS_A_SECOND
        self._allowance = min(self._allowance + earned, MAX_WAITING_EVENTS) - len(happened) - 1
        if self._allowance < 0 or len(self._events) + len(happened) >= MAX_WAITING_EVENTS:
            self.closed = True
            raise FloodError("This station is sending more than the kiosk takes.")
        if now_s - self._heard_s > STALE_S:
            self._lost_frame_s = now_s
        self._heard_s = now_s
        self._offsets_s.append(now_s - sent_s)
        offset_s = min(self._offsets_s)  # that of the message which came quickest
        for at_s, what in (*happened, (sent_s, None)):
            at_s = min(at_s, sent_s) + offset_s
            if isinstance(what, SentFrame):
                if at_s < self._frame_due_s:
                    continue
                self._frame_due_s = max(self._frame_due_s, at_s - 0.5 / MAX_FPS) + 1 / MAX_FPS
            self._events.append(Event(at_s, now_s, what))

    def next(self, now_s: float) -> Event | None:
        """The oldest event, passing over stale frames: one could show the previous student."""
        while self._events:
            event = self._events.popleft()
            if event.what is None and self._events:
                continue
            if not isinstance(event.what, SentFrame):
                return event
            spare = event.at_s - self._handed_s < min(now_s - event.arrived_s, _THINNEST_GAP_S)
            if not spare and now_s - event.at_s <= STALE_S:
                self._handed_s = event.at_s
                return event
        return None
