"""One visit to Moodle: for each course its roster, then its sessions, then their marks."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

from rollmark.errors import SyncError
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, list_lectures
from rollmark.reports.register import lecture_roster
from rollmark.settings.sync import MoodleSettings
from rollmark.sync.cursors import Cursor
from rollmark.sync.moodle import marking
from rollmark.sync.moodle.client import Activity, Moodle, Session, User
from rollmark.sync.moodle.roster import by_id_number, pull_roster
from rollmark.sync.moodle.sessions import (
    Meeting,
    description,
    match_sessions,
    remember_sessions,
)
from rollmark.sync.target import Say, read_secret, send_courses, site_file

NAME = "moodle"
REVISIT_S = 6 * 3600  # a course with nothing new is still read this often, for its roster
SEPARATE_GROUPS = 1


@dataclass(frozen=True, slots=True)
class MoodleTarget:
    settings: MoodleSettings

    def sync(self, records: Records, cursor: Cursor, say: Say, *, dry_run: bool) -> None:
        site, mine, now = records.settings, self.settings, records.now()
        setup = mine.model_dump_json() + site.sync.acronyms.model_dump_json()
        if cursor.notes.get("setup") != setup:
            cursor = Cursor(notes={"setup": setup, "listed": cursor.notes.get("listed", {})})
        visited: dict[str, float] = cursor.notes.setdefault("visited", {})
        listed: dict[str, list[str]] = cursor.notes["listed"]
        ca_file = site_file(site, mine.ca_file) if mine.ca_file else None
        moodle = Moodle(mine.url, read_secret(site, mine.token_file), ca_file)

        def choose(changed: set[str]) -> list[str]:
            stale = {c for c in mine.activities if abs(now - visited.get(c, 0)) > REVISIT_S}
            return [course for course in mine.activities if course in changed | stale]

        def send(course: str) -> None:
            def tell(note: str) -> None:
                say(f"{course}: {note}")

            activity = moodle.activity(mine.activities[course])
            everyone = moodle.students(activity.course)
            users = by_id_number(everyone, tell)
            if mine.pull_roster and not dry_run:
                numbers = {user.idnumber.strip().casefold() for user in everyone}
                pull_roster(records, course, users, set(listed.get(course, ())) - numbers, tell)
                listed[course] = sorted(numbers)
            if records.value("SELECT 1 FROM courses WHERE id = ?", [course]):
                folded = {number.casefold(): user for number, user in users.items()}
                _Visit(records, mine, moodle, activity, folded, dry_run).run(course, tell)
            visited[course] = now

        with closing(moodle):
            send_courses(records, NAME, cursor, choose, send, dry_run=dry_run)


@dataclass(slots=True)
class _Visit:
    records: Records
    settings: MoodleSettings
    moodle: Moodle
    activity: Activity
    users: dict[str, User]  # by ID number, in folded case
    dry_run: bool
    counts: Counter[str] = field(default_factory=Counter)
    unknown_groups: set[str] = field(default_factory=set)

    def run(self, course: str, say: Say) -> None:
        records, instance = self.records, self.activity.instance
        wanted: dict[Meeting, dict[int, str]] = {}
        for lecture in list_lectures(records, course):
            if not lecture.cancelled:
                wanted |= self._statuses(lecture)
        sessions = {session.id: session for session in self.moodle.sessions(self.activity)}
        matched = match_sessions(records, instance, course, list(wanted), list(sessions.values()))
        if not self.dry_run:
            remember_sessions(records, instance, matched)
        # Adding comes last: an account that may not add sessions can still mark those there are.
        for meeting, statuses in sorted(wanted.items(), key=lambda pair: pair[0] not in matched):
            if meeting not in matched:
                self._add(meeting, statuses)
            elif matched[meeting] in sessions:
                self._mark(sessions[matched[meeting]], statuses)
            else:
                self.counts["Lectures left out, as their session was deleted in Moodle"] += 1
        for what, count in (+self.counts).items():
            say(f"{what}: {count:,}.")
        if self.unknown_groups:
            raise SyncError(f"Moodle has no group {min(self.unknown_groups)} with students in it.")

    def _statuses(self, lecture: Lecture) -> dict[Meeting, dict[int, str]]:
        """For each session that the lecture needs, its users' statuses."""
        group = self._group(lecture)
        # On a doubtful clock, a lecture that seems to be over may not be.
        absences = self.settings.send_absences and self.records.clock.stamp().trusted
        meetings: dict[Meeting, dict[int, str]] = {}
        for student, status, mark in lecture_roster(self.records, lecture.id):
            if not (mark or (absences and status == "absent")):
                continue
            user = self.users.get(student.id.casefold())
            if group is None:
                self.unknown_groups.add(lecture.group)
            elif user and (group or self.activity.groupmode != SEPARATE_GROUPS):
                meetings.setdefault(Meeting(lecture, group), {})[user.id] = status
            elif user and user.groups:
                own = min(each.id for each in user.groups)
                meetings.setdefault(Meeting(lecture, own), {})[user.id] = status
            else:
                self._count_strangers(1)
        return meetings

    def _group(self, lecture: Lecture) -> int | None:
        if not (lecture.group and self.activity.groupmode):
            return 0
        groups = (group for user in self.users.values() for group in user.groups)
        return next((g.id for g in groups if g.name.casefold() == lecture.group.casefold()), None)

    def _count_strangers(self, count: int) -> None:
        self.counts["Marks left out, as Moodle does not list the student there"] += count

    def _add(self, meeting: Meeting, statuses: dict[int, str]) -> None:
        if self.dry_run:
            self.counts.update({"Sessions to add": 1, "Marks to send": len(statuses)})
            return
        lecture = meeting.lecture
        start, duration = int(lecture.starts_at), int(lecture.ends_at - lecture.starts_at)
        added = self.moodle.add_session(
            self.activity, meeting.group, start, duration, description(lecture)
        )
        remember_sessions(self.records, self.activity.instance, {meeting: added})
        self.counts["Sessions added"] += 1
        self._mark(self.moodle.session(added), statuses, fresh=True)

    def _mark(self, session: Session, statuses: dict[int, str], fresh: bool = False) -> None:
        listed = {user.id for user in session.users}  # Moodle itself would accept anybody
        wanted = {user: status for user, status in statuses.items() if user in listed}
        plan = marking.plan(self.records, session, wanted, self.settings.automatic_remark)
        if plan.send and not (fresh or self.dry_run):
            # The list of sessions may be minutes old, and a lecturer at work on this one.
            self._mark(self.moodle.session(session.id), statuses, fresh=True)
            return
        if not self.dry_run:
            marking.note_changes(self.records, session)
            if plan.send:
                marking.send(self.records, self.moodle, session, plan.send)
        self._count_strangers(len(statuses) - len(wanted))
        self.counts["Marks to send" if self.dry_run else "Marks sent"] += len(plan.send)
        self.counts["Different in Moodle, and left as they are"] += plan.kept
