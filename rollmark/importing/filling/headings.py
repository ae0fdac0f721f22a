"""What a column's heading in a lecturer's register says of the lecture that it is for."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rollmark.importing.tables.calendar_names import WORD, languages, simplified
from rollmark.importing.tables.dates import looks_like_dates
from rollmark.importing.tables.headings import MAX_HEADING
from rollmark.importing.tables.times import time_range, without_times
from rollmark.importing.tables.weekdays import weekdays

_WEEK = "week|wk|w|woche|semaine|sem|semana|settimana"
_LECTURE = "lecture|lect?|l|session|sess|s|class|day|meeting|termin|sitzung|seance|sesion|clase"
_KIND = "lab|tutorial|tut|seminar|practical|workshop|ubung|vorlesung|tp|td"
_LABEL = rf"\b(?:(?P<week>{_WEEK})|(?P<kind>{_KIND})|{_LECTURE})"
_NUMBERED = re.compile(rf"{_LABEL}[ .#-]*(?P<number>\d{{1,3}})(?![-/.]?\d)\b")
_UNNUMBERED = re.compile(rf"{_LABEL}\b(?<!\b[lsw])")
_WEEK_OF = re.compile(r"\bw[/.]?[cb]\b\.?|\bweek (commencing|beginning|starting|of)\b")
_HALF = re.compile(r"\b(?:(a\.?m|morning)|p\.?m|afternoon|evening)\b\.?")
_PRESENCE = re.compile(
    r"\b(attendance|attended|att|present|p/a|date|sign|signature|anwesen\w+|presence|asistencia)\b"
)
_ASSESSED = re.compile(
    r"\b(quiz\w*|tests?|exams?|midterms?|essays?|homework|hw|assignments?|coursework|reports?"
    r"|marks|grades?|scores?|points|due|deadlines?|submi\w+|klausur|noten?|examen)(?![^\W\d])"
)


@dataclass(frozen=True, slots=True)
class Heading:
    dates: str = ""  # as written, since all the columns together settle 05/10
    weekly: bool = False  # the column is for a week, so its date may be that week's first
    number: int | None = None  # of the week, or of the lecture
    bare: bool = False  # the number stands alone
    days: tuple[int, ...] = ()  # of the week
    time: str = ""
    half: str = ""  # "am" or "pm"
    name: str = ""  # a lecture's title or group, simplified
    kind: str = ""  # such as "lab"


def read_heading(cells: Sequence[str], names: Collection[str]) -> Heading | None:
    """None unless the column is a lecture's. `cells` are its own heading, then those around it.

    Its own must be understood whole: "Quiz 12/10/2026" has a date, and is no lecture.
    """
    texts = [simplified(cell[:MAX_HEADING]) for cell in cells]
    if any(map(_ASSESSED.search, texts)) or (heading := _read(texts[0], names)) is None:
        return None
    for text in filter(None, texts[1:]):
        if heading.bare and not heading.dates and is_month(text):
            heading = replace(heading, dates=f"{heading.number} {text}", number=None, bare=False)
        elif more := _read(text, names):
            heading = _together(heading, more)
    numbered = heading.number is not None and not heading.kind  # "Lab 3" may hold its marks
    return heading if heading.dates or numbered else None


def is_month(text: str) -> bool:
    """Such as "October" or "Oct 2026", which may stand over the days of that month."""
    found = re.fullmatch(r"([^\W\d]{3,})\.?( \d{4})?", simplified(text))
    return found is not None and any(found[1] in months for months, _ in languages())


def _together(own: Heading, other: Heading) -> Heading:
    """The week's number prevails: "1" and "2" under "Week 3" are that week's lectures."""
    numbered = other if own.number is None or (other.weekly and not own.weekly) else own
    numbered = own if other.number is None else numbered
    return Heading(
        dates=own.dates or other.dates,
        weekly=own.weekly or other.weekly,
        number=numbered.number,
        bare=numbered.bare and not (own.weekly or other.weekly),
        days=own.days or other.days,
        time=own.time or other.time,
        half=own.half or other.half,
        name=own.name or other.name,
        kind=own.kind or other.kind,
    )


def _read(text: str, names: Collection[str]) -> Heading | None:
    if re.fullmatch(r"#?\d{1,3}\.?", text):
        return Heading(number=int(text.strip("#.")), bare=True)
    name = max((each for each in names if each in text and _has(text, each)), key=len, default="")
    text, times = without_times(text.replace(name, " ") if name else text)
    text, weeks_of = _WEEK_OF.subn(" ", text)
    half = _HALF.search(text)
    text = _PRESENCE.sub(" ", _HALF.sub(" ", text))
    heading = Heading(
        time=next(iter(time_range(times)), ""),
        half=("am" if half[1] else "pm") if half else "",
        name=name,
    )
    # In "Lecture 5 Oct" the number belongs to the date.
    for numbered in (list(_NUMBERED.finditer(text)), []):
        rest = _NUMBERED.sub(" ", text) if numbered else text
        labels = [*numbered, *_UNNUMBERED.finditer(rest)]
        rest = " ".join(re.sub(r"[()\[\]:|·]", " ", _UNNUMBERED.sub(" ", rest)).split()).strip(
            "-,/ "
        )
        days = weekdays(rest) if WORD.search(rest) else ()
        if not rest or len(days) == 1 or looks_like_dates(rest):
            numbered.sort(key=lambda label: not label["week"])
            return replace(
                heading,
                dates="" if days else rest,
                days=days,
                weekly=bool(weeks_of) or any(label["week"] for label in labels),
                number=int(numbered[0]["number"]) if numbered else None,
                kind=next((label["kind"] for label in labels if label["kind"]), ""),
            )
    return None


def _has(text: str, name: str) -> bool:
    """A title such as "Week 3" is left to be read as a number."""
    label = _NUMBERED.fullmatch(name)
    whole = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
    return bool(whole) and not (label and not label["kind"])
