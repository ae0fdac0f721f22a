"""What an import asks when a file can be read in more than one way."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from rollmark.errors import InputError

Answers = Mapping[str, str]
NO_ANSWERS: Answers = MappingProxyType({})
NO_COLUMN = "none"


class Question(InputError):
    """Call again with `answers={key: value}`. The command line has an option for each key."""

    def __init__(self, key: str, question: str, options: Mapping[str, str] = NO_ANSWERS) -> None:
        self.key = key
        self.question = question
        self.options = dict(options)  # each value with its label; none if the answer is typed
        choices = " or ".join(
            f'"{value}"' + ("" if label == value else f" ({label})")
            for value, label in self.options.items()
        )
        super().__init__(f"{question} Answer with --{key} {choices}".rstrip() + ".")


def quoted(cell: str) -> str:
    """A cell's text for a message of one line."""
    return f'"{cell}"' if len(cell) <= 80 else f'"{cell[:77]}..."'


def some_of(names: Sequence[str], most: int = 4) -> str:
    """The first few, for a message of one line."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:80] for name in names[:most]) + more


def takes_from_above(place: str, number: int, what: str, answers: Answers) -> bool:
    """Whether a row with a blank date, time or course has that of the row above."""
    options = {"above": "The same as in the row above", "skip": "Leave such rows out"}
    if (answer := answers.get(f"blank-{what}s")) not in options:
        question = f"{place}, row {number} has no {what}. What does a blank {what} mean?"
        raise Question(f"blank-{what}s", question, options)
    return answer == "above"
