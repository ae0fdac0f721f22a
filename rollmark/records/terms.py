"""The site's terms and holidays. A lecture belongs to the term of the day on which it starts."""

from dataclasses import dataclass

from rollmark.errors import InputError, NotFoundError
from rollmark.records.courses import folded_code
from rollmark.records.database import Records
from rollmark.records.days import Days, start_of, today
from rollmark.records.entries import derived_id

EVERY_TERM = "all"  # in place of a name, it asks for all dates
MAX_NAME = 80
MAX_DAYS = 550  # of a term or a holiday: the longest real term is a year


@dataclass(frozen=True, slots=True)
class _NamedDays:
    name: str
    days: Days

    def as_json(self) -> dict[str, object]:
        return {"name": self.name, **self.days.as_json()}


class Term(_NamedDays):
    @property
    def id(self) -> str:
        return derived_id("term", folded_code(self.name))


class Holiday(_NamedDays):
    @property
    def id(self) -> str:
        return derived_id("holiday", *self.days.iso)


def list_terms(records: Records) -> list[Term]:
    """Earliest first."""
    return [Term(*each) for each in _standing(records, "terms")]


def find_term(records: Records, name: str) -> Term | None:
    """In whatever case it was typed."""
    wanted = folded_code(name.strip())
    return next((each for each in list_terms(records) if folded_code(each.name) == wanted), None)


def get_term(records: Records, name: str) -> Term:
    if found := find_term(records, name):
        return found
    names = ", ".join(each.name for each in list_terms(records))
    raise NotFoundError(
        f"There is no term {name}. " + (f"There are: {names}." if names else "None has been added.")
    )


def current_term(records: Records) -> Term | None:
    """The last to have begun, so it lasts through the break after it. None until one has."""
    day = today(records)
    return next((each for each in reversed(list_terms(records)) if each.days.first <= day), None)


def courses_ended_before(records: Records, term: Term) -> set[str]:
    """Those that have lectures, and none in that term or later."""
    sql = "SELECT course FROM lectures GROUP BY course HAVING max(starts_at) < ?"
    begins = start_of(term.days.first, records.settings.site.zone)
    return {course for (course,) in records.rows(sql, [begins])}


def save_term(records: Records, term: Term) -> None:
    """Adds it, or gives the term of that name these days."""
    if term.name.lower() == EVERY_TERM:
        raise InputError(f"“{term.name}” stands for every term. Choose another name.")
    with records.writing():
        for other in list_terms(records):
            if other.id != term.id and other.days.overlaps(term.days):
                raise InputError(f"{term.name} would overlap {other.name}, {other.days}.")
        _save(records, "terms", term)


def remove_term(records: Records, term: Term) -> None:
    _remove(records, "terms", term.id)


def list_holidays(records: Records) -> list[Holiday]:
    """Earliest first."""
    return [Holiday(*each) for each in _standing(records, "holidays")]


def save_holiday(records: Records, holiday: Holiday) -> None:
    _save(records, "holidays", holiday)


def remove_holiday(records: Records, holiday: Holiday) -> None:
    _remove(records, "holidays", holiday.id)


def _standing(records: Records, table: str) -> list[tuple[str, Days]]:
    rows = records.rows(
        f"SELECT name, first_day, last_day FROM {table} WHERE NOT removed ORDER BY first_day, id"
    )
    return [(name, Days.stored(first, last)) for name, first, last in rows]


def _save(records: Records, table: str, named: Term | Holiday) -> None:
    name = named.name
    if not (0 < len(name) <= MAX_NAME and name.isprintable() and name == name.strip()):
        raise InputError(f"A name has 1 to {MAX_NAME} characters, with no space at either end.")
    if len(named.days) > MAX_DAYS:
        raise InputError(f"{name} would last more than {MAX_DAYS} days. Check the years.")
    with records.writing() as sql:
        sql.execute(
            f"""INSERT INTO {table} VALUES (?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET removed = 0,
                name = excluded.name, first_day = excluded.first_day,
                last_day = excluded.last_day""",
            [named.id, name, *named.days.iso],
        )


def _remove(records: Records, table: str, id_: str) -> None:
    with records.writing() as sql:
        sql.execute(f"UPDATE {table} SET removed = 1 WHERE id = ?", [id_])
