"""Whose a row is, by its print or by an order, and how many people signed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.paper.rows.head_count import head_count_warnings
from rollmark.paper.rows.roster_matching import fit_rows, match_rows
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.courses import Student
from tests.paper.classroom import ADA, BEN, lecture

NAMES = {
    "3024002": "Yusuf Adebayo Bello",
    "3024009": "Rita Iyer",
    "3024011": "Søren Müller",
    "3024020": "Li Wei",
    "3024021": "Li Wei",
    "3024030": "Ольга Иванова",
    "0024040": "Daniel Cole",
}
ROSTER = [Student(*pair) for pair in NAMES.items()]


def fits(*rows, roster=ROSTER):
    return fit_rows([row.split() for row in rows], roster)


@pytest.mark.parametrize(
    ("row", "student"),
    [
        ("3024002", "3024002"),
        ("7 3024002 Mr BELLO, Y.", "3024002"),
        ("3024002 Yusuf Bello", "3024002"),
        ("3024002 YusufAdebayo Bcllo Physics", "3024002"),
        ("Yusuf Bello", "3024002"),
        ("12 Rita lyer", "3024009"),
        ("3O24011 Sgren Miiller", "3024011"),
        ("3024021 Li Wei", "3024021"),
        ("3024030 Onbra MBaHOBa", "3024030"),
        ("24040 Daniel Cole", "0024040"),
    ],
)
def test_a_misread_letter_or_a_shorter_name_still_finds_the_student(row, student):
    assert fits(row)[0].student == student


@pytest.mark.parametrize(
    ("row", "likely"),
    [
        ("3024002 Brian Newcomer", ("3024002",)),
        ("3024002 Amina Bello", ("3024002",)),
        ("3029556 Rita Dyer", ("3024009",)),
        ("Rita Dyer", ("3024009",)),
        ("Daniela Cole", ("0024040",)),
        ("3024008 Rita Iyer", ("3024009",)),
        ("99887766554 Rita Iyer", ("3024009",)),
        ("3024002 Rita Iyer", ("3024002", "3024009")),
        ("Li Wei", ("3024020", "3024021")),
        ("3029999 Brian Newcomer", ()),
    ],
)
def test_a_row_whose_number_and_name_disagree_is_nobodys_until_someone_says(row, likely):
    (fit,) = fits(row)
    assert (fit.student, fit.likely) == (None, likely)


def test_what_every_row_says_and_numbers_of_another_kind_contradict_nobody():
    three = ["3024002", "3024009", "3024011"]
    assert [fit.student for fit in fits(*(f"{id_} Physics" for id_ in three))] == three
    phoned = (f"{NAMES[id_]} 077123456{n}" for n, id_ in enumerate(three))
    assert [fit.student for fit in fits(*phoned)] == three


def test_a_namesake_with_another_short_number_is_not_taken_for_the_student():
    roster = [Student("11", "Ada Obi"), Student("12", "Ben Roy"), Student("13", "Cy Lee")]
    found = fits("1 11 Ada Obi", "2 12 Ben Roy", "3 47 Cy Lee", roster=roster)
    assert [fit.student for fit in found] == ["11", "12", None]


@given(st.sampled_from(ROSTER), st.integers(10**6, 10**7 - 1).map(str))
def test_no_name_ties_a_row_that_has_another_number(student, number):
    (tied,) = match_rows([[number, *student.name.split()]], ROSTER)
    assert tied in (None, number)


def test_the_head_count_includes_unclear_cells_and_each_student_once(records, galleries):
    held = lecture(records).id
    rows = [(ADA, "signed"), (ADA, "unsure"), (BEN, "unsure"), (None, "signed"), (None, "blank")]
    cells = [SignatureCell((0, 0), 0, held, who, False, state, False) for who, state in rows]
    assert head_count_warnings(records, cells, 3) == []
    (warning,) = head_count_warnings(records, cells, 2)
    assert warning.startswith("3 people signed") and "counting 1 unclear cell," in warning
