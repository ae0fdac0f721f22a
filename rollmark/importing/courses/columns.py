"""Which columns name each row's course, that course's title, and its lecturers."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from rollmark.importing.courses.catalogue import Catalogue, code_key, is_code, names_in
from rollmark.importing.questions import NO_COLUMN, Answers, Question
from rollmark.importing.tables import Layout, fold, vocabulary
from rollmark.importing.tables.headings import MAX_HEADING

_KINDS = vocabulary(
    {
        "code": """course code, course codes, course id, course no, course number, course ref,
            course short name, course identifier, sis course id, course sis id, module code,
            module codes, module id, module no, module number, module ref, mod code, unit code,
            unit id, subject code, subject id, paper code, catalog nbr, catalog no, catalog number,
            catalogue number, crse, crse numb, kursnummer, kurs nr, kurs id, kurscode, kurskürzel,
            modulnummer, modul nr, modulcode, modulkürzel, veranstaltungsnummer, lv nr, lv nummer,
            code cours, code du cours, code module, code ue, code matière, sigle,
            código asignatura, código de asignatura, código de la asignatura, código curso,
            código de curso, código del curso, código da disciplina, código disciplina,
            codice corso, codice insegnamento, vakcode, cursuscode, kurskod, emnekode, kurssikoodi,
            kod przedmiotu, ders kodu, kode mata kuliah, kode mk, mã học phần, mã môn học,
            код курса, код дисциплины, رمز المقرر, 课程代码, 课程编号, 课程号, 課程代碼, 科目コード,
            과목코드""",
        "course": """course, courses, module, modules, enrolled course, enrolled courses,
            enrolled modules, course unit, course offering, kurs, kurse, modul, lehrveranstaltung,
            cours, ue, matière, asignatura, asignaturas, materia, disciplina, unidade curricular,
            corso, insegnamento, vak, cursus, emne, kurssi, przedmiot, předmět, ders, mata kuliah,
            học phần, môn học, дисциплина, предмет, المقرر, 课程, 課程, 科目, 과목""",
        # As often something else: a year group, an event's title, a chapter.
        "maybe": """subject, subj, subjects, subject area, class, classes, class code, class id,
            class name, unit, units, paper, fach, veranstaltung, curso, курс""",
        "title": """course name, course title, course full name, course long name, module name,
            module title, unit name, unit title, subject name, subject title, paper title,
            kursname, kurstitel, modulname, modultitel, modulbezeichnung, nom du cours,
            intitulé du cours, nombre del curso, nombre de la asignatura, nombre asignatura,
            nome da disciplina, nome corso, vaknaam, cursusnaam, kursnamn, nazwa przedmiotu,
            ders adı, название курса, 课程名称, 課程名稱, 科目名, 과목명""",
        "lecturer": """lecturer, lecturers, instructor, instructors, primary instructor, teacher,
            teachers, professor, taught by, staff, staff member, teaching staff, allocated staff,
            course leader, module leader, unit leader, module lead, course lecturer,
            module lecturer, course instructor, convenor, convener, module convenor,
            course convenor, course coordinator, module coordinator, unit coordinator, dozent,
            dozentin, dozent in, dozenten, lehrperson, lehrende, enseignant, enseignants,
            professeur, profesor, profesora, docente, docent, lärare, prowadzący, öğretim üyesi,
            dosen, giảng viên, преподаватель, 教师, 任课教师, 担当教員, 교수""",
    }
)
_OF_A_PERSON = re.compile(r"s?(fullname|username|name|emailaddress|email|login|account|id)s?$")
_SUBJECTS = ("subject", "subj", "subjectarea", "subjectcode")
_SAMPLE = 200


@dataclass(frozen=True, slots=True)
class CourseColumns:
    courses: list[int] = field(default_factory=list)  # several, as "Course 1" and "Course 2"
    subject: int | None = None  # the letters of a code whose number stands alone
    title: int | None = None


@lru_cache(maxsize=4096)
def kind_of(heading: str) -> str | None:
    stem = fold(re.sub(r"[(\[].*", "", heading[:MAX_HEADING])).rstrip("0123456789")
    if _KINDS.get(_OF_A_PERSON.sub("", stem)) == "lecturer":
        return "lecturer"
    return _KINDS.get(stem)


def lecturer_columns(layout: Layout, answers: Answers) -> list[int]:
    if (label := answers.get("lecturer-column")) is None:
        return _of_kind(layout, "lecturer")
    return [] if label == NO_COLUMN else [layout.named(label)]


def course_columns(layout: Layout, catalogue: Catalogue, answers: Answers) -> CourseColumns:
    titles = _of_kind(layout, "title")
    if (label := answers.get("course-column")) == NO_COLUMN:
        return CourseColumns()
    if label:
        *letters, last = map(
            layout.named, [label] if label in layout.headings else label.split("+")
        )
        return CourseColumns([last], _first(letters), _first([at for at in titles if at != last]))
    named = _of_kind(layout, "code") + _of_kind(layout, "course")
    subjects = [at for at, heading in enumerate(layout.headings) if fold(heading) in _SUBJECTS]
    subject = _first([at for at in subjects if _all_match(layout, at, r"[^\W\d_]{2,8}")])
    numbers = [at for at in named if _all_match(layout, at, r"\d{2,4}\w?")]
    if subject is not None and numbers:
        return CourseColumns(numbers[-1:], subject, _first(titles))
    maybe = [at for at in _of_kind(layout, "maybe") if _tells_courses_apart(layout, at, catalogue)]
    tiers = (
        [at for at in named + maybe if _names_the_wanted(layout, at, catalogue)],
        [at for at in named if _holds_codes(layout, at)],
        [at for at in maybe if _holds_codes(layout, at)],
        _of_kind(layout, "code"),
        named,
        titles,
        maybe,
    )
    if not (found := next(filter(None, tiers), None)):
        return CourseColumns()
    series = [at for at in named + maybe if _stem(layout, at) == _stem(layout, found[0])]
    rivals = [at for at in found[1:] if at not in series and not _agree(layout, at, found[0])]
    if rivals:
        options = {layout.label(at): layout.example(at) for at in (found[0], *rivals)}
        question = f"{layout.table.place}: which column holds the courses?"
        raise Question("course-column", question, options)
    if len(series) > 1:
        return CourseColumns(series)
    worded = [at for at in _of_kind(layout, "course") if not _holds_codes(layout, at)]
    titles += [at for at in worded if _agree(layout, at, found[0])]
    return CourseColumns(found[:1], None, _first([at for at in titles if at != found[0]]))


def _of_kind(layout: Layout, kind: str) -> list[int]:
    return [at for at, h in enumerate(layout.headings) if kind_of(h) == kind and layout.values(at)]


def _first(columns: list[int]) -> int | None:
    return columns[0] if columns else None


def _stem(layout: Layout, column: int) -> str:
    return fold(layout.headings[column]).rstrip("0123456789")


def _cells(layout: Layout, column: int) -> list[str]:
    """Each once, without the headings that a printed list repeats."""
    cells = dict.fromkeys(layout.values(column))
    return [cell for cell in cells if cell != layout.headings[column] and len(cell) <= 1000]


def _all_match(layout: Layout, column: int, pattern: str) -> bool:
    cells = _cells(layout, column)[:_SAMPLE]
    return bool(cells) and all(re.fullmatch(pattern, cell) for cell in cells)


def _codes(layout: Layout, column: int) -> list[str]:
    cells = _cells(layout, column)[:_SAMPLE]
    return [code for cell in cells for code, _ in names_in(cell) if is_code(code)]


def _holds_codes(layout: Layout, column: int) -> bool:
    return len(_codes(layout, column)) > len(_cells(layout, column)[:_SAMPLE]) / 2


def _names_the_wanted(layout: Layout, column: int, catalogue: Catalogue) -> bool:
    wanted = code_key(catalogue.only)
    return bool(wanted) and wanted in map(code_key, _cells(layout, column))


def _tells_courses_apart(layout: Layout, column: int, catalogue: Catalogue) -> bool:
    """Whether a column whose heading proves nothing is one of courses all the same."""
    codes = {code for code in _codes(layout, column) if re.search(r"\d{3}", code)}
    courses = codes | set(filter(None, map(catalogue.find, _cells(layout, column)[:_SAMPLE])))
    if catalogue.only:
        return len(courses) > 1 or _names_the_wanted(layout, column, catalogue)
    return bool(courses) or _holds_codes(layout, column)


def _agree(layout: Layout, one: int, other: int) -> bool:
    """Whether two columns part the rows in the same way, as a code and its title do."""
    body = layout.table.rows[layout.first_row :]
    pairs = {(row[one], row[other]) for row in body if row[one] and row[other]}
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
