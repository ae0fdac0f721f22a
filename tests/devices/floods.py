"""Too much of everything, sent to a real server that runs under its unit's memory limit."""

import re
import select
import socket
from collections import Counter
from contextlib import contextmanager

import cv2
import numpy as np

from rollmark.appliance.installation import SHIPPED
from rollmark.samples import MAX_TRACE_POINTS
from rollmark.simulation.scenes import empty_room
from tests.devices.served import open_site, serving

CAP_MB = int(re.search(r"MemoryMax=(\d+)M", (SHIPPED / "rollmark.service").read_text())[1])
ENDLESS_BYTES = 4 * 10**9
POINTS_A_POST = 4000


@contextmanager
def capped_server(folder):
    (folder / "frames").mkdir()
    cv2.imwrite(str(folder / "frames/room.jpg"), empty_room()[:120, :160])
    records = open_site(folder / "home", ["ada", "ben"], devices={"camera": str(folder / "frames")})
    # The limit counts memory that is only reserved, as BLAS does for each of a machine's cores.
    cap = ["prlimit", f"--data={CAP_MB << 20}"]
    with serving(records, cap, OPENBLAS_NUM_THREADS="1") as server:
        server.log_in()
        yield server


def endless_upload(server, path, declared):
    """Sends until it is answered. Returns the status, and the megabytes that it had sent."""
    kind = "multipart/form-data; boundary=b" if "import" in path else "application/json"
    request = server.http.build_request("POST", path, headers={"Content-Type": kind})
    del request.headers["Content-Length"]
    request.headers.update(
        {"Content-Length": str(ENDLESS_BYTES)} if declared else {"Transfer-Encoding": "chunked"}
    )
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    with socket.create_connection((request.url.host, request.url.port), timeout=60) as line:
        line.sendall(f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode())
        sent = 0
        while sent < ENDLESS_BYTES and not select.select([line], [line], [], 60)[0]:
            line.sendall(part if declared else b"%x\r\n%s\r\n" % (len(part), part))
            sent, part = sent + len(part), b"x" * 65536
        return int(line.recv(99).split()[1]), sent / 1e6


def scribble(start, count):
    t = np.arange(start, start + count)
    places = zip(t.tolist(), (0.5 + 0.4 * np.sin(t / 50)).tolist(), strict=True)
    return [(t_ms, x, 0.2, True) for t_ms, x in places]


def endless_trace(server):
    """A pen that is never lifted. Returns the door's answer, and how many points it had taken."""
    server.send(press="clear")
    for start in range(0, 10 * MAX_TRACE_POINTS, POINTS_A_POST):
        server.send(points=scribble(start, POINTS_A_POST)).raise_for_status()
        if server.screen(lambda screen: True)["phase"] in ("looking", "result"):
            return server.screen(lambda screen: screen["result"])["result"], start + POINTS_A_POST
    return None, start + POINTS_A_POST


def guessed_pins(server, count):
    """Returns the door's answers, counted, and the failed tries that it stored."""
    answers = Counter()
    for _ in range(count):
        server.screen(lambda screen: screen["phase"] == "pin", typed="ada")
        answers[server.result(typed="not a pin")[0]] += 1
    return answers, server.records.value("SELECT count(*) FROM failed_tries")


def guessed_cards(server, count):
    """As fast as they can be posted. Returns the door's answer to one more."""
    for number in range(count):
        assert server.send(typed=f"card {number}").status_code in (204, 429)
    return server.result(typed="one more")
