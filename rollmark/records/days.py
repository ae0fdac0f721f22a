"""Runs of whole days in the site's time zone: a term, a holiday, leave, or a report's dates."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Self

from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.records.times import local

YEARS = range(1971, 2200)  # a year outside these is a slip of the finger


@dataclass(frozen=True, slots=True)
class Days:
    """Both ends are included. A lecture is on the day on which it starts."""

    first: date = date.min
    last: date = date.max

    def __post_init__(self) -> None:
        if {type(self.first), type(self.last)} != {date}:
            raise InputError("A day is a date, such as datetime.date(2026, 10, 5).")
        for day in {self.first, self.last} - {date.min, date.max}:
            if day.year not in YEARS:
                raise InputError(f"{day} is too far from today. Check the year.")
        if self.last < self.first:
            raise InputError(f"The last day, {self.last}, is before the first, {self.first}.")

    @classmethod
    def stored(cls, first: str, last: str) -> Self:
        return cls(date.fromisoformat(first), date.fromisoformat(last))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    def __str__(self) -> str:
        if self.first == date.min:
            return "all dates" if self.last == date.max else f"until {self.last}"
        if self.last == date.max:
            return f"from {self.first}"
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    @property
    def iso(self) -> tuple[str, str]:
        return self.first.isoformat(), self.last.isoformat()

    def as_json(self) -> dict[str, str]:
        return dict(zip(("from", "until"), self.iso, strict=True))

    def overlaps(self, other: "Days") -> bool:
        return self.first <= other.last and other.first <= self.last

    def times(self, zone: tzinfo) -> tuple[float, float]:
        """The first day's start, and the start of the day after the last."""
        return (
            -math.inf if self.first == date.min else start_of(self.first, zone),
            math.inf if self.last == date.max else start_of(self.last + timedelta(1), zone),
        )


ALL_DAYS = Days()


def start_of(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def today(records: Records) -> date:
    return local(records, records.now()).date()
