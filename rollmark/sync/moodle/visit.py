"""One course's marks: each goes into a session that lists its student, added if need be."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from rollmark.errors import SyncError
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture
from rollmark.records.marks import ATTENDED, current_mark
from rollmark.records.students import spells
from rollmark.records.times import local
from rollmark.reports.owing import Column
from rollmark.reports.register import term_register
from rollmark.settings.sync import MoodleSettings
from rollmark.sync.moodle import marking
from rollmark.sync.moodle.client import Activity, Moodle, Session, User
from rollmark.sync.moodle.groups import EVERYONE, Groups
from rollmark.sync.moodle.refusals import RefusalError
from rollmark.sync.moodle.sessions import (
    Listing,
    claimed_sessions,
    description,
    match_sessions,
    remember_sessions,
)
from rollmark.sync.moodle.statuses import BEST_FIRST, status_to_send
from rollmark.sync.target import Say

Statuses = dict[int, str]  # by Moodle's id of the user

_NOT_LISTED = "Marks left out, as Moodle does not list the student there"
_TAKEN_BACK = "Set to excused, as they no longer count and Moodle cannot remove a status"
_LEFT_OVER = "Statuses to remove in Moodle, as they no longer count"
_SPARE = "Sessions to delete in Moodle, as their lecture was cancelled or has another"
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
        columns = {each.lecture.id: each for each in term_register(records, course).columns}
        wanted = self._wanted(columns)
        matches = match_sessions(records, instance, course, [*wanted], self.listing, self.groups)
        if not self.dry_run:
            remember_sessions(records, instance, matches)
        placed: dict[int, Statuses] = defaultdict(dict)
        unplaced = {
            lecture: self._place(statuses, matches[lecture.id], placed)
            for lecture, statuses in wanted.items()
        }
        if records.clock.stamp().trusted:
            self._mend(course, columns, placed)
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

    def _wanted(self, columns: dict[str, Column]) -> dict[Lecture, Statuses]:
        """A visit goes to the lecture that it stands in for, whose session lists the student."""
        by_number = {user.idnumber.strip().casefold(): user.id for user in self.users.values()}
        # On a doubtful clock, a lecture that seems to be over may not be.
        absences = self.settings.send_absences and self.records.clock.stamp().trusted
        wanted: dict[Lecture, Statuses] = defaultdict(dict)
        for column in columns.values():
            for student in sorted(
                column.owed.union(column.standings) if absences else column.standings
            ):
                if not (status := status_to_send(self.records, column, student)):
                    continue
                if user := by_number.get(student.casefold()):
                    wanted[column.stands_in_for.get(student, column.lecture)][user] = status
                else:
                    self.counts[_NOT_LISTED] += 1
        return wanted

    def _mend(self, course: str, columns: dict[str, Column], placed: dict[int, Statuses]) -> None:
        """Adds what takes the place of each status that was sent there and is no longer wanted."""
        records = self.records
        students = {
            spell.student.id.casefold(): spell.student.id for spell in spells(records, course)
        }
        excused = records.settings.sync.acronyms.excused
        for id_, lectures in claimed_sessions(
            records, self.activity.instance, course, self.listing
        ):
            session, sent = self.listing.sessions[id_], marking.sent_to(records, id_)
            neutral = {status.id for status in session.statuses if status.acronym == excused}
            own = [columns[lecture] for lecture in lectures]
            left = {
                user: students[number]
                for user, status in session.decided.items()
                if status in sent.get(user, ()) and user in self.users and user not in placed[id_]
                if (number := self.users[user].idnumber.strip().casefold()) in students
            }
            mended = {u: self._in_place_of(each, own, columns) for u, each in left.items()}
            spare = any(each.lecture.cancelled for each in own) or any(mended.values())
            self.counts[_SPARE] += spare and not placed[id_] and self.settings.send_absences
            for user, status in mended.items():
                if status:
                    placed[id_][user] = status
                elif not neutral:
                    self.counts[_LEFT_OVER] += 1
                elif session.decided[user] not in neutral:
                    placed[id_][user] = "excused"
                    self.counts[_TAKEN_BACK] += 1

    def _in_place_of(self, student: str, own: list[Column], columns: dict[str, Column]) -> str:
        """Their status at a session's lectures, or where those are counted. It may be empty."""
        found: set[str | None] = set()
        for column in own:
            counted_at = column.counted_at.get(student, column.lecture)
            found.add(columns[counted_at.id].standing(student))
            if column.lecture.cancelled and student in column.standings:
                # Moodle gives fewer points for excused, which must not befall one who came.
                mark = current_mark(self.records, column.lecture.id, student)
                found.add(mark.status if mark and mark.status in ATTENDED else None)
        return next((status for status in BEST_FIRST if status in found), "")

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
                placed[session][user] = min(status, other, key=BEST_FIRST.index)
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
