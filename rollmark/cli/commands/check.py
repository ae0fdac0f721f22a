"""What the door checks for a course, or for one lecture."""

from typing import TYPE_CHECKING, Annotated

import typer

from rollmark.cli.console import CourseOption, JsonOption, operator, print_json
from rollmark.cli.lectures import find_lecture

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor

app = typer.Typer(
    name="check",
    help="Choose what the door checks.\n\nExample: rollmark check set spot --course CS101",
    no_args_is_help=True,
)

LectureOption = Annotated[
    str | None,
    typer.Option(
        "--lecture",
        help="Its day (2026-10-05), its start, its id, or `open`. Default: the whole course.",
    ),
]


@app.command("set")
def set_(
    mode: Annotated[
        str, typer.Argument(help="both, spot, face, signature or none; usual takes a choice back.")
    ],
    course: CourseOption,
    lecture: LectureOption = None,
    as_json: JsonOption = False,
) -> None:
    """Choose the check of a course or of one lecture. Open doors follow at once.

    Example: rollmark check set spot --course CS101
    """
    from rollmark.teaching.checks import choose_check

    actor = operator()
    found = _lecture_id(actor, course, lecture)
    choose_check(actor, course, mode.lower(), found)
    _print_check(actor, course, found, as_json)


@app.command("show")
def show(course: CourseOption, lecture: LectureOption = None, as_json: JsonOption = False) -> None:
    """Show the check in force, who chose it, and how many students cannot pass it yet.

    Example: rollmark check show --course CS101 --lecture 2026-10-05
    """
    actor = operator()
    _print_check(actor, course, _lecture_id(actor, course, lecture), as_json)


def _lecture_id(actor: "Actor", course: str, wanted: str | None) -> str | None:
    if wanted is None:
        return None
    return find_lecture(actor, course, None if wanted == "open" else wanted).id


def _print_check(actor: "Actor", course: str, lecture: str | None, as_json: bool) -> None:
    from rollmark.enrollment.status import without_a_way
    from rollmark.teaching.checks import DESCRIPTIONS, show_check

    mode, chosen_by = show_check(actor, course, lecture).in_force
    unready = without_a_way(actor, course, mode, lecture)
    if as_json:
        print_json({"mode": mode, "chosen_by": chosen_by, "cannot_check_in": unready})
        return
    name, lets_through = DESCRIPTIONS[mode]
    print(f"{name} ({mode}), as the {chosen_by} has it. {lets_through}")
    if unready:
        print(f"Students who cannot pass it yet, and will wait for you to confirm them: {unready}.")
