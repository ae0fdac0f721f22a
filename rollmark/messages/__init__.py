"""Reason codes, and the gettext catalogues that put them into words.

Models and the door answer with a `Message`. Code compares and stores its `code`, and only a front
end turns it into words. `en.po` has every code, and the other languages those that students see.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, Self

Language = Literal["en", "es", "fr", "de"]


@dataclass(frozen=True, slots=True, init=False)
class Message:
    """`Message("cue-missed")`, or with values for its placeholders. `str` gives it in English."""

    code: str
    values: tuple[tuple[str, "str | int | Message"], ...]

    def __init__(self, code: str, /, **values: "str | int | Message") -> None:
        object.__setattr__(self, "code", code)
        object.__setattr__(self, "values", tuple(sorted(values.items())))

    def __str__(self) -> str:
        return self.words("en")

    def words(self, language: Language) -> str:
        words = catalogue(language).get(self.code) or catalogue()[self.code]
        return words.format_map(
            {name: v.words(language) if isinstance(v, Message) else v for name, v in self.values}
        )

    @staticmethod
    def of(error: Exception) -> "Message":
        """The message that the error was raised with, or else its own words."""
        first = next(iter(error.args), None)
        return first if isinstance(first, Message) else Message("as-written", text=str(error))

    def to_json(self) -> str:
        return json.dumps(self, default=lambda each: {"code": each.code, **dict(each.values)})

    @classmethod
    def from_json(cls, text: str) -> Self:
        found: Self = json.loads(text, object_hook=lambda fields: cls(fields.pop("code"), **fields))
        return found


@cache
def catalogue(language: Language = "en") -> dict[str, str]:
    """The words for each code."""
    from babel.messages.pofile import read_po

    with Path(__file__).with_name(f"{language}.po").open("rb") as file:
        entries = read_po(file, abort_invalid=True)
    return {str(entry.id): str(entry.string) for entry in entries if entry.id}
