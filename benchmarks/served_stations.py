"""`rollmark serve` on one core, and tablets that use it in real time over TLS, as their page does.

Run as a program, this is that server, scoring traces with the network that never met one fold.
"""

import json
import os
import re
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import httpx

from rollmark.records.database import Records
from rollmark.simulation.doorway import SimulatedPad
from rollmark.simulation.scenes import Scene, empty_room
from rollmark.simulation.tablets import HEARTBEAT_S, INK_S, as_jpeg, frame_gap_s
from rollmark.web.certificates import FILE_NAME


class LiveTablet:
    """One thread films and writes, one sends, and one listens."""

    def __init__(self, client: httpx.Client) -> None:
        self.screen: dict[str, Any] = {"phase": "closed", "face_in_view": False, "cue": None}
        self.scene: Scene | None = None
        self.pad = SimulatedPad()
        self.frames = 0
        self._client, self._over = client, threading.Event()
        self._changed = threading.Condition()
        self._waiting: list[tuple[dict[str, Any], bytes]] = []
        self._link = self._post({})
        for work in (self._listen, self._film, self._send):
            threading.Thread(target=work, daemon=True).start()

    def close(self) -> None:
        self._over.set()

    def press_done(self) -> None:
        self._add({"at_ms": 1000 * time.monotonic(), "input": {"press": "done"}})

    def enrol(self, number: str) -> None:
        agreed = {"number": number, "purposes": ["face", "signature"]}
        self._client.post("/station/enrol", json=agreed).raise_for_status()

    def wait(self, until: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        with self._changed:
            if not self._changed.wait_for(lambda: until(self.screen), timeout=60):
                raise TimeoutError(f"The station shows {self.screen}.")
            return self.screen

    def _add(self, happening: dict[str, Any], jpeg: bytes = b"") -> None:
        with self._changed:
            self._waiting.append((happening, jpeg))
            self._changed.notify_all()

    def _film(self) -> None:
        frame_at_s = ink_at_s = 0.0
        while not self._over.wait(min(frame_at_s, ink_at_s) - time.monotonic()):
            now_s, screen, scene = time.monotonic(), self.screen, self.scene
            if now_s >= ink_at_s:
                ink_at_s, self.pad.now_ms = now_s + INK_S, 1000 * now_s
                if points := [(p.t_ms, p.x, p.y, p.pen_down) for p in self.pad.points()]:
                    ink = {"points": points, "wipes": screen["wipes"]}
                    self._add({"at_ms": 1000 * now_s, "input": ink})
            if now_s >= frame_at_s:
                gap_s = frame_gap_s(screen["phase"], screen["face_in_view"])
                frame_at_s, self.frames = max(frame_at_s + gap_s, now_s), self.frames + 1
                jpeg = as_jpeg(scene.render(now_s, screen["cue"]) if scene else empty_room())
                frame = {"at_ms": 1000 * now_s, "frame": len(jpeg), "arrow": bool(screen["cue"])}
                self._add(frame, jpeg)

    def _send(self) -> None:
        while not self._over.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._waiting, HEARTBEAT_S)
                batch, self._waiting = self._waiting, []
            message = {"link": self._link, "happened": [happening for happening, _ in batch]}
            try:
                self._link = self._post(message, b"".join(jpeg for _, jpeg in batch))
            except httpx.HTTPError:
                self._link = ""
                self._over.wait(0.5)

    def _post(self, message: dict[str, Any], frames: bytes = b"") -> str:
        line = json.dumps(message | {"sent_ms": 1000 * time.monotonic()}).encode()
        return (
            self._client.post("/station/feed", content=line + b"\n" + frames)
            .raise_for_status()
            .text
        )

    def _listen(self) -> None:
        with (
            suppress(httpx.TransportError),
            self._client.stream("GET", "/station/events") as events,
        ):
            for line in events.iter_lines():
                if line.startswith("data:"):
                    with self._changed:
                        self.screen = json.loads(line.removeprefix("data:"))
                        self._changed.notify_all()


class Served:
    def __init__(self, records: Records, pid: int, address: str, port: int) -> None:
        self.pid, self.address, self.tls_port = pid, address, port
        self._trust = ssl.create_default_context(cafile=records.settings.home / FILE_NAME)

    def tablet(self, lecturer: httpx.Client, name: str, port: int) -> LiveTablet:
        """Paired as a lecturer pairs one. `port` is the server's, or that of a relay to it."""
        code = lecturer.post("/stations/invite", data={"name": name}).headers["location"]
        address = f"https://127.0.0.1:{port}"
        client = httpx.Client(base_url=address, verify=self._trust, trust_env=False, timeout=30)
        client.post("/station", data={"code": code.rpartition("=")[2]})
        return LiveTablet(client)


@contextmanager
def served(records: Records, fold: int) -> Iterator[Served]:
    """The server gets one core, and this process the others."""
    environment = os.environ | {
        "ROLLMARK_HOME": str(records.settings.home),
        "ROLLMARK_WEB__PHONES": "true",
        "ROLLMARK_WEB__PHONE_ADDRESS": "127.0.0.1",
        "ROLLMARK_WEB__PHONE_PORT": "0",
    }
    (frames := records.settings.home / "no frames").mkdir(exist_ok=True)
    cores = os.sched_getaffinity(0)
    command = ["taskset", "-c", str(max(cores)), sys.executable, "-m", __name__, str(fold)]
    command += ["serve", "--port", "0", "--camera", str(frames)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            os.sched_setaffinity(0, cores - {max(cores)} or cores)
            said = "".join(server.stdout.readline() for _ in range(3))
            address, port = re.search(r"(?s)(http://\S+).*https://127.0.0.1:(\d+)", said).groups()
            yield Served(records, server.pid, address, int(port))
        finally:
            os.sched_setaffinity(0, cores)
            server.terminate()


if __name__ == "__main__":
    from rollmark.cli.main import main
    from rollmark.enrollment import matchers

    matchers.SignatureEngine = partial(matchers.SignatureEngine, fold=int(sys.argv[1]))
    main(sys.argv[2:])
