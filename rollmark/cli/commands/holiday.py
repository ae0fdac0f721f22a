"""The days on which no course meets."""

from datetime import datetime
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table
from rollmark.cli.lectures import DAY
from rollmark.cli.periods import FirstDay, UntilOption

app = typer.Typer(
    name="holiday",
    help="Days on which no course meets.\n\nExample: rollmark holiday list",
    no_args_is_help=True,
)


@app.command("add")
def add(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    first: FirstDay,
    last: UntilOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a holiday, of one day unless --until is given, and cancel its lectures in every course.

    Example: rollmark holiday add "Reading week" --from 2026-11-02 --until 2026-11-06
    """
    from rollmark.teaching.terms import add_holiday

    count = add_holiday(operator(), name, first.date(), (last or first).date())
    line = {"name": name, "cancelled": count}
    print_json(line) if as_json else print(f"{name} is a holiday. Lectures cancelled: {count:,}.")


@app.command("list")
def list_(as_json: JsonOption = False) -> None:
    """List the holidays, earliest first.

    Example: rollmark holiday list
    """
    from rollmark.teaching.terms import show_calendar

    holidays = show_calendar(operator()).holidays
    if as_json:
        for holiday in holidays:
            print_json(holiday.as_json())
        return
    print_table(["Holiday", "From", "Until"], [(each.name, *each.days.iso) for each in holidays])


@app.command("remove")
def remove(
    day: Annotated[datetime, typer.Argument(formats=DAY, metavar="DAY", help="Any day of it.")],
    as_json: JsonOption = False,
) -> None:
    """Remove a holiday, and restore the cancelled lectures of its days.

    Example: rollmark holiday remove 2026-11-02
    """
    from rollmark.teaching.terms import remove_holiday

    holiday, count = remove_holiday(operator(), day.date())
    if as_json:
        print_json({"name": holiday.name, "restored": count})
    else:
        print(f"{holiday.name} is removed. Lectures restored: {count:,}.")
