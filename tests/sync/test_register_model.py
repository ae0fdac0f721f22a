"""A term at three doors that sync now and then, against a model of who really came."""

import itertools
import os
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest

from rollmark.importing.timetables import import_timetable, read_timetable
from rollmark.kiosk.roll import current_roll, note_watched
from rollmark.records.lectures import list_lectures
from rollmark.records.marks import record_attendance
from rollmark.reports.register import term_register
from rollmark.teaching import lectures
from rollmark.teaching.marks import set_status
from tests.factories import operator
from tests.files.builders import calendar
from tests.sync.campus import import_class, synced, whole_register

pytestmark = pytest.mark.sync

SEEDS = int(os.environ.get("TERM_SEEDS", 6))
MONDAY = datetime(2024, 2, 5, tzinfo=UTC).timestamp()  # long over by the server's clock too
HOUR, WEEKS = 3600, 3
GROUPS = {"ada": "Lab A", "ben": "Lab A", "cem": "Lab B", "dee": "Lab B"}
KEEN = ("ada", "cem")  # they come to everything, if sometimes with the other group
ROOMS = ("LT1", "LT2", "LT3")


@dataclass
class Meeting:
    """What really happens. The model knows nothing of entries, ids or doors."""

    name: int
    week: int
    group: str
    at: float
    listed_at: float | None  # in the registrar's file
    is_off: bool = False
    is_pinned: bool = False  # a person has moved it, and the registrar leaves it alone
    came: set = field(default_factory=set)


def expected_counts(meetings):
    counts = {student: Counter(attended=0, absent=0) for student in GROUPS}
    held = [each for each in meetings if each.came and not each.is_off]
    for student, group in GROUPS.items():
        for week in range(WEEKS):
            owed = [[m] for m in held if m.week == week and not m.group]
            owed.append([m for m in held if m.week == week and m.group])  # any one of the labs
            for choices in owed:
                if any(student in each.came for each in choices):
                    counts[student]["attended"] += 1
                elif any(each.group in ("", group) for each in choices):
                    counts[student]["absent"] += 1
    return counts


class Term:
    def __init__(self, doors, course, random):
        self.doors, self.course, self.random = doors, course, random
        self.form = random.choice(["rows", "cells", "calendar"])
        self.now = MONDAY
        hours = [day * 24 + hour for day in range(5) for hour in (9, 12, 15)]
        self.free = [
            [MONDAY + (week * 168 + hour) * HOUR for hour in random.sample(hours, len(hours))]
            for week in range(WEEKS)
        ]
        kinds = itertools.product(range(WEEKS), ("", "", "Lab A", "Lab B"))
        self.meetings = [
            Meeting(name, week, group, at := self.free[week].pop(), at)
            for name, (week, group) in enumerate(kinds)
        ]
        for door in doors:
            door.clock.at = self.now
            import_class(door, GROUPS, course, {s: (group,) for s, group in GROUPS.items()})

    def run(self):
        steps = [self.sync, self.import_file] * 3 + [self.revise] * 3
        steps += [self.move, self.cancel, self.drop, self.stray_mark]
        while coming := self.coming():
            for step in self.random.choices(steps, k=self.random.randrange(5)):
                step(self.random.choice(self.doors))
            if coming := self.coming():
                self.hold(min(coming, key=lambda each: each.at))

    def coming(self):
        return [each for each in self.meetings if each.at > self.now and not each.is_off]

    def pass_time(self, to):
        self.now = to
        for door in self.doors:
            door.clock.at = to

    def lecture_at(self, door, meeting):
        near = (e for e in list_lectures(door, self.course) if abs(e.starts_at - meeting.at) < HOUR)
        return next((each.id for each in near if not each.cancelled), None)

    def choose(self):
        options = [each for each in self.coming() if not each.is_pinned]
        return self.random.choice(options) if options else None

    def free_time(self, meeting):
        free = self.free[meeting.week]
        found = next((at for at in free if at > self.now + HOUR), None)
        return found and free.pop(free.index(found))

    def sync(self, door):
        synced(door)

    def import_file(self, door):
        listed = [each for each in self.meetings if each.listed_at]
        for group in ("", "Lab A", "Lab B") if self.form == "calendar" else [None]:
            some = [each for each in listed if group in (None, each.group)]
            if some:
                slots = read_timetable(self.file(some), UTC, answers={"group": group or ""})
                import_timetable(operator(door), self.course, slots)

    def file(self, meetings):
        times = [(each, datetime.fromtimestamp(each.listed_at, UTC)) for each in meetings]
        if self.form == "calendar":
            event = "UID:{}|DTSTART:{:%Y%m%dT%H%M%S}Z|DURATION:PT1H|LOCATION:Rooms LT1 and LT2"
            return calendar(*(event.format(each.name, at) for each, at in times))
        cells = ROOMS[:2] if self.form == "rows" else ["LT1 / LT2"]
        rows = [
            f"{at:%Y-%m-%d,%H:%M},{at.hour + 1}:00,{room},{each.group}"
            for each, at in times
            for room in cells
        ]
        return "\n".join(["Date,Start,End,Room,Group", *rows]).encode()

    def revise(self, door):
        if (meeting := self.choose()) and (to := self.free_time(meeting)):
            meeting.at = meeting.listed_at = to
            self.import_file(door)

    def drop(self, door):
        if meeting := self.choose():
            meeting.listed_at, meeting.is_off = None, True
            self.import_file(door)

    def move(self, door):
        meeting = self.choose()
        lecture = meeting and self.lecture_at(door, meeting)
        if lecture and (to := self.free_time(meeting)):
            meeting.at, meeting.is_pinned = to, True
            starts, ends = (datetime.fromtimestamp(at, UTC) for at in (to, to + HOUR))
            times = {"day": starts.date(), "starts": starts.time(), "ends": ends.time()}
            lectures.edit(operator(door), lecture, **times)
            synced(door)

    def cancel(self, door):
        if (meeting := self.choose()) and (lecture := self.lecture_at(door, meeting)):
            meeting.is_off = True
            lectures.cancel(operator(door), lecture, True)

    def stray_mark(self, door):
        if options := list_lectures(door, self.course):
            lecture = self.random.choice(options)
            held = any(abs(m.at - lecture.starts_at) < HOUR for m in self.meetings if m.came)
            if lecture.ends_at < self.now and not held:
                set_status(operator(door), lecture.id, "ben", "present")
                set_status(operator(door), lecture.id, "ben", None)

    def start(self, door, meeting):
        options = {"minutes": 60, "group": meeting.group, "title": ""}
        return lectures.start(operator(door), self.course, **options).id

    def hold(self, meeting):
        chance = self.random.random
        used = self.random.sample(self.doors, self.random.randrange(1, 4))
        self.pass_time(meeting.at - 20 * 60)
        for door in (each for each in used if chance() < 0.3):
            self.start(door, meeting)
        self.pass_time(meeting.at + 60)
        for door in self.doors:
            note_watched(door, current_roll(door))
        for student in [] if chance() < 0.1 else self.who_comes(meeting):  # the lecturer is ill
            door = self.random.choice(used)
            self.pass_time(self.now + 60)
            if student not in current_roll(door).lecture_of:
                self.start(door, meeting)
            lecture = current_roll(door).lecture_of[student].id
            if chance() < 0.7:
                record_attendance(door, lecture, student, "present", "face")
            else:
                set_status(operator(door), lecture, student, "late")
            meeting.came.add(student)
            self.pass_time(self.now + 60)
            self.slip(door, lecture, meeting)
        self.pass_time(meeting.at + 1.5 * HOUR)

    def slip(self, door, lecture, meeting):
        slip = self.random.randrange(8)
        if slip == 0:
            lectures.cancel(operator(door), lecture, True)
            self.start(door, meeting)
        elif slip == 1:
            lectures.end(operator(door), lecture)
            self.pass_time(self.now + 30)
            self.start(door, meeting)
        elif slip == 2:
            synced(door)

    def visits_in_place_of_leftovers(self, door, student):
        """A lecture that only an older file has stays, untaken, until a later import drops it."""
        made_up = (c.stands_in_for.get(student) for c in term_register(door, self.course).columns)
        times = [each.at for each in self.meetings if not each.is_off]
        return sum(all(abs(own.starts_at - at) > HOUR for at in times) for own in made_up if own)

    def who_comes(self, meeting):
        for student, group in GROUPS.items():
            own = meeting.group in ("", group)
            labs = [each for each in self.meetings if each.week == meeting.week and each.group]
            has_been = meeting.group and any(student in each.came for each in labs)
            if (own and student in KEEN and not has_been) or self.random.random() < 0.4:
                yield student


@pytest.mark.parametrize("seed", range(SEEDS))
def test_whoever_came_to_everything_has_full_attendance_everywhere(campus, seed, monkeypatch):
    monkeypatch.setenv("ROLLMARK_SITE__ZONE", "UTC")
    doors = [campus.door(room.lower(), room) for room in ROOMS]
    term = Term(doors, "CS101", random.Random(seed))
    term.run()
    synced(*doors, *doors, *doors[:2])
    term.pass_time(MONDAY + 5 * 168 * HOUR)
    expected = expected_counts(term.meetings)
    for door in doors:
        rows = term_register(door, "CS101").rows
        for row in rows:
            spare = term.visits_in_place_of_leftovers(door, row.student.id)
            wanted = expected[row.student.id]
            assert row.tally.absent == wanted["absent"]
            assert wanted["attended"] <= row.tally.attended <= wanted["attended"] + spare
        assert [row.tally.rate for row in rows if row.student.id in KEEN] == [1, 1]
        assert whole_register(door) == campus.whole_register()
        held = [each for each in list_lectures(door, "CS101") if not each.cancelled]
        for one, other in itertools.combinations(held, 2):
            assert one.group != other.group or one.ends_at <= other.starts_at
