"""OneRoster 1.0 to 1.2 bundles: a zip of users, classes and who is enrolled in which.

A bulk bundle lists everyone. A delta lists only what has changed since the bundle before it.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from rollmark.errors import InputError
from rollmark.importing.courses import Catalogue, Listed
from rollmark.importing.courses.details import Person
from rollmark.importing.questions import NO_COLUMN, Answers, quoted
from rollmark.importing.rosters.extras import Extras
from rollmark.importing.rosters.meanings import meaning_of
from rollmark.importing.rosters.oneroster_classes import (
    Row,
    class_label,
    classes_by_course,
    of_one_term,
)
from rollmark.importing.rosters.roster import ClassList, ListedStudent, Roster, merged
from rollmark.importing.tables import fold, open_zip, read_tables
from rollmark.importing.tables.files import ZIP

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
    files: dict[str, bytes],
    name: str,
    catalogue: Catalogue,
    answers: Answers,
    today: date,
    tags: Sequence[str],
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
    users, classes, courses, sessions = (
        {row["sourcedid"]: row for row in _rows(files, name, file)}
        for file in ("users", "classes", "courses", "academicsessions")
    )
    everyone = _rows(files, name, "enrollments")
    enrolments = [row for row in everyone if _is_a_students(row, delta)]
    offered = _offered(enrolments, classes, delta, name)
    notes = ["This bundle holds only changes, so those whom it does not name stay."] * delta
    chosen = classes_by_course(offered, courses, catalogue, answers, delta, name, notes)
    bundle = _Bundle(name, users, offered, delta, today, notes)
    rows_of = defaultdict(list)
    for row in everyone:
        rows_of[row["classsourcedid"]].append(row)
    lists = {}
    for course, (keys, title) in chosen.items():
        keys = of_one_term(keys, offered, sessions, today, notes)
        rows = [row for key in keys for row in rows_of[key]]
        teachers = bundle.teachers(rows) if answers.get("lecturer-column") != NO_COLUMN else set()
        entries, withdrawn = bundle.students(rows, grouped=delta or len(keys) > 1)
        if entries or delta:
            lists[course] = ClassList(entries, withdrawn, Listed({title} - {""}, teachers))
    if catalogue.only and not lists:
        raise InputError(" ".join([name, "has no students enrolled in that class.", *notes[:1]]))
    entries = merged(
        f"{name}, users.csv", ((bundle.row_of[e.id], e) for c in lists.values() for e in c.entries)
    )
    headings = _headings(files, name)
    extras = bundle.extras(headings, answers.get("card-column"), tags)
    return Roster(entries, notes, {}, headings, changes_only=delta, classes=lists, extras=extras)


class _Bundle:
    def __init__(
        self,
        name: str,
        users: dict[str, Row],
        offered: dict[str, Row],
        delta: bool,
        today: date,
        notes: list[str],
    ) -> None:
        self._name, self._users, self._offered = name, users, offered
        self._delta, self._today, self._notes = delta, today, notes
        self._deleted = [key for key, user in users.items() if _is_deleted(user)] if delta else []
        self._enrolled: dict[str, Row] = {}  # by the student's id
        self.row_of: dict[str, int] = {}  # in users.csv, likewise

    def students(
        self, enrolments: list[Row], grouped: bool
    ) -> tuple[list[ListedStudent], list[ListedStudent]]:
        """Of one course's classes: who is enrolled, and in a delta who is no longer."""
        staying: defaultdict[str, list[str]] = defaultdict(list)
        gone: defaultdict[str, list[str]] = defaultdict(list)
        for row in (each for each in enrolments if _is_a_students(each, self._delta)):
            class_, user = (
                self._offered[row["classsourcedid"]],
                self._users.get(row["usersourcedid"]),
            )
            ended = _has_ended(row, self._today, self._name)
            out = ended or any(map(_is_deleted, (row, class_, user or row)))
            if user is None and (self._delta or not out):
                raise InputError(
                    f"{self._name}, enrollments.csv, row {row['row']}: users.csv does not say who "
                    f"{quoted(row['usersourcedid'])} is. Nothing was imported. {_ASK_FOR_BULK}"
                )
            (gone if out else staying)[row["usersourcedid"]] += [class_label(class_)] * grouped
            if ended and user:
                self._notes.append(
                    f"The enrolment of {_entry(user, ()).name} ended on {row['enddate'][:10]}."
                )
        listed = self._listed(staying)
        self.row_of |= {entry.id: int(user["row"]) for user, entry in listed}
        self._enrolled |= {entry.id: user for user, entry in listed}
        entries = merged(f"{self._name}, users.csv", ((int(u["row"]), e) for u, e in listed))
        if not self._delta:
            return entries, []
        # A user who is deleted leaves every class, with no row for any enrolment.
        gone |= {key: [] for key in self._deleted}
        for key in gone:
            if not any(map(self._users[key].get, ("identifier", "email", "username", "givenname"))):
                raise InputError(
                    f"{self._name} deletes {quoted(key)}, and does not say who that is. "
                    f"{_ASK_FOR_BULK}"
                )
        return entries, [entry for _, entry in self._listed(gone)]

    def teachers(self, enrolments: list[Row]) -> set[Person]:
        users = (
            user
            for row in enrolments
            if row["role"].lower() == "teacher" and (user := self._users.get(row["usersourcedid"]))
            if not (
                _is_deleted(row) or _is_deleted(user) or _has_ended(row, self._today, self._name)
            )
        )
        return {tuple(filter(None, (_entry(u, ()).name, u["username"], u["email"]))) for u in users}

    def extras(self, headings: list[str], card: str | None, tags: Sequence[str]) -> Extras:
        """From columns of users.csv. A card may also be among `userIds`, as {card:04A1B2C3}."""
        known = {fold(heading): heading for heading in headings}
        for label in [*tags, *[card] * (card not in (None, NO_COLUMN))]:
            if fold(label or "") not in known:
                raise InputError(f'{self._name}, users.csv has no column "{label}".')
        usual = (key for key, h in known.items() if meaning_of(h.rpartition(".")[2]) == "card")
        column = fold(card) if card else next(usual, "")
        extras = Extras()
        for student, user in self._enrolled.items():
            place = f"{self._name}, users.csv, row {user['row']}"
            others = re.findall(r"{([^:{}]{1,40}):([^{}]*)}", user["userids"])
            cards = (number for kind, number in others if meaning_of(kind) == "card")
            if card != NO_COLUMN:
                extras.add_card(place, student, (column and user[column]) or next(cards, ""))
            if tags:
                names = {known[fold(tag)].rpartition(".")[2]: fold(tag) for tag in tags}
                extras.add_tags(place, student, {tag: user[key] for tag, key in names.items()})
            extras.given_names[_entry(user, ()).name] = user["givenname"]
        return extras

    def _listed(self, groups: Mapping[str, list[str]]) -> list[tuple[Row, ListedStudent]]:
        """In the order of users.csv."""
        users = sorted(
            filter(None, map(self._users.get, groups)), key=lambda user: int(user["row"])
        )
        return [(user, _entry(user, groups[user["sourcedid"]])) for user in users]


def _headings(files: dict[str, bytes], name: str) -> list[str]:
    """Of users.csv. It may hold passwords, which are nobody's tag."""
    headings, *_ = read_tables(files["users.csv"], f"{name}, users.csv")[0].rows or [[]]
    return [heading for heading in headings if heading and fold(heading) != "password"]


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


def _is_a_students(enrolment: Row, delta: bool) -> bool:
    return enrolment["role"].lower() == "student" or (delta and not enrolment["role"])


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


def _entry(user: Row, groups: Iterable[str]) -> ListedStudent:
    email = user["email"] or None
    student = user["identifier"] or (email or "").lower() or user["username"] or user["sourcedid"]
    name = f"{user['givenname']} {user['familyname']}".strip()
    return ListedStudent(student, name, email, tuple(dict.fromkeys(groups)))
