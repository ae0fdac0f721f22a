"""What the office knows of students beyond their courses, such as `visa` or `programme`."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

from rollmark.errors import InputError, NotFoundError
from rollmark.records.database import IN_LIST, Records, as_list

MAX_NAME = 60
MAX_VALUE = 200
# A column such as "Visa" says this of the students who have none.
_NO = frozenset({"no", "n", "false", "0", "none", "-", "n/a"})

Tags = Mapping[str, str]  # each name with its value


def tag_name(text: str) -> str:
    """As it is stored: in lower case, with single spaces."""
    name = _folded(text)
    if not (0 < len(name) <= MAX_NAME and name.isprintable()) or "=" in name:
        raise InputError(f"A tag's name has 1 to {MAX_NAME} characters, and no = sign.")
    return name


def save_tags(records: Records, tags: Mapping[str, Tags]) -> int:
    """By student. An empty value takes a tag off, and others stay. Returns how many changed."""
    rows = [
        {"student": student, "name": tag_name(name), "value": " ".join(value.split())}
        for student, theirs in tags.items()
        for name, value in theirs.items()
    ]
    if any(len(row["value"]) > MAX_VALUE for row in rows):
        raise InputError(f"A tag's value has at most {MAX_VALUE} characters.")
    with records.writing() as sql:
        return sql.executemany(
            """INSERT INTO tags SELECT :student, :name, :value WHERE :value != coalesce(
                (SELECT value FROM tags WHERE student = :student AND name = :name), '')
            ON CONFLICT DO UPDATE SET value = excluded.value""",
            rows,
        ).rowcount


def tags_of(records: Records, students: Iterable[str] | None = None) -> dict[str, dict[str, str]]:
    """By student, of those who have any. By default everybody's."""
    among, values = (
        ("", []) if students is None else (f"AND student {IN_LIST}", [as_list(students)])
    )
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for student, name, value in records.rows(
        f"SELECT student, name, value FROM tags WHERE value != '' {among} ORDER BY 1, 2", values
    ):
        found[student][name] = value
    return dict(found)


def tags_in_use(records: Records) -> list[tuple[str, str]]:
    """Each name and value that some student has, in order."""
    sql = "SELECT DISTINCT name, value FROM tags WHERE value != '' ORDER BY 1, 2"
    return [(name, value) for name, value in records.rows(sql)]


def folded_tag(tag: str) -> str:
    """One spelling for a tag as people ask for it, such as `programme=physics`."""
    return "=".join(map(_folded, tag.split("=", 1)))


def tagged(records: Records, tag: str) -> set[str]:
    """The students with `NAME=VALUE`; or with a word as a value, or as a name that is not a no."""
    wanted = folded_tag(tag)
    matching = [
        f"{name}={value}"
        for name, value in tags_in_use(records)
        if wanted in (f"{name}={_folded(value)}", _folded(value))
        or (wanted == name and _folded(value) not in _NO)
    ]
    sql = f"SELECT student FROM tags WHERE name || '=' || value {IN_LIST}"
    return {student for (student,) in records.rows(sql, [as_list(matching)])}


def require_tag(records: Records, tag: str) -> None:
    """A mistyped tag must not look like a group in which nobody is at risk."""
    wanted, in_use = folded_tag(tag), tags_in_use(records)
    if not any(wanted in (n, _folded(v), f"{n}={_folded(v)}") for n, v in in_use):
        names = ", ".join(sorted({name for name, _ in in_use})) or "none"
        raise NotFoundError(f"No student has the tag {tag}. The tags in use are: {names}.")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
