"""Logging that journald can sort by priority, and that cannot carry a picture or a trace."""

import logging
import os
import sys

MAX_MESSAGE = 500  # room for a sentence, and too little for a template
_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


class JournalFormatter(logging.Formatter):
    """Only text and numbers are printed; an array, a blob or a sample is logged as its type."""

    def __init__(self, *, priorities: bool) -> None:
        super().__init__()
        self._priorities = priorities

    def format(self, record: logging.LogRecord) -> str:
        message = str(_printable(record.msg))
        if isinstance(record.args, tuple) and record.args:
            message %= tuple(map(_printable, record.args))
        lines = [" ".join(message.splitlines())]  # so that users' text cannot pose as an entry
        if record.exc_info:
            lines += self.formatException(record.exc_info).splitlines()
        if self._priorities:
            prefix = f"<{_PRIORITIES.get(record.levelno, 7)}>"
        else:
            prefix = self.formatTime(record, "%H:%M:%S ")
        return "\n".join(prefix + line[:MAX_MESSAGE] for line in lines)


def _printable(value: object) -> object:
    plain = isinstance(value, str | int | float | os.PathLike | BaseException | None)
    return value if plain else f"<{type(value).__name__}>"


def start_logging() -> None:
    """Sends Rollmark's notes, and every library's warnings, to standard error."""
    handler = logging.StreamHandler(sys.stderr)
    under_systemd = "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty()
    handler.setFormatter(JournalFormatter(priorities=under_systemd))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("rollmark").setLevel(logging.INFO)
