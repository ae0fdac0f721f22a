"""When templates expire. A date alone never erases one.

A template goes when its date has come by the time that the door has lived through, and the
administrator has had weeks of notice. A student is known to have finished only while teaching goes
on without them. Where that is not known, as in a long break, their templates wait for months more.
"""

from collections.abc import Collection
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.errors import InputError
from rollmark.records import retention
from rollmark.records.courses import Student, get_student
from rollmark.records.database import Records
from rollmark.records.exams import erase_scripts
from rollmark.records.students import known_students
from rollmark.records.templates import Kind, erase_templates
from rollmark.records.witness import DAY_S, Witness, witness

NOTICE_DAYS = 28
TEACHING_DAYS = 28  # with no lecture for longer than this, the site is on a break
BREAK_DAYS = 180  # the longest that a break, or a timetable that cannot be fetched, is waited for
MOST_EXTENDED_DAYS = 365


@dataclass(frozen=True, slots=True)
class Term:
    student: str
    kind: Kind
    enrolment: str
    unused_at: float  # after their last lecture, or at the end of an extension
    limit_at: float  # which nothing extends

    @property
    def ends_at(self) -> float:
        return min(self.unused_at, self.limit_at)


@dataclass(frozen=True, slots=True)
class Expiring:
    student: Student
    earliest_at: float
    extendable: bool  # otherwise they must enrol again


def terms(records: Records) -> list[Term]:
    privacy = records.settings.privacy
    last, extended = retention.last_lectures(records), retention.extensions(records)
    after_s = privacy.template_days_after_course * DAY_S
    return [
        Term(
            student,
            kind,
            enrolment,
            max(max(enrolled_at, last.get(student, 0)) + after_s, extended.get(student, 0)),
            enrolled_at + privacy.template_days_at_most * DAY_S,
        )
        for student, kind, enrolment, enrolled_at in retention.kept_templates(records)
    ]


def expected_students(records: Records) -> set[str]:
    """Those whom a lecture or an extension keeps enrolled today, by the date alone."""
    now, after_s = records.now(), records.settings.privacy.template_days_after_course * DAY_S
    taught = {s for s, last in retention.last_lectures(records).items() if last + after_s > now}
    return taught | {s for s, until in retention.extensions(records).items() if until > now}


def erase_expired(actor: Actor, time: Witness, *, informed: bool, at_once: bool) -> int:
    """Gives notice, and erases the templates whose notice has run. Returns how many.

    `informed`: whether the door has heard lately from wherever its timetable comes from.
    `at_once`: on a person's word that the date and the timetable are right.
    """
    records, now, notice_s = actor.records, time.sure_at, _notice_s(actor.records)
    with records.writing():
        if not time.leaps:
            retention.redate_enrolments(records, after=now + NOTICE_DAYS * DAY_S, to=now)
        teaching = retention.any_lecture_between(records, time.at - TEACHING_DAYS * DAY_S, time.at)
        wait_s = 0 if teaching and informed else BREAK_DAYS * DAY_S
        kept = terms(records)
        ends = {term: min(term.unused_at + wait_s, term.limit_at) for term in kept}
        soon = [term for term in kept if ends[term] - notice_s <= now]
        stood_s = retention.keep_notices(records, (term.enrolment for term in soon), time.lived_s)
        due = [t for t in soon if ends[t] <= now and stood_s[t.enrolment] >= notice_s]
        if at_once:
            due = [term for term in kept if term.ends_at <= time.at]
        for term in due:
            if term.kind == "handwriting":
                erase_scripts(records, term.student)
            erase_templates(records, term.student, [term.kind], "expired", who=actor.name)
            actor.audit("erased an expired template", student=term.student, detail=term.kind)
    return len(due)


def expiring(actor: Actor) -> list[Expiring]:
    """The students whose term ends within the notice period or has ended, the soonest first."""
    require_administrator(actor)
    records, time = actor.records, witness(actor.records)
    notice_s, stood_s = _notice_s(records), retention.notices(records, time.lived_s)
    soon = [term for term in terms(records) if term.ends_at - notice_s <= time.at]
    students = known_students(records, (term.student for term in soon))
    found = (
        Expiring(
            students[term.student],
            time.at
            + max(time.least_wait_s(term.ends_at), notice_s - stood_s.get(term.enrolment, 0), 0),
            term.limit_at - notice_s > time.at,
        )
        for term in soon
    )
    first: dict[str, Expiring] = {}
    for each in sorted(found, key=lambda each: (each.earliest_at, each.student.id)):
        first.setdefault(each.student.id, each)
    return list(first.values())


def extend(actor: Actor, days: int, students: Collection[str] = ()) -> int:
    """Keeps their templates for that many days from now; by default, all that are expiring.

    Returns the number of students. The limit on a template's whole life still holds.
    """
    require_administrator(actor)
    if not 1 <= days <= MOST_EXTENDED_DAYS:
        raise InputError(f"An extension lasts 1 to {MOST_EXTENDED_DAYS} days.")
    records = actor.records
    with records.writing():
        named = {get_student(records, student).id for student in students}
        chosen = named or {each.student.id for each in expiring(actor) if each.extendable}
        retention.save_extensions(records, dict.fromkeys(chosen, records.now() + days * DAY_S))
        for student in sorted(chosen):
            actor.audit("extended the templates' term", student=student, detail=f"{days} days")
    return len(chosen)


def _notice_s(records: Records) -> float:
    privacy = records.settings.privacy
    return DAY_S * min(
        NOTICE_DAYS, privacy.template_days_after_course, privacy.template_days_at_most
    )
