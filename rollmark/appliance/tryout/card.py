"""A card on a reader that types like a keyboard."""

import os
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rollmark.appliance.health import HealthCheck
from rollmark.enrollment.ways_in import MAX_CARD, MIN_CARD
from rollmark.records.cards import plain_card

PERSONS_ENTER_S = 0.5  # a reader's own Enter comes within milliseconds of its last character
TRAILING_KEYS_S = 0.2  # some readers end with both CR and LF
_ENDS = ("\n", "\x04", "")  # Enter, Ctrl-D and the end of input


def try_card_reader(keys: TextIO, say: Callable[[str], None]) -> HealthCheck:
    cards: list[str] = []
    for instruction in (
        "Card: hold a card to the reader. If nothing happens, or there is no reader, press Enter.",
        "Card: take it away, and hold the same card to the reader again.",
    ):
        with _unechoed(keys):
            say(instruction)
            card, by_itself = _typed(keys)
        if not card:
            fix = "If there is a reader, run this at the kiosk's own console, where it types."
            detail = "The card was read only once." if cards else "Not tried: no card was read."
            return HealthCheck("card", "warning", detail, fix)
        if not by_itself:
            fix = "Set the reader's suffix to Enter, by its manual."
            return HealthCheck("card", "failed", "The reader does not end with Enter.", fix)
        if not MIN_CARD <= len(card) <= MAX_CARD:
            fix = f"Set the reader to type a number of {MIN_CARD} to {MAX_CARD} characters."
            return HealthCheck("card", "failed", f"It typed {len(card)} characters.", fix)
        cards.append(plain_card(card))
    if cards[0] != cards[1]:
        fix = "Use the same card twice. Phones, and some cards, give a new number each time."
        return HealthCheck("card", "failed", "The two readings differ.", fix)
    return HealthCheck("card", "ok", f"{len(cards[0])} characters and Enter, the same both times.")


def _typed(keys: TextIO) -> tuple[str, bool]:
    """A line, and whether its Enter came with it."""
    line, last_s = "", time.monotonic()
    while (key := _key(keys)) not in _ENDS:
        line, last_s = line + key, time.monotonic()
    return line.strip(), key == "\n" and time.monotonic() - last_s < PERSONS_ENTER_S


def _key(keys: TextIO) -> str:
    """A terminal is read past Python's buffer, from which a second Enter could not be flushed."""
    return os.read(keys.fileno(), 1).decode("latin-1") if keys.isatty() else keys.read(1)


@contextmanager
def _unechoed(keys: TextIO) -> Iterator[None]:
    """Keys arrive one by one and unseen, and none is left over for the next reading or a shell."""
    if not keys.isatty():
        yield
        return
    usual = termios.tcgetattr(keys)
    tty.setcbreak(keys)
    try:
        yield
        time.sleep(TRAILING_KEYS_S)
    finally:
        termios.tcsetattr(keys, termios.TCSAFLUSH, usual)
