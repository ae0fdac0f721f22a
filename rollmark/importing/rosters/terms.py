"""From when a list holds, on a site that has terms."""

from collections.abc import Collection
from typing import NamedTuple

from rollmark.importing.questions import Answers, Question
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, lectures_between
from rollmark.records.marks import current_statuses
from rollmark.records.students import spells
from rollmark.records.taught import has_lectures_before
from rollmark.records.terms import Term, current_term, list_terms

NOW = "now"


class Backdating(NamedTuple):
    """Which of a list's changes hold from the term's first day. The rest hold from now."""

    term: Term
    at: float
    leaving: frozenset[str]
    joining: bool  # not once attendance has been taken, as they could not yet check in


class TermStart:
    """A course's first list of a term replaces the last term's class as of the term's first day."""

    def __init__(self, records: Records) -> None:
        self._records, self._now = records, records.now()
        self._term = current_term(records)
        zone = records.settings.site.zone
        self._start, self._end = self._term.days.times(zone) if self._term else (0.0, 0.0)
        later = (each for each in list_terms(records) if each.days.times(zone)[0] > self._now)
        self._next = next(later, None)

    def backdating(self, course: str, members: int, leaving: Collection[str]) -> Backdating | None:
        over = self._end <= self._now
        taught_before = has_lectures_before(self._records, course, self._start)
        if self._term is None or (over and self._next) or not taught_before:
            return None
        taken = self._taken(course)
        most_leave = bool(leaving) and 2 * len(leaving) >= members
        if taken and (over or not most_leave):
            return None
        unseen = frozenset(leaving) - self._marked(taken)
        new_class = bool(unseen) and 2 * len(unseen) >= members
        if not new_class and (taken or self._was_listed(course)):
            return None
        return Backdating(self._term, self._start, unseen, joining=not taken)

    def ask_if_early(
        self, course: str, members: int, leaving: Collection[str], answers: Answers
    ) -> None:
        """Next term's list, imported too soon, would shut this term's class out of its lectures."""
        if not (self._term and self._next and 2 * len(leaving) > members):
            return
        to_come = lectures_between(self._records, course, self._now, self._end - 1)
        coming = self._marked(self._taken(course)).intersection(leaving)
        shuts_out = 2 * len(coming) > members and any(not each.cancelled for each in to_come)
        if shuts_out and answers.get("leavers") != NOW:
            raise Question(
                "leavers",
                f"Most of {course} would leave, and it still has lectures in {self._term.name}. "
                f"Nothing was imported. If this is the list for {self._next.name}, import it after "
                "those lectures. Do they leave now?",
                {NOW: f"yes, this is the list for {self._term.name}"},
            )

    def _was_listed(self, course: str) -> bool:
        """Whether anybody has joined or left in this term."""
        changes = (max(s.joined_at, s.left_at or 0) for s in spells(self._records, course))
        return any(at >= self._start for at in changes)

    def _taken(self, course: str) -> list[Lecture]:
        so_far = lectures_between(self._records, course, self._start, min(self._now, self._end))
        return [each for each in so_far if each.taken and not each.cancelled]

    def _marked(self, lectures: list[Lecture]) -> set[str]:
        return set[str]().union(*(current_statuses(self._records, each.id) for each in lectures))
