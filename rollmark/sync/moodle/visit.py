"""One course's marks: each goes into a session that lists its student, added if need be."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from rollmark.errors import SyncError
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, list_lectures
from rollmark.records.times import local
from rollmark.reports.register import lecture_roster
from rollmark.settings.sync import MoodleSettings
from rollmark.sync.moodle import marking
from rollmark.sync.moodle.client import Activity, Moodle, Session, User
from rollmark.sync.moodle.groups import EVERYONE, Groups
from rollmark.sync.moodle.refusals import RefusalError
from rollmark.sync.moodle.sessions import Listing, description, match_sessions, remember_sessions
from rollmark.sync.target import Say

Statuses = dict[int, str]  # by Moodle's id of the user

_BEST_FIRST = ("present", "late", "excused", "absent")
_NOT_LISTED = "Marks left out, as Moodle does not list the student there"
_DELETED = "Lectures left out, as their session was deleted in Moodle"


@dataclass(slots=True)
class Visit:
    records: Records
    settings: MoodleSettings
    moodle: Moodle
    activity: Activity
    groups: Groups
    listing: Listing
    users: dict[int, User]
    dry_run: bool
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def run(self, course: str, say: Say) -> None:
        records, instance = self.records, self.activity.instance
        wanted = self._wanted(course)
        matches = match_sessions(records, instance, course, [*wanted], self.listing, self.groups)
        if not self.dry_run:
            remember_sessions(records, instance, matches)
        placed: dict[int, Statuses] = defaultdict(dict)
        unplaced = {
            lecture: self._place(statuses, matches[lecture.id], placed)
            for lecture, statuses in wanted.items()
        }
        for session, statuses in placed.items():
            self._mark(self.listing.sessions[session], statuses)
        # Adding comes last: an account that may not add sessions can still mark those there are.
        if self.listing.complete:
            for lecture, statuses in unplaced.items():
                self._add_sessions(lecture, statuses, first=not matches[lecture.id])
        else:  # the lecturer may have a session that cannot be seen
            self.problems.append(self._why_incomplete())
        for what, count in (+self.counts).items():
            say(f"{what}: {count:,}.")
        if self.problems:
            raise SyncError(self.problems[0])

    def _wanted(self, course: str) -> dict[Lecture, Statuses]:
        by_number = {user.idnumber.strip().casefold(): user.id for user in self.users.values()}
        # On a doubtful clock, a lecture that seems to be over may not be.
        absences = self.settings.send_absences and self.records.clock.stamp().trusted
        wanted: dict[Lecture, Statuses] = defaultdict(dict)
        for lecture in list_lectures(self.records, course):
            rows = [] if lecture.cancelled else lecture_roster(self.records, lecture.id)
            for student, status, mark in rows:
                if status not in _BEST_FIRST or not (mark or (absences and status == "absent")):
                    continue
                if user := by_number.get(student.id.casefold()):
                    wanted[lecture][user] = status
                else:
                    self.counts[_NOT_LISTED] += 1
        return wanted

    def _place(
        self, statuses: Statuses, own: dict[int, int], placed: dict[int, Statuses]
    ) -> Statuses:
        """Files each status under one of the lecture's sessions. Returns those that none lists."""
        sent = {session: marking.sent_to(self.records, session) for session in own.values()}
        unplaced, deleted = {}, False
        for user, status in statuses.items():
            # A student in two of its groups is marked once, and always in the same session.
            options = [
                (not self.listing.exists(session), user not in sent[session], group, session)
                for group, session in own.items()
                if self._lists(session, group, user)
            ]
            if not options:
                unplaced[user] = status
            elif (session := min(options)[-1]) in self.listing.sessions:
                other = placed[session].get(user, status)  # from a lecture that shares the session
                placed[session][user] = min(status, other, key=_BEST_FIRST.index)
            else:
                deleted |= not self.listing.exists(session)
        self.counts[_DELETED] += deleted
        return unplaced

    def _lists(self, session: int | None, group: int, user: int) -> bool:
        if session in self.listing.sessions:
            return user in self.listing.sessions[session].listed
        return group in (EVERYONE, *(each.id for each in self.users[user].groups))

    def _add_sessions(self, lecture: Lecture, statuses: Statuses, *, first: bool) -> None:
        while (group := self._next_group(lecture, statuses, first)) is not None:
            listed = {user: s for user, s in statuses.items() if self._lists(None, group, user)}
            if not listed:
                break
            if self._add(lecture, group, listed):
                statuses, first = {u: s for u, s in statuses.items() if u not in listed}, False
        grouped = any(self.users[user].groups for user in statuses)
        # A student in no group is only left out, but a whole lecture with no session is a fault.
        if first and group is None and (lecture.group or grouped or not self.groups.by_name):
            self.problems.append(self._why_no_session(lecture))
        else:
            self.counts[_NOT_LISTED] += len(statuses)

    def _next_group(self, lecture: Lecture, statuses: Statuses, first: bool) -> int | None:
        groups = self.groups
        asked = {groups.for_new_session(lecture, self.users[u], first=first) for u in statuses}
        options = {group for group in asked if group is not None}
        unexpected = set() if self.dry_run else options  # only a real call can try one of those
        return min(options & groups.expected or unexpected, default=None)

    def _add(self, lecture: Lecture, group: int, statuses: Statuses) -> bool:
        """False if Moodle will not have a session for that group, which it says before adding."""
        if self.dry_run:
            self.counts.update({"Sessions to add": 1, "Marks to send": len(statuses)})
            return True
        start, duration = int(lecture.starts_at), int(lecture.ends_at - lecture.starts_at)
        try:
            added = self.moodle.add_session(
                self.activity, group, start, duration, description(lecture)
            )
        except RefusalError as refusal:
            if refusal.code != "invalidparameter":
                raise
            self.groups.possible.remove(group)
            return False
        remember_sessions(self.records, self.activity.instance, {lecture.id: {group: added}})
        self.counts["Sessions added"] += 1
        self._mark(self.moodle.session(added), statuses, fresh=True)
        return True

    def _mark(self, session: Session, statuses: Statuses, fresh: bool = False) -> None:
        listed = session.listed  # Moodle itself would accept anybody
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
        self.counts[_NOT_LISTED] += len(statuses) - len(wanted)
        self.counts["Marks to send" if self.dry_run else "Marks sent"] += len(plan.send)
        self.counts["Different in Moodle, and left as they are"] += plan.kept

    def _why_no_session(self, lecture: Lecture) -> str:
        if self.groups.own(lecture) is None:
            return f"Moodle has no group {lecture.group} with students in it."
        whom = f"group {lecture.group}" if lecture.group else "any group of its students"
        return (
            f"Moodle takes no session for {whom} on {self._time(lecture.starts_at)}. Check the "
            "activity's grouping, and that the account has moodle/site:accessallgroups."
        )

    def _why_incomplete(self) -> str:
        times = [self._time(start) for start in sorted(self.listing.unreadable.values())]
        where = f"the session of {', '.join(times[:3])}" if times else "its newer sessions"
        return (
            "Moodle cannot list the activity's sessions (invalidresponse), which happens when a "
            f"remark has a < in it. Edit that remark, in {where}. Until then, only the other "
            "sessions that are already known get marks."
        )

    def _time(self, at: float) -> str:
        return f"{local(self.records, at):%Y-%m-%d %H:%M}"
