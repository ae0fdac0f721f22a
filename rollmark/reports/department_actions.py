"""The office's actions that read or export the report across courses."""

from collections.abc import Sequence
from pathlib import Path

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_courses, require_office
from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.records.lectures import Lecture, get_lecture
from rollmark.records.tags import require_tag
from rollmark.reports.department import Department, department_report, lectures_not_taken
from rollmark.reports.department_book import department_bytes
from rollmark.reports.periods import CURRENT, Asked, period_of


def show_department(
    actor: Actor, asked: Asked = CURRENT, course: str | None = None, tags: Sequence[str] = ()
) -> Department:
    """With a `course`, only its lectures count. A student must have all of the `tags`."""
    courses = _courses(actor, course)
    for tag in tags:
        require_tag(actor.records, tag)
    return department_report(actor.records, courses, period_of(actor.records, asked), tags)


def show_not_taken(
    actor: Actor, asked: Asked = CURRENT, course: str | None = None, part: slice = slice(None)
) -> tuple[list[Lecture], int]:
    """That part of the lectures where attendance was not taken, latest first, and their number."""
    records = actor.records
    ids = lectures_not_taken(records, _courses(actor, course), period_of(records, asked))
    return [get_lecture(records, id_) for id_ in ids[part]], len(ids)


def export_department(
    actor: Actor, asked: Asked = CURRENT, course: str | None = None, tags: Sequence[str] = ()
) -> bytes:
    report = show_department(actor, asked, course, tags)
    not_taken = [get_lecture(actor.records, id_) for id_ in report.not_taken]
    filters = [each for each in (course, *tags) if each]
    content = department_bytes(actor.records, report, not_taken, filters)
    actor.audit("exported the department report", str(report.period), detail=", ".join(filters))
    return content


def save_department(
    actor: Actor,
    path: Path,
    asked: Asked = CURRENT,
    course: str | None = None,
    tags: Sequence[str] = (),
) -> None:
    """A failure leaves any earlier file as it was."""
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path.name}: the name must end in .xlsx.")
    with replacing(path) as scratch:
        scratch.write_bytes(export_department(actor, asked, course, tags))


def _courses(actor: Actor, course: str | None) -> list[str]:
    require_office(actor)
    return [each.id for each in ([own_course(actor, course)] if course else own_courses(actor))]
