"""`rollmark account`: who may log in."""

import sys
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, open_records, operator, print_json, print_table

app = typer.Typer(
    name="account",
    help="Administrators and lecturers.\n\nExample: rollmark account list",
    no_args_is_help=True,
)

Name = Annotated[str, typer.Argument(help="The user name.")]
Courses = Annotated[
    list[str] | None, typer.Option("--course", help="A course of theirs. May be repeated.")
]


def _password() -> str:
    """Never an argument, which other users and the shell's history could read."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


@app.command()
def add(
    name: Name,
    courses: Courses = None,
    administrator: Annotated[
        bool, typer.Option("--administrator", help="Sees every course, and manages accounts.")
    ] = False,
) -> None:
    """Add an account. The password is asked for, or read from standard input.

    Example: rollmark account add okafor --course CS101
    """
    from rollmark.records.accounts import add_account, set_courses

    records, password = open_records(), _password()
    with records.writing():
        account = add_account(
            records,
            name,
            password,
            "administrator" if administrator else "lecturer",
            who=operator(),
        )
        if courses:
            set_courses(records, name, courses, who=operator())
    print(f"Added the {account.role} {account.name}.")


@app.command("list")
def show(json: JsonOption = False) -> None:
    """List the accounts and their courses.

    Example: rollmark account list --json
    """
    from rollmark.records.accounts import courses_of, list_accounts

    records = open_records()
    rows = [
        (account.name, account.role, [course.id for course in courses_of(records, account)])
        for account in list_accounts(records)
    ]
    if not json:
        print_table(["Name", "Role", "Courses"], [(n, r, ", ".join(own)) for n, r, own in rows])
        return
    for name, role, courses in rows:
        print_json({"name": name, "role": role, "courses": courses})


@app.command("reset-password")
def reset_password(name: Name) -> None:
    """Set a new password, log the account out everywhere, and lift any wait.

    Example: rollmark account reset-password okafor
    """
    from rollmark.records.accounts import get_account, set_password

    records = open_records()
    account = get_account(records, name)
    set_password(records, account.name, _password(), who=operator())
    print(f"{account.name} has a new password.")


@app.command("courses")
def change_courses(
    name: Name,
    give: Annotated[list[str] | None, typer.Option("--add", help="A course to give them.")] = None,
    take: Annotated[list[str] | None, typer.Option("--remove", help="One to take away.")] = None,
) -> None:
    """Show or change which courses a lecturer sees.

    Example: rollmark account courses okafor --add CS102 --remove CS101
    """
    from rollmark.records.accounts import courses_of, get_account, set_courses
    from rollmark.records.courses import get_course

    records = open_records()
    with records.writing():
        own = {course.id for course in courses_of(records, get_account(records, name))}
        if give or take:
            own = (own | set(give or ())) - {get_course(records, code).id for code in take or ()}
            set_courses(records, name, own, who=operator())
    print("\n".join(sorted(own)) or "No courses.")


@app.command()
def remove(name: Name) -> None:
    """Remove an account with its logins and tokens. Its courses and marks stay.

    Example: rollmark account remove okafor
    """
    from rollmark.records.accounts import remove_account

    remove_account(open_records(), name, who=operator())
    print(f"Removed {name}.")
