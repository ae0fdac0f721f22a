"""The names of months and weekdays, and the words that join them, one language at a time."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

# Tried in this order. Each is loaded only when those before it have failed.
LANGUAGES = "en de fr es pt it nl sv da pl cs tr ru id nb fi de_AT zh ja ko"
WORD = re.compile(r"[^\W\d_]+")

_ENGLISH_MONTHS = (
    "january february march april may june july august september october november december"
)
_ENGLISH_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_JOINING = {
    "-": "to through thru till until bis au a al ao ate tot",
    ",": "and und et y e en og och",
    "": "the of on from every each am den vom von zum jeden le du de del il dal van",
}
JOINING = {word: sign for sign, some in _JOINING.items() for word in some.split()}
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−~〜", "-") | {"’": "'", "ı": "i", "、": ","})


def simplified(text: str) -> str:
    """In lower case, without accents, and with one kind of dash."""
    parts = unicodedata.normalize("NFKD", text).casefold().translate(_DASHES)
    plain = "".join(char for char in parts if not unicodedata.combining(char))
    return unicodedata.normalize("NFC", plain).replace("-feira", "").replace("t/m", "-")


def languages() -> Iterator[tuple[dict[str, int], dict[str, int]]]:
    """Each language's simplified names: of months, from 1, and of weekdays, from 0 for Monday."""
    return map(_names, LANGUAGES.split())


@cache
def _names(language: str) -> tuple[dict[str, int], dict[str, int]]:
    if language == "en":
        months = dict(enumerate(_ENGLISH_MONTHS.split(), 1))
        days = dict(enumerate(_ENGLISH_DAYS.split()))
        return (
            {name[:length]: n for n, name in months.items() for length in (3, 4, 9)},
            {name[:length]: n for n, name in days.items() for length in (2, 3, 4, 5, 9)}
            | {"weds": 2},
        )
    from babel import Locale

    def names(contexts: Any) -> dict[str, int]:
        return {
            simplified(name).rstrip("."): number
            for context in ("format", "stand-alone")
            for width in ("wide", "abbreviated")
            for number, name in contexts[context][width].items()
        }

    locale = Locale.parse(language)
    german = {"mrz": 3} if language == "de" else {}  # as Excel writes it
    return _names("en")[0] | german | names(locale.months), names(locale.days)
