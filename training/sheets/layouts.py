"""Whole sheets as other institutions print them."""

from collections.abc import Callable, Sequence

import numpy as np

from rollmark.paper.cells.contents import Content
from training.sheets import filling, words
from training.sheets.hands import Hands
from training.sheets.invented import LANDSCAPE, PORTRAIT, Column, Invented, edges
from training.sheets.page import Rect
from training.sheets.words import pick

FEW = (0.12, 0, 0.88, 0, 0, 0)  # shares of a thinly attended list


def six_rows(sheet: Invented) -> None:
    """A small class below the lecturer's own table, with signatures that spill."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("serial", 11, "No"), ("id", 27, "Student No"), ("title", 14, "Title")]
    columns += [
        ("name", rng.uniform(60, 80), "Student Name"),
        ("signed", rng.uniform(30, 42), "Signature"),
    ]
    sheet.lecturers_table(18, 40, pick(rng, [sum(width for _, width, _ in columns), 150]))
    top, row = 55 + rng.uniform(3, 14), rng.uniform(6, 9)
    sheet.headings(18, top, row, columns, pick(rng, [255, 255, 205]))
    sheet.body(18, top + row, [row] * 6, columns, spill=1.45)


def mirrored(sheet: Invented) -> None:
    """Two halves with barcodes, and one border off the paper."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    half = [("barcode", 52, "Nom"), ("box", 9, pick(rng, ["", "Abs"])), ("signed", 38, "Signature")]
    left, rows = pick(rng, [-1.5, 14]), [rng.uniform(10, 13)] * rng.integers(10, 19)
    gap = pick(rng, [0, 0, 2.5])
    headed = rng.random() < 0.7
    for x, columns in ((left, half), (left + 99 + gap, half[::-1])):
        if headed:
            sheet.headings(x, 33, 7, columns)
        sheet.body(x, 40, rows, columns, spill=0.9)


def register(sheet: Invented) -> None:
    """Ten dates under a header of several rows, and an empty column before them."""
    rng = sheet.rng
    sheet.start(LANDSCAPE)
    held = pick(rng, [10, 10, 8, 6])
    people = [("serial", 8, "No"), ("id", 24, "Reg. No"), ("name", 48, "Name")]
    kinds = ["signed"] * held + ["to come"] * (10 - held)
    width, spare = rng.uniform(16, 18), pick(rng, [12, 17, 17])
    merged, top = rng.random() < 0.5, 30
    for label in ("Lecture", "Date", "Time")[: rng.integers(2, 4)]:
        texts = [
            str(n + 1) if label == "Lecture" else "written date" * (n < held) for n in range(10)
        ]
        dates = [("", width, text) for text in texts]
        sheet.headings(92, top, 6, [("", spare, label), *dates])
        if not merged:
            sheet.headings(12, top, 6, [(kind, size, "") for kind, size, _ in people])
        top += 6
    if merged:
        sheet.headings(12, 30, top - 30, people)
    else:
        sheet.headings(12, top - 6, 6, people)
    columns = [*people, ("empty", spare, ""), *((kind, width, "") for kind in kinds)]
    sheet.body(12, top, [5] * 25, columns, spill=1.3)


def write_in(sheet: Invented) -> None:
    """A blank striped table with the signature in the middle, used on both sides."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    filling.show_through(sheet.page, sheet.hands, Rect(15, 30, 150, 230), 45)
    heading = pick(rng, ["Signature", "Signature", "SIGNATURE", "Sign", "Attendance"])
    columns = [("written name", 64, "Name"), ("signed", 52, heading)]
    columns.append(pick(rng, [("written", 56, "Email"), ("written name", 56, "Department")]))
    columns = [("serial", 9, "#"), *columns] if rng.random() < 0.4 else columns
    rows = [rng.uniform(8, 11)] * rng.integers(12, 22)
    sheet.headings(14, 30, 9, columns, pick(rng, [255, 190, 70]))
    sheet.body(
        14,
        39,
        rows,
        columns,
        used=rng.integers(5, len(rows) + 1),
        striped=rng.random() < 0.7,
        spill=0.9,
    )


def in_and_out(sheet: Invented) -> None:
    """Two signatures a student, remarks beside them, and the invigilator's table below."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("id", 26, "Roll No"), ("name", 52, "Candidate"), ("group", 12, "Set")]
    columns += [("signed", 33, "Sign in"), ("signed", 33, "Sign out"), ("remarks", 28, "Remarks")]
    rows = [pick(rng, [8, 8, 8, 8, 12]) for _ in range(rng.integers(12, 22))]
    sheet.headings(13, 28, 11, columns, 215)
    sheet.body(13, 39, rows, columns)
    sheet.lecturers_table(13, 45 + sum(rows), 184)


def two_lists(sheet: Invented) -> None:
    """Two separate tables side by side."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("serial", 9, "Sl."), ("id", 30, "Index"), ("signed", 45, "Signature")]
    rows = [rng.uniform(7, 9.5)] * rng.integers(15, 26)
    for left in (15, 110):
        sheet.headings(left, 30, 8, columns)
        sheet.body(left, 38, rows, columns)


def weekly(sheet: Invented) -> None:
    """Five printed dates under one spanning heading, and a row of totals."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    people = [("serial", 9, "S/N"), ("name", 55, "Full name")]
    dates = [("signed" if n < 4 else "to come", 24, words.date(rng)) for n in range(5)]
    rows = [rng.uniform(7, 9)] * rng.integers(14, 25)
    sheet.headings(13, 30, 14, people, 225)
    sheet.headings(77, 30, 7, [("", 120, "Tutorial dates")], 225)
    sheet.headings(77, 37, 7, dates, 225)
    sheet.body(13, 44, rows, [*people, *dates])
    sheet.headings(13, 44 + sum(rows), 8, [("", 64, "Total present"), *[("", 24, "")] * 5])


def _side_by_side(
    sheet: Invented, kind: str, shares: Sequence[float] = filling.USUAL, lists: int = 2
) -> None:
    """Lists that repeat across the page, mostly under a block of header boxes."""
    rng = sheet.rng
    sheet.start(PORTRAIT if lists == 2 else LANDSCAPE)
    serial, number = ("serial", 9, pick(rng, ["No", "Sr.", "#"])), ("id", 24, "Roll No")
    name, written = ("name", 48, "Name"), ("written name", 48, "Name")
    naming = pick(rng, [[serial, name], [number, name], [serial, number, name], [number], [name]])
    naming = [serial, written] if kind != "to come" and rng.random() < 0.15 else naming
    heading = pick(rng, [*words.SIGNATURE_HEADINGS, *10 * ["Attendance", "Present", ""]])
    columns = [*naming, (kind, rng.uniform(20, 45), heading)]
    columns += [("remarks", 22, "Remarks")] * (rng.random() < 0.12)
    gap, width = pick(rng, [0, 0, 0, 2, 5, 10]), rng.uniform(172, 190) * (1 if lists == 2 else 1.42)
    zoom = (width - gap * (lists - 1)) / lists / edges(0, columns)[-1]
    uneven, parts, left = pick(rng, [0, 0, 0.03, 0.08]), [], 10.0
    for _ in range(lists):
        part = [(its, size * zoom * rng.normal(1, uneven), text) for its, size, text in columns]
        parts.append((left, part))
        left = edges(left, part)[-1] + gap
    walls, top = np.concatenate([edges(*part) for part in parts]), 28.0
    if rng.random() < 0.85:
        top = sheet.header_boxes(10, top, walls[-1] - 10, walls) + pick(rng, [0, 0, 2, 5, 10])
    row, shade = rng.uniform(6, 11), pick(rng, [255, 255, 255, 205])
    most = int((len(sheet.picture) / sheet.page.px_per_mm - top - 22) / row)
    count, ending = rng.integers(min(8, most - 1), most), rng.random()
    for n, (x, part) in enumerate(parts, 1):
        fewer = rng.integers(1, count) if n == lists else 0
        rows = count - min(fewer, 3) * (ending < 0.15)
        sheet.headings(x, top, 8, part, shade)
        used = count - fewer * (ending > 0.6)
        sheet.body(x, top + 8, [row] * rows, part, used=used, shares=shares)


def boxed_lists(sheet: Invented) -> None:
    """Two lists under a block of header boxes, well or thinly attended."""
    _side_by_side(sheet, "signed", pick(sheet.rng, [filling.USUAL, (0.6, 0, 0.4, 0, 0, 0), FEW]))


def lettered_lists(sheet: Invented) -> None:
    """The same, with a lecturer's letter through every cell."""
    _side_by_side(sheet, "lettered")


def sparse_mirrored(sheet: Invented) -> None:
    """Mirrored lists with barcodes under header boxes, and about two rows signed."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    headed, gap, row = rng.random() < 0.5, pick(rng, [0, 0, 2, 6]), rng.uniform(9, 15)
    half = [("barcode", rng.uniform(40, 50), "Nom"), ("box", rng.uniform(6, 10), "")]
    half.append(("signed", rng.uniform(25, 36), pick(rng, ["Signature", "Émargement", ""])))
    width = 2 * edges(0, half)[-1] + gap
    left = 105 - width / 2
    top = sheet.header_boxes(left, 27, width, edges(left, half)) + pick(rng, [0, 2, 5, 10])
    count = rng.integers(6, (280 - top) // row)
    named = rng.random() < 0.6  # or else only the first rows have a student
    shares = (1.2 / count, 0, 1, 0, 0, 0) if named else (1, 0, 0.1, 0, 0, 0)
    for x, columns in ((left, half), (105 + gap / 2, half[::-1])):
        if headed:
            sheet.headings(x, top, 7, columns)
        used = None if named else rng.integers(1, 3)
        sheet.body(x, top + 7 * headed, [row] * count, columns, used=used, spill=0.8, shares=shares)


def letter_boxes(sheet: Invented) -> None:
    """One box for each letter of a name and a number, and nowhere to sign."""
    rng, page = sheet.rng, pick(sheet.rng, [PORTRAIT, PORTRAIT, LANDSCAPE])
    sheet.start(page)
    side = rng.uniform(5, 9)
    row, apart = side * rng.uniform(0.85, 1.6), pick(rng, [0, 0, 0, 2.5, 4])
    serial, gap, digits = pick(rng, [0, 10]), pick(rng, [0, 0, 4]), rng.integers(5, 10)
    letters = int((page[0] - 28 - serial - gap) / side) - digits - rng.integers(3)
    fields = [("Student ID", digits), ("Name", letters)][:: pick(rng, [1, -1])]
    count = rng.integers(8, (page[1] - 55) // (row + apart))
    filled = (np.arange(count) < rng.integers(3, count + 3)) & (rng.random(count) < 0.95)
    tops, left, ruled_heading = (
        42 + np.arange(count) * (row + apart),
        14 + serial,
        rng.random() < 0.6,
    )
    for n, top in enumerate(tops if serial else [], 1):
        sheet.headings(14, top, row, [("", serial, str(n))])
    for caption, boxes in fields:
        if ruled_heading:
            sheet.headings(left, 34 - apart, 8, [("", boxes * side, caption)])
        else:
            sheet.page.type(Rect(left, 34, boxes * side, 7), caption, sheet.font[1], 3.7)
        xs = left + side * np.arange(boxes + 1)
        for n, top in enumerate(tops):
            sheet.grid(xs, [top, top + row])
            text = sheet.names[n].upper() if caption == "Name" else str(rng.integers(10**8, 10**9))
            row_of_boxes = [Rect(x, top, side, row) for x in xs[:-1]]
            filling.spell(sheet.page, sheet.hands, row_of_boxes, text * int(filled[n]))
        left = xs[-1] + gap
    sheet.columns.append([Content.SIGNATURE if each else Content.BLANK for each in filled])


def small_register(sheet: Invented) -> None:
    """Ten dates on an upright page, so that cells are small, and many marks of absence."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    width, row = rng.uniform(11.5, 13.5), rng.uniform(5, 8)
    people = [("serial", 7, "Sr"), ("id", 16, "Roll No"), ("name", 167 - 10 * width, "Name")]
    heading = pick(rng, ["written date", ""])
    dates = [("signed", width, heading or words.date(rng)) for _ in range(10)]
    sheet.headings(10, 32, 9, [*people, *dates])
    rows, shares = [row] * rng.integers(20, 31), (0.72, 0.24, 0.035, 0.005, 0, 0)
    sheet.body(10, 41, rows, [*people, *dates], spill=rng.uniform(0.8, 1.2), shares=shares)


def month(sheet: Invented) -> None:
    """A roll call in "P" and "A", with a narrow column for each day."""
    rng = sheet.rng
    sheet.start(LANDSCAPE)
    days, width = rng.integers(16, 32), rng.uniform(5.8, 6.8)
    held = rng.integers(6, days + 1)
    columns: list[Column] = [("serial", 9, "No"), ("name", 52, "Name")]
    columns += [("called" if n < held else "to come", width, str(n + 1)) for n in range(days)]
    sheet.headings(11, 30, 8, columns, pick(rng, [255, 210]))
    sheet.body(11, 38, [rng.uniform(6, 8)] * rng.integers(10, 20), columns)


def no_signatures(sheet: Invented) -> None:
    """People write their name and details, and nobody is asked to sign."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("serial", 9, "#")] * (rng.random() < 0.5) + [("written name", 62, "Name")]
    columns += [("written", 55, pick(rng, ["Email", "Phone", "Student ID"]))]
    columns += [(pick(rng, ["written", "empty"]), 45, pick(rng, ["Class", "Comments"]))]
    count = rng.integers(12, 24)
    used = rng.integers(4, count + 1)
    sheet.headings(16, 30, 9, columns, pick(rng, [255, 200]))
    sheet.body(16, 39, [rng.uniform(8, 10)] * count, columns, used=used)
    sheet.columns.append([Content.SIGNATURE] * used + [Content.BLANK] * (count - used))


def prompted(sheet: Invented) -> None:
    """A number, dots or a box is printed in each cell that is to be signed."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("serial", 10, "No"), ("id", 30, "NIM"), ("name", 70, "Nama")]
    columns.append(("signed", rng.uniform(40, 65), pick(rng, ["Tanda Tangan", "Paraf", "Hadir"])))
    row, count = rng.uniform(7, 10), rng.integers(10, 24)
    sheet.headings(16, 30, 9, columns, pick(rng, [255, 205]))
    cells = [Rect(126, 39 + n * row, columns[-1][1], row) for n in range(count)]
    filling.prompts(sheet.page, cells, sheet.font[0], pick(rng, ["dots", "number", "box"]))
    sheet.body(16, 39, [row] * count, columns, shares=(0.7, 0.05, 0.25, 0, 0, 0))


def nobody_signed(sheet: Invented) -> None:
    """One list or two, with a signature column that stayed empty."""
    rng = sheet.rng
    if rng.random() < 0.4:
        return _side_by_side(sheet, "to come")
    sheet.start(PORTRAIT)
    columns = pick(rng, [[("serial", 10, "No"), ("id", 28, "Index")], [("id", 28, "Index")], []])
    columns.append(("name", rng.uniform(50, 70), "Name"))
    if rng.random() < 0.3:
        columns += [("signed", 35, "Sign in"), ("to come", 35, "Sign out")]
    else:
        columns.append(("to come", rng.uniform(30, 70), pick(rng, ["Signature", "Attendance"])))
    sheet.headings(14, 30, 8, columns, pick(rng, [255, 200]))
    return sheet.body(14, 38, [rng.uniform(7, 10)] * rng.integers(3, 24), columns)


def three_lists(sheet: Invented) -> None:
    """Three lists across a wide page."""
    _side_by_side(sheet, "signed", lists=3)


def exam_hall(sheet: Invented) -> None:
    """Tall rows with a photo and a booklet's number, under header boxes."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [("serial", 10, "Seat"), ("photo", 18, "Photo"), ("id", 28, "Roll No")]
    columns += [("name", 52, "Candidate"), ("written", 32, "Booklet"), ("signed", 42, "Signature")]
    top = sheet.header_boxes(14, 27, 182, edges(14, columns)) + pick(rng, [0, 4])
    sheet.headings(14, top, 9, columns, pick(rng, [255, 210]))
    sheet.body(14, top + 9, [rng.uniform(15, 19)] * rng.integers(6, 11), columns, spill=0.6)


def clocked(sheet: Invented) -> None:
    """A time and a signature on arriving, and again on leaving."""
    rng = sheet.rng
    sheet.start(LANDSCAPE)
    columns = [("serial", 10, "No"), (pick(rng, ["name", "written name"]), 65, "Name")]
    for when in ("Time in", "Time out"):
        columns += [("time", 24, when), ("signed", 46, "Signature")]
    columns.append(("remarks", 45, "Remarks"))
    sheet.headings(16, 30, 9, columns, pick(rng, [255, 190, 70]))
    rows = [rng.uniform(8, 10)] * rng.integers(9, 16)
    sheet.body(16, 39, rows, columns, striped=rng.random() < 0.4)


def signature_first(sheet: Invented) -> None:
    """The signature stands before the name, and the lecturer signs in boxes below."""
    rng = sheet.rng
    sheet.start(PORTRAIT)
    columns = [
        ("signed", 48, pick(rng, ["Signature", "Firma", "Present"])),
        ("name", 70, "Student"),
    ]
    columns += [("id", 30, "ID"), ("group", 16, "Group")]
    rows = [rng.uniform(7, 9)] * rng.integers(8, 20)
    sheet.headings(22, 30, 8, columns)
    sheet.body(22, 38, rows, columns, shares=pick(rng, [filling.USUAL, FEW]))
    sheet.header_boxes(22, 38 + sum(rows) + pick(rng, [0, 6]), 164, edges(22, columns))


Layout = Callable[[Invented], None]
TUNED_ON: list[Layout] = [
    six_rows, mirrored, register, write_in, in_and_out, two_lists, weekly, boxed_lists,
    lettered_lists, sparse_mirrored, letter_boxes, small_register, month, no_signatures,
    prompted, nobody_signed,
]  # fmt: skip
HELD_OUT: list[Layout] = [three_lists, exam_hall, clocked, signature_first]


def drawn(layout: Layout, hands: Hands, printed: Sequence[tuple[str, str]], *seed: int) -> Invented:
    """A sheet of this layout, in one of these fonts."""
    rng = np.random.default_rng([*seed, *layout.__name__.encode()])
    sheet = Invented(hands, pick(rng, printed), rng)
    layout(sheet)
    return sheet
