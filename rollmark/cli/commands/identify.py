from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.answers import print_answers
from rollmark.cli.console import CourseOption, JsonOption, operator

app = typer.Typer()


@app.command("identify")
def identify(
    course: CourseOption,
    trials: Annotated[Path, typer.Option(help='One {"face": [...], "signature": [...]} a line.')],
    as_json: JsonOption = False,
) -> None:
    """Say who the door would take each sample for, liveness aside. Nothing is recorded.

    Several signatures are offered in turn, and the door takes as many as it would ask for.

    Example: rollmark identify --course CS101 --trials trials.jsonl --json
    """
    from rollmark.enrollment.gallery import Galleries
    from rollmark.trials import IdentifyTrial, identify_trials, read_trials

    actor = operator()
    asked = read_trials(trials, IdentifyTrial)
    print_answers(asked, identify_trials(actor, Galleries(actor.records), course, asked), as_json)
