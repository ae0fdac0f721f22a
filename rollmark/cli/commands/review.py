"""The attempts that the door left to the lecturer."""

from typing import Annotated

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    open_records,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import SHORT_ID, when
from rollmark.errors import NotFoundError

app = typer.Typer(
    name="review",
    help="Settle doubtful attempts.\n\nExample: rollmark review list --course CS101",
    no_args_is_help=True,
)

AttemptArgument = Annotated[str, typer.Argument(help="Its id, from `rollmark review list`.")]


@app.command("list")
def list_(course: CourseOption, as_json: JsonOption = False) -> None:
    """List the attempts that await the lecturer. Their pictures are on the lecture's page.

    Example: rollmark review list --course CS101
    """
    from rollmark.records.courses import get_student
    from rollmark.records.lectures import list_lectures
    from rollmark.records.reviews import list_reviews
    from rollmark.records.times import iso_utc

    records = open_records()
    rows = []
    for lecture in list_lectures(records, course):
        for review in list_reviews(records, lecture.id):
            name = get_student(records, review.student).name
            if as_json:
                about = {"id": review.id, "student": review.student, "name": name}
                why = {"cause": review.cause, "confidence": review.confidence}
                print_json({**about, "at": iso_utc(review.at), **why})
            rows.append(
                (review.id[:SHORT_ID], when(records, review.at), review.student, name, review.cause)
            )
    if not as_json:
        print_table(["Attempt", "At", "ID", "Name", "Cause"], rows)


@app.command("accept")
def accept(
    attempt: AttemptArgument,
    reason: Annotated[str, typer.Option(help="Kept in the mark's history.")] = "",
) -> None:
    """Mark the student present, or late, as of the time of their attempt.

    Example: rollmark review accept 3f9c2a71
    """
    print(f"{_settle(attempt, True, reason)} is marked.")


@app.command("decline")
def decline(attempt: AttemptArgument) -> None:
    """Drop an attempt and its pictures, leaving the student's status as it is.

    Example: rollmark review decline 3f9c2a71
    """
    print(f"The attempt for {_settle(attempt, False, '')} is declined.")


def _settle(attempt: str, accepted: bool, reason: str) -> str:
    """Returns the student's name."""
    from rollmark.records.courses import get_student
    from rollmark.records.reviews import settle

    records = open_records()
    found = records.rows("SELECT id, student FROM reviews WHERE instr(id, ?) = 1", [attempt])
    if len(found) != 1 or len(attempt) < SHORT_ID:
        raise NotFoundError(f"No attempt {attempt} is waiting. See: rollmark review list")
    settle(records, found[0]["id"], accept=accepted, who=operator(), reason=reason)
    return get_student(records, found[0]["student"]).name
