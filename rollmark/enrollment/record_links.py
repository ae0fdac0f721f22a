"""Actions on the private links through which students read their own record."""

import csv
import io
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_student, require_office
from rollmark.atomic import replacing
from rollmark.enrollment.own_record import OwnRecord, whole_record
from rollmark.errors import ForbiddenError, InputError
from rollmark.records import student_links
from rollmark.records.courses import Student, get_student
from rollmark.records.given_names import given_name
from rollmark.records.students import all_students
from rollmark.reports.book import Book
from rollmark.reports.files import FileKind
from rollmark.reports.long_form import text_cell

PATH = "/record"
_THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")
_KINDS: dict[str, FileKind] = {".xlsx": "xlsx", ".csv": "csv"}


class MergeRow(NamedTuple):
    student_id: str
    name: str
    given_name: str
    email: str
    link: str


def issue_links(actor: Actor, students: Sequence[Student], address: str) -> list[MergeRow]:
    """A new link for each, which cannot be shown again. Those that they have go on working."""
    require_office(actor)
    records, base = actor.records, _checked(address)
    with records.writing():
        secrets = student_links.issue_links(records, (each.id for each in students))
        _audit(actor, "issued links to students' own records", list(secrets))
    return [
        MergeRow(
            s.id, s.name, given_name(records, s), s.email or "", f"{base}{PATH}?key={secrets[s.id]}"
        )
        for s in students
    ]


def save_links(
    actor: Actor, students: Sequence[Student], address: str, path: Path
) -> list[MergeRow]:
    """As `.xlsx` or `.csv`, which only its owner can read."""
    if (kind := _KINDS.get(path.suffix.lower())) is None:
        raise InputError(f"{path.name}: the name must end in .xlsx or .csv.")
    with replacing(path, private=True) as scratch:
        rows = issue_links(actor, students, address)
        scratch.write_bytes(merge_file(actor, rows, kind))
    return rows


def merge_file(actor: Actor, rows: Sequence[MergeRow], kind: FileKind) -> bytes:
    """For a mail merge: one row of headings, and every cell as text."""
    if kind == "csv":
        text = io.StringIO()
        csv.writer(text).writerows([MergeRow._fields, *(map(text_cell, row) for row in rows)])
        return text.getvalue().encode("utf-8-sig")
    return _MergeBook(actor.records, "Students' links", "Private").of(rows)


class _MergeBook(Book):
    def of(self, rows: Sequence[MergeRow]) -> bytes:
        sheet = self._sheet("Links", MergeRow._fields, len(rows))
        sheet.set_column(2, len(MergeRow._fields) - 1, 30)
        for line, row in enumerate(rows, 1):
            self._write_texts(sheet, line, 0, row)
        return self.finished()


def revoke_links(actor: Actor, students: Collection[str] | None) -> int:
    """Ends every link that these students have; with None, everybody's. Returns their number."""
    require_office(actor)
    records = actor.records
    with records.writing():
        named = (
            all_students(records) if students is None else [own_student(actor, s) for s in students]
        )
        ids = list({each.id: None for each in named})
        student_links.revoke_links(records, ids)
        _audit(actor, "revoked links to students' own records", ids)
    return len(ids)


def links_in_use(actor: Actor, student: str) -> list[float]:
    """When each of the student's working links was issued."""
    require_office(actor)
    return student_links.working_links(actor.records, own_student(actor, student).id)


def linked_record(actor: Actor, secret: str, term: str = "") -> OwnRecord:
    """The secret is all the permission that it takes."""
    if (student := student_links.link_owner(actor.records, secret)) is None:
        raise ForbiddenError(
            "This link does not work, or no longer does. Ask the office for another."
        )
    return whole_record(actor.records, get_student(actor.records, student), term)


def _audit(actor: Actor, action: str, students: list[str]) -> None:
    if len(students) == 1:
        actor.audit(action, student=students[0])
    else:
        actor.audit(action, detail=f"students: {len(students)}")


def _checked(address: str) -> str:
    if not address:
        raise InputError(
            "Students cannot reach this site, as it serves no phones. Turn on web.phones, or give "
            "the address of a Rollmark that does and syncs with this one (--address)."
        )
    try:
        parts = urlsplit(address.strip())
        safe = parts.scheme == "https" or (
            parts.scheme == "http" and parts.hostname in _THIS_COMPUTER
        )
        plain = parts.path in ("", "/") and not (parts.query or parts.fragment or parts.username)
        if safe and plain and parts.hostname and parts.port != 0 and " " not in parts.netloc:
            return f"{parts.scheme}://{parts.netloc}"
    except ValueError:
        pass
    raise InputError("The address is such as https://attendance.example.edu:8443.")
