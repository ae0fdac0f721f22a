from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.answers import print_answers
from rollmark.cli.console import CourseOption, JsonOption, open_records

app = typer.Typer()


@app.command("identify")
def identify(
    course: CourseOption,
    trials: Annotated[Path, typer.Option(help='One {"face": [...], "signature": ...} a line.')],
    as_json: JsonOption = False,
) -> None:
    """Say who the door would take each sample for, liveness aside. Nothing is recorded.

    Example: rollmark identify --course CS101 --trials trials.jsonl --json
    """
    from rollmark.enrollment.gallery import Galleries
    from rollmark.records.courses import list_students
    from rollmark.trials import IdentifyTrial, identify_trials, read_trials

    records = open_records()
    students = [student.id for student in list_students(records, course)]
    asked = read_trials(trials, IdentifyTrial)
    print_answers(asked, identify_trials(Galleries(records), students, asked), as_json)
