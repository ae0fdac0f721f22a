"""A student's own record: as their link shows it, on paper, and the office's export of links."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.permissions import own_courses, require_office
from rollmark.enrollment import record_links
from rollmark.enrollment.own_record import chosen_students, show_record
from rollmark.errors import InputError
from rollmark.reports.files import FileKind
from rollmark.web.access import Me, open_to_office
from rollmark.web.rendering import XLSX, Link, download, page, redirect, url

router = APIRouter()
public_router = APIRouter()
links = [Link("student", "Own record", "/student/record", "file")]

Text = Annotated[str, Form(max_length=300)]


def _address(request: Request) -> str:
    """Where students reach this site; empty if it serves no phones."""
    return str(next(iter(request.app.state.phone_urls), ""))


@public_router.get(record_links.PATH)
def linked_record(request: Request, key: str = "", term: str = "") -> Response:
    try:
        record = record_links.linked_record(request.app.state.rollmark, key, term)
    except InputError as error:  # the usual page of problems leads to a login that they lack
        return page(request, "own_record.html", 403, record=None, message=str(error))
    shown = page(request, "own_record.html", record=record, key=key)
    shown.headers["X-Robots-Tag"] = "noindex"
    return shown


@router.get("/student/record")
def their_record(request: Request, me: Me, student: str, term: str = "") -> Response:
    issued = record_links.links_in_use(me, student) if me.is_office else []
    record, address = show_record(me, student, term), _address(request)
    values: dict[str, Any] = {"record": record, "issued": issued, "address": address, "term": term}
    return page(request, "own_record_for_staff.html", **values)


@router.post("/student/record/link")
@open_to_office
def new_link(request: Request, me: Me, student: str, address: Text = "") -> Response:
    (row,) = record_links.issue_links(me, chosen_students(me, [student]), address)
    note = f"Pass this link on to {row.name} now, as it is shown only this once: {row.link}"
    return redirect(request, url("/student/record", student=student), note)


@router.post("/student/record/revoke")
@open_to_office
def revoke(request: Request, me: Me, student: str) -> Response:
    record_links.revoke_links(me, [student])
    return redirect(request, url("/student/record", student=student), "Their links no longer work.")


@router.get("/students/records")
def choose(request: Request, me: Me) -> Response:
    return page(request, "own_records.html", courses=own_courses(me), address=_address(request))


@router.get("/students/records/print")
def print_(me: Me, student: str = "", course: str = "", tag: str = "", term: str = "") -> Response:
    from rollmark.paper.printing.own_records import print_records

    students = chosen_students(me, [student] * bool(student), course, tag.strip())
    name = f"attendance {student or course or 'records'}.pdf"
    return download(print_records(me, students, term).pdf, name, "application/pdf")


@router.post("/students/records/links")
@open_to_office
def export_links(
    me: Me,
    address: Text = "",
    course: Text = "",
    tag: Text = "",
    kind: Annotated[FileKind, Form()] = "xlsx",
) -> Response:
    require_office(me)
    rows = record_links.issue_links(me, chosen_students(me, (), course, tag.strip()), address)
    media_type = XLSX if kind == "xlsx" else "text/csv"
    return download(record_links.merge_file(me, rows, kind), f"student links.{kind}", media_type)


@router.post("/students/records/revoke")
@open_to_office
def revoke_all(request: Request, me: Me) -> Response:
    record_links.revoke_links(me, None)
    return redirect(request, "/students/records", "No student's link works any more.")
