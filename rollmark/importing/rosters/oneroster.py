"""OneRoster 1.0 to 1.2 bundles: a zip of users, classes and who is enrolled in which.

A bulk bundle lists everyone. A delta lists only what has changed since the bundle before it.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question, quoted
from rollmark.importing.rosters.roster import ListedStudent, Roster, merged
from rollmark.importing.tables import fold, open_zip, read_tables
from rollmark.importing.tables.files import ZIP

Row = defaultdict[str, str]
EVERY_CLASS = "*"
_ASK_FOR_BULK = "Ask for a bulk bundle, which lists everyone."


def bundle_files(content: bytes, name: str) -> dict[str, bytes]:
    """The bundle's files by name, or nothing if this is no bundle."""
    directory = content[-(2**16) :].lower()
    if not content.startswith(ZIP) or not (
        b"users.csv" in directory or b"enrollments.csv" in directory
    ):
        return {}
    members = open_zip(content, name)
    return {posixpath.basename(member).lower(): data for member, data in members.items()}


def read_bundle(
    files: dict[str, bytes], name: str, course: str, answers: Answers, today: date
) -> Roster:
    modes = {
        row["propertyname"].lower(): fold(row["value"]) for row in _rows(files, name, "manifest")
    }
    delta = modes.get("file.enrollments") == "delta"
    for file in ("users", "enrollments") if delta else ("users", "classes", "enrollments"):
        if not files.get(f"{file}.csv"):
            raise InputError(
                f"{name} is not a whole OneRoster bundle: it has no {file}.csv. {_ASK_FOR_BULK}"
            )
    users, classes = (
        {row["sourcedid"]: row for row in _rows(files, name, file)} for file in ("users", "classes")
    )
    enrolments = [
        row
        for row in _rows(files, name, "enrollments")
        if row["role"].lower() == "student" or (delta and not row["role"])
    ]
    offered = _offered(enrolments, classes, delta, name)
    chosen = _choose(offered, _rows(files, name, "courses"), name, course, answers, delta)
    staying: defaultdict[str, list[str]] = defaultdict(list)
    gone: defaultdict[str, list[str]] = defaultdict(list)
    notes = []
    for row in enrolments:
        if (class_ := row["classsourcedid"]) not in chosen:
            continue
        user = users.get(row["usersourcedid"])
        ended = _has_ended(row, today, name)
        out = ended or any(map(_is_deleted, (row, offered[class_], user or row)))
        if user is None and (delta or not out):
            raise InputError(
                f"{name}, enrollments.csv, row {row['row']}: users.csv does not say who "
                f"{quoted(row['usersourcedid'])} is. Nothing was imported. {_ASK_FOR_BULK}"
            )
        labels = [_label(offered[class_])] if delta or len(chosen) > 1 else []
        (gone if out else staying)[row["usersourcedid"]] += labels
        if ended and user:
            notes.append(
                f"The enrolment of {_entry(user, ()).name} ended on {row['enddate'][:10]}."
            )
    if not (staying or delta):
        problem = "has no students enrolled in that class."
        raise InputError(" ".join([name, problem, *notes[:1]]))

    def listed(groups: Mapping[str, list[str]]) -> list[tuple[int, ListedStudent]]:
        return [
            (int(u["row"]), _entry(u, groups[key])) for key, u in users.items() if key in groups
        ]

    entries = merged(f"{name}, users.csv", listed(staying))
    if not delta:
        return Roster(entries, notes)
    # A user who is deleted leaves every class, with no row for any enrolment.
    gone |= {key: [] for key, user in users.items() if _is_deleted(user)}
    for key in gone:
        if not any(users[key][field] for field in ("identifier", "email", "username", "givenname")):
            raise InputError(
                f"{name} deletes {quoted(key)}, and does not say who that is. {_ASK_FOR_BULK}"
            )
    notes.insert(0, "This bundle holds only changes, so those whom it does not name stay.")
    return Roster(entries, notes, changes_only=True, withdrawn=[each for _, each in listed(gone)])


def _rows(files: dict[str, bytes], name: str, file: str) -> list[Row]:
    """Each cell under its folded heading, and the row's number under "row"."""
    if not files.get(f"{file}.csv"):
        return []
    headings, *rows = read_tables(files[f"{file}.csv"], f"{name}, {file}.csv")[0].rows or [[]]
    keys = [fold(heading) for heading in headings]
    return [
        defaultdict(str, zip(keys, row, strict=True), row=str(number))
        for number, row in enumerate(rows, 2)
        if any(row)
    ]


def _is_deleted(row: Row) -> bool:
    return row["status"].lower() in ("tobedeleted", "inactive")


def _has_ended(enrolment: Row, today: date, name: str) -> bool:
    """OneRoster's end date is the first day without the enrolment."""
    try:
        return bool(end := enrolment["enddate"]) and date.fromisoformat(end[:10]) <= today
    except ValueError as error:
        raise InputError(
            f"{name}, enrollments.csv, row {enrolment['row']}: the end date "
            f"{quoted(enrolment['enddate'])} is not written as 2026-12-18."
        ) from error


def _offered(
    enrolments: list[Row], classes: dict[str, Row], delta: bool, name: str
) -> dict[str, Row]:
    """The classes that have students. A delta knows one that has not changed by its key alone."""
    if not delta:
        in_use = {row["classsourcedid"] for row in enrolments if not _is_deleted(row)}
        return {key: row for key, row in classes.items() if key in in_use and not _is_deleted(row)}
    keys = dict.fromkeys(row["classsourcedid"] for row in enrolments)
    if "" in keys or not keys:
        raise InputError(f"{name} does not say which class has changed. {_ASK_FOR_BULK}")
    return {key: classes.get(key) or defaultdict(str, sourcedid=key) for key in keys}


def _label(row: Row) -> str:
    return row["classcode"] or row["title"] or row["sourcedid"]


def _choose(
    classes: dict[str, Row],
    courses: list[Row],
    name: str,
    course: str,
    answers: Answers,
    delta: bool,
) -> set[str]:
    """The class of that name, or else all classes of the course of that name or the only course.

    The only course in a delta may well be another.
    """
    answer = answers.get("class")
    wanted = fold(answer or course)

    def is_wanted(row: Row, code: str) -> bool:
        return bool(wanted) and wanted in (fold(row[key]) for key in (code, "title", "sourcedid"))

    if found := {key for key, row in classes.items() if is_wanted(row, "classcode")}:
        return found
    parents = {row["sourcedid"] for row in courses if is_wanted(row, "coursecode")}
    if found := {key for key, row in classes.items() if row["coursesourcedid"] in parents}:
        return found
    one_course = len({row["coursesourcedid"] or key for key, row in classes.items()}) <= 1
    if answer == EVERY_CLASS or (one_course and not answer and not delta):
        return set(classes)
    options = {_label(row): row["title"] or _label(row) for row in classes.values()}
    options[EVERY_CLASS] = "all of them, each as a group"
    raise Question("class", f"{name}: which class is this course?", options)


def _entry(user: Row, groups: Iterable[str]) -> ListedStudent:
    email = user["email"] or None
    student = user["identifier"] or (email or "").lower() or user["username"] or user["sourcedid"]
    name = f"{user['givenname']} {user['familyname']}".strip()
    return ListedStudent(student, name, email, tuple(dict.fromkeys(groups)))
