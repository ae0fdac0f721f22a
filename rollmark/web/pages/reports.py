"""The term at a glance, the register, and its downloads."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from rollmark.records.audit import audit
from rollmark.records.courses import list_groups
from rollmark.reports.register import Tally, term_register
from rollmark.web.access import Me, OwnCourse, SiteRecords
from rollmark.web.listing import listing
from rollmark.web.rendering import XLSX, download
from rollmark.web.rendering import page as render

router = APIRouter()


@router.get("/course/report")
def report(request: Request, records: SiteRecords, course: OwnCourse) -> Response:
    register, now = term_register(records, course.id), records.now()
    held = [
        (lecture, totals)
        for lecture, totals in zip(register.lectures, register.totals, strict=True)
        if totals.counted and lecture.taken and lecture.ends_at <= now
    ]
    return render(
        request,
        "course_report.html",
        course=course,
        groups=list_groups(records, course.id),
        held=held,
        overall=Tally(*map(sum, zip(*(totals for _, totals in held), strict=True))),
        below=register.below,
    )


@router.get("/course/register")
def register_page(
    request: Request, records: SiteRecords, course: OwnCourse, search: str = "", page: int = 1
) -> Response:
    register = term_register(records, course.id)
    return render(
        request,
        "course_register.html",
        course=course,
        groups=list_groups(records, course.id),
        lectures=register.lectures,
        rows=listing(register.rows, lambda row: row.student, search, page),
    )


@router.get("/course/export")
def export_register(
    records: SiteRecords, me: Me, course: OwnCourse, kind: Literal["xlsx", "csv"] = "xlsx"
) -> Response:
    from rollmark.reports.long_form import csv_bytes
    from rollmark.reports.workbook import workbook_bytes

    make, media_type = {"xlsx": (workbook_bytes, XLSX), "csv": (csv_bytes, "text/csv")}[kind]
    content = make(records, course.id)
    audit(records, me.name, "downloaded the register", course.id)
    return download(content, f"{course.id} attendance.{kind}", media_type)
