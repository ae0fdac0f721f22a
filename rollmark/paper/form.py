"""Where everything stands on Rollmark's own A4 pages, in millimetres, for printing and reading."""

import re
from dataclasses import dataclass
from typing import Literal, Self

Kind = Literal["sign-in", "enrolment"]

WIDTH, HEIGHT = 210, 297
MARKER_SIDE = 10
# The top left corner of each ArUco marker, by its id.
MARKERS = {17: (10, 10), 23: (190, 10), 31: (190, 277), 42: (10, 277)}
NOTICE_MARKERS = {8: (10, 10), 36: (190, 10)}  # on each page of the enrolment notice
CODE_SIDE = 19
CODES = ((166, 10), (25, 268))  # twice, so that glare or a thumb on one does no harm
CONSENT_SIDE = 6
_CODE = re.compile(r"RM1([SE])([0-9]{2})([0-9A-F]{12})")


@dataclass(frozen=True, slots=True)
class Form:
    xs: tuple[float, ...]
    top: float  # of the first body row
    row_height: float
    students: int  # on a full page
    signed: dict[int, int]  # each signature column, and the column that names its rows

    def ys(self, rows: int) -> list[float]:
        return [self.top + row * self.row_height for row in range(rows + 1)]


# Two lists side by side leave each signature twice the height that one list would.
SIGN_IN = Form((10, 50, 105, 145, 200), 38, 15, 30, {1: 0, 3: 2})
SIGN_IN_ROWS = 15
# Each student has two rows: the name and the consent box on the left, and six signatures.
ENROLMENT = Form((10, 53, 102, 151, 200), 53, 15, 7, {1: 0, 2: 0, 3: 0})
FORMS: dict[Kind, Form] = {"sign-in": SIGN_IN, "enrolment": ENROLMENT}


@dataclass(frozen=True, slots=True)
class PageCode:
    """What a page's QR code says. It names nobody: the database knows who is on the page."""

    kind: Kind
    students: int
    page: str

    def __str__(self) -> str:
        return f"RM1{self.kind[0].upper()}{self.students:02}{self.page}"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (found := _CODE.fullmatch(text)):
            return None
        kind: Kind = "sign-in" if found[1] == "S" else "enrolment"
        return (
            cls(kind, int(found[2]), found[3])
            if 0 < int(found[2]) <= FORMS[kind].students
            else None
        )

    @property
    def rows(self) -> int:
        return SIGN_IN_ROWS if self.kind == "sign-in" else 2 * ENROLMENT.students

    def rows_used(self, column: int) -> int:
        """Of the signature column at this place from the left."""
        if self.kind == "enrolment":
            return 2 * self.students
        return min(max(self.students - column * SIGN_IN_ROWS, 0), SIGN_IN_ROWS)


def consent_box(cell_left: float, cell_top: float) -> tuple[float, float]:
    """Its top left corner, in the cell below a student's name."""
    return cell_left + 3, cell_top + (ENROLMENT.row_height - CONSENT_SIDE) / 2
