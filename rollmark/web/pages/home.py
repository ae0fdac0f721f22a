"""The first page: what is on today, one's courses, and the steps to a first check-in."""

from fastapi import APIRouter, Request, Response

from rollmark.enrollment.status import anyone_can_check_in
from rollmark.reports.actions import show_period
from rollmark.reports.department_actions import show_department
from rollmark.teaching.lectures import room_warning
from rollmark.teaching.overview import hide_guide, overview
from rollmark.teaching.terms import courses_by_term
from rollmark.web.access import Me
from rollmark.web.alerts import administrators_alerts, site_alerts
from rollmark.web.rendering import page, redirect
from rollmark.web.roster import phase

router = APIRouter()


@router.get("/")
def home(request: Request, me: Me) -> Response:
    found, now = overview(me), me.records.now()
    phases = [phase(one, found.courses[one.course].early_minutes, now) for one in found.coming]
    anyone = found.shows_guide and anyone_can_check_in(me)
    steps_done = [bool(found.courses), anyone, "open" in phases, False]
    taught, earlier = courses_by_term(me)
    return page(
        request,
        "home.html",
        courses=taught,
        earlier=earlier,
        term=show_period(me).term,
        newly_over=show_department(me).newly_over if me.is_office else [],
        sizes=found.sizes,
        coming=list(zip(found.coming, phases, strict=True)),
        reviews=found.reviews,
        conflicts=found.conflicts,
        in_question=found.in_question,
        warning=room_warning(me, found.courses) if me.is_administrator else "",
        steps=steps_done if found.shows_guide else [],
        first_course=next(iter(found.courses), None),
        alerts=site_alerts(request.app.state) + administrators_alerts(me),
    )


@router.post("/guide/hide")
def put_guide_away(request: Request, me: Me) -> Response:
    hide_guide(me)
    return redirect(request, "/")
