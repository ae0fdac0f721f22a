"""Tells systemd that the server is ready and the door alive, and stops one that has grown."""

import logging
import os
import re
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MEMORY_LIMIT = "ROLLMARK_MEMORY_MB"  # the unit sets it beside MemoryMax, which needs the kernel
WEIGH_EVERY_S = 1.0

log = logging.getLogger(__name__)


def notify_systemd(progress: Callable[[], float]) -> None:
    """Feeds the watchdog only while `progress()` advances. Outside systemd it does nothing."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    _send(address, b"READY=1")
    too_big = threading.Event()
    if limit_mb := int(os.environ.get(MEMORY_LIMIT) or 0):
        threading.Thread(
            target=_weigh, args=(limit_mb, too_big), name="memory", daemon=True
        ).start()
    if microseconds := int(os.environ.get("WATCHDOG_USEC") or 0):
        arguments = address, progress, microseconds / 4e6, too_big
        threading.Thread(target=_feed, args=arguments, name="watchdog", daemon=True).start()


def _weigh(limit_mb: int, too_big: threading.Event) -> None:
    """The watchdog goes unfed from then on, so systemd kills a server that fails to stop."""
    while (used_mb := _used_mb()) <= limit_mb:
        time.sleep(WEIGH_EVERY_S)
    log.error("The server uses %d MB, over its limit of %d, and restarts.", used_mb, limit_mb)
    too_big.set()
    os.kill(os.getpid(), signal.SIGTERM)


def _used_mb() -> int:
    """With what is swapped out, and without mapped files, which the kernel can drop."""
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return sum(map(int, re.findall(r"(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", status))) // 1024


def _feed(
    address: str, progress: Callable[[], float], every_s: float, too_big: threading.Event
) -> None:
    seen = progress()
    with suppress(FileNotFoundError, ConnectionRefusedError):  # nobody is listening any more
        while not too_big.wait(every_s):
            if (now := progress()) > seen:
                _send(address, b"WATCHDOG=1")
                seen = now


def _send(address: str, message: bytes) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.sendto(message, "\0" + address[1:] if address.startswith("@") else address)
