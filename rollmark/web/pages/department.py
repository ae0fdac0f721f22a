"""The office's pages: who has stopped coming, lectures not taken, and thresholds."""

import math
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.permissions import own_courses
from rollmark.errors import InputError
from rollmark.reports.actions import show_period
from rollmark.reports.department_actions import export_department, show_department, show_not_taken
from rollmark.teaching import watching
from rollmark.web.access import Me, open_to_office
from rollmark.web.forms import SeenFields
from rollmark.web.listing import PAGE_SIZE, Listing, listing
from rollmark.web.periods import PagePeriod, period_values
from rollmark.web.rendering import XLSX, download, redirect
from rollmark.web.rendering import page as render

router = APIRouter()


@router.get("/department")
def department(
    request: Request,
    me: Me,
    asked: PagePeriod,
    course: str = "",
    tag: str = "",
    search: str = "",
    page: int = 1,
) -> Response:
    report = show_department(me, asked, course, [tag] if tag else [])
    return render(
        request,
        "department_students.html",
        report=report,
        rows=listing(report.rows, lambda row: row.student, search, page),
        chosen={"course": course, "tag": tag},
        courses=own_courses(me),
        tags=watching.tag_choices(me),
        **period_values(me, asked),
    )


@router.get("/department/export")
def download_report(me: Me, asked: PagePeriod, course: str = "", tag: str = "") -> Response:
    content = export_department(me, asked, course, [tag] if tag else [])
    return download(content, "department attendance.xlsx", XLSX)


@router.get("/department/not-taken")
def not_taken(
    request: Request, me: Me, asked: PagePeriod, course: str = "", page: int = 1
) -> Response:
    page = max(page, 1)
    part = slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)
    shown, count = show_not_taken(me, asked, course, part)
    return render(
        request,
        "department_not_taken.html",
        period=show_period(me, asked),
        lectures=Listing(shown, count, "", page, math.ceil(count / PAGE_SIZE)),
        chosen={"course": course},
        courses=own_courses(me),
        **period_values(me, asked),
    )


@router.get("/department/thresholds")
def thresholds(request: Request, me: Me) -> Response:
    found, tags = watching.show_thresholds(me), watching.tag_choices(me)
    return render(request, "department_thresholds.html", thresholds=found, tags=tags)


@router.post("/department/thresholds")
@open_to_office
def save_threshold(
    request: Request,
    me: Me,
    seen: SeenFields,
    tag: Annotated[str, Form()] = "",
    percent: Annotated[float | None, Form()] = None,
    missed_in_a_row: Annotated[int | None, Form()] = None,
) -> Response:
    rate = None if percent is None else percent / 100
    watching.set_threshold(me, tag, rate, missed_in_a_row, seen)
    return redirect(request, "/department/thresholds", "Saved.")


@router.post("/department/crossings")
@open_to_office
def note_crossings(
    request: Request,
    me: Me,
    student: Annotated[list[str], Form()],
    crossed_on: Annotated[list[date], Form()],
) -> Response:
    """The days are those that the page showed, so a later crossing is not lost."""
    if len(student) != len(crossed_on):
        raise InputError("That page was damaged. Reload it and try again.")
    watching.note_crossings(me, dict(zip(student, crossed_on, strict=True)))
    return redirect(request, "/")
