"""Searching a long list of students, and showing it a page at a time."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rollmark.records.courses import Student

Item = TypeVar("Item")
PAGE_SIZE = 100


@dataclass(frozen=True, slots=True)
class Listing(Generic[Item]):
    shown: Sequence[Item]
    found: int
    search: str
    page: int
    pages: int


def listing(
    items: Sequence[Item], student: Callable[[Item], Student], search: str, page: int
) -> Listing[Item]:
    if words := _plain(search).split():
        texts = (_plain(f"{s.name} {s.id} {s.email or ''}") for s in map(student, items))
        items = [
            item
            for item, text in zip(items, texts, strict=True)
            if all(word in text for word in words)
        ]
    pages = max(1, math.ceil(len(items) / PAGE_SIZE))
    page = min(max(page, 1), pages)
    return Listing(
        items[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], len(items), search, page, pages
    )


def _plain(text: str) -> str:
    """So that "zoe" finds Zoë."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
