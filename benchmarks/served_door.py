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

from rollmark.records.database import Records
from rollmark.samples import Image
from rollmark.web.pages.door import door_link


def processor_s(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


class ServedDoor:
    def __init__(self, pid: int, client: httpx.Client) -> None:
        self.pid, self._client = pid, client
        self._changed = threading.Condition()
        self.screen: dict[str, Any] = {"phase": "closed"}
        for stream in (self._follow_screen, self._watch_preview):
            threading.Thread(target=stream, daemon=True).start()

    def wait(self, until: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        with self._changed:
            if not self._changed.wait_for(lambda: until(self.screen), timeout=60):
                raise TimeoutError(f"The door shows {self.screen}.")
            return self.screen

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
def served_door(records: Records, view: Image) -> Iterator[tuple[ServedDoor, float]]:
    """A door whose camera has this view, and the seconds that it took to be ready."""
    frames = records.settings.home / "frames"
    frames.mkdir(exist_ok=True)
    cv2.imwrite(str(frames / "frame.jpg"), view)
    environment = os.environ | {"ROLLMARK_HOME": str(records.settings.home)}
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
            yield ServedDoor(server.pid, client), ready_s
        finally:
            server.terminate()
