"""The term at a glance, the register, and its downloads."""

from fastapi import APIRouter, Request, Response

from rollmark.reports.actions import export_register, show_register
from rollmark.reports.files import FileKind
from rollmark.reports.register import Tally
from rollmark.teaching.courses import course_groups
from rollmark.web.access import Me, OwnCourse
from rollmark.web.listing import listing
from rollmark.web.periods import PagePeriod, period_values
from rollmark.web.rendering import XLSX, download
from rollmark.web.rendering import page as render

router = APIRouter()


@router.get("/course/report")
def report(request: Request, me: Me, course: OwnCourse, asked: PagePeriod) -> Response:
    register = show_register(me, course.id, asked)
    held = [
        (lecture, totals)
        for lecture, totals in zip(register.lectures, register.totals, strict=True)
        if totals.counted
    ]
    return render(
        request,
        "course_report.html",
        course=course,
        groups=course_groups(me, course.id),
        held=held,
        overall=Tally(*map(sum, zip(*(totals for _, totals in held), strict=True))),
        below=register.below,
        period=register.period,
        **period_values(me, asked),
    )


@router.get("/course/register")
def register_page(
    request: Request, me: Me, course: OwnCourse, asked: PagePeriod, search: str = "", page: int = 1
) -> Response:
    register = show_register(me, course.id, asked)
    return render(
        request,
        "course_register.html",
        course=course,
        groups=course_groups(me, course.id),
        lectures=register.lectures,
        rows=listing(register.rows, lambda row: row.student, search, page),
        period=register.period,
        **period_values(me, asked),
    )


@router.get("/course/export")
def download_register(
    me: Me, course: OwnCourse, asked: PagePeriod, kind: FileKind = "xlsx"
) -> Response:
    content = export_register(me, course.id, kind, asked)
    return download(
        content, f"{course.id} attendance.{kind}", XLSX if kind == "xlsx" else "text/csv"
    )
