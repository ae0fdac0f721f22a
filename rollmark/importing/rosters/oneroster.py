"""OneRoster 1.0 to 1.2 bundles: a zip of users, classes and who is enrolled in which."""

import posixpath
from collections import defaultdict

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question
from rollmark.importing.rosters.roster import ListedStudent, Roster, merged
from rollmark.importing.tables import fold, open_zip, read_tables
from rollmark.importing.tables.files import ZIP

Row = defaultdict[str, str]
EVERY_CLASS = "*"


def bundle_files(content: bytes, name: str) -> dict[str, bytes]:
    """The bundle's files by name, or nothing if this is no bundle."""
    if not content.startswith(ZIP) or b"users.csv" not in content[-(2**16) :].lower():
        return {}
    members = open_zip(content, name)
    return {posixpath.basename(member).lower(): data for member, data in members.items()}


def read_bundle(files: dict[str, bytes], name: str, course: str, answers: Answers) -> Roster:
    users, classes, enrolments = (
        _rows(files, name, file) for file in ("users.csv", "classes.csv", "enrollments.csv")
    )
    courses = _rows(files, name, "courses.csv") if "courses.csv" in files else {}
    enrolled = [row for row in enrolments.values() if row["role"].lower() == "student"]
    in_use = {row["classsourcedid"] for row in enrolled}
    offered = {row["sourcedid"]: row for row in classes.values() if row["sourcedid"] in in_use}
    chosen = _choose(offered, list(courses.values()), name, course, answers.get("class"))
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for row in enrolled:
        if (found := row["classsourcedid"]) in chosen:
            groups[row["usersourcedid"]] += [_label(offered[found])] if len(chosen) > 1 else []
    entries = (
        (number, _entry(user, groups[user["sourcedid"]]))
        for number, user in users.items()
        if user["sourcedid"] in groups
    )
    roster = Roster(merged(f"{name}, users.csv", entries))
    if not roster.entries:
        raise InputError(f"{name} has no students enrolled in that class.")
    return roster


def _rows(files: dict[str, bytes], name: str, file: str) -> dict[int, Row]:
    """A file's rows by number, without those that the bundle withdraws."""
    if not files.get(file):
        raise InputError(f"{name} is not a whole OneRoster bundle: it has no {file}.")
    headings, *rows = read_tables(files[file], f"{name}, {file}")[0].rows or [[]]
    keys = [fold(heading) for heading in headings]
    found = (defaultdict(str, zip(keys, row, strict=True)) for row in rows)
    return {
        number: row
        for number, row in enumerate(found, 2)
        if row["status"].lower() not in ("tobedeleted", "inactive")
    }


def _label(row: Row) -> str:
    return row["classcode"] or row["title"] or row["sourcedid"]


def _choose(
    classes: dict[str, Row], courses: list[Row], name: str, course: str, answer: str | None
) -> set[str]:
    """The class of that name, or else all classes of the course of that name or the only course."""
    wanted = fold(answer or course)

    def is_wanted(row: Row, code: str) -> bool:
        return bool(wanted) and wanted in (fold(row[key]) for key in (code, "title", "sourcedid"))

    if found := {key for key, row in classes.items() if is_wanted(row, "classcode")}:
        return found
    parents = {row["sourcedid"] for row in courses if is_wanted(row, "coursecode")}
    if found := {key for key, row in classes.items() if row["coursesourcedid"] in parents}:
        return found
    one_course = len({row["coursesourcedid"] or key for key, row in classes.items()}) <= 1
    if answer == EVERY_CLASS or (one_course and not answer):
        return set(classes)
    options = {_label(row): row["title"] or _label(row) for row in classes.values()}
    options[EVERY_CLASS] = "all of them, each as a group"
    raise Question("class", f"{name}: which class is this course?", options)


def _entry(user: Row, groups: list[str]) -> ListedStudent:
    email = user["email"] or None
    student = user["identifier"] or (email or "").lower() or user["username"] or user["sourcedid"]
    name = f"{user['givenname']} {user['familyname']}".strip()
    return ListedStudent(student, name, email, tuple(dict.fromkeys(groups)))
