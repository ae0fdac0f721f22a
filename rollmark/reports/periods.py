"""The days that a report covers: a term, two dates, or by default the current term."""

from dataclasses import dataclass
from datetime import date

from rollmark.errors import InputError
from rollmark.records.database import Records
from rollmark.records.days import ALL_DAYS, Days
from rollmark.records.terms import EVERY_TERM, current_term, get_term


@dataclass(frozen=True, slots=True)
class Asked:
    """What a person asked for. With nothing given, it is the current term."""

    term: str | None = None  # its name, or "all"
    first: date | None = None
    last: date | None = None
    onward: bool = False  # the current term has no end, so that no coming lecture is left out


CURRENT = Asked()


@dataclass(frozen=True, slots=True)
class Period:
    days: Days = ALL_DAYS
    term: str = ""

    def __str__(self) -> str:
        return f"{self.term}, {self.days}" if self.term else str(self.days)


ALL_DATES = Period()


def period_of(records: Records, asked: Asked) -> Period:
    """Everything, on a site where no term has begun."""
    if asked.first or asked.last:
        if asked.term:
            raise InputError("Give a term or dates, not both.")
        return Period(Days(asked.first or date.min, asked.last or date.max))
    if asked.term and asked.term.lower() == EVERY_TERM:
        return ALL_DATES
    term = get_term(records, asked.term) if asked.term else current_term(records)
    if term is None:
        return ALL_DATES
    onward = asked.onward and term == current_term(records)
    return Period(Days(term.days.first) if onward else term.days, term.name)


def list_time(records: Records, period: Period) -> float:
    """The moment whose class lists a report shows: the period's last, or infinity for today's."""
    until = period.days.times(records.settings.site.zone)[1]
    return until - 1 if until <= records.now() else float("inf")
