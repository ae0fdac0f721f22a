"""The term or the dates that a page or an API request asks for."""

from datetime import date
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import BeforeValidator

from rollmark.accounts.actor import Actor
from rollmark.reports.periods import Asked
from rollmark.teaching.terms import show_calendar

_Blank = BeforeValidator(lambda text: text or None)  # as a form sends an empty field


def _asked(
    term: str = "",
    first: Annotated[date | None, _Blank, Query(alias="from")] = None,
    until: Annotated[date | None, _Blank, Query()] = None,
) -> Asked:
    return Asked(term or None, first, until)


def _picked(asked: Annotated[Asked, Depends(_asked)]) -> Asked:
    """A form always sends its term, so dates that were typed beside it win."""
    return Asked(None, asked.first, asked.last) if asked.first or asked.last else asked


ApiPeriod = Annotated[Asked, Depends(_asked)]
PagePeriod = Annotated[Asked, Depends(_picked)]


def period_values(actor: Actor, asked: Asked) -> dict[str, Any]:
    """For `periods.html`. Links that are given `within` keep to the same period."""
    within = {"term": asked.term, "from": asked.first, "until": asked.last}
    return {"calendar": show_calendar(actor), "within": {n: v for n, v in within.items() if v}}
