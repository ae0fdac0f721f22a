"""When the office wants to hear of a student, and which such cases it has dealt with."""

from dataclasses import astuple, dataclass
from datetime import date

from rollmark.errors import InputError
from rollmark.records.database import Records

MAX_IN_A_ROW = 1000


@dataclass(frozen=True, slots=True)
class Threshold:
    tag: str = ""  # of the students whom it is for; empty: everybody
    rate: float | None = None  # crossed below this; None: not watched
    missed_in_a_row: int | None = None  # crossed at this many; None: not watched

    def __str__(self) -> str:
        rate = self.rate and f"a rate below {self.rate * 100:g}%"
        run = self.missed_in_a_row and f"{self.missed_in_a_row} missed in a row"
        return " or ".join(each for each in (rate, run) if each) or "nothing"


DEFAULT = Threshold("", 0.8, 3)  # a new course's required share; a week of one course


def list_thresholds(records: Records) -> list[Threshold]:
    """Everybody's, then those for tags."""
    stored = {
        row[0]: Threshold(*row) for row in records.rows("SELECT * FROM thresholds ORDER BY 1")
    }
    everybody = stored.pop("", DEFAULT)
    return [everybody, *(each for each in stored.values() if each != Threshold(each.tag))]


def save_threshold(records: Records, threshold: Threshold) -> None:
    """One that watches nothing is as good as removed."""
    if threshold.rate is not None and not 0 < threshold.rate <= 1:
        raise InputError("A threshold's rate is above 0 and at most 100%.")
    if threshold.missed_in_a_row is not None and not 0 < threshold.missed_in_a_row <= MAX_IN_A_ROW:
        raise InputError(f"A threshold is 1 to {MAX_IN_A_ROW:,} absences in a row.")
    with records.writing() as sql:
        sql.execute(
            """INSERT INTO thresholds VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET
                rate = excluded.rate, missed_in_a_row = excluded.missed_in_a_row""",
            astuple(threshold),
        )


def noted_crossings(records: Records) -> dict[str, date]:
    """The day of each student's latest crossing that has been dealt with."""
    rows = records.rows("SELECT student, max(crossed_on) FROM noted_crossings GROUP BY 1")
    return {student: date.fromisoformat(day) for student, day in rows}


def note_crossing(records: Records, student: str, day: date) -> bool:
    """False if it had been noted already."""
    with records.writing() as sql:
        insert = "INSERT OR IGNORE INTO noted_crossings VALUES (?, ?)"
        return bool(sql.execute(insert, [student, day.isoformat()]).rowcount)
