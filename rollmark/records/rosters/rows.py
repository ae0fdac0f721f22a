"""From a sheet's rows to students, past group headings, totals, staff and test accounts."""

import re
from collections.abc import Iterator

from rollmark.errors import InputError
from rollmark.records.questions import Answers
from rollmark.records.rosters.columns import EMAIL, Columns, find_columns, is_id
from rollmark.records.rosters.meanings import meaning_of
from rollmark.records.rosters.roster import Entry, Roster, merged
from rollmark.records.tables import Layout, fold, words

_SUMMARY = re.compile(
    r"(?i)(grand |sub-?|class )?(totals?|totale|totaal|average|mean|count|sum|summe|gesamt\w*|anzahl"
    r"|razem|итого|всего|合计|合計|points( possible)?|date|muted|number of|no\. of)\b"
)
_STAFF = re.compile(
    r"(?i)teach|instruct|lectur|tutor|\bta\b|assist|admin|manager|designer|observer|grader|staff"
    r"|facult|professe?or|profesor|professeur|dozent|docent|trainer|lehr|enseignant|parent|guardian"
)
_STUDENT = re.compile(r"(?i)stud|learner|teilnehmer|étudiant|estud|alumn")
_GONE = re.compile(
    r"(?i)drop|withdr[ae]w|cancel|deleted|suspended|inactive|wait.?list|de-?registered|unenrol"
    r"|abgemeldet|storniert|exmatrikuliert|warteliste|désinscrit|\bbaja\b|retirad"
)
_TEST_ACCOUNT = re.compile(r"(?i)_previewuser|^zz(demo|student)|demo\.student")
_TEST_NAMES = {"test student", "demo student", "student test", "student demo"}
_SUFFIX = re.compile(r"(Jr|Sr|II|III|IV)\.?")
_NOTHING = {"", "-", "--", "–", "—", "n/a", "#n/a", "null", "none", "(none)", "no groups"}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


def read_sheet(layout: Layout, answers: Answers) -> Roster:
    columns = find_columns(layout, answers)
    notes: list[str] = []
    entries = merged(layout.table.place, numbered_entries(layout, columns, notes))
    used = {
        "id": columns.spare_ids[:1] if columns.id is None else [columns.id],
        "name": columns.name,
        "email": [] if columns.email is None else [columns.email],
        "groups": columns.groups,
    }
    headings = {key: " + ".join(map(layout.label, at)) for key, at in used.items() if at}
    return Roster(entries, notes, headings)


def numbered_entries(
    layout: Layout, columns: Columns, notes: list[str]
) -> Iterator[tuple[int, Entry]]:
    """Each student with their row's number. What a person should know is added to `notes`."""
    rows = layout.table.rows
    id_columns = ([] if columns.id is None else [columns.id]) + columns.spare_ids
    roles, statuses, logins = (layout.find(each) for each in ("role", "status", "login"))
    ids_have_digits = _share_of_ids(layout.values(id_columns[0])[:200]) > 0.6
    name_heading = layout.headings[columns.name[0]]
    section: tuple[str, ...] = ()
    under_student = False
    for number, row in enumerate(rows[layout.first_row :], layout.first_row + 1):
        follows_student, under_student = under_student, False
        own_id = _plain(row[id_columns[0]])
        student = own_id or next(filter(None, (_plain(row[at]) for at in id_columns)), "")
        name = _name([row[at] for at in columns.name])
        if student and name and row[columns.name[0]] == name_heading != "":
            if meaning_of(row[id_columns[0]]):
                continue  # the headings again, on a new page
        if not (student and name) or (ids_have_digits and own_id and not re.search(r"\d", own_id)):
            filled = [cell for cell in row if cell]
            if filled and len(set(filled)) == 1 and _names_a_group(filled[0]):
                section = (filled[0].rstrip(":"),)
                continue
            if not filled or any(map(_SUMMARY.match, filled[:2])) or name.lower() in _TEST_NAMES:
                continue
            if not (student and name) or own_id.endswith(":"):
                if _is_half_a_student(layout, row, own_id, name, follows_student):
                    raise InputError(
                        f"{layout.table.place}, row {number}: {student or name} has no "
                        f"{'name' if student else 'id'}. Nothing was imported."
                    )
                if name or own_id:
                    notes.append(f"Row {number} is no student: {' '.join(filled)[:60]}")
                continue
        if _ROUNDED.fullmatch(student):
            raise InputError(
                f"{layout.table.place}, row {number}: a spreadsheet has rounded the id to "
                f"{student}. Export the list again, and import it without saving it in between."
            )
        under_student = True
        found = None if columns.email is None else EMAIL.search(row[columns.email])
        email = found[0] if found else None
        reason = None
        if (
            _TEST_ACCOUNT.search(f"{student} {name}")
            or any(_TEST_ACCOUNT.search(row[at]) for at in logins)
            or (not own_id and (name.lower() in _TEST_NAMES or _is_canvas_login(row, logins)))
        ):
            reason = "a test account"
        for at in roles:
            if _STAFF.search(row[at]) and not _STUDENT.search(row[at]):
                reason = row[at]
        for at in statuses:
            if _GONE.search(row[at]):
                reason = row[at]
        if reason:
            notes.append(f"Row {number}: {name} was left out ({reason}).")
            continue
        if email and email in student:
            student = email.lower()
        if not own_id:
            notes.append(f"Row {number}: {name} has no id, so {student} stands in.")
        groups = _groups(layout, columns.groups, row) if columns.groups else ()
        yield number, Entry(student, name, email, groups or section)


def _share_of_ids(cells: list[str]) -> float:
    return sum(map(is_id, cells)) / max(len(cells), 1)


def _is_canvas_login(row: list[str], logins: list[int]) -> bool:
    """Canvas names its test student in the user's language, but gives it a hash for a login."""
    return any(re.fullmatch("[0-9a-f]{40}", row[at]) for at in logins)


def _is_half_a_student(
    layout: Layout, row: list[str], student: str, name: str, follows_student: bool
) -> bool:
    """Whether a row with only an id or only a name is a student's, rather than a footer's."""
    if student:
        return bool(EMAIL.fullmatch(student)) or (is_id(student) and " " not in student)
    numbered = any(row[at].isdecimal() for at in range(len(row)) if layout.meanings[at] == "serial")
    return bool(name) and not re.search(r"[:\d]|\.\.\.|__", name) and (follows_student or numbered)


def _plain(cell: str) -> str:
    """An id without what keeps a spreadsheet from making a number of it: #, ' or ="..."."""
    if cell.startswith('="') and cell.endswith('"'):
        cell = cell[2:-1]
    cell = cell.lstrip("#' ")
    if cell.endswith(".0") and cell[:-2].isdecimal():
        return cell[:-2]
    return "" if cell.lower() in _NOTHING else cell


def _name(cells: list[str]) -> str:
    if len(cells) > 1:
        return " ".join(cell for cell in cells if cell not in ("", "-", "."))
    if "," not in cells[0] or re.search(r"[=<(\"].*,", cells[0]):
        return cells[0]
    parts = [part.strip() for part in cells[0].split(",") if part.strip()]
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    parts = [part for part in parts if part not in suffixes]
    return " ".join(parts[1:] + parts[:1] + suffixes)


def _names_a_group(cell: str) -> bool:
    parts = words(cell)
    return (
        1 < len(parts) < 6
        and "group" in map(meaning_of, parts[:2])
        and not any(_SUMMARY.match(part) for part in parts)
    )


def _groups(layout: Layout, columns: list[int], row: list[str]) -> tuple[str, ...]:
    groups = []
    for at in columns:
        # Canvas joins a student's sections with "and".
        several = r"[,;]| and (?=.*\d)" if fold(layout.headings[at]) == "section" else "[,;]"
        for group in map(str.strip, re.split(several, row[at])):
            if group.lower() not in _NOTHING:
                # Lab 1 and tutorial 1 are two groups, even where both cells say 1.
                bare = len(columns) > 1 and len(group) <= 2
                groups.append(f"{layout.headings[at]} {group}" if bare else group)
    return tuple(dict.fromkeys(groups))
