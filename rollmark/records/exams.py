"""The exams of a course and their sealed scripts."""

from dataclasses import dataclass

from rollmark.errors import InputError, NotFoundError
from rollmark.records.database import Records
from rollmark.records.templates import label

MAX_NAME = 80


@dataclass(frozen=True, slots=True)
class Exam:
    course: str
    name: str

    def __post_init__(self) -> None:
        if not (
            0 < len(self.name.strip()) <= len(self.name) <= MAX_NAME and self.name.isprintable()
        ):
            raise InputError(f"An exam's name has 1 to {MAX_NAME} characters.")

    def label(self, student: str) -> str:
        return f"script of {student} in {self.name}, {self.course}"


@dataclass(frozen=True, slots=True)
class ExamSummary:
    name: str
    scripts: int
    at: float


@dataclass(frozen=True, slots=True)
class StoredScript:
    student: str
    model: str
    problem: str
    script: bytes | None
    reference: str | None = None  # the enrolment of the handwriting that it was checked against
    at: float = 0  # when it was checked; `save_script` fills it in


def checked_exams(records: Records, course: str) -> list[ExamSummary]:
    """The latest first."""
    sql = """SELECT exam, count(*), max(at) FROM exam_scripts
        WHERE course = ? GROUP BY exam ORDER BY 3 DESC"""
    return [ExamSummary(*row) for row in records.rows(sql, [course])]


def fingerprints(records: Records, exam: Exam) -> dict[str, str]:
    sql = "SELECT student, fingerprint FROM exam_scripts WHERE course = ? AND exam = ?"
    return {row[0]: row[1] for row in records.rows(sql, [exam.course, exam.name])}


def save_script(records: Records, exam: Exam, stored: StoredScript, fingerprint: str) -> None:
    sealed = stored.script and records.key.seal(stored.script, exam.label(stored.student))
    place = exam.course, exam.name, stored.student
    with records.writing() as sql:
        # Not OR REPLACE, whose deletion would fire no trigger.
        sql.execute("DELETE FROM exam_scripts WHERE (course, exam, student) = (?, ?, ?)", place)
        sql.execute(
            "INSERT INTO exam_scripts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                *place,
                fingerprint,
                stored.model,
                records.now(),
                stored.problem,
                sealed,
                stored.reference,
            ],
        )


def open_scripts(records: Records, exam: Exam, only: str | None = None) -> list[StoredScript]:
    """All of an exam's, which must exist; or `only` this student's, if they have one."""
    rows = records.rows(
        """SELECT student, model, problem, sealed, reference, at FROM exam_scripts
        WHERE course = ? AND exam = ? AND student = coalesce(?, student)""",
        [exam.course, exam.name, only],
    )
    if not (rows or only):
        raise _missing(exam)
    return [
        StoredScript(s, model, problem, sealed and records.key.open(sealed, exam.label(s)), *rest)
        for s, model, problem, sealed, *rest in rows
    ]


def open_replaced_reference(records: Records, enrolment: str) -> tuple[str, bytes] | None:
    """Its model and its bytes."""
    sql = "SELECT student, model, sealed FROM exam_references WHERE enrolment = ?"
    for student, model, sealed in records.rows(sql, [enrolment]):
        return model, records.key.open(sealed, label(student, "handwriting"))
    return None


def erase_scripts(records: Records, student: str) -> None:
    """With them go the replaced references that they were checked against."""
    with records.writing() as sql:
        sql.execute("DELETE FROM exam_scripts WHERE student = ?", [student])


def delete_scripts(records: Records, exam: Exam) -> None:
    with records.writing() as sql:
        delete = "DELETE FROM exam_scripts WHERE course = ? AND exam = ?"
        if not sql.execute(delete, [exam.course, exam.name]).rowcount:
            raise _missing(exam)


def _missing(exam: Exam) -> NotFoundError:
    return NotFoundError(f"{exam.course} has no checked exam called {exam.name}.")
