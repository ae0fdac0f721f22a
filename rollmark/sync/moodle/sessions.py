"""Which of Moodle's sessions is which lecture."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.sync.moodle.client import Session

SAME_START_S = 15 * 60
_MARKER = re.compile(r"\[rollmark ([^\]]+)\]")


@dataclass(frozen=True, slots=True)
class Meeting:
    """A lecture as one Moodle group has it. With separate groups, each has its own session."""

    lecture: Lecture
    group: int  # 0: everyone


def description(lecture: Lecture) -> str:
    """With the lecture's id, which finds the session again if the reply to adding it is lost."""
    return html.escape(f"{lecture.title} {lecture.group} [rollmark {lecture.id}]".strip())


def match_sessions(
    records: Records,
    activity: int,
    course: str,
    meetings: list[Meeting],
    sessions: list[Session],
) -> dict[Meeting, int]:
    """The session that each had before, else the one that names it, else the nearest in time."""
    counts_as = dict[str, str](
        records.connection.execute("SELECT id, counts_as FROM lectures WHERE course = ?", [course])
    )
    sql = "SELECT lecture, moodle_group, session FROM moodle_sessions WHERE activity = ?"
    claims = [tuple(row) for row in records.rows(f"{sql} ORDER BY session", [activity])]
    for session in sorted(sessions, key=lambda session: session.id):
        for lecture in _MARKER.findall(html.unescape(session.description or "")):
            claims.append((lecture, session.groupid, session.id))
    known: dict[tuple[str, int], int] = {}
    claimed = set()
    for lecture, group, session_id in claims:
        if lecture in counts_as:
            known.setdefault((counts_as[lecture], group), session_id)
            claimed.add(session_id)
    matched = {s: known[key] for s in meetings if (key := (s.lecture.id, s.group)) in known}
    pairs = _near([meeting for meeting in meetings if meeting not in matched], sessions)
    for _, session_id, meeting in sorted(pairs, key=lambda pair: pair[:2]):
        if meeting not in matched and session_id not in claimed:
            matched[meeting] = session_id
            claimed.add(session_id)
    return matched


def _near(meetings: list[Meeting], sessions: list[Session]) -> Iterator[tuple[float, int, Meeting]]:
    """Pairs that start together or share over half of the shorter, and their starts' distance."""
    for meeting in meetings:
        start, end = meeting.lecture.starts_at, meeting.lecture.ends_at
        for session in sessions:
            apart = abs(session.sessdate - start)
            shared = min(end, session.sessdate + session.duration) - max(start, session.sessdate)
            alike = apart <= SAME_START_S or shared > min(end - start, session.duration) / 2
            if alike and session.groupid == meeting.group:
                yield apart, session.id, meeting


def remember_sessions(records: Records, activity: int, matched: dict[Meeting, int]) -> None:
    with records.writing() as sql:
        sql.executemany(
            "INSERT OR IGNORE INTO moodle_sessions VALUES (?, ?, ?, ?)",
            [(activity, s.lecture.id, s.group, session) for s, session in matched.items()],
        )
