"""From a sheet's rows to students, past group headings, totals, staff and test accounts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rollmark.errors import InputError
from rollmark.importing.courses import CourseRows
from rollmark.importing.courses.details import Person
from rollmark.importing.questions import Answers, quoted
from rollmark.importing.rosters.columns import EMAIL, Columns, find_columns, is_id
from rollmark.importing.rosters.extras import EXPORT_AGAIN, ROUNDED, Extras
from rollmark.importing.rosters.meanings import meaning_of
from rollmark.importing.rosters.roster import MAX_TEXT, ClassList, ListedStudent, Roster, merged
from rollmark.importing.tables import Layout, fold, words

_SUMMARY = re.compile(
    r"(?i)(grand |sub-?|class )?(totals?|totale|totaal|average|gesamt\w*|anzahl|razem|итого|всего"
    r"|合计|合計|points possible|number of|no\. of|end of"
    # These are also names, as in Sum Lee and Mean Sok.
    r"|(mean|count|sum|summe|points|date|muted)(?! (?!(of|der|all|scores?|marks?|grades?|printed"
    r"|students?|attendance|due)\b)[^\W\d]|-[^\W\d]))\b"
)
_STAFF = re.compile(
    r"(?i)teach|instruct|lectur|tutor|\bta\b|assist|admin|manager|designer|observer|grader|staff"
    r"|facult|professe?or|profesor|professeur|dozent|docent|trainer|lehr|enseignant|parent|guardian"
)
_LECTURER = re.compile(
    r"(?i)(editing ?)?teacher|instructor|lecturer|professe?or|profesora?|professeur|dozent(in)?"
    r"|docente?|enseignante?"
)
_STUDENT = re.compile(r"(?i)stud|learner|teilnehmer|étudiant|estud|alumn")
_GONE = re.compile(
    r"(?i)drop|withdr[ae]w|cancel|deleted|suspended|inactive|wait.?list|de-?registered|unenrol"
    r"|not (current|enrol|regist)"
    r"|abgemeldet|storniert|exmatrikuliert|warteliste|désinscrit|\bbaja\b|retirad"
)
_TEST_ACCOUNT = re.compile(r"_previewuser| zz(demo|student)|demo\.student")
_HASH = re.compile("[0-9a-f]{40}")
_TEST_NAMES = {"test student", "demo student", "student test", "student demo"}
_SUFFIX = re.compile(r"(Jr|Sr|II|III|IV)\.?")
_CAPITALS_FIRST = re.compile(r"^([A-ZÀ-Þ'’ -]{2,}) (?=[A-ZÀ-Þ][a-zß-ÿ])")  # "VAN BEEK Jörg"
_NOTHING = {"", "-", "--", "–", "—", "n/a", "#n/a", "null", "none", "(none)", "no groups"}
_NO_ID = _NOTHING | {"na", "?", "tba", "tbc", "tbd", "pending", "ref!", "value!", "name?"}
_NOT_GONE = _NOTHING | {"no", "n", "0", "false", "nein", "falsch"}


def read_sheet(
    sheet: CourseRows, answers: Answers, extras: Extras, tags: Sequence[str] = ()
) -> Roster:
    """The sheet's classes. What it says of each student besides is added to `extras`."""
    layout, *beside = _side_by_side(sheet.layout)
    columns = find_columns(layout, answers)
    tagged = {layout.label(at): at for at in map(layout.named, tags)}
    notes: list[str] = []
    if len(columns.name) == 1 and (half := layout.meanings[columns.name[0]]) in ("given", "family"):
        notes.append(f"The file has only {half} names.")
    place, numbered = layout.table.place, _numbered_groups(sheet.layout)
    everyone, classes = [], defaultdict(list)
    for part in (layout, *beside):
        for number, entry, courses in _entries(part, columns, sheet, notes):
            row = part.table.rows[number - 1]
            everyone.append((number, entry))
            for course, column in courses.items():
                own = _groups(layout, numbered[column], row) if column in numbered else ()
                classes[course].append((number, entry._replace(groups=own) if own else entry))
            if len(columns.name) > 1 and entry.name.count(" ") > 1:
                extras.given_names[entry.name] = row[columns.name[0]]
            if columns.card is not None:
                extras.add_card(f"{place}, row {number}", entry.id, plain_id(row[columns.card]))
            if tagged:
                cells = {
                    n: "" if row[at].lower() in _NOTHING else row[at] for n, at in tagged.items()
                }
                extras.add_tags(f"{place}, row {number}", entry.id, cells)
    used = {
        "id": columns.spare_ids[:1] if columns.id is None else [columns.id],
        "name": columns.name,
        "email": [] if columns.email is None else [columns.email],
        "groups": columns.groups,
        "card": [] if columns.card is None else [columns.card],
        "tags": list(tagged.values()),
    }
    headings = {key: "+".join(map(layout.label, at)) for key, at in used.items() if at}
    entries = merged(place, everyone)
    return Roster(
        entries,
        notes + sheet.notes,
        headings | sheet.columns,
        layout.labels(),
        classes={
            course: ClassList(
                entries if rows == everyone else merged(place, rows), about=sheet.listed[course]
            )
            for course, rows in classes.items()
        },
    )


def _numbered_groups(layout: Layout) -> dict[int, list[int]]:
    """In Moodle's file of users, the column "group2" is about the course under "course2"."""
    columns = {fold(heading): at for at, heading in enumerate(layout.headings)}
    return {
        at: [columns[group]]
        for heading, at in columns.items()
        if re.fullmatch(r"course\d+", heading)
        and (group := heading.replace("course", "group")) in columns
    }


def _side_by_side(layout: Layout) -> list[Layout]:
    """Finds where a list made for printing continues to the right, under the same headings."""
    headings = layout.headings
    ids = [at for at, meaning in enumerate(layout.meanings) if meaning in ("id", "key")]
    repeats = [at - ids[0] for at in ids if headings[at] == headings[ids[0]]]
    if len(repeats) < 2:
        return [layout]
    first = next(at for at, heading in enumerate(headings) if heading)
    last = max(at for at in range(first, first + repeats[1]) if headings[at])
    parts = [slice(first + shift, last + shift + 1) for shift in repeats]
    if last == first or any(headings[part] != headings[parts[0]] for part in parts):
        return [layout]
    return [
        Layout(
            replace(layout.table, rows=[row[part] for row in layout.table.rows]),
            layout.first_row,
            headings[part],
            layout.meanings[part],
        )
        for part in parts
    ]


def _entries(
    layout: Layout, columns: Columns, sheet: CourseRows, notes: list[str]
) -> Iterator[tuple[int, ListedStudent, Mapping[str, int]]]:
    """Each student with their row's number and courses. What to tell is added to `notes`."""
    body = _Body(layout, columns)
    section: tuple[str, ...] = ()
    last_student = -1
    lone_name: tuple[int, str] | None = None  # in the row before
    for number, row in enumerate(layout.table.rows[layout.first_row :], layout.first_row + 1):
        if sheet.is_another_courses(number):
            lone_name = None
            continue
        body.check_lengths(number, row)
        own_id, student, name = body.identity(row)
        name_above, lone_name = lone_name, None
        if not (student and name) or body.is_label(own_id):
            filled = [cell for cell in row if cell]
            if filled and _names_a_group(filled[0]) and not body.is_in_a_group(row, name):
                section = (filled[0].rstrip(":"),)
                continue
            if not filled or body.is_summary(row, name) or name.lower() in _TEST_NAMES:
                continue
            if body.repeats_headings(row):
                continue
            if not (student and name) or own_id.endswith(":") or " " in own_id:
                if body.is_half_a_student(row, own_id, name, number == last_student + 1):
                    lacks = f"{student or name} has no {'name' if student else 'id'}"
                    raise body.error(number, f"{lacks}. Nothing was imported.")
                if name or own_id:
                    notes.append(f"Row {number} is no student: {' '.join(filled)[:60]}")
                lone_name = (number, name) if not student and _is_plain(name) else None
                continue
        if name_above:
            raise body.error(name_above[0], f"{name_above[1]} has no id. Nothing was imported.")
        if ROUNDED.fullmatch(student):
            problem = f"a spreadsheet has rounded the id to {student}. {EXPORT_AGAIN}"
            raise body.error(number, problem)
        last_student = number
        if not (courses := sheet.courses(number)):
            continue
        if reason := body.reason_to_leave_out(row, own_id, name):
            notes.append(f"Row {number}: {name} was left out ({reason}).")
            for course in courses if body.teaches(row) and sheet.takes_lecturers else ():
                sheet.listed[course].lecturers.add(body.person(row, name))
            continue
        email = body.email(row)
        if not email and (cell := body.email_cell(row)).lower() not in _NOTHING:
            notes.append(f"Row {number}: {quoted(cell)} is no email address, and was left out.")
        if email and email in student:
            student = email.lower()
        if not own_id:
            notes.append(f"Row {number}: {name} has no id, so {student} stands in.")
        yield number, ListedStudent(student, name, email, body.groups(row) or section), courses


class _Body:
    """Reads the rows below one sheet's headings."""

    def __init__(self, layout: Layout, columns: Columns) -> None:
        self._layout = layout
        self._columns = columns
        self._id, *self._spare_ids = (
            [] if columns.id is None else [columns.id]
        ) + columns.spare_ids
        self._roles, self._statuses, self._logins, self._serials, self._gone = (
            layout.find(meaning) for meaning in ("role", "status", "login", "serial", "gone")
        )
        emails = [] if columns.email is None else [columns.email]
        self._short = [self._id, *columns.name, *emails]
        sample = layout.values(self._id)[:200]
        shaped = sum(is_id(cell) or "@" in cell for cell in sample) >= len(sample) / 2
        self._id_sign = re.compile(r"[\d@]" if shaped else "")
        heading = words(layout.headings[columns.name[0]])
        self._family_first = len(heading) > 1 and meaning_of(heading[-1]) == "given"
        self._known_groups: dict[tuple[str, ...], tuple[str, ...]] = {}

    def error(self, number: int, problem: str) -> InputError:
        return InputError(f"{self._layout.table.place}, row {number}: {problem}")

    def check_lengths(self, number: int, row: list[str]) -> None:
        for at in self._short:
            # A footer's sentence may be long, but then it stands alone.
            if len(row[at]) > MAX_TEXT and sum(map(bool, row)) > 1:
                raise self.error(number, f"a cell is longer than {MAX_TEXT} characters.")

    def identity(self, row: list[str]) -> tuple[str, str, str]:
        """What the id's cell says, the id to use, and the name."""
        own_id = plain_id(row[self._id])
        student = own_id or self._spare_id(row)
        cells = [row[at][: MAX_TEXT + 1] for at in self._columns.name]
        if self._family_first and len(cells) == 1:
            cells = [_CAPITALS_FIRST.sub(r"\1, ", cells[0])]
        return own_id, student, _name(cells)

    def _spare_id(self, row: list[str]) -> str:
        spares = (
            self.email(row) if at == self._columns.email else plain_id(row[at])
            for at in self._spare_ids
        )
        return next(filter(None, spares), "")

    def is_label(self, own_id: str) -> bool:
        """Whether a cell is words, such as "Total", in a column of numbers."""
        heading = self._layout.headings[self._id]
        return bool(own_id) and (own_id == heading or not self._id_sign.search(own_id))

    def is_summary(self, row: list[str], name: str) -> bool:
        """A name counts as a whole, so that the given name Sum is no total."""
        if self._is_numbered(row):
            return False
        labels = [name if at in self._columns.name else cell for at, cell in enumerate(row) if cell]
        return any(map(_SUMMARY.match, [name, *labels[:2]]))

    def repeats_headings(self, row: list[str]) -> bool:
        """Whether the row repeats the headings, as a printed list does on each page."""
        return row[self._id] == self._layout.headings[self._id] != ""

    def is_half_a_student(self, row: list[str], student: str, name: str, in_list: bool) -> bool:
        """Whether a row with only an id or only a name is a student's, rather than a footer's."""
        if student:
            return bool(EMAIL.fullmatch(student)) or (is_id(student) and " " not in student)
        numbered = self._is_numbered(row) and bool(name)
        return numbered or (_is_plain(name) and in_list) or self.is_in_a_group(row, name)

    def is_in_a_group(self, row: list[str], name: str) -> bool:
        """Whether the row has somebody's name beside a group, and so does not head that group."""
        return _is_plain(name) and any(row[at] for at in self._columns.groups)

    def _is_numbered(self, row: list[str]) -> bool:
        return any(row[at].isdecimal() for at in self._serials)

    def reason_to_leave_out(self, row: list[str], own_id: str, name: str) -> str | None:
        for at in self._roles:
            if _STAFF.search(row[at]) and not _STUDENT.search(row[at]):
                return row[at]
        for at in self._statuses:
            if _GONE.search(row[at]):
                return row[at]
        for at in self._gone:
            if row[at].lower() not in _NOT_GONE:
                return f"{self._layout.headings[at]}: {row[at][:40]}"
        logins = [row[at] for at in self._logins]
        signs = " ".join(["", own_id, name, *logins]).lower()
        # Canvas names its test student in the user's language, but gives it a hash for a login.
        hashed = any(map(_HASH.fullmatch, logins))
        unlisted = hashed + (name.lower() in _TEST_NAMES) + (not own_id) >= 2
        return "a test account" if unlisted or _TEST_ACCOUNT.search(signs) else None

    def teaches(self, row: list[str]) -> bool:
        """Whether its role is a lecturer's, and not an assistant's or an observer's."""
        return any(_LECTURER.fullmatch(row[at]) for at in self._roles)

    def person(self, row: list[str], name: str) -> Person:
        return tuple(filter(None, (name, self.email(row), *(row[at] for at in self._logins))))

    def email_cell(self, row: list[str]) -> str:
        return "" if self._columns.email is None else row[self._columns.email]

    def email(self, row: list[str]) -> str | None:
        found = EMAIL.search(self.email_cell(row))
        return found[0] if found else None

    def groups(self, row: list[str]) -> tuple[str, ...]:
        cells = tuple([row[at] for at in self._columns.groups])
        if cells not in self._known_groups:
            self._known_groups[cells] = _groups(self._layout, self._columns.groups, row)
        return self._known_groups[cells]


def plain_id(cell: str) -> str:
    """An id without what keeps a spreadsheet from making a number of it: #, ' or ="..."."""
    if cell.startswith('="') and cell.endswith('"'):
        cell = cell[2:-1]
    cell = cell.lstrip("#' ")
    if cell.endswith(".0") and cell[:-2].isdecimal():
        return cell[:-2]
    return "" if cell.lower() in _NO_ID else cell


def _is_plain(name: str) -> bool:
    """Whether it reads as a name, and not as a footer's sentence, label or line to sign on."""
    lettered = len(name) < 80 and any(map(str.isalpha, name))
    return lettered and not re.search(r"[:\d]|\.\.\.|__", name)


def _name(cells: list[str]) -> str:
    if len(cells) > 1:
        return " ".join([cell for cell in cells if cell not in ("", "-", ".")])
    if "," not in cells[0] or re.search(r"[=<(\"].*,", cells[0]):
        return cells[0]
    parts = [part.strip() for part in cells[0].split(",") if part.strip()]
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    parts = [part for part in parts if part not in suffixes]
    return " ".join(parts[1:] + parts[:1] + suffixes)


def _names_a_group(cell: str) -> bool:
    parts = words(cell[:MAX_TEXT])
    return (
        1 < len(parts) < 6
        and "group" in map(meaning_of, parts[:2])
        and not any(_SUMMARY.match(part) for part in parts)
    )


def _groups(layout: Layout, columns: list[int], row: list[str]) -> tuple[str, ...]:
    groups = []
    for at in columns:
        # Canvas joins a student's sections with "and".
        several = r"[,;]| and (?=.{0,200}\d)" if fold(layout.headings[at]) == "section" else "[,;]"
        for group in map(str.strip, re.split(several, row[at])):
            if group.lower() not in _NOTHING:
                # Lab 1 and tutorial 1 are two groups, even where both cells say 1.
                bare = len(columns) > 1 and len(group) <= 2
                groups.append(f"{layout.headings[at]} {group}" if bare else group)
    return tuple(dict.fromkeys(groups))
