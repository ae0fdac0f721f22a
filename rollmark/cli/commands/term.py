"""The site's terms."""

from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table
from rollmark.cli.periods import FirstDay, FromOption, LastDay, UntilOption

app = typer.Typer(
    name="term",
    help="Terms, which reports and registers go by.\n\nExample: rollmark term list",
    no_args_is_help=True,
)

Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command("add")
def add(name: Name, first: FirstDay, last: LastDay, as_json: JsonOption = False) -> None:
    """Add a term. Courses roll over into it, with their settings, lecturers and students.

    Example: rollmark term add "Autumn 2026" --from 2026-09-28 --until 2026-12-18
    """
    from rollmark.teaching.terms import add_term

    term = add_term(operator(), name, first.date(), last.date())
    print_json(term.as_json()) if as_json else print(f"{term.name} is {term.days}.")


@app.command("list")
def list_(as_json: JsonOption = False) -> None:
    """List the terms, earliest first.

    Example: rollmark term list
    """
    from rollmark.teaching.terms import show_calendar

    calendar = show_calendar(operator())
    if as_json:
        for term in calendar.terms:
            print_json(term.as_json() | {"current": term == calendar.current})
        return
    rows = [(t.name, *t.days.iso, "current" * (t == calendar.current)) for t in calendar.terms]
    print_table(["Term", "From", "Until", ""], rows)


@app.command("set")
def set_(
    name: Name, first: FromOption = None, last: UntilOption = None, as_json: JsonOption = False
) -> None:
    """Change a term's first or last day.

    Example: rollmark term set "Autumn 2026" --until 2027-01-15
    """
    from rollmark.teaching.terms import change_term

    days = (each.date() if each else None for each in (first, last))
    term = change_term(operator(), name, next(days), next(days))
    print_json(term.as_json()) if as_json else print(f"{term.name} is {term.days}.")


@app.command("remove")
def remove(name: Name, as_json: JsonOption = False) -> None:
    """Remove a term. Its lectures and their marks stay.

    Example: rollmark term remove "Autumn 2026"
    """
    from rollmark.teaching.terms import remove_term

    term = remove_term(operator(), name)
    print_json(term.as_json()) if as_json else print(f"{term.name} is removed. Its marks stay.")
