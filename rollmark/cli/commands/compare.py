from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rollmark.cli.answers import print_answers
from rollmark.cli.console import JsonOption
from rollmark.errors import InputError, SampleError

app = typer.Typer()


class Kind(StrEnum):
    face = "face"
    signature = "signature"
    handwriting = "handwriting"


@app.command("compare")
def compare(
    kind: Kind,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[PROBE REFERENCE...]")] = None,
    trials: Annotated[
        Path | None, typer.Option(help='One {"references": [...], "probe": ...} a line.')
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a sample against someone's references. Nothing is recorded.

    Example: rollmark compare signature today.csv enrolled-1.csv enrolled-2.csv
    """
    from rollmark.enrollment.matchers import Matchers
    from rollmark.settings import load_settings
    from rollmark.trials import MAX_FILES, CompareTrial, compare_trials, comparer, read_trials

    if trials and not files:
        asked = read_trials(trials, CompareTrial)
    elif files and 2 <= len(files) <= MAX_FILES + 1 and not trials:
        asked = [CompareTrial(probe=files[0], references=tuple(files[1:]))]
    else:
        raise InputError(f"Give a probe and 1 to {MAX_FILES} references, or else --trials FILE.")
    settings = load_settings()
    answers = compare_trials(comparer(kind.value, Matchers(settings), settings), asked)
    if trials:
        print_answers(asked, answers, as_json)
        return
    (answer,) = answers
    if as_json or "error" not in answer:
        print_answers(asked, [answer], as_json)
    if "error" in answer:
        raise SampleError(answer["error"])
