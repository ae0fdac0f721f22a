"""What the live roster shows of one lecture."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from markupsafe import escape
from starlette.datastructures import State

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.records.marks import Mark
from rollmark.records.times import local
from rollmark.reports.actions import show_lecture
from rollmark.reports.register import RosterRow
from rollmark.sync.actions import lecture_clashes, targets_in_use
from rollmark.teaching.lectures import lecture_fields, open_here
from rollmark.teaching.marks import mark_conflicts, mark_versions, roster_version
from rollmark.teaching.reviews import waiting_attempts
from rollmark.web.alerts import site_alerts

Phase = Literal["upcoming", "open", "ended", "not taken", "nobody came", "cancelled"]
Flag = tuple[str, Literal["info", "warn"]]  # a badge's words and its tone


class Row(NamedTuple):
    """Sent to the browser as a JSON array, in this order."""

    id: str
    name: str
    status: str
    detail: str
    reason: str
    flags: tuple[Flag, ...]
    corrected: bool
    version: str  # of the student's marks, which a tap sends back as what it saw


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
    if lecture.is_in_question(now):
        return "nobody came"
    return "ended" if lecture.taken else "not taken"


def describe(records: Records, mark: Mark) -> str:
    """Such as "09:02 · face and signature · 99%"."""
    when = f"{local(records, mark.at):%H:%M}"
    if mark.method == "lecturer":
        return f"{'cleared' if mark.status == 'void' else 'set'} by {mark.who} at {when}"
    words = [when, {"pin": "PIN", "photo": "class photo"}.get(mark.method, mark.method)]
    if mark.confidence is not None:
        words.append(f"{min(99, int(mark.confidence * 100))}% sure")  # a match is never certain
    return " · ".join(words)


def lecture_board(state: State, lecture_id: str) -> Board:
    """The same for every viewer. The caller checks that they may see the lecture."""
    rollmark: Actor = state.rollmark
    records = rollmark.records
    lecture = own_lecture(rollmark, lecture_id)
    course = own_course(rollmark, lecture.course)
    queue = waiting_attempts(rollmark, lecture.id)
    flags: dict[str, list[Flag]] = {
        review.student: [("Awaiting your review", "warn")] for review, _ in queue
    }
    for clash in lecture_clashes(rollmark, lecture.id):
        elsewhere = f"Also marked at {clash.other_place}, {local(records, clash.other_at):%H:%M}"
        flags.setdefault(clash.student, []).append((elsewhere, "warn"))

    # Before the marks themselves: should one come between the two, a tap on its row is refused.
    versions = mark_versions(rollmark, lecture.id)
    view, conflicts = show_lecture(rollmark, lecture.id), mark_conflicts(rollmark, lecture.id)
    for student_id, own in view.column.stands_in_for.items():
        flags.setdefault(student_id, []).append((f"In place of {_named(records, own)}", "info"))
    for student_id, other in view.column.counted_at.items():
        flags.setdefault(student_id, []).append((f"At {_named(records, other)}", "info"))

    rows = {}
    others = (RosterRow(student, "not expected", None) for student in view.others)
    for student, status, mark in (*view.rows, *others):
        own_flags = flags.get(student.id, []) + _mark_flags(mark, conflicts.get(student.id, []))
        detail, reason = (describe(records, mark), mark.reason) if mark else ("", "")
        if mark and mark.status != status:
            detail = f"marked {mark.status}, which does not count · {detail}"
        corrected, version = bool(mark and mark.revision), versions.get(student.id, "")
        rows[student.id] = Row(
            student.id, student.name, status, detail, reason, tuple(own_flags), corrected, version
        )

    parts = state.templates.get_template("lecture_parts.html").module
    now = phase(lecture, course.early_minutes, records.now())
    is_open_here = lecture.id in {each.id for each in open_here(rollmark, course.id)}
    now = "open" if is_open_here and now == "upcoming" else now  # somebody has started it early
    seen = lecture_fields(rollmark, lecture)
    shown = {
        "title": escape(lecture.title or course.title or course.id),
        "when": parts.when(lecture, now, not is_open_here and records.settings.site.room),
        "controls": parts.controls(lecture, now, seen),
        "questions": parts.questions(lecture, now, seen, len(conflicts)),
        "reviews": parts.reviews(queue),
    }
    return Board(rows, shown)


def _named(records: Records, lecture: Lecture) -> str:
    starts = local(records, lecture.starts_at)
    return f"{lecture.group or 'the lecture'}, {starts:%a} {starts.day} {starts:%b %H:%M}"


def _mark_flags(mark: Mark | None, disputed: list[Mark]) -> list[Flag]:
    flags: list[Flag] = []
    for other in (each for each in disputed if each != mark):
        said = "cleared" if other.status == "void" else other.status
        flags.append((f"Conflict: {said} by {other.who}", "warn"))
    if mark and mark.method in ("card", "pin"):
        flags.append(("Without biometrics", "info"))
    if mark and not mark.clock_trusted:
        flags.append(("Clock was not set", "warn"))
    return flags


def site_parts(state: State) -> dict[str, str]:
    """The parts that are the same for every lecture."""
    parts = state.templates.get_template("lecture_parts.html").module
    return {
        "alerts": parts.alerts(site_alerts(state)),
        "sync": parts.sync(targets_in_use(state.rollmark)),
    }


def fingerprint(actor: Actor, lecture_id: str) -> tuple[object, ...]:
    """Cheap, and different after any change that must reach the screen at once."""
    lecture = own_lecture(actor, lecture_id)
    now = phase(lecture, own_course(actor, lecture.course).early_minutes, actor.records.now())
    return lecture, now, *roster_version(actor, lecture.id)
