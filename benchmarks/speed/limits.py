"""How soon a server under its memory limit refuses too much, and what that costs it."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tests.devices import floods
from tests.devices.served import Served


def _upload(path: str, declared: bool, server: Served) -> dict[str, object]:
    status, sent_mb = floods.endless_upload(server, path, declared)
    return {"status": status, "sent_mb": round(sent_mb, 1)}


def _trace(server: Served) -> dict[str, object]:
    result, points = floods.endless_trace(server)
    return {"outcome": result and result["outcome"], "points_sent": points}


def _pins(server: Served) -> dict[str, object]:
    answers, stored = floods.guessed_pins(server, 50)
    return {"outcomes": answers, "tries_stored": stored}


def _cards(server: Served) -> dict[str, object]:
    return {"answer": floods.guessed_cards(server, 2000)[1]}


FLOODS: dict[str, Callable[[Served], dict[str, object]]] = {
    "a 4 GB roster": partial(_upload, "/import?kind=roster", True),
    "a 4 GB roster of undeclared length": partial(_upload, "/import?kind=roster", False),
    "4 GB of ink of undeclared length": partial(_upload, "/door/input", False),
    "an endless trace": _trace,
    "50 wrong PINs": _pins,
    "2,000 unknown cards": _cards,
}


def run(data: Path) -> Iterator[dict[str, object]]:
    with tempfile.TemporaryDirectory() as folder, floods.capped_server(Path(folder)) as server:
        for name, flood in FLOODS.items():
            started_s, cpu_s = time.perf_counter(), server.cpu_s()
            found = flood(server)
            yield {
                "name": f"peak memory after {name}",
                "budget_mb": floods.CAP_MB,
                "peak_mb": server.peak_mb(),
                "ms": round(1000 * (time.perf_counter() - started_s)),
                "server_cpu_ms": round(1000 * (server.cpu_s() - cpu_s)),
                **found,
            }
