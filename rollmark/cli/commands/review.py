"""The attempts that the door left to the lecturer."""

from typing import Annotated

import typer

from rollmark.cli.console import (
    CourseOption,
    JsonOption,
    operator,
    print_json,
    print_table,
)
from rollmark.cli.lectures import SHORT_ID, LectureOption, find_lecture, when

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
    from rollmark.records.times import iso_utc
    from rollmark.teaching.lectures import course_lectures
    from rollmark.teaching.reviews import waiting_attempts

    actor = operator()
    rows = []
    for lecture in course_lectures(actor, course):
        for review, student in waiting_attempts(actor, lecture.id):
            cause = review.cause
            if as_json:
                about = {"id": review.id, "student": student.id, "name": student.name}
                why = {"cause": str(cause), "code": cause.code, "confidence": review.confidence}
                print_json({**about, "at": iso_utc(review.at), **why})
            rows.append(
                (review.id[:SHORT_ID], when(actor, review.at), student.id, student.name, cause)
            )
    if not as_json:
        print_table(["Attempt", "At", "ID", "Name", "Cause"], rows)


@app.command("accept")
def accept(
    attempt: AttemptArgument,
    reason: Annotated[str, typer.Option(help="Kept in the mark's history.")] = "",
) -> None:
    """Mark the student present, or late, as of their first waiting attempt.

    Example: rollmark review accept 3f9c2a71
    """
    from rollmark.teaching.reviews import settle

    print(f"{settle(operator(), attempt, accept=True, reason=reason).name} is marked.")


@app.command("confirm")
def confirm(
    course: CourseOption, lecture: LectureOption = None, as_json: JsonOption = False
) -> None:
    """Mark everyone who is not enrolled, and said at the door that they are here.

    Example: rollmark review confirm --course CS101
    """
    from rollmark.teaching.reviews import confirm_arrivals

    actor = operator()
    confirmed = confirm_arrivals(actor, find_lecture(actor, course, lecture).id)
    if not as_json:
        print_table(["Marked", "Name"], [(student.id, student.name) for student in confirmed])
        return
    for student in confirmed:
        print_json({"id": student.id, "name": student.name})


@app.command("decline")
def decline(attempt: AttemptArgument) -> None:
    """Drop one attempt and its pictures, leaving the student's status and other attempts.

    Example: rollmark review decline 3f9c2a71
    """
    from rollmark.teaching.reviews import settle

    print(f"The attempt for {settle(operator(), attempt, accept=False).name} is declined.")
