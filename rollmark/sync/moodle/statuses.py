"""Which of a register's cells go to Moodle, by its web service or in a file."""

from rollmark.records.database import Records
from rollmark.records.marks import current_mark
from rollmark.reports.owing import Column

BEST_FIRST = ("present", "late", "excused", "absent")


def status_to_send(records: Records, column: Column, student: str) -> str | None:
    """Leave goes only where it takes an absence's place, as Moodle gives fewer points for it."""
    status = column.standing(student)
    owes_nothing_yet = status == "excused" and column.unmarked != "absent"
    if owes_nothing_yet and not current_mark(records, column.lecture.id, student):
        return None
    return status if status in BEST_FIRST else None
