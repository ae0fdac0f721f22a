"""`rollmark account`: who may log in."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table
from rollmark.errors import InputError

app = typer.Typer(
    name="account",
    help="Administrators, the office and lecturers.\n\nExample: rollmark account list",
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
    office: Annotated[
        bool, typer.Option("--office", help="Reads every course, and records leave.")
    ] = False,
) -> None:
    """Add an account. The password is asked for, or read from standard input.

    Example: rollmark account add okafor --course CS101
    """
    from rollmark.accounts.management import add_account

    if administrator and office:
        raise InputError("Give --administrator or --office, not both.")
    account = add_account(
        operator(),
        name,
        _password(),
        "administrator" if administrator else "office" if office else "lecturer",
        courses or (),
    )
    print(f"Added the {'office account' if office else account.role} {account.name}.")


@app.command("list")
def show(json: JsonOption = False) -> None:
    """List the accounts and their courses.

    Example: rollmark account list --json
    """
    from rollmark.accounts.management import list_accounts

    rows = [
        (account, [course.id for course in courses])
        for account, courses in list_accounts(operator())
    ]
    if not json:
        table = [
            (a.name, a.role, ", ".join(own), "yes" * a.manages_shared_students) for a, own in rows
        ]
        print_table(["Name", "Role", "Courses", "Shared students"], table)
        return
    for account, courses in rows:
        print_json(asdict(account) | {"courses": courses})


@app.command("reset-password")
def reset_password(name: Name) -> None:
    """Set a new password, end the account's logins and tokens, and lift any wait.

    Example: rollmark account reset-password okafor
    """
    from rollmark.accounts import management

    actor = operator()
    account, _ = management.show_account(actor, name)
    management.reset_password(actor, account.name, _password())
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
    from rollmark.accounts import management

    actor = operator()
    if give or take:
        management.change_courses(actor, name, give or (), take or ())
    _, courses = management.show_account(actor, name)
    print("\n".join(course.id for course in courses) or "No courses.")


@app.command()
def permit(
    name: Name, undo: Annotated[bool, typer.Option("--undo", help="Take it back.")] = False
) -> None:
    """Let a lecturer rename, erase and re-enrol their students who are also in other courses.

    Example: rollmark account permit okafor
    """
    from rollmark.accounts.management import permit_shared_students

    permit_shared_students(operator(), name, not undo)
    print(
        f"{name} {'no longer' if undo else 'now'} manages their students who are in other courses."
    )


@app.command()
def remove(name: Name) -> None:
    """Remove an account with its logins and tokens. Its courses and marks stay.

    Example: rollmark account remove okafor
    """
    from rollmark.accounts.management import remove_account

    remove_account(operator(), name)
    print(f"Removed {name}.")
