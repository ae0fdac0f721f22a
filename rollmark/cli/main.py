"""Finds the command, runs it, and turns a failure into one line."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated, NoReturn

import typer

from rollmark.appliance.installed import become_service
from rollmark.cli import commands
from rollmark.cli.console import opened
from rollmark.errors import RollmarkError

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rollmark {version('rollmark')}")
        raise typer.Exit


def _rollmark(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Attendance by face and signature. Data lives in ROLLMARK_HOME.

    Example: rollmark demo
    """


def build(names: list[str] = NAMES) -> typer.Typer:
    app = typer.Typer(
        callback=_rollmark,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in names:
        app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    asked = [name for name in NAMES if [name] == arguments[:1]]
    try:
        become_service(arguments)
        with opened:
            code = build(asked or NAMES)(arguments, prog_name="rollmark", standalone_mode=False)
    except typer.TyperException as error:
        _refuse_usage(error.format_message(), error.exit_code)
    except typer.Abort:
        _fail("Stopped.")
    except RollmarkError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    raise SystemExit(code or 0)


def program() -> None:
    """`main` in a process of its own. Starting makes many objects and little garbage."""
    gc.set_threshold(100_000)
    # Our matrices are small, and between two of them BLAS's threads would spin on every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # so that leaving does not search them either
    if sys.getfilesystemencoding() == "ascii":  # such a locale can spell few names or paths
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    main()


def _refuse_usage(message: str, code: int) -> NoReturn:
    if message.startswith("Usage:"):  # a group was given no command, and this is its help
        print(message, file=sys.stderr)
        raise SystemExit(code)
    _fail(" ".join(message.replace("Value error, ", "").split()) + " See --help.", code)


def _fail(message: str, code: int = 1) -> NoReturn:
    print("Error:", " ".join(message.split("\n")), file=sys.stderr)
    raise SystemExit(code)
