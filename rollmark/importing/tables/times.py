"""Times of day and durations as people type them in cells."""

import re
from collections.abc import Iterable
from datetime import time, timedelta
from functools import lru_cache
from typing import NamedTuple

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question, quoted

HOURS = ("12-hour", "24-hour")
MAX_LENGTH = 60
MAX_AMONG_WORDS = 1_000
LONGEST_IMPLIED_MINUTES = 8 * 60  # "11 am to 10" is a slip, and not a lecture until 10 pm
_NIGHT = range(1, 7)  # hardly a lecture starts then, so 2:00 is likelier to be the afternoon's

_CLOCK = re.compile(
    r"(\d\d?)(?: ?[:.h時时] ?(\d\d)分?(?::\d\d(?:\.\d+)?)?|(\d\d))?"
    r" ?(?:([ap])\.? ?m?\.?|h|hrs|uhr|uur|noon|[時时])?",
    re.IGNORECASE,
)
_TO = r" ?(?:[-‐‑‒–—−~〜～]|\b(?:to|till|until|bis|à|a|às|tot)\b(?= \w)) ?"
_RANGE = re.compile(_TO, re.IGNORECASE)
_LOOSE = r"\d\d?(?:[.:]\d\d)?"
# A time that cannot be part of a date, as "9.30" or "9" could.
_PLAIN = (
    r"(?:\d\d?(?::\d\d(?::\d\d(?:\.\d+)?)?|h\d\d)(?: ?(?:{unit}|uhr|h\b))?"
    r"|{loose} ?(?:{unit}|uhr|h\b)|noon)"
).format(unit=r"(?:[ap]\.? ?m\b\.?|(?<! )[ap]\b)", loose=_LOOSE)
_AMONG_WORDS = re.compile(
    rf"(?:\b(?:at|um|à|from) |@ ?)?(?<![\d/:])(?<!\d[-.])"
    rf"((?:{_PLAIN}|{_LOOSE}){_TO}{_PLAIN}|{_PLAIN}(?:{_TO}{_LOOSE}$)?)",
    re.IGNORECASE,
)
_DURATION = re.compile(
    r"(?i)(?:pt)?(?:(\d\d?(?:[.,]\d+)?) ?(?:h|hrs?|hours?|std|stunden?|heures?|horas?|ore|uur)\.?)?"
    r" ?(?:(\d{1,4}) ?(?:m|mins?|minut\w*|mn|')?\.?)?"
)


class _Clock(NamedTuple):
    hour: int
    minute: int
    half: str  # "a" or "p"; "24" where the form is the 24-hour clock's alone; else empty
    padded: bool = False  # as in 02:00


class Habits(NamedTuple):
    """How one file writes its times."""

    hours: str = ""  # one of HOURS, if the user has said
    counts_to_24: bool = False
    dots_minutes: bool = False  # so that 9.5 is 9.50, and not half past


def habits(cells: Iterable[str], answers: Answers) -> Habits:
    parts = {part for cell in set(cells) for part in time_range(cell)}
    return Habits(
        answers["hours"] if answers.get("hours") in HOURS else "",
        any((found := _clock(part)) and not 0 < found.hour <= 12 for part in parts),
        any(re.fullmatch(r"\d\d?\.(?!25|5$|0)[0-5]\d?", part) for part in parts),
    )


def time_range(cell: str) -> list[str]:
    """The one or two times that are the whole cell, or none."""
    if len(cell) > MAX_LENGTH:
        return []
    parts = [cell] if _clock(cell) else _RANGE.split(cell)
    return parts if len(parts) <= 2 and all(map(_clock, parts)) else []


def without_times(cell: str) -> tuple[str, str]:
    """Parts "Mon 5 Oct, 9:00-11:00" into its day and its times. Several times are not parted."""
    found = list(_AMONG_WORDS.finditer(cell)) if len(cell) <= MAX_AMONG_WORDS else []
    if len(found) == 2 and _RANGE.match(cell, found[0].end()):  # each after its own date
        times = f"{found[0][1]}-{found[1][1]}"
    elif len(found) == 1:
        times = found[0][1]
    else:
        return cell, ""
    return " ".join(_AMONG_WORDS.sub(" ", cell).replace("( )", "").split()).strip(" ,;:|"), times


def time_of_day(cell: str) -> time:
    """Such as 9:00, 09.30, 9h30, 0930, 2 pm or 14 Uhr. 2:00 needs its "pm", or to be 02:00."""
    return typed_times(cell, "")[0]


def typed_times(first: str, second: str) -> tuple[time, time]:
    """A start and an end typed in a command, which can be typed again more clearly."""
    try:
        return start_and_end(first, second, Habits(counts_to_24=True, dots_minutes=True))
    except Question as question:
        raise InputError(f"{question.question} Write it as 14:00, 2pm or 02:00.") from None


def start_and_end(first: str, second: str, habits: Habits) -> tuple[time, time]:
    """One "pm" serves both. With no `second`, the end is the start."""
    start = _read(first, habits)
    end = _read(second, habits) if second else start
    starts, ends = _minutes(start), _minutes(end)
    length = (ends - starts) % 720
    if {"a", "p"} & {start.half, end.half}:
        if end.half == "p" and not start.half and 0 < start.hour < 12 and starts + 720 < ends:
            starts += 720
        elif not end.half and 0 < end.hour <= 12 and length <= LONGEST_IMPLIED_MINUTES:
            ends = starts + length
    else:
        night = _may_be_afternoon(start, habits)
        past_noon = not start.half and start.hour <= 12 and ends < starts and end.hour in _NIGHT
        if (night or past_noon) and not habits.hours:
            raise _which_clock(start) if night else _which_clock(end, "It ends before it starts. ")
        if (night or past_noon) and habits.hours == "12-hour":
            starts += 720 * night
            ends += 720 * (ends < starts and end.hour < 12)
    return time(*divmod(starts % 1440, 60)), time(*divmod(ends % 1440, 60))


def duration(cell: str, in_minutes: bool = False) -> timedelta:
    """1:30, 1h30, 90 min or 1.5 hours. A bare number is hours up to 12, and minutes above."""
    minutes = 0.0
    if found := re.fullmatch(r"(?i)(\d\d?):([0-5]\d)(:00)?( ?h| ?hrs?)?", cell):
        minutes = int(found[1]) * 60 + int(found[2])
    elif re.fullmatch(r"0\.\d{4,}", cell):  # a time cell that lost its format
        minutes = float(cell) * 1440
    elif re.fullmatch(r"\d{1,4}([.,]0+)?", cell):
        number = float(cell.replace(",", "."))
        minutes = number if in_minutes or number > 12 else number * 60
    elif re.fullmatch(r"\d\d?[.,](25|5|75)", cell) and not in_minutes:  # 1.30 may be 1:30
        minutes = float(cell.replace(",", ".")) * 60
    elif (found := _DURATION.fullmatch(cell)) and not re.match(r"\d+[.,](15|30?|45)\D", cell):
        minutes = float((found[1] or "0").replace(",", ".")) * 60 + int(found[2] or 0)
    if not 1 <= minutes < 1440:
        raise InputError(f"{quoted(cell)} is not a duration, such as 1:30 or 90 min.")
    return timedelta(minutes=round(minutes))


def _may_be_afternoon(clock: _Clock, habits: Habits) -> bool:
    return not clock.half and clock.hour in _NIGHT and not (clock.padded and habits.counts_to_24)


def _which_clock(clock: _Clock, doubt: str = "") -> Question:
    written = f"{clock.hour}:{clock.minute:02}"
    options = {
        "12-hour": f"{written} pm: hours from 1 to 6 are in the afternoon",
        "24-hour": f"{written} at night",
    }
    return Question("hours", f"{doubt}Is {written} in the afternoon or at night?", options)


def _read(cell: str, habits: Habits) -> _Clock:
    if (found := _clock(cell)) is None:
        raise InputError(f"{quoted(cell)} is not a time of day, such as 14:30.")
    if re.fullmatch(r"[1-9]\d?\.5", cell) and not habits.dots_minutes:
        raise InputError(
            f"{cell} may be {found.hour}:30 or {found.hour}:50. Write it with a colon."
        )
    return found


def _minutes(clock: _Clock) -> int:
    hour = clock.hour % 12 + 12 * (clock.half == "p") if clock.half in ("a", "p") else clock.hour
    return hour * 60 + clock.minute


@lru_cache(maxsize=4096)
def _clock(cell: str) -> _Clock | None:
    cell = {"noon": "12 pm", "midday": "12 pm", "midnight": "12 am"}.get(cell.lower(), cell)
    if re.fullmatch(r"0\.(\d{3,}|25|5|75)", cell):  # a time cell that lost its format
        return _Clock(*divmod(round(float(cell) * 1440), 60), "")
    if re.fullmatch(r"\d\d?\.\d", cell):  # 9.30 typed in a number cell
        cell += "0"
    if not (found := _CLOCK.fullmatch(cell)):
        return None
    hour, minute = int(found[1]), int(found[2] or found[3] or 0)
    half = (found[4] or "").lower()
    if minute > 59 or hour * 60 + minute > 1440 or (hour > 12 and half == "a"):
        return None
    military = bool(found[3]) and len(found[1]) == 2
    return _Clock(hour, minute, half or "24" * military, found[1].startswith("0"))
