"""The pages that this site has printed, and who stands on each."""

import json
import secrets
from dataclasses import dataclass

from rollmark.errors import NotFoundError
from rollmark.paper.form import PageCode
from rollmark.records.database import Records
from rollmark.records.lectures import Lecture, list_lectures


@dataclass(frozen=True, slots=True)
class PrintedPage:
    id: str
    course: str
    lecture: str | None  # None: an enrolment page
    students: list[str]
    printed_at: float

    @property
    def code(self) -> PageCode:
        return PageCode("sign-in" if self.lecture else "enrolment", len(self.students), self.id)


def upcoming_lectures(records: Records, course: str) -> list[Lecture]:
    now = records.now()
    return [
        each for each in list_lectures(records, course) if each.ends_at > now and not each.cancelled
    ]


def new_page(
    records: Records, course: str, lecture: str | None, students: list[str]
) -> PrintedPage:
    return PrintedPage(secrets.token_hex(6).upper(), course, lecture, students, records.now())


def save_pages(records: Records, pages: list[PrintedPage]) -> None:
    with records.writing() as sql:
        sql.executemany(
            "INSERT INTO sheet_pages VALUES (?, ?, ?, ?, ?)",
            [(p.id, p.course, p.lecture, json.dumps(p.students), p.printed_at) for p in pages],
        )


def get_page(records: Records, code: PageCode) -> PrintedPage:
    for row in records.rows("SELECT * FROM sheet_pages WHERE id = ?", [code.page]):
        return PrintedPage(row[0], row[1], row[2], json.loads(row[3]), row[4])
    raise NotFoundError("Another Rollmark printed this page. Read it there.")
