"""What the live roster shows of one lecture."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from starlette.datastructures import State

from rollmark.records.courses import get_course, get_student
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, get_lecture, open_lectures
from rollmark.records.marks import Mark
from rollmark.records.reviews import list_reviews
from rollmark.records.times import local
from rollmark.reports.register import lecture_roster
from rollmark.sync.status import distant_doors
from rollmark.web.alerts import site_alerts, sync_lines

Phase = Literal["upcoming", "open", "ended", "not taken", "cancelled"]


class Row(NamedTuple):
    """Sent to the browser as a JSON array, in this order."""

    id: str
    name: str
    status: str
    detail: str
    reason: str
    flags: tuple[str, ...]
    corrected: bool


@dataclass(frozen=True, slots=True)
class Board:
    rows: dict[str, Row]
    parts: dict[str, str]  # HTML, by the id of the element that it fills

    def whole(self) -> dict[str, Any]:
        return {"whole": True, "rows": list(self.rows.values()), "parts": self.parts}

    def since(self, old: "Board") -> dict[str, Any]:
        if old.rows.keys() - self.rows.keys():
            return self.whole()
        return {
            "rows": [row for student, row in self.rows.items() if old.rows.get(student) != row],
            "parts": {name: html for name, html in self.parts.items() if old.parts[name] != html},
        }


def phase(lecture: Lecture, early_minutes: int, now: float) -> Phase:
    if lecture.cancelled:
        return "cancelled"
    if now < lecture.starts_at - early_minutes * 60:
        return "upcoming"
    if now < lecture.ends_at:
        return "open"
    return "ended" if lecture.taken else "not taken"


def describe(records: Records, mark: Mark) -> str:
    """Such as "09:02 · face and signature · 99%"."""
    when = f"{local(records, mark.at):%H:%M}"
    if mark.method == "lecturer":
        return f"set by {mark.who} at {when}"
    words = [when, {"pin": "PIN", "photo": "class photo"}.get(mark.method, mark.method)]
    if mark.confidence is not None:
        words.append(f"{min(99, int(mark.confidence * 100))}% sure")  # a match is never certain
    return " · ".join(words)


def lecture_board(state: State, lecture_id: str) -> Board:
    records: Records = state.records
    lecture = get_lecture(records, lecture_id)
    course = get_course(records, lecture.course)
    reviews = list_reviews(records, lecture.id)
    flags: dict[str, list[str]] = {review.student: ["Awaiting your review"] for review in reviews}
    for clash in distant_doors(records, lecture.id):
        elsewhere = f"Also marked at {clash.other_place}, {local(records, clash.other_at):%H:%M}"
        flags.setdefault(clash.student, []).append(elsewhere)

    rows = {}
    for student, status, mark in lecture_roster(records, lecture.id):
        own = flags.get(student.id, [])
        if mark and mark.method in ("card", "pin"):
            own.append("Without biometrics")
        if mark and not mark.clock_trusted:
            own.append("Clock was not set")
        detail, reason = (describe(records, mark), mark.reason) if mark else ("", "")
        corrected = bool(mark and mark.revision)
        rows[student.id] = Row(
            student.id, student.name, status, detail, reason, tuple(own), corrected
        )

    parts = state.templates.get_template("lecture_parts.html").module
    queue = [(review, get_student(records, review.student)) for review in reviews]
    now = phase(lecture, course.early_minutes, records.now())
    shut = now == "open" and lecture not in open_lectures(records, records.now())
    shown = {
        "when": parts.when(lecture, now, shut and records.settings.site.room),
        "controls": parts.controls(lecture, now),
        "reviews": parts.reviews(queue),
    }
    return Board(rows, shown)


def site_parts(state: State) -> dict[str, str]:
    """The parts that are the same for every lecture."""
    parts = state.templates.get_template("lecture_parts.html").module
    return {
        "alerts": parts.alerts(site_alerts(state.records, state.kiosk)),
        "sync": parts.sync(sync_lines(state.records)),
    }


def fingerprint(records: Records, lecture_id: str) -> tuple[object, ...]:
    """Cheap, and different after any change that must reach the screen at once."""
    lecture = get_lecture(records, lecture_id)
    merged = "lecture IN (SELECT id FROM lectures WHERE counts_as = :id)"
    early_minutes, *contents = records.rows(
        f"""SELECT early_minutes, (SELECT max(n) FROM marks WHERE {merged}),
            (SELECT group_concat(id) FROM reviews WHERE {merged})
        FROM courses WHERE id = :course""",
        {"id": lecture.id, "course": lecture.course},
    )[0]
    return lecture, phase(lecture, early_minutes, records.now()), *contents
