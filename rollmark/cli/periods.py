"""How commands take days, and the term or the dates that a report covers."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rollmark.cli.lectures import DAY

if TYPE_CHECKING:
    from rollmark.reports.periods import Asked


def day_option(name: str, about: str) -> Any:
    return typer.Option(name, formats=DAY, metavar="DAY", help=about)


_FROM = day_option("--from", "The first day, such as 2026-10-05.")
_UNTIL = day_option("--until", "The last day, which is included.")

FirstDay = Annotated[datetime, _FROM]
LastDay = Annotated[datetime, _UNTIL]
FromOption = Annotated[datetime | None, _FROM]
UntilOption = Annotated[datetime | None, _UNTIL]
TermOption = Annotated[
    str | None, typer.Option("--term", metavar="NAME", help="Or all. Default: the current term.")
]


def asked(term: str | None, first: datetime | None, last: datetime | None) -> "Asked":
    from rollmark.reports.periods import Asked

    return Asked(term, first.date() if first else None, last.date() if last else None)
