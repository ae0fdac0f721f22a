"""What an import asks when a file can be read in more than one way."""

from collections.abc import Mapping
from types import MappingProxyType

from rollmark.errors import InputError

Answers = Mapping[str, str]
NO_ANSWERS: Answers = MappingProxyType({})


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
