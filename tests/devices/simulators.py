"""Stand-ins at each driver's lowest boundary: a terminal, a pipe of events, an RTSP server."""

import errno
import os
import re
import select
import shutil
import socketserver
import struct
import subprocess
import termios
import threading
import time
import tty
from contextlib import contextmanager, suppress
from pathlib import Path

from rollmark.signature_pad import input_events as events
from rollmark.signature_pad import tablet
from rollmark.simulation.scenes import Head
from tests.devices.wire import ISDV4_REPLY, SURFACE, evdev_report, isdv4_packet, topaz_packet

FC_MATCH = shutil.which("fc-match")  # found before a test changes the PATH


def eventually(condition, patience_s=60):
    give_up_s = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < give_up_s, "it never happened"
        time.sleep(0.005)
    return value


def stand_in(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def with_screen_packages(root):
    """Gives a system image the files of the screen's packages, and a font for European scripts."""
    for name in ("lib/aarch64-linux-gnu/security/pam_systemd.so", "lib/polkit-1/polkitd"):
        (root / "usr" / name).parent.mkdir(parents=True)
        (root / "usr" / name).touch()
    for program in ("cage", "chromium", "Xwayland"):
        stand_in(root / "usr/bin", program, "")
    (root / "usr/share/fonts").mkdir(parents=True)
    font = subprocess.check_output([FC_MATCH, "--format", "%{file}", "DejaVu Sans"], text=True)
    shutil.copy(font, root / "usr/share/fonts")


class Still:
    """A head that is drawn once, for long runs in which drawing would cost more than the door."""

    def __init__(self, portrait):
        self._bgr = Head(portrait, seed=0).render(0, None)

    def render(self, now_s, cue):
        return self._bgr


class SerialPad:
    """A stable name that points at a new pseudo-terminal each time the pad is plugged in."""

    def __init__(self, kind, path, baud=termios.B38400):
        self.kind, self.path, self.baud = kind, path, baud
        self.source = f"{kind}:{path}"
        self.heard = b""
        self._plugged = False

    @property
    def ready(self):
        return self.heard.endswith(b"1") if self.kind == "isdv4" else b"\x04" in self.heard

    def plug(self):
        self.heard, self._plugged = b"", True
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path.symlink_to(os.ttyname(self._slave))
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._listener.join()
            self.path.unlink()
            os.close(self._master)
            os.close(self._slave)

    def send(self, *pens):
        packet = isdv4_packet if self.kind == "isdv4" else topaz_packet
        os.write(self._master, b"".join(map(packet, pens)))

    def speed(self):
        return termios.tcgetattr(self._slave)[4]

    def _listen(self):
        while self._plugged:
            if select.select([self._master], [], [], 0.02)[0]:
                command = os.read(self._master, 64)
                self.heard += command
                if b"*" in command and self.speed() == self.baud:
                    os.write(self._master, ISDV4_REPLY)


class Tablet:
    """A named pipe of raw events. Put `ioctl` in place of fcntl's, to answer as the kernel does."""

    def __init__(self, path):
        self.path, self.source = path, f"evdev:{path}"
        self.ready = self.grabbed = self.grabbed_by_another = False
        self._pipe = None

    def plug(self):
        self.ready = self.grabbed = False
        hidden = self.path.with_name("unplugged")
        os.mkfifo(hidden)
        self._pipe = os.open(hidden, os.O_RDWR)
        hidden.rename(self.path)

    def unplug(self):
        if self._pipe is not None:
            self.path.unlink()
            os.close(self._pipe)
            self._pipe = None

    def send(self, *pens, t_ms=None):
        os.write(
            self._pipe, b"".join(evdev_report(p, t_ms or 1000 * time.monotonic()) for p in pens)
        )

    def ioctl(self, device, request, argument):
        is_pen = Path(f"/proc/self/fd/{device.fileno()}").readlink() == self.path
        if request == tablet.EVIOCGRAB and self.grabbed_by_another:
            raise OSError(errno.EBUSY, "busy")
        self.grabbed |= request == tablet.EVIOCGRAB and argument == 1
        self.ready |= request == tablet.EVIOCSCLOCKID
        axes = {
            events.ABS_X: (0, 0, SURFACE.width, 0, 0, 200),
            events.ABS_Y: (0, 0, SURFACE.width, 0, 0, 320),
            events.ABS_PRESSURE: (0, 0, SURFACE.full_pressure, 0, 0, 0),
        }
        if axis := axes.get(request - tablet.EVIOCGABS):
            return struct.pack("6i", *axis)
        has_pen = request == tablet.KEYS_PRESENT and is_pen
        return (has_pen << events.BTN_TOOL_PEN).to_bytes(96, "little")


@contextmanager
def rtsp_server(transport_stream, plugged):
    """Serves an MPEG transport stream on loopback while `plugged` is set. Yields the port."""
    description = "v=0\r\ns=door\r\nt=0 0\r\nm=video 0 RTP/AVP 33\r\na=control:track\r\n"

    class Session(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while plugged.is_set() and (request := self._request()):
                    self._answer(request)
                    if request.startswith("PLAY"):
                        self._play()

        def _request(self):
            lines = iter(lambda: self.rfile.readline().decode().strip(), "")
            return "\n".join(lines)

        def _answer(self, request):
            body = description if request.startswith("DESCRIBE") else ""
            number = re.search(r"CSeq: \d+", request)[0]
            self.wfile.write(
                f"RTSP/1.0 200 OK\r\n{number}\r\nSession: 1\r\nContent-Length: {len(body)}\r\n"
                f"Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n{body}".encode()
            )

        def _play(self):
            for n, start in enumerate(range(0, len(transport_stream), 7 * 188)):
                packet = struct.pack(">BBHII", 0x80, 33, n % 65536, n * 90, 1)
                packet += transport_stream[start : start + 7 * 188]
                self.wfile.write(b"$\0" + struct.pack(">H", len(packet)) + packet)
                if not plugged.is_set():
                    return
                time.sleep(0.001)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            plugged.clear()
            server.shutdown()
