"""Which columns hold the id, the name and the rest: by their headings, then by their contents."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rollmark.errors import InputError
from rollmark.importing.questions import NO_COLUMN, Answers, Question
from rollmark.importing.tables import Layout, fold

# It starts only where a word does, or a long cell would be searched again from every letter.
EMAIL = re.compile(r"(?<![^\s<>,;:])[^\s@<>,;:]+@[^\s@<>,;]+\.\w+")
_SAMPLE = 200  # cells enough to tell what a column holds
_LABELLED_NUMBER = re.compile(r"[^\W\d]{5}.* \d+")  # Moodle's "Participant 123"
_FROM_THE_REGISTRY = re.compile("sis(user)?id|idnumber|orgdefined")
_NO_NAME = re.compile(r"(?i)[\d@]|^(yes|no|true|false|[yn])$")
_NOT_AN_ID = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|\d+[.,]\d+%?|\d+:\d\d.*|\+.*")


@dataclass(frozen=True, slots=True)
class Columns:
    id: int | None  # none: the email is the id
    spare_ids: list[int]  # for a student whose id cell is empty
    name: list[int]  # in the order that they are said
    email: int | None
    groups: list[int]
    card: int | None


def find_columns(layout: Layout, answers: Answers, *, names: bool = True) -> Columns:
    """Without `names`, none are looked for: the id stands in for the name."""

    def answered(key: str) -> list[int]:
        label = answers.get(key, "")
        labels = [label] if label in layout.headings else label.split("+")
        return [layout.named(each) for each in labels] if label else []

    email = next(iter(answered("email-column") or _emails(layout)), None)
    cards = [] if answers.get("card-column") == NO_COLUMN else answered("card-column")
    ids = answered("id-column") or _ids(layout, email, cards)
    spare = [] if email is None else [email]
    spare += layout.find("login", "key")[::-1]
    if not (ids or spare or cards):
        ids = layout.find("card")[:1]  # "Card number" alone is the student's number
    if "card-column" not in answers:
        cards = [at for at in layout.find("card") if at not in ids]
    if len(cards) > 1 and names:
        raise _which(layout, "card-column", "numbers that the door's card reader types", cards)
    if not ids and not spare:
        raise _which(layout, "id-column", "student ids", _unclaimed(layout))
    taken = {*ids, email}
    return Columns(
        id=ids[0] if ids else None,
        spare_ids=spare,
        name=(answered("name-column") or _names(layout, taken)) if names else (ids or spare)[:1],
        email=email,
        groups=answered("group-column") or layout.find("group", "groups"),
        card=cards[0] if cards else None,
    )


def is_id(cell: str) -> bool:
    plain = "@" not in cell and cell.count(" ") <= 1 and len(cell) <= 40
    digits = sum(map(str.isdigit, cell))
    return plain and digits >= (3 if " " in cell else 1) and not _NOT_AN_ID.fullmatch(cell)


def _is_name(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not _NO_NAME.search(cell)


def _mostly(layout: Layout, column: int, test: Callable[[str], object]) -> bool:
    cells = layout.values(column)[:_SAMPLE]
    return sum(map(bool, map(test, cells))) > 0.6 * len(cells)


def _varied(layout: Layout, column: int, share: float) -> bool:
    cells = layout.values(column)[:_SAMPLE]
    return len(set(cells)) >= share * len(cells)


def _counts_rows(layout: Layout, column: int) -> bool:
    cells = layout.values(column)[:_SAMPLE]
    numbers = [int(cell) for cell in cells if re.fullmatch(r"[1-9]\d{0,5}", cell)]
    return numbers[:1] == [1] and all(b in (a + 1, 1) for a, b in pairwise(numbers))


def _unclaimed(layout: Layout) -> list[int]:
    """Columns with no known meaning that are filled about as far as the fullest."""
    filled = [len(layout.values(index)) for index in range(len(layout.headings))]
    fullest = max(filled, default=0)
    return [
        index
        for index, meaning in enumerate(layout.meanings)
        if meaning in (None, "student", "serial") and filled[index] > fullest / 2
    ]


def _emails(layout: Layout) -> list[int]:
    named = [at for at in layout.find("email") if any(map(EMAIL.search, layout.values(at)))]
    if len(named) > 1:  # the institution's address, before a private one
        named.sort(key=lambda at: bool(re.search("(?i)personal|priva|alt", layout.headings[at])))
    others = layout.find("login", None, "student")
    return named or [at for at in others if _mostly(layout, at, EMAIL.fullmatch)]


def _ids(layout: Layout, email: int | None, cards: list[int]) -> list[int]:
    """The id columns. Empty if the email or the login has to serve as the id."""
    counters = [at for at in layout.find("id", "key") if _counts_rows(layout, at)]
    unnamed = (
        at
        for at in _unclaimed(layout)
        if _mostly(layout, at, lambda cell: len(cell) > 3 and is_id(cell))
        and _varied(layout, at, 0.8)
        and not _counts_rows(layout, at)
    )
    named = [at for at in layout.find("id") if at not in counters]
    if any(_FROM_THE_REGISTRY.search(fold(layout.headings[at])) for at in named):
        # Beside that, "Student ID" is what Canvas and Moodle call their own row number.
        named = [at for at in named if fold(layout.headings[at]) != "studentid"]
    keys = [
        at
        for at in layout.find("key")
        if at not in counters
        and _varied(layout, at, 0.3)
        and not _mostly(layout, at, _LABELLED_NUMBER.fullmatch)
    ]
    found = [at for at in named or keys or list(unnamed) or counters if at not in cards]
    by_content: dict[tuple[str, ...], int] = {}
    for at in found:
        by_content.setdefault(tuple(layout.values(at)), at)
    distinct = list(by_content.values())
    # An unknown heading may be a phone number's, so beside an email it is asked about, unless it
    # stands before the names, where ids do.
    name = min(layout.find("name", "given", "family", "student"), default=len(layout.headings))
    guessed = found and not (named or keys or counters)
    if guessed and email is not None and found[0] > max(name, email):
        distinct.append(email)
    if len(distinct) > 1:
        raise _which(layout, "id-column", "student ids", distinct)
    return distinct


def _names(layout: Layout, taken: set[int | None]) -> list[int]:
    def first(*meanings: str) -> list[int]:
        return [at for at in layout.find(*meanings) if at not in taken][:1]

    given, family, whole = first("given"), first("family"), first("name")
    students = [at for at in first("student") if not _mostly(layout, at, is_id)]
    if not (given and family):
        if whole and (given or family) and not _contains(layout, whole[0], (given + family)[0]):
            # "Name" is the family name beside "Vorname"; "Nombre" the given beside "Apellidos".
            given, family = given or whole, family or whole
        elif whole or students:
            return whole or students
    given = given or (first("short name") if family else [])  # "Surname" beside "Initials"
    known = given + first("particle") + family + first("second family")
    if given and family:
        return known
    likely = [
        at
        for at in _unclaimed(layout)
        if at not in taken and _mostly(layout, at, _is_name) and _varied(layout, at, 0.5)
    ]
    if given or family:  # the other half may be under a heading that is not known here
        wholes = [[*known, at] if given else [at, *known] for at in likely]
        if wholes:
            raise _which(layout, "name-column", "names, given name first", [*wholes, known])
        return known
    if len(likely) == 1:
        return likely
    if len(likely) > 1:
        a, b = likely[:2]
        raise _which(layout, "name-column", "names, given name first", [[a, b], [b, a], *likely])
    raise InputError(f"{layout.table.place} has no column of students' names.")


def _contains(layout: Layout, whole: int, part: int) -> bool:
    rows = layout.table.rows[layout.first_row :][:_SAMPLE]
    inside = [row[part] in row[whole] for row in rows if row[part]]
    return sum(inside) > len(inside) / 2


def _which(
    layout: Layout, key: str, what: str, choices: Iterable[int | Sequence[int]]
) -> InputError:
    options = {}
    for choice in choices:
        columns = [choice] if isinstance(choice, int) else choice
        options["+".join(map(layout.label, columns))] = layout.example(*columns)
    if not options:
        return InputError(f"{layout.table.place} has no column of {what} or email addresses.")
    return Question(key, f"{layout.table.place}: which column holds the {what}?", options)
