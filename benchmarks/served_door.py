"""`rollmark serve` in a process of its own, used as the door screen uses it."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import httpx

from rollmark.atomic import replacing
from rollmark.records.database import Records
from rollmark.samples import Image, Trace
from rollmark.simulation.doorway import SimulatedPad
from rollmark.web.pages.door import door_link


def processor_s(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


class ServedDoor:
    def __init__(self, server: subprocess.Popen[str], client: httpx.Client, frames: Path) -> None:
        self._server, self._client, self._frames = server, client, frames
        self._changed = threading.Condition()
        self.screen: dict[str, Any] = {"phase": "closed"}
        for stream in (self._follow_screen, self._watch_preview):
            threading.Thread(target=stream, daemon=True).start()

    def show(self, bgr: Image) -> None:
        """The camera is a folder with one frame in it."""
        with replacing(self._frames.with_name("next.jpg")) as scratch:
            scratch.write_bytes(cv2.imencode(".jpg", bgr)[1].tobytes())
        self._frames.with_name("next.jpg").replace(self._frames / "frame.jpg")

    def sign(self, trace: Trace) -> None:
        pad = SimulatedPad()
        pad.write(trace)
        self.send(points=[(p.t_ms, p.x, p.y, p.pen_down) for p in pad.coming])

    def send(self, **given: object) -> None:
        self._client.post("/door/input", json=given).raise_for_status()

    def wait(self, until: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        with self._changed:
            if not self._changed.wait_for(lambda: until(self.screen), timeout=60):
                raise TimeoutError(f"The door shows {self.screen}.")
            return self.screen

    def processor_s(self) -> float:
        return processor_s(self._server.pid)

    def peak_mb(self) -> float:
        return peak_mb(self._server.pid)

    def _follow_screen(self) -> None:
        with suppress(httpx.TransportError), self._client.stream("GET", "/door/events") as events:
            for line in events.iter_lines():
                if line.startswith("data:"):
                    with self._changed:
                        self.screen = json.loads(line.removeprefix("data:"))
                        self._changed.notify_all()

    def _watch_preview(self) -> None:
        with suppress(httpx.TransportError), self._client.stream("GET", "/door/preview") as stream:
            for _ in stream.iter_raw():
                pass


@contextmanager
def served_door(records: Records, **door: object) -> Iterator[tuple[ServedDoor, float]]:
    """The door with these settings, and the seconds that it took to be ready."""
    frames = records.settings.home / "frames"
    frames.mkdir(exist_ok=True)
    environment = os.environ | {"ROLLMARK_HOME": str(records.settings.home)}
    environment |= {f"ROLLMARK_DOOR__{name.upper()}": str(value) for name, value in door.items()}
    command = [sys.executable, "-m", "rollmark", "serve", "--port", "0", "--camera", frames]
    started_s = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            address = server.stdout.readline().split()[-1]
            ready_s = time.perf_counter() - started_s
            client = httpx.Client(base_url=address, trust_env=False, timeout=60)
            client.get(door_link(records))
            yield ServedDoor(server, client, frames), ready_s
        finally:
            server.terminate()
