"""One door through lecture after lecture, with its devices unplugged now and then.

Pictures and ink are simulated, on a simulated clock. Beside them run a real camera thread and a
real Topaz driver on a pseudo-terminal, and the door's faults are theirs.
"""

import gc
import itertools
import os
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rollmark.camera.sources import ThreadedCamera
from rollmark.demo.lecture import COURSE, ENROLLED, enrol_class
from rollmark.errors import DeviceError
from rollmark.records.lectures import start_lecture
from rollmark.records.reviews import MAX_TRIES
from rollmark.samples import Frame
from rollmark.signature_pad.sources import open_pad
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.scenes import Head
from rollmark.simulation.signatures import invented_signature
from tests.devices.simulators import SerialPad, Still, eventually
from tests.door.classroom import photos, set_door

IDLE_FPS, CUED_FPS, STILL_FPS = 30, 10, 2


@dataclass(frozen=True)
class Reading:
    """Taken after each lecture."""

    frames: int
    resident_mb: float
    files_and_threads: tuple[int, int]
    latencies_ms: list[float]  # processor time from Done to green, where no cue was given


class _Webcam:
    def __init__(self):
        self.plugged = True

    def plug(self):
        self.plugged = True

    def unplug(self):
        self.plugged = False

    def pictures(self):
        while self.plugged:
            yield np.full((48, 64, 3), 128, np.uint8)
            time.sleep(0.2)
        raise DeviceError("The camera is not plugged in.")


class Soak(Doorway):
    def __init__(self, records, students, matchers=None):
        super().__init__(records, matchers=matchers)
        enrol_class(self.kiosk.galleries, students)
        self.frames, self.readings, self.while_unplugged = 0, [], []
        self._stills = [Still(photos()[person][0]) for person in range(students)]
        self._visits = itertools.count(ENROLLED)  # a signature that came twice is a replay
        self._drivers = {}

    def step(self):
        self.frames += 1
        for name, driver in self._drivers.items():
            getattr(self, name).fault = driver.fault
        super().step()

    def run(self, lectures, frames, unplug_every, cue_every):
        """Everyone comes to each lecture, and the room is empty for the rest of its frames."""
        records, webcam = self.kiosk.records, _Webcam()
        topaz = SerialPad("topaz", records.settings.home / "pad")
        with ExitStack() as stack:
            topaz.plug()
            stack.callback(topaz.unplug)
            self._drivers = {
                "camera": stack.enter_context(closing(ThreadedCamera(webcam.pictures, None))),
                "pad": stack.enter_context(closing(open_pad(topaz.source))),
            }
            eventually(lambda: topaz.ready)
            unplugged = itertools.cycle([("camera", webcam), ("pad", topaz)])
            for number in range(1, lectures + 1):
                self.clock.at += 3600
                start_lecture(records, COURSE, minutes=50)
                if number % unplug_every == 0:
                    self._come_while_unplugged(*next(unplugged))
                latencies_ms = self._everyone_comes(cued=number % cue_every == 0)
                self._frame_s = 1 / IDLE_FPS
                while self.frames < frames * number / lectures:
                    self.step()
                self.readings.append(Reading(self.frames, *_resources(), latencies_ms))
                yield self.readings[-1]

    def _come_while_unplugged(self, name, device):
        self._frame_s = 1 / STILL_FPS
        device.unplug()
        eventually(lambda: self._drivers[name].fault)
        self.wait(1)
        signature = invented_signature(0, next(self._visits)) if name == "camera" else None
        self.while_unplugged.append(self.attempt(self._stills[0], signature).outcome)
        device.plug()
        eventually(lambda: not self._drivers[name].fault)

    def _everyone_comes(self, cued):
        """Liveness costs four times the rest, so only in some lectures does a head turn."""
        set_door(self.kiosk.records, liveness=cued)
        self._frame_s = 1 / (CUED_FPS if cued else STILL_FPS)
        self.show(None, 1)
        latencies_ms = []
        for person, still in enumerate(self._stills):
            for _ in range(MAX_TRIES):
                visit, earlier = next(self._visits), len(self.results)
                self.show(Head(photos()[person][0], seed=visit) if cued else still)
                self.sign(invented_signature(person, visit))
                result, spent_ms = self._finish(earlier)
                self.show(None, 0.5)
                if result.marked:
                    latencies_ms += [] if cued else [spent_ms]
                    break
        return latencies_ms

    def _finish(self, earlier):
        shown_s = [started_s := time.thread_time()]

        def shown(result):
            shown_s.append(time.thread_time())
            self.results.append(result)

        self.kiosk.on_result = shown
        self.kiosk.done()
        return self.result(earlier), 1000 * (shown_s[-1] - started_s)


def _resources():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    files = len(list(Path("/proc/self/fd").iterdir()))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, (files, threading.active_count())


def frames_alive():
    gc.collect()
    return sum(type(each) is Frame for each in gc.get_objects())
