"""Which entries are one lecture: nobody owes two lectures of one course at one time.

The answer depends only on the entries' own fields, so every door arrives at the same one. The
central function `merge_entries` is the same rule, and the tests hold the two equal.
"""

import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

LONGEST_S = 86_400
EARLY_START_S = 30 * 60  # a lecture started this long before the timetable's is the timetable's


class Span(NamedTuple):
    """What the rule reads of an entry. They sort by group and time."""

    group: str
    starts_at: float
    ends_at: float
    id: str
    on_the_spot: bool
    cancelled: bool

    @property
    def rank(self) -> int:
        """A lecture takes its id and its times from its entries of the lowest rank."""
        return 2 * self.cancelled + self.on_the_spot


@dataclass(slots=True)
class Merged:
    id: str
    group: str
    starts_at: float
    ends_at: float
    rank: int
    entries: list[str]


def merge(spans: Iterable[Span]) -> list[Merged]:
    """One course's lectures, in time order.

    Rank by rank, an entry joins a lecture that there already is, or else the others of its rank
    that it overlaps. So one that was started by hand or cancelled never fuses two lectures.
    """
    ranks: list[list[Span]] = [[], [], [], []]
    for span in sorted(spans):
        ranks[span.rank].append(span)
    lectures: list[Merged] = []
    for entries in ranks:
        alone = []
        for span in entries:
            if host := host_of(span, lectures):
                host.entries.append(span.id)
            else:
                alone.append(span)
        lectures = sorted([*lectures, *_runs(alone)], key=lambda each: (each.starts_at, each.id))
    return lectures


def host_of(span: Span, lectures: list[Merged]) -> Merged | None:
    """The lecture that the entry joins: its own group's first, then the one it overlaps most."""
    first = bisect_left(lectures, span.starts_at - LONGEST_S, key=lambda each: each.starts_at)
    last = bisect_right(lectures, span.ends_at + EARLY_START_S, key=lambda each: each.starts_at)
    return min(
        (each for each in lectures[first:last] if _joins(span, each)),
        key=lambda each: (each.group != span.group, -_shared_s(span, each)),
        default=None,
    )


def _shared_s(span: Span, lecture: Merged) -> float:
    return min(span.ends_at, lecture.ends_at) - max(span.starts_at, lecture.starts_at)


def _joins(span: Span, lecture: Merged) -> bool:
    stands_for = span.on_the_spot and lecture.rank in (0, 2)  # the timetable's lecture
    # "Start a lecture" is for the whole course unless a group is chosen, which is easily forgotten.
    if lecture.group != span.group and (span.group or not stands_for):
        return False
    if stands_for and 0 <= lecture.starts_at - span.starts_at < EARLY_START_S:
        return True
    # A cancelled entry brings its marks along, so it must be much the same lecture.
    shorter_s = min(span.ends_at - span.starts_at, lecture.ends_at - lecture.starts_at)
    return _shared_s(span, lecture) > (shorter_s / 2 if span.cancelled and not lecture.rank else 0)


def _runs(spans: list[Span]) -> Iterator[Merged]:
    run: Merged | None = None
    for span in spans:
        if run and run.group == span.group:
            together = span.starts_at == run.starts_at
            if span.starts_at < run.ends_at or (together and not span.on_the_spot):
                run.id = min(run.id, span.id) if together else run.id
                run.ends_at = max(run.ends_at, span.ends_at)
                run.entries.append(span.id)
                continue
        run = Merged(span.id, span.group, span.starts_at, span.ends_at, span.rank, [span.id])
        yield run


def read_spans(sql: sqlite3.Connection, course: str) -> dict[Span, str]:
    """Each with the lecture that it has so far counted as."""
    rows = sql.execute(
        """SELECT group_name, starts_at, ends_at, id, on_the_spot, cancelled, counts_as
        FROM lectures WHERE course = ?""",
        [course],
    )
    return {Span(*row[:-1]): row[-1] for row in rows}


def merge_stored(sql: sqlite3.Connection, courses: Iterable[str] | None = None) -> None:
    """Brings `counts_as` up to date after entries have changed; by default in every course."""
    if courses is None:
        courses = [course for (course,) in sql.execute("SELECT id FROM courses")]
    for course in courses:
        spans = read_spans(sql, course)
        was = {span.id: counts_as for span, counts_as in spans.items()}
        sql.executemany(
            "UPDATE lectures SET counts_as = ? WHERE id = ?",
            [(one.id, id_) for one in merge(spans) for id_ in one.entries if was[id_] != one.id],
        )
