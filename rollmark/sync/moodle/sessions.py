"""An activity's sessions, and which of them are which lecture."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.sync.moodle.client import Activity, Moodle, Session
from rollmark.sync.moodle.groups import EVERYONE, Groups
from rollmark.sync.moodle.refusals import RefusalError

SAME_START_S = 15 * 60
_MARKER = re.compile(r"\[rollmark ([^\]]+)\]")

Matches = dict[str, dict[int, int]]  # lecture id: Moodle's group: session id


@dataclass(frozen=True, slots=True)
class Listing:
    sessions: dict[int, Session]
    complete: bool = True
    unreadable: dict[int, float] = field(default_factory=dict)  # session id: its start

    def exists(self, session: int) -> bool:
        return session in self.sessions or session in self.unreadable


def list_sessions(
    records: Records, moodle: Moodle, activity: Activity, seen: dict[str, float]
) -> Listing:
    """Every session or, when one of them spoils Moodle's list, those that are already known.

    `seen` keeps each session's start, by its id, from one run to the next.
    """
    try:
        sessions = moodle.sessions(activity)
    except RefusalError as refusal:
        if refusal.code != "invalidresponse":
            raise
        return _known_sessions(records, moodle, activity, seen)
    seen.clear()
    seen.update({str(session.id): session.sessdate for session in sessions})
    return Listing({session.id: session for session in sessions})


def _known_sessions(
    records: Records, moodle: Moodle, activity: Activity, seen: dict[str, float]
) -> Listing:
    sql = """SELECT session, starts_at FROM moodle_sessions JOIN lectures ON id = lecture
        WHERE activity = ?"""
    known = dict[int, float](records.connection.execute(sql, [activity.instance]))
    known |= {int(session): start for session, start in seen.items()}
    listing = Listing({}, complete=False)
    for session, start in known.items():
        try:
            listing.sessions[session] = moodle.session(session)
        except RefusalError as refusal:
            if refusal.code == "invalidresponse":
                listing.unreadable[session] = start
            elif refusal.code != "invalidrecord":  # which says that it was deleted
                raise
    return listing


def description(lecture: Lecture) -> str:
    """With the lecture's id, which finds the session again if the reply to adding it is lost."""
    return html.escape(f"{lecture.title} {lecture.group} [rollmark {lecture.id}]".strip())


def match_sessions(
    records: Records,
    activity: int,
    course: str,
    lectures: list[Lecture],
    listing: Listing,
    groups: Groups,
) -> Matches:
    """The sessions that each had before, else those that name it, else the nearest in time.

    A lecture has one session, or if it is the whole course's, one for each group.
    """
    matches: Matches = defaultdict(dict)
    served: dict[int, set[str]] = defaultdict(set)  # session id: the groups of its lectures
    group_now = {lecture.id: groups.own(lecture) for lecture in lectures}
    for lecture_id, name, group, session_id in _claims(records, activity, course, listing):
        # A lecture that was given to another group does not keep the first group's session.
        if not group_now.get(lecture_id) or group in (EVERYONE, group_now[lecture_id]):
            # Of two that a lecture had as two lectures, one may since have been deleted.
            had = matches[lecture_id].get(group)
            if had is None or (listing.exists(session_id) and not listing.exists(had)):
                matches[lecture_id][group] = session_id
        served[session_id].add(name)
    near = list(_near(lectures, listing, groups))
    for sharing in (False, True):
        for lecture, session in near:
            own, others = matches[lecture.id], served[session.id]
            existing = {group for group, each in own.items() if listing.exists(each)}
            by_group = not lecture.group and EVERYONE not in {*existing, session.groupid}
            needed = session.groupid not in own and (not existing or by_group)
            if needed and (not others or (sharing and _can_share(session, lecture, others))):
                own[session.groupid] = session.id
                others.add(lecture.group)
    return {lecture.id: matches[lecture.id] for lecture in lectures}


def claimed_sessions(
    records: Records, activity: int, course: str, listing: Listing
) -> Iterable[tuple[int, set[str]]]:
    """Each readable session that a lecture has ever had, with those lectures."""
    claimed = defaultdict(set)
    for lecture, _, _, session in _claims(records, activity, course, listing):
        if session in listing.sessions:
            claimed[session].add(lecture)
    return claimed.items()


def _claims(
    records: Records, activity: int, course: str, listing: Listing
) -> Iterator[tuple[str, str, int, int]]:
    """A lecture, its group's name, Moodle's group and the session: as remembered, then as named."""
    sql = "SELECT lecture, moodle_group, session FROM moodle_sessions WHERE activity = ?"
    claims = [tuple(row) for row in records.rows(f"{sql} ORDER BY session", [activity])]
    for session_id, session in sorted(listing.sessions.items()):
        claims += [(lecture, session.groupid, session_id) for lecture in _named_lectures(session)]
    sql = "SELECT id, counts_as, group_name FROM lectures WHERE course = ?"
    lectures = {row[0]: (row[1], row[2]) for row in records.rows(sql, [course])}
    for lecture, group, session_id in claims:
        if lecture in lectures:
            yield *lectures[lecture], group, session_id


def _named_lectures(session: Session) -> list[str]:
    return _MARKER.findall(html.unescape(session.description or ""))


def _near(
    lectures: list[Lecture], listing: Listing, groups: Groups
) -> Iterator[tuple[Lecture, Session]]:
    """Pairs that start together or share over half of the shorter, the likeliest first."""
    pairs = []
    for lecture in lectures:
        start, end = lecture.starts_at, lecture.ends_at
        for session in listing.sessions.values():
            apart = abs(session.sessdate - start)
            shared = min(end, session.sessdate + session.duration) - max(start, session.sessdate)
            if apart > SAME_START_S and shared <= min(end - start, session.duration) / 2:
                continue
            own = session.groupid == groups.own(lecture)
            common = session.groupid == EVERYONE
            if own or common or not lecture.group:
                other_kind = common != groups.wants_common(lecture)
                pairs.append(((other_kind, apart, not own, session.id), lecture, session))
    for _, lecture, session in sorted(pairs, key=lambda pair: pair[0]):
        yield lecture, session


def _can_share(session: Session, lecture: Lecture, others: set[str]) -> bool:
    """A lecturer's common session serves the lectures that different groups have at its time."""
    lecturers_common = session.groupid == EVERYONE and not _named_lectures(session)
    return lecturers_common and bool(lecture.group) and not others & {"", lecture.group}


def remember_sessions(records: Records, activity: int, matches: Matches) -> None:
    with records.writing() as sql:
        sql.executemany(
            "INSERT OR IGNORE INTO moodle_sessions VALUES (?, ?, ?, ?)",
            [
                (activity, lecture, *pair)
                for lecture, own in matches.items()
                for pair in own.items()
            ],
        )
