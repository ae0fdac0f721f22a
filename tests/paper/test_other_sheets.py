import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.errors import SampleError
from rollmark.paper.cells.contents import Content
from rollmark.paper.cells.extraction import lift_ink
from rollmark.paper.cells.inspection import inspect_page
from rollmark.paper.cells.sheet import Sheet, SignatureColumn
from rollmark.paper.rows.ocr import NoOcrError
from rollmark.paper.rows.reading import Directions, Reader, WhichLecturesError
from rollmark.paper.rows.roster_matching import match_rows
from rollmark.paper.table.finding import Table
from rollmark.records.courses import Student
from tests.factories import operator
from tests.paper.classroom import ADA, BEN, IDS, NAMES, invented, lecture, photo
from training.sheets import layouts

ROSTER = [Student(*pair) for pair in NAMES.items()]


@pytest.mark.parametrize(("turns", "layout"), list(enumerate(layouts.TUNED_ON + layouts.HELD_OUT)))
def test_signature_columns_are_found_any_way_up(turns, layout):
    sheet = invented(layout, turns)
    found = inspect_page(np.rot90(photo(sheet.page), turns).copy()).columns
    assert [len(column.states) for column in found] == [len(column) for column in sheet.columns]
    signed = np.array([column.states for column in found]) == "signed"
    assert (signed == (np.array(sheet.columns) == Content.SIGNATURE)).mean() > 0.8


@pytest.mark.parametrize(
    "picture",
    [
        np.full((900, 700, 3), 240, np.uint8),
        np.random.default_rng(0).integers(0, 256, (900, 700, 3), np.uint8),
        np.zeros((3, 4000, 3), np.uint8),
    ],
    ids=["empty", "noise", "sliver"],
)
def test_a_picture_with_no_table_is_refused(picture):
    with pytest.raises(SampleError):
        inspect_page(picture)


def test_rows_are_tied_by_their_print_or_else_by_roster_order(records, galleries, monkeypatch):
    backwards = invented(layouts.six_rows, 3, ids=IDS[::-1], names=list(NAMES.values())[::-1])
    sheet = inspect_page(photo(backwards.page))

    def students(**directions):
        told = Directions(course="CS101", lectures=[lecture(records).id], **directions)
        return [
            entry.student
            for entry in Reader(operator(galleries.records), galleries, told).read(sheet).cells
        ]

    assert students() == IDS[::-1]
    with pytest.raises(WhichLecturesError):
        Reader(operator(galleries.records), galleries, Directions()).read(sheet)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(NoOcrError):
        students()
    assert students(roster_order=True) == IDS


def test_each_half_of_a_mirrored_sheet_has_its_own_names():
    left, right = inspect_page(photo(invented(layouts.mirrored, 2).page)).columns
    assert max(left.names) < left.place < right.place < min(right.names)


@pytest.mark.parametrize(
    ("rows", "tied"),
    [
        (["1 2O26OO1l Mr Ada Obi"], [ADA]),
        (["2026 0027"], [BEN]),
        (["LINDQVIST Benedlkt"], [BEN]),
        (["20260027 Ada Obi"], [None]),
        (["20260011", "20260011"], [None, None]),
        (["20260012 Someone Else", ""], [None, None]),
    ],
)
def test_a_row_is_tied_only_when_nothing_speaks_against_it(rows, tied):
    assert match_rows([row.split() for row in rows], ROSTER) == tied


@given(
    st.lists(
        st.lists(st.sampled_from([*IDS, "Ada", "Obi", "Farah"]) | st.text(max_size=6), max_size=4)
    )
)
def test_no_student_is_ever_tied_to_two_rows(rows):
    tied = [student for student in match_rows(rows, ROSTER) if student]
    assert len(tied) == len(set(tied))


def test_a_spilled_stroke_stays_whole_with_its_row_and_the_rule_goes():
    picture = np.full((300, 500, 3), 240, np.uint8)
    xs, ys = [20, 480], [40, 140, 240]
    for y in ys:
        cv2.line(picture, (20, y), (480, y), (30, 30, 30), 2)
    blue = (160, 60, 30)
    cv2.polylines(
        picture,
        [np.array([(100, 110), (130, 60), (160, 110), (190, 60), (200, 175)])],
        False,
        blue,
        3,
    )
    cv2.circle(picture, (330, 190), 30, blue, 3)
    table = Table(picture, xs, ys, np.ones((2, 2), bool), np.ones((3, 1), bool))
    inks = lift_ink(
        Sheet(
            table, [0, 1], [SignatureColumn(0, np.eye(len(Content))[[Content.SIGNATURE] * 2], ())]
        )
    )
    for place, size in (((0, 0), (105, 120)), ((0, 1), (65, 65))):
        count, _, boxes, _ = cv2.connectedComponentsWithStats((inks[place] < 150).view(np.uint8))
        assert count == 2, "one unbroken stroke"
        assert tuple(boxes[1, 2:4]) == pytest.approx(size, abs=4)
