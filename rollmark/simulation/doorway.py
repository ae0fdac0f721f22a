"""A simulated camera and pen, and visitors who use them at a real kiosk."""

import random
import time
from collections import deque

from rollmark.appliance.upkeep import Upkeep
from rollmark.enrollment.matchers import Matchers
from rollmark.kiosk.screen import Result
from rollmark.kiosk.service import Kiosk
from rollmark.records.clock import SimulatedClock
from rollmark.records.database import Records
from rollmark.samples import Frame, Image, Trace
from rollmark.signature_pad.sources import PenPoint
from rollmark.simulation.scenes import Head, Scene, empty_room

PATIENCE_S = 30
INK_WIDTH, INK_HEIGHT, INK_MIDDLE = 0.7, 0.24, (0.5, 0.17)  # in widths of the pad


class SimulatedCamera:
    def __init__(self) -> None:
        self.fault: str | None = None
        self.waiting: Frame | None = None

    def newest(self) -> Frame | None:
        frame, self.waiting = self.waiting, None
        return None if self.fault else frame

    def close(self) -> None:
        self.waiting = None


class SimulatedPad:
    def __init__(self) -> None:
        self.fault: str | None = None
        self.now_ms = 0.0
        self.coming: deque[PenPoint] = deque()

    def write(self, trace: Trace) -> None:
        """Starts the signature now, at its own speed."""
        inked = trace.xy[trace.pen_down]
        low, high = inked.min(axis=0), inked.max(axis=0)
        scale = max((high - low) / (INK_WIDTH, INK_HEIGHT)) or 1
        places = (trace.xy - (low + high) / 2) / scale + INK_MIDDLE
        times = trace.t_ms - trace.t_ms[0] + self.now_ms
        rows = zip(times.tolist(), places.tolist(), trace.pen_down.tolist(), strict=True)
        self.coming += (PenPoint(t_ms, x, y, None, down) for t_ms, (x, y), down in rows)
        self.coming.append(self.coming[-1]._replace(pen_down=False))

    def points(self) -> list[PenPoint]:
        points = []
        while self.coming and self.coming[0].t_ms <= self.now_ms:
            points.append(self.coming.popleft())
        return points

    def clear(self) -> None:
        """It has no screen to wipe."""

    def close(self) -> None:
        self.coming.clear()


class Doorway:
    """Turns the kiosk's loop once a frame, on the records' simulated clock.

    With `paced` it keeps to real time, for people to watch; otherwise it never waits.
    """

    def __init__(
        self,
        records: Records,
        *,
        fps: float = 15,
        seed: int = 0,
        paced: bool = False,
        matchers: Matchers | None = None,
    ) -> None:
        if not isinstance(records.clock, SimulatedClock):
            raise TypeError("A doorway needs records on a SimulatedClock.")
        self.clock = records.clock
        self.camera, self.pad = SimulatedCamera(), SimulatedPad()
        self.kiosk = Kiosk(records, self.camera, self.pad, random.Random(seed), matchers)
        self.upkeep = Upkeep(records, self.kiosk.galleries.matchers)
        self.results: list[Result] = []
        self.kiosk.on_result = self.results.append
        self.scene: Scene | None = None
        self.now_s = 1.0
        self._frame_s, self._paced = 1 / fps, paced
        self._room: Image = empty_room()

    def step(self) -> None:
        began_s = time.monotonic()
        self.now_s += self._frame_s
        self.clock.at += self._frame_s
        self.pad.now_ms = 1000 * self.now_s
        seen = self.scene.render(self.now_s, self.kiosk.screen.cue) if self.scene else self._room
        self.camera.waiting = Frame(seen, self.now_s)
        self.kiosk.step(self.now_s)
        self.upkeep.step(self.now_s)
        if self._paced:
            time.sleep(max(0, began_s + self._frame_s - time.monotonic()))

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / self._frame_s)):
            self.step()

    def show(self, scene: Scene | None, seconds: float = 0.6) -> None:
        self.scene = scene
        self.wait(seconds)

    def sign(self, trace: Trace) -> None:
        """Looks down, signs, and looks up again."""
        self._look(pitch=12)
        self.pad.write(trace)
        while self.pad.coming:
            self.step()
        self._look(pitch=0)
        self.wait(0.3)

    def result(self, earlier: int | None = None) -> Result:
        """Waits for the next result, or for the one after that many."""
        earlier = len(self.results) if earlier is None else earlier
        until_s = self.now_s + PATIENCE_S
        while len(self.results) == earlier:
            if self.now_s > until_s:
                raise TimeoutError(f"The door gave no result; it shows {self.kiosk.screen}.")
            self.step()
        return self.results[earlier]

    def attempt(self, scene: Scene | None, signature: Trace | None, *spare: Trace) -> Result:
        """Steps up, signs if there is a signature, and presses the button.

        Each time that the door asks for one more, the next `spare` signature is given.
        """
        earlier = len(self.results)
        self.show(scene)
        for offered in (signature, *spare):
            if offered is not None:
                self.sign(offered)
            self.kiosk.done()
            result, earlier = self.result(earlier), earlier + 1
            if result.outcome != "once-more":
                break
        return result

    def _look(self, pitch: float) -> None:
        if isinstance(self.scene, Head):
            self.scene.look(self.now_s, pitch=pitch)
