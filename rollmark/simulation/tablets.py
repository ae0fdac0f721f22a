"""Simulated tablets that use a real kiosk as its pages do, over a network with delay and jitter."""

import math
import random
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import cv2

from rollmark.camera.sent_frames import SentFrame
from rollmark.kiosk.link import CUT_S, Input
from rollmark.kiosk.screen import Screen
from rollmark.kiosk.service import Kiosk
from rollmark.kiosk.station import LinkError, Station
from rollmark.records.clock import SimulatedClock
from rollmark.samples import Image, Trace
from rollmark.simulation.doorway import PATIENCE_S, SimulatedPad
from rollmark.simulation.scenes import Scene, empty_room

STEP_S = 1 / 60
# As in web/static/feed.js and pad.js.
FRAME_S, EMPTY_FRAME_S, INK_S, HEARTBEAT_S = 1 / 15, 0.25, 0.08, 0.1
SIDE_PX, QUALITY = 640, 70

Happened = list[tuple[float, SentFrame | Input]]


@dataclass(frozen=True, slots=True)
class Network:
    """Each way takes `delay_s`, give or take up to `jitter_s`."""

    delay_s: float = 0
    jitter_s: float = 0

    def trip_s(self, rng: random.Random) -> float:
        return self.delay_s + rng.uniform(-self.jitter_s, self.jitter_s)


def as_jpeg(bgr: Image) -> bytes:
    scale = min(1, SIDE_PX / max(bgr.shape))
    small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def frame_gap_s(phase: str, face_in_view: bool) -> float:
    return FRAME_S if face_in_view or phase not in ("idle", "result", "closed") else EMPTY_FRAME_S


class Tablet:
    """Its `screen` is the station's, as far as that has come over the network."""

    def __init__(self, station: Station, network: Network, seed: int = 0) -> None:
        self.station, self.screen = station, station.screen
        self.scene: Scene | None = None
        self.connected = True  # while it is not, what is on its way waits
        self.pad = SimulatedPad()
        self._network, self._rng = network, random.Random(seed)
        self._ahead_s = self._rng.uniform(0, 1e4)  # of its clock
        self._link = ""
        self._waiting: Happened = []
        self._on_its_way: tuple[float, float, Happened] | None = None  # when due, and when sent
        self._screens: deque[tuple[float, Screen]] = deque()
        self._now_s = 0.0
        self._frame_at_s = self._ink_at_s = self._free_at_s = self._sent_s = -math.inf

    def sign(self, trace: Trace) -> None:
        """Starts the signature, which then goes on at its own speed."""
        self.pad.write(trace)

    def give(self, given: Input) -> None:
        self._send_ink()
        self._waiting.append((self._now_s + self._ahead_s, given))

    def step(self, now_s: float) -> None:
        self._now_s, self.pad.now_ms = now_s, 1000 * now_s
        if self.connected:
            self._hear()
        if now_s >= self._frame_at_s:
            self._frame_at_s = now_s + frame_gap_s(self.screen.phase, self.screen.face_in_view)
            self._frame_at_s -= STEP_S / 2
            seen = self.scene.render(now_s, self.screen.cue) if self.scene else empty_room()
            frame = SentFrame(as_jpeg(seen), self.screen.cue is not None)
            self._waiting.append((now_s + self._ahead_s, frame))
        if now_s >= self._ink_at_s:
            self._send_ink()
        due = self._waiting or now_s - self._sent_s >= HEARTBEAT_S
        if due and not self._on_its_way and now_s >= self._free_at_s:
            self._on_its_way = now_s + self._network.trip_s(self._rng), now_s, self._waiting
            self._waiting, self._sent_s = [], now_s
        if self._on_its_way and now_s - self._sent_s > CUT_S:
            self._link, self._on_its_way, self._waiting = "", None, []
        if self.connected and self._on_its_way and now_s >= self._on_its_way[0]:
            self._deliver(*self._on_its_way[1:])

    def _send_ink(self) -> None:
        self._ink_at_s = self._now_s + INK_S
        if points := self.pad.points():
            self._waiting.append((self._now_s + self._ahead_s, Input(points, self.screen.wipes)))

    def _hear(self) -> None:
        if self.station.screen is not (self._screens[-1][1] if self._screens else self.screen):
            due_s = self._now_s + self._network.trip_s(self._rng)
            self._screens.append((due_s, self.station.screen))
        while self._screens and self._screens[0][0] <= self._now_s:
            wipes, self.screen = self.screen.wipes, self._screens.popleft()[1]
            if self.screen.wipes != wipes:
                self.pad.coming.clear()

    def _deliver(self, sent_s: float, happened: Happened) -> None:
        self._on_its_way, now_s = None, self._now_s
        self._free_at_s = now_s + self._network.trip_s(self._rng)
        try:
            if self._link:
                self.station.receive(self._link, happened, sent_s + self._ahead_s, now_s)
            else:
                self._link, self._waiting = self.station.open_link(now_s, True), []
        except LinkError:
            self._link = ""


class Hall:
    """Turns a kiosk and its tablets on the records' simulated clock, and never waits."""

    def __init__(self, kiosk: Kiosk, *tablets: Tablet) -> None:
        if not isinstance(kiosk.records.clock, SimulatedClock):
            raise TypeError("A hall needs records on a SimulatedClock.")
        self.kiosk, self.tablets, self.clock = kiosk, list(tablets), kiosk.records.clock
        self.now_s = 1.0

    def step(self) -> None:
        self.now_s += STEP_S
        self.clock.at += STEP_S
        for tablet in self.tablets:
            tablet.step(self.now_s)
        self.kiosk.step(self.now_s)
        while any(tablet.station.has_work for tablet in self.tablets):
            self.kiosk.step(self.now_s)

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / STEP_S)):
            self.step()

    def until(self, happened: Callable[[], object]) -> None:
        until_s = self.now_s + PATIENCE_S
        while not happened():
            if self.now_s > until_s:
                raise TimeoutError(f"The tablets show {[each.screen for each in self.tablets]}.")
            self.step()
