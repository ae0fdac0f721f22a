"""Students' own records as PDF, each beginning on a new page."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from rollmark.accounts.actor import Actor
from rollmark.enrollment.own_record import CourseRecord, OwnRecord, show_records
from rollmark.errors import InputError
from rollmark.paper.printing.fonts import INSTALL
from rollmark.paper.printing.pdf import LATIN, Document, SheetsPdf
from rollmark.records.courses import Student
from rollmark.reports.register import rounded

MOST_STUDENTS = 2_000
LEFT_MM, WIDTH_MM, TOP_MM, BOTTOM_MM = 15, 180, 38, 278
COLUMNS, LINE_MM = 3, 4.2
FOOTER = (
    "The rate is the lectures attended, on time or late, out of those attended or missed. Excused "
    "and cancelled lectures, and those where attendance was not taken, do not count. If anything "
    "is wrong, tell your lecturer."
)


def print_records(actor: Actor, students: Sequence[Student], term: str = "") -> SheetsPdf:
    if len(students) > MOST_STUDENTS:
        raise InputError(
            f"That is {len(students):,} students. Print at most {MOST_STUDENTS:,} at once, "
            "by course or by tag."
        )
    found, site = show_records(actor, students, term), actor.records.settings.site
    today = datetime.fromtimestamp(actor.records.now(), site.zone)
    parts = "Attendance record", found[0].period.term, site.name, f"as of {today.day} {today:%B %Y}"
    about = " · ".join(filter(None, parts))
    courses = {each.course for record in found for each in record.courses}
    texts = [*(s.name + s.id for s in students), *(c.id + c.title for c in courses)]
    document = _Records("".join([LATIN, about, *texts]))
    document.set_title("Attendance records")
    for record in found:
        document.record(record, about, site.zone)
    only = students[0].id if len(students) == 1 else None
    actor.audit("printed students' own records", student=only, detail=f"students: {len(students)}")
    missing = "".join(sorted(document.unprintable))[:20]
    warning = f"No installed font has {missing}, so some names have gaps. {INSTALL}" * bool(missing)
    return SheetsPdf(bytes(document.output()), document.pages_count, warning)


class _Records(Document):
    def record(self, record: OwnRecord, about: str, zone: tzinfo) -> None:
        y = self._begin(record.student, about)
        if not record.courses:
            self._fitted(LEFT_MM, y, WIDTH_MM, 6, "There are no lectures for these dates.", (10,))
        for course in record.courses:
            lines = [
                (f"{datetime.fromtimestamp(each.starts_at, zone):%a %d %b %Y %H:%M}", status)
                for each, status in course.lectures
            ]
            while True:
                if y + 9 + 3 * LINE_MM > BOTTOM_MM:
                    y = self._begin(record.student, about)
                y = self._heading(course, y)
                fitting = COLUMNS * int((BOTTOM_MM - y) / LINE_MM)
                y = self._lectures(lines[:fitting], y)
                if not (lines := lines[fitting:]):
                    break

    def _begin(self, student: Student, about: str) -> float:
        self.set_auto_page_break(False)
        self.add_page()
        self._fitted(LEFT_MM, 15, WIDTH_MM, 8, student.name, (17, 12, 9))
        self._fitted(LEFT_MM, 24, WIDTH_MM, 9, f"{student.id} · {about}", (10, 8))
        self._fitted(LEFT_MM, BOTTOM_MM + 3, WIDTH_MM, 8, FOOTER, (7.5,))
        return TOP_MM

    def _heading(self, record: CourseRecord, y: float) -> float:
        course, tally = record.course, record.tally
        rate = "No rate yet"
        if tally.rate is not None:
            rate = f"{rounded(tally.rate) * 100:g}% ({tally.attended} of {tally.counted})"
        rate += f", below the {course.required_share * 100:g}% required" * record.below
        self._fitted(LEFT_MM, y, 105, 5, f"{course.id} {course.title}", (11, 8))
        self._prepared(rate, 10)
        self.text(LEFT_MM + WIDTH_MM - self.get_string_width(rate), y + 3.6, rate)
        self.line(LEFT_MM, y + 5.6, LEFT_MM + WIDTH_MM, y + 5.6)
        return y + 6.5

    def _lectures(self, lines: Sequence[tuple[str, str]], y: float) -> float:
        """Down each column in turn. An absence is boxed, to be found at a glance."""
        self._prepared("", 8)
        rows = -(-len(lines) // COLUMNS)
        for n, (when, status) in enumerate(lines):
            column, row = divmod(n, rows)
            x, base = LEFT_MM + column * WIDTH_MM / COLUMNS, y + (row + 0.8) * LINE_MM
            self.text(x, base, when)
            self.text(x + 34.5, base, status.capitalize())
            if status == "absent":
                self.rect(x + 33.5, base - 2.9, 11.5, 3.8)
        return y + rows * LINE_MM + 5
