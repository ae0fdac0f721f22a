"""Searching a long list of students, and showing it a page at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Generic, TypeVar

from rollmark.records.courses import Student
from rollmark.searching import matcher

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
    if search:
        wanted = matcher(search)
        texts = (f"{s.name} {s.id} {s.email or ''}" for s in map(student, items))
        items = list(compress(items, map(wanted, texts)))
    pages = max(1, math.ceil(len(items) / PAGE_SIZE))
    page = min(max(page, 1), pages)
    return Listing(
        items[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], len(items), search, page, pages
    )
