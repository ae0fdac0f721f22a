"""Tells systemd that the server is ready, and goes on telling it that the door is alive."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress


def notify_systemd(progress: Callable[[], float]) -> None:
    """Feeds the watchdog only while `progress()` advances. Outside systemd it does nothing."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    _send(address, b"READY=1")
    if microseconds := int(os.environ.get("WATCHDOG_USEC") or 0):
        arguments = address, progress, microseconds / 4e6
        threading.Thread(target=_feed, args=arguments, name="watchdog", daemon=True).start()


def _feed(address: str, progress: Callable[[], float], every_s: float) -> None:
    seen = progress()
    with suppress(FileNotFoundError, ConnectionRefusedError):  # nobody is listening any more
        while True:
            time.sleep(every_s)
            if (now := progress()) > seen:
                _send(address, b"WATCHDOG=1")
                seen = now


def _send(address: str, message: bytes) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.sendto(message, "\0" + address[1:] if address.startswith("@") else address)
