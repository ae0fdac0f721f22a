"""A course's lectures, students and settings."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.errors import InputError
from rollmark.records.courses import list_groups, list_students
from rollmark.records.lecturing import change_course
from rollmark.records.templates import enrolled_kinds
from rollmark.records.ways_in import without_biometrics
from rollmark.reports.register import term_register
from rollmark.web.access import Me, OwnCourse, SiteRecords
from rollmark.web.listing import listing
from rollmark.web.rendering import page as render
from rollmark.web.rendering import redirect, url
from rollmark.web.roster import phase

router = APIRouter()


@router.get("/course")
def lectures(request: Request, records: SiteRecords, course: OwnCourse) -> Response:
    register, now = term_register(records, course.id), records.now()
    rows = [
        (lecture, phase(lecture, course.early_minutes, now), totals)
        for lecture, totals in zip(register.lectures, register.totals, strict=True)
    ]
    return render(
        request,
        "course_lectures.html",
        course=course,
        groups=list_groups(records, course.id),
        coming=[row for row in rows if row[0].ends_at > now],
        past=[row for row in reversed(rows) if row[0].ends_at <= now],
    )


@router.get("/course/students")
def students(
    request: Request, records: SiteRecords, course: OwnCourse, search: str = "", page: int = 1
) -> Response:
    everyone = list_students(records, course.id)
    kinds = enrolled_kinds(records, (student.id for student in everyone))
    pins = without_biometrics(records)
    in_groups = records.rows(
        """SELECT student, group_concat(group_name, ', ') FROM group_members WHERE course = ?
        GROUP BY student""",
        [course.id],
    )
    return render(
        request,
        "course_students.html",
        in_groups=dict(map(tuple, in_groups)),
        course=course,
        groups=list_groups(records, course.id),
        students=listing(everyone, lambda student: student, search, page),
        total=len(everyone),
        ready=sum(1 for s, held in kinds.items() if s in pins or held - {"handwriting"}),
        kinds=kinds,
        pins=pins,
    )


@router.post("/course/students")
def add_student(
    request: Request,
    records: SiteRecords,
    me: Me,
    course: OwnCourse,
    student: Annotated[str, Form(max_length=100)],
    name: Annotated[str, Form(max_length=200)],
    email: Annotated[str, Form(max_length=200)] = "",
    group: Annotated[str, Form(max_length=100)] = "",
) -> Response:
    from rollmark.importing.rosters import ListedStudent, Roster, import_roster, preview_roster

    entry = ListedStudent(
        student.strip(), " ".join(name.split()), email.strip() or None, (group,) * bool(group)
    )
    if not (entry.id and entry.name):
        raise InputError("A student needs a number and a name.")
    roster = Roster([entry])
    changes = preview_roster(records, course.id, roster, add=True)
    if changes.renamed or changes.doubtful:  # likelier a mistyped number than a new name
        raise InputError(f"{entry.id} is already the number of a student with another name.")
    import_roster(records, course.id, roster, who=me.name, add=True)
    return redirect(
        request, url("/course/students", course=course.id), f"{entry.name} is in the course."
    )


@router.get("/course/settings")
def course_settings(request: Request, records: SiteRecords, course: OwnCourse) -> Response:
    groups = list_groups(records, course.id)
    return render(request, "course_settings.html", course=course, groups=groups)


@router.post("/course/settings")
def save_settings(
    request: Request,
    records: SiteRecords,
    me: Me,
    course: OwnCourse,
    early_minutes: Annotated[int, Form()],
    late_minutes: Annotated[int, Form()],
    required_percent: Annotated[float, Form()],
    title: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    changed = replace(
        course,
        title=title.strip(),
        early_minutes=early_minutes,
        late_minutes=late_minutes,
        required_share=required_percent / 100,
    )
    change_course(records, changed, who=me.name)
    return redirect(request, url("/course/settings", course=course.id), "Saved.")
