"""The courses whose students may enrol by themselves just now. A restart closes them all."""

import time

from rollmark.accounts.actor import Actor

OPEN_HOURS = 2


class OpenEnrolments:
    def __init__(self) -> None:
        self._open: dict[str, tuple[Actor, float]] = {}

    def open(self, actor: Actor, course: str) -> None:
        self._open[course] = actor, time.monotonic() + OPEN_HOURS * 3600

    def close(self, course: str) -> None:
        self._open.pop(course, None)

    def courses(self) -> dict[str, Actor]:
        """Each with the lecturer who opened it."""
        now_s = time.monotonic()
        return {course: by for course, (by, until_s) in list(self._open.items()) if now_s < until_s}
