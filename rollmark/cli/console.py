"""What all commands share: common options, printing, and who is acting."""

import getpass
import json
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from rollmark.accounts.actor import Actor

CourseOption = Annotated[str, typer.Option("--course", help="The course's code, such as CS101.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

Item = TypeVar("Item")
LOG_PROGRESS_EVERY_S = 5

opened = ExitStack()  # closed when the command ends


class Use(StrEnum):
    face = "face"
    signature = "signature"
    class_photo = "class-photo"
    handwriting = "handwriting"


def operator() -> "Actor":
    """Whoever runs the command, at the site in `ROLLMARK_HOME`."""
    from rollmark.accounts.actor import Actor
    from rollmark.records.database import Records

    return Actor(opened.enter_context(closing(Records())), operator_name())


def operator_name() -> str:
    from rollmark.records.audit import System

    return f"{getpass.getuser()} {System.COMMAND_LINE}"


def print_json(value: Mapping[str, object]) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:  # as Text, so that a name such as [red] is no markup
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def progress(items: Collection[Item], doing: str) -> Iterator[Item]:
    """Shows on standard error how far a long job is: a bar, or in a log an occasional line."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            yield from bar.track(items, description=doing)
        return
    shown_s = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - shown_s > LOG_PROGRESS_EVERY_S:
            shown_s = time.monotonic()
            print(f"{doing}: {done} of {len(items)}", file=sys.stderr)
        yield item
