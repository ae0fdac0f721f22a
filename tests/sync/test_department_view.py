"""The central department view and a door's report are one rule, with terms and leave."""

import os
import random
from contextlib import suppress
from datetime import date, timedelta

import psycopg
import pytest

from rollmark.errors import InputError
from rollmark.records.days import Days
from rollmark.records.leave import add_leave, remove_leave
from rollmark.records.students import change_members
from rollmark.records.tags import save_tags, tagged
from rollmark.records.terms import Holiday, Term, save_holiday, save_term
from rollmark.records.thresholds import Threshold, save_threshold
from rollmark.reports.department import department_report
from rollmark.reports.department_actions import show_department
from rollmark.reports.periods import Asked, period_of
from tests.department.campus import Campus
from tests.department.test_grids import change_something, from_the_registers
from tests.factories import MONDAY_9AM, operator
from tests.sync.campus import NAMES, synced, whole_register
from tests.sync.test_one_rule import SUNDAY_NOON, tangle

pytestmark = pytest.mark.sync

SUNDAY = date(2024, 2, 4)
COLUMNS = """id, rate, missed_in_a_row, date_part('epoch', last_seen), present, late, excused,
    absent, courses, tags, has_left, low_rate, long_run"""


def days(first, last):
    return Days(SUNDAY + timedelta(first), SUNDAY + timedelta(last))


def figures(report):
    return [
        (
            *(row.student.id, row.tally.rate, row.missed_in_a_row, row.last_seen, *row.tally),
            *(sorted(row.courses), dict(row.tags), row.left, row.low_rate, row.long_run),
        )
        for row in report.rows
    ]


def add_office_work(door, courses, chance):
    for _ in range(3):
        first, course = chance.randrange(-1, 3), chance.choice([None, *courses, *courses])
        span = days(first, first + chance.choice([0, 0, 1]) * bool(course))
        note = add_leave(door, chance.choice(list(NAMES)), course, span, "Ill", who="olu")
        if course is None or chance.random() < 0.2:
            yield note.id
    student = chance.choice(list(NAMES))
    for course in courses:
        at = SUNDAY_NOON + chance.randrange(60) * 3600
        change_members(door, course, [], [student], [], at)
        if chance.random() < 0.4:
            change_members(door, course, [student], [], [], at + 20 * 3600)


def test_the_department_view_says_what_the_report_says(campus, monkeypatch):
    monkeypatch.setenv("ROLLMARK_SITE__ZONE", "Pacific/Auckland")
    door, seen = campus.door("front"), set()
    save_term(door, Term("Summer", days(-30, 0))), save_term(door, Term("Autumn", days(1, 90)))
    save_holiday(door, Holiday("Waitangi Day", days(2, 2)))
    save_threshold(door, Threshold("visa", 0.9, 1))
    for seed in range(int(os.environ.get("TERM_SEEDS", 6))):
        chance, courses = random.Random(seed), [f"A{seed}", f"B{seed}"]
        for course in courses:
            tangle(door, course, chance)
        save_tags(door, {s: {"visa": chance.choice(["Yes", "No", ""])} for s in NAMES})
        passing = list(add_office_work(door, courses, chance))
        synced(door)
        assert whole_register(door, courses[0]) == campus.whole_register(courses[0]), seed
        for asked, call, arguments in (
            (Asked("all"), "department_in('All', %s)", [courses]),
            (Asked("summer"), "department_in('summer', %s)", [courses]),
            (Asked(), "department_in('Autumn', %s)", [courses]),
            (Asked(first=SUNDAY), "department_between(%s, NULL, %s)", [SUNDAY, courses]),
        ):
            report = department_report(door, courses, period_of(door, asked))
            assert campus.rows(f"SELECT {COLUMNS} FROM {call}", arguments) == figures(report), seed
            seen |= {row.note for row in report.rows}
        for leave in passing:
            remove_leave(door, leave)
    synced(door)
    every = [course for (course,) in campus.rows("SELECT id FROM courses")]
    report = department_report(door, every, period_of(door, Asked()))
    with campus.office() as office:
        assert office.execute(f"SELECT {COLUMNS} FROM department").fetchall() == figures(report)
        for tag in ("visa", "Visa = no", "yes"):
            rows = office.execute("SELECT id FROM department WHERE has_tag(tags, %s)", [tag])
            assert {id_ for (id_,) in rows} == tagged(door, tag)
        missed = office.execute("SELECT lecture FROM lectures_not_taken WHERE day > %s", [SUNDAY])
        assert {id_ for (id_,) in missed} == set(report.not_taken) != set()
        terms = office.execute("SELECT DISTINCT day - %s, term FROM attendance", [SUNDAY])
        assert {(0, "Summer"), (1, "Autumn")} <= set(terms)
        with pytest.raises(psycopg.errors.RaiseException, match="no term Winter"):
            office.execute("SELECT * FROM department_in('Winter')")
    assert {"", "has left", "low rate", "stopped coming, low rate"} <= seen


def test_changes_that_arrive_by_sync_reach_the_office_s_report(campus):
    door, office = campus.door("front", at=MONDAY_9AM), campus.door("office", at=MONDAY_9AM)
    site, chance = Campus.small(door), random.Random(1)
    office.clock = door.clock
    for on in range(8):
        site.lecture(chance.choice(["CS101", "MA201"]), on, chance.choice(["ada", "ada ben"]))
    for _ in range(60):
        with suppress(InputError):
            change_something(site, chance)
        synced(door, office)
        wanted = from_the_registers(Campus(office), Asked())
        rows = show_department(operator(office)).rows
        found = {row.student.id: row.tally for row in rows if any(row.tally)}
        assert found == {student: each[0] for student, each in wanted.items()}
