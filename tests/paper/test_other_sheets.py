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
from tests.paper.classroom import ADA, BEN, IDS, NAMES, enrol_on_pad, invented, lecture, photo
from training.sheets import layouts
from training.sheets.hands import formed
from training.sheets.page import INKS, Pen

ROSTER = [Student(*pair) for pair in NAMES.items()]
NAME, TO_SIGN = ("name", 50, "Name"), ("signed", 35, "Signature")
EVERYONE, NOBODY = (1, 0, 0, 0, 0, 0), (0, 0, 1, 0, 0, 0)


def drawn(*lists, rows=(8, 8), used=(None, None), shares=EVERYONE, boxes=False, **listed):
    """A sheet of these lists of columns, side by side."""

    def layout(sheet):
        sheet.start(layouts.PORTRAIT)
        top, left = sheet.header_boxes(12, 28, 170, [62, 97, 147]) if boxes else 30, 12
        for columns, count, filled in zip(lists, rows, used, strict=False):
            sheet.headings(left, top, 8, columns)
            sheet.body(left, top + 8, [9] * count, columns, used=filled, shares=shares, spill=0.8)
            left += sum(width for _, width, _ in columns)

    return invented(layout, 1, **listed)


def states(sheet):
    return [column.states for column in inspect_page(photo(sheet.page)).columns]


def signed(columns):
    return [[state == "signed" for state in column] for column in columns]


@pytest.mark.parametrize(("turns", "layout"), list(enumerate(layouts.TUNED_ON + layouts.HELD_OUT)))
def test_signature_columns_are_found_any_way_up(turns, layout):
    sheet = invented(layout, turns)
    read = inspect_page(np.rot90(photo(sheet.page), turns).copy())
    found, lists = [c.states for c in read.columns], {c.names: c.states for c in read.columns}
    assert sum(map(len, lists.values())) == (sheet.listed or len(read.rows))
    assert list(map(len, found)) == list(map(len, sheet.states))
    assert (np.concatenate(signed(found)) == np.concatenate(signed(sheet.states))).mean() > 0.8


@pytest.mark.parametrize("way", [1, -1], ids=["repeated", "mirrored"])
def test_a_second_list_is_found_though_it_is_empty(way):
    half = [NAME, ("signed", 35, "")]
    sheet = drawn(half, half[::way], used=(2, 0), boxes=True)
    assert states(sheet) == [["signed"] * 2 + ["blank"] * 6, ["blank"] * 8]


def test_a_list_that_ends_early_is_read_to_its_own_end(records, galleries):
    names = [f"Visitor {n}" for n in range(8)] + list(NAMES.values())
    page = drawn([NAME, TO_SIGN], [NAME, TO_SIGN], rows=(8, 6), names=names).page
    sheet = inspect_page(photo(page))
    assert [(len(c.states), c.names) for c in sheet.columns] == [(8, (0,)), (6, (2,))]
    told = Directions(course="CS101", lectures=[lecture(records).id])
    cells = Reader(operator(records), galleries, told).read(sheet).cells
    assert [cell.student for cell in cells] == [None] * 8 + IDS


def test_mirrored_lists_with_a_row_or_two_in_use_are_not_two_dates():
    left, right = inspect_page(photo(invented(layouts.sparse_mirrored, 1).page)).columns
    assert (left.names, right.names) == ((0,), (5,))


@pytest.mark.parametrize(
    "columns",
    [[("written name", 60, "Name"), ("written", 55, "Email")], [NAME, ("called", 30, "Present")]],
    ids=["filled rows", "roll call"],
)
def test_what_is_no_signature_is_not_compared_with_one(records, galleries, columns):
    enrol_on_pad(galleries, ADA, BEN)
    sheet, held = inspect_page(photo(drawn(columns, used=[6]).page)), lecture(records)
    told = Directions("CS101", [held.id], roster_order=True, consent_given=True)
    cells = Reader(operator(records), galleries, told).read(sheet).cells
    signed = [(cell.verdict, cell.sample) for cell in cells if cell.state == "signed"]
    assert len(signed) > 3 and set(signed) == {("unchecked", None)}


def test_lists_whose_rows_do_not_line_up_are_refused():
    def layout(sheet):
        sheet.start(layouts.PORTRAIT)
        for left, row in ((12, 8), (105, 10)):
            sheet.headings(left, 30, 8, [NAME, TO_SIGN])
            sheet.body(left, 38, [row] * (160 // row), [NAME, TO_SIGN])

    with pytest.raises(SampleError, match="not understood"):
        states(invented(layout, 0))


def test_four_columns_of_one_width_are_not_two_lists():
    columns = [("name", 42, "Name"), ("signed", 42, "Signature")]
    assert len(states(drawn([*columns, ("empty", 42, "Phone"), ("empty", 42, "Remarks")]))) == 1


def test_a_stroke_through_every_cell_is_no_rule():
    sheet = drawn([NAME, TO_SIGN], rows=[14], shares=NOBODY)
    for row in range(14):
        letter = formed(sheet.rng, "P").fitted((78 + row % 3 * 0.3, 42.5 + 9 * row), (5, 12))
        sheet.page.write(letter, Pen(INKS["blue"], 0.4, 1))
    found = inspect_page(photo(sheet.page))
    assert len(found.table.xs) == 3
    assert [column.states for column in found.columns] == [["signed"] * 14]


@pytest.mark.parametrize(
    ("kind", "others", "state"),
    [
        (Content.PRESENT, Content.PRESENT, "signed"),
        (Content.PRESENT, Content.SIGNATURE, "unsure"),
        (Content.TICK, Content.TICK, "unsure"),
    ],
)
def test_a_letter_p_counts_only_in_a_roll_call(kind, others, state):
    assert SignatureColumn(0, np.eye(len(Content))[[kind] + [others] * 9], ()).states[0] == state


@pytest.mark.parametrize("heading", ["Signature", "Attendance"])
def test_a_column_that_nobody_signed_is_all_blank(heading):
    assert states(drawn([NAME, ("to come", 40, heading)])) == [["blank"] * 8]


def test_a_column_that_nobody_signed_keeps_its_place_beside_another():
    found = states(drawn([NAME, ("signed", 35, "Sign in"), ("to come", 35, "Sign out")]))
    assert len(found) == 2 and found[1] == ["blank"] * 8


def test_where_nobody_is_asked_to_sign_a_filled_row_is_signed():
    columns = [("written name", 60, "Name"), ("written", 55, "Email"), ("empty", 45, "Comments")]
    assert states(drawn(columns, used=[5])) == [["signed"] * 5 + ["blank"] * 3]


@pytest.mark.parametrize(
    "columns",
    [
        [NAME, ("box", 10, "Here"), ("empty", 40, "Remarks")],
        [NAME, ("written", 50, "Phone"), ("empty", 40, "Remarks")],
        [("empty", 50, "")] * 3,
        [("empty", 8, "")] * 20,
    ],
    ids=["ticks", "writing", "bare table", "bare boxes"],
)
def test_a_sheet_that_is_not_understood_says_so(columns):
    with pytest.raises(SampleError, match="not understood"):
        states(drawn(columns))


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
