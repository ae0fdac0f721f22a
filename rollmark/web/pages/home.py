"""The first page: what is on today, one's courses, and the steps to a first check-in."""

import json

from fastapi import APIRouter, Request, Response

from rollmark.records.accounts import courses_of
from rollmark.records.database import Records
from rollmark.records.lectures import get_lecture
from rollmark.web.access import Me, SiteRecords
from rollmark.web.alerts import site_alerts
from rollmark.web.rendering import page, redirect
from rollmark.web.roster import phase

COMING_SHOWN = 4
_MINE = "IN (SELECT value FROM json_each(:courses))"

router = APIRouter()


@router.get("/")
def home(request: Request, records: SiteRecords, me: Me) -> Response:
    courses = {course.id: course for course in courses_of(records, me)}
    values = {"courses": json.dumps(list(courses)), "now": records.now()}
    sizes = records.rows(
        f"SELECT course, count(*) FROM memberships WHERE left_at IS NULL AND course {_MINE} "
        "GROUP BY course",
        values,
    )
    coming = records.rows(
        f"""SELECT id FROM lectures WHERE ends_at > :now AND course {_MINE} AND counts_as = id
        AND NOT cancelled ORDER BY starts_at LIMIT {COMING_SHOWN}""",
        values,
    )
    reviews = records.rows(
        f"""SELECT l.counts_as, count(*) FROM reviews r JOIN lectures l ON l.id = r.lecture
        WHERE l.course {_MINE} GROUP BY 1 ORDER BY max(r.at) DESC LIMIT {COMING_SHOWN}""",
        values,
    )
    lectures = [get_lecture(records, lecture) for (lecture,) in coming]
    phases = [phase(one, courses[one.course].early_minutes, records.now()) for one in lectures]
    steps = _steps_done(records, bool(courses), "open" in phases)
    return page(
        request,
        "home.html",
        courses=list(courses.values()),
        sizes=dict(map(tuple, sizes)),
        coming=list(zip(lectures, phases, strict=True)),
        reviews=[(get_lecture(records, lecture), count) for lecture, count in reviews],
        steps=steps,
        first_course=next(iter(courses), None),
        alerts=site_alerts(records, request.app.state.kiosk),
    )


@router.post("/guide/hide")
def hide_guide(request: Request, records: SiteRecords) -> Response:
    records.set_fact("guide", "hidden")
    return redirect(request, "/")


def _steps_done(records: Records, imported: bool, started: bool) -> list[bool]:
    """Empty once somebody has checked in, or the guide was put away."""
    if records.fact("guide") or records.value("SELECT 1 FROM marks WHERE revision = 0 LIMIT 1"):
        return []
    enrolled = records.value(
        "SELECT 1 FROM templates UNION ALL SELECT 1 FROM ways_in WHERE without_biometrics LIMIT 1"
    )
    return [imported, bool(enrolled), started, False]
