"""Which of a OneRoster bundle's classes make up each course."""

from collections import defaultdict
from datetime import date

from rollmark.errors import InputError
from rollmark.importing.courses import Catalogue
from rollmark.importing.courses.rows import left_out_notes
from rollmark.importing.questions import Answers, Question, some_of
from rollmark.importing.tables import fold

Row = defaultdict[str, str]
EVERY_CLASS = "*"


def class_label(row: Row) -> str:
    return row["classcode"] or row["title"] or row["sourcedid"]


def classes_by_course(
    classes: dict[str, Row],
    courses: dict[str, Row],
    catalogue: Catalogue,
    answers: Answers,
    delta: bool,
    name: str,
    notes: list[str],
) -> dict[str, tuple[list[str], str]]:
    """For each course that is wanted, the keys of its classes, and its title."""
    if catalogue.only:
        keys = _choose(classes, courses, name, catalogue.only, answers, delta)
        parents = (courses.get(classes[key]["coursesourcedid"]) for key in keys)
        titles = {parent["title"] for parent in parents if parent}
        return {catalogue.only: (keys, titles.pop() if len(titles) == 1 else "")}
    found: dict[str, tuple[list[str], str]] = {}
    for key, row in classes.items():
        code, title = _course_of(row, courses.get(row["coursesourcedid"]), catalogue, delta, name)
        found.setdefault(code, ([], title))[0].append(key)
    notes += left_out_notes(catalogue, (code for code in found if not catalogue.is_wanted(code)))
    return {code: each for code, each in found.items() if catalogue.is_wanted(code)}


def _course_of(
    class_: Row, parent: Row | None, catalogue: Catalogue, delta: bool, name: str
) -> tuple[str, str]:
    """Its course's code and title; but a class that is a course on this site stays one."""
    if own := catalogue.find(class_["classcode"]):
        return own, class_["title"]
    if parent and parent["coursecode"]:
        return catalogue.code_for(parent["coursecode"]), parent["title"]
    labels = (class_label(class_), class_["coursesourcedid"], parent["title"] if parent else "")
    if known := next(filter(None, map(catalogue.mentioned_in, labels)), None):
        return known[0], ""
    if delta:  # it may leave out a course that has not changed
        raise InputError(
            f"{name} does not say which course the class {class_label(class_)} belongs to. Name "
            "the course (--course), or ask for a bulk bundle."
        )
    return catalogue.code_for(class_label(class_)), class_["title"]


def _choose(
    classes: dict[str, Row],
    courses: dict[str, Row],
    name: str,
    course: str,
    answers: Answers,
    delta: bool,
) -> list[str]:
    """The class of that name, or else all classes of the course of that name or the only course.

    The only course in a delta may well be another.
    """
    answer = answers.get("class")
    wanted = fold(answer or course)

    def is_wanted(row: Row, code: str) -> bool:
        return bool(wanted) and wanted in (fold(row[key]) for key in (code, "title", "sourcedid"))

    if found := [key for key, row in classes.items() if is_wanted(row, "classcode")]:
        return found
    parents = {key for key, row in courses.items() if is_wanted(row, "coursecode")}
    if found := [key for key, row in classes.items() if row["coursesourcedid"] in parents]:
        return found
    one_course = len({row["coursesourcedid"] or key for key, row in classes.items()}) <= 1
    if answer == EVERY_CLASS or (one_course and not answer and not delta):
        return list(classes)
    options = {class_label(row): row["title"] or class_label(row) for row in classes.values()}
    options[EVERY_CLASS] = "all of them, each as a group"
    raise Question("class", f"{name}: which class is this course?", options)


def of_one_term(
    keys: list[str],
    classes: dict[str, Row],
    sessions: dict[str, Row],
    today: date,
    notes: list[str],
) -> list[str]:
    """Where a course has classes in several terms: those now running, or next, or else last."""
    spans = {}
    for key in keys:
        ids = map(str.strip, classes[key]["termsourcedids"].split(","))
        terms = [term for term in map(sessions.get, ids) if term and term["enddate"]]
        if terms:  # ISO dates, which sort as text
            spans[key] = min(t["startdate"] for t in terms), max(t["enddate"] for t in terms)
    if not spans:
        return keys
    coming = [(start, end) for start, end in spans.values() if end > str(today)]
    day = max(min(coming)[0], str(today)) if coming else max(spans.values())[0]
    others = [key for key, (start, end) in spans.items() if not start <= day <= end]
    if others:
        labels = some_of([class_label(classes[key]) for key in others])
        notes.append(f"Left out, as they are another term's classes: {labels}.")
    return [key for key in keys if key not in others]
