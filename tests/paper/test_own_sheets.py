import cv2
import numpy as np
import pypdfium2
import pytest

from rollmark.appliance.expiry import expire
from rollmark.enrollment.rights import forget
from rollmark.errors import InputError, NotFoundError, SampleError
from rollmark.paper.cells.inspection import inspect_page
from rollmark.paper.printing.pdf import enrolment_sheets, sign_in_sheets
from rollmark.paper.recording.enrolments import enrol_applicant
from rollmark.paper.recording.marks import record_cells
from rollmark.paper.rows import checking
from rollmark.paper.rows.reading import Directions, Reader
from rollmark.records.consents import consenting
from rollmark.records.marks import correct, current_marks
from rollmark.records.reviews import list_reviews
from rollmark.teaching.reviews import settle
from tests.factories import add_students, operator
from tests.paper.classroom import (
    ADA,
    BEN,
    CHANDRA,
    DOLORES,
    EMEKA,
    FARAH,
    IDS,
    enrol_on_pad,
    lecture,
    photo,
    signature,
    signed_page,
)
from training.sheets.hands import formed
from training.sheets.own_pages import apply_to_enrol, printed_pages, sign, sign_in_cell
from training.sheets.page import INKS, Pen


def read(galleries, picture, **directions):
    return Reader(operator(galleries.records), galleries, Directions(**directions)).read(
        inspect_page(picture)
    )


def record(galleries, picture, **directions):
    reading = read(galleries, picture, **directions)
    record_cells(operator(galleries.records), galleries, reading.cells)
    return {entry.student: entry for entry in reading.cells}


def kept(records):
    return [row[0] for row in records.rows("SELECT DISTINCT student FROM sheet_signatures")]


def test_names_in_any_script_are_printed_thirty_to_a_page(records):
    names = ["Ольга Иванова", "Nguyễn Thị Hương", "محمد", "අමල්", "श्रीनिवास", "{nb}", "X" * 300]
    add_students(records, **{f"s{n:02}": names[n % len(names)] for n in range(31)})
    printed = sign_in_sheets(operator(records), [lecture(records).id, lecture(records, 1).id])
    pages = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(printed.pdf)]
    assert (len(pages), printed.warning) == (4, "")
    assert all(text in pages[0] for text in ("Ольга", "Hương", "{nb}", "s29"))
    assert "s30" in pages[1]


def test_a_letter_that_no_font_has_is_reported(records):
    add_students(records, ada="Ada \U0010fffd")
    assert "\U0010fffd" in sign_in_sheets(operator(records), [lecture(records).id]).warning


def test_a_page_is_read_upside_down_after_the_roster_changed(records, galleries):
    enrol_on_pad(galleries, ADA, BEN)
    held = lecture(records)
    page = signed_page(records, held, {ADA: ADA, BEN: BEN, FARAH: FARAH})
    mark = formed(page.rng, "AB").fitted(sign_in_cell(2).centre, (11, 7))
    page.write(mark, Pen(INKS["red"], 0.4, 1))
    with records.writing() as sql:
        sql.execute("DELETE FROM memberships WHERE student = ?", [CHANDRA])
    entries = record(galleries, np.rot90(photo(page), 2).copy())
    assert [entries[s].state for s in IDS] == [
        "signed",
        "signed",
        "absent-mark",
        "blank",
        "blank",
        "signed",
    ]
    assert [entries[s].verdict for s in (ADA, BEN, FARAH)] == ["verified", "verified", "unchecked"]
    marks = current_marks(records, held.id)
    assert {s: (m.status, m.method) for s, m in marks.items()} == dict.fromkeys(
        (ADA, BEN, FARAH), ("present", "sheet")
    )
    assert entries[FARAH].sample is None, "she never agreed to be checked"


def test_a_favour_and_a_slip_are_told_apart_and_mark_nobody(records, galleries):
    enrol_on_pad(galleries, *IDS)
    held = lecture(records)
    entries = record(
        galleries, photo(signed_page(records, held, {ADA: ADA, BEN: ADA, DOLORES: CHANDRA}))
    )
    assert "Ada Obi" in str(entries[BEN].doubt) and "2 rows" in str(entries[BEN].doubt)
    assert "Chandra" in str(entries[DOLORES].doubt) and "wrong row" in str(entries[DOLORES].doubt)
    assert "Dolores" in str(entries[CHANDRA].doubt)
    assert set(current_marks(records, held.id)) == {ADA}
    assert {review.student for review in list_reviews(records, held.id)} == {BEN, CHANDRA, DOLORES}


def test_reading_again_changes_nothing_and_undoes_no_decision(records, galleries):
    enrol_on_pad(galleries, ADA, BEN, CHANDRA)
    held = lecture(records)
    picture = photo(signed_page(records, held, {ADA: ADA, BEN: FARAH, CHANDRA: EMEKA}))
    record(galleries, picture)
    for review in list_reviews(records, held.id):
        settle(operator(records), review.id, accept=review.student == BEN)
    correct(records, held.id, ADA, "absent", who="grace")
    before = list(records.connection.iterdump())
    record(galleries, picture)
    assert list(records.connection.iterdump()) == before
    assert {s: m.status for s, m in current_marks(records, held.id).items()} == {
        ADA: "absent",
        BEN: "present",
    }


def test_one_hand_in_two_rows_is_noticed_with_no_references(records, galleries):
    page = signed_page(records, lecture(records), {ADA: ADA, BEN: BEN, DOLORES: ADA, FARAH: FARAH})
    entries = record(galleries, photo(page), consent_given=True)
    assert {s for s, entry in entries.items() if "One hand" in str(entry.doubt)} == {ADA, DOLORES}


def test_with_no_references_the_odd_lecture_is_flagged_until_consent_or_time_ends(
    records, galleries, clock
):
    forget(operator(records), CHANDRA)
    for weeks_ago, signer in ((2, BEN), (1, BEN), (0, FARAH)):
        rows = {ADA: ADA, BEN: signer, CHANDRA: CHANDRA}
        page = signed_page(records, lecture(records, weeks_ago), rows, weeks_ago)
        entries = record(galleries, photo(page), consent_given=True)
    assert (entries[ADA].verdict, entries[BEN].doubt) == ("verified", checking.ODD)
    assert set(kept(records)) == consenting(records, "signature") == {ADA, BEN}
    forget(operator(records), BEN)
    assert kept(records) == [ADA]
    clock.at += 36 * 86_400
    expire(operator(records))
    assert kept(records) == []


def test_more_signatures_than_heads_and_a_signed_spare_row_are_warned_of(records, galleries):
    page = signed_page(records, lecture(records), {ADA: ADA, BEN: BEN, CHANDRA: CHANDRA})
    sign(page, sign_in_cell(20), signature(FARAH, 0))
    reader, sheet = (
        Reader(operator(galleries.records), galleries, Directions()),
        inspect_page(photo(page)),
    )
    assert "Spare rows signed: 1" in reader.read(sheet).warnings[0]
    reader.read(sheet)
    assert reader.head_count_warnings(3) == []
    assert "3 people signed" in reader.head_count_warnings(2)[0]


def test_an_enrolment_page_enrols_only_those_who_ticked_and_signed(records, galleries):
    _, page = printed_pages(
        enrolment_sheets(operator(records), "CS101").pdf, np.random.default_rng(2)
    )
    for student, count, agrees in (
        (ADA, 6, True),
        (BEN, 6, False),
        (CHANDRA, 1, True),
        (DOLORES, 6, True),
    ):
        apply_to_enrol(
            page, IDS.index(student), [signature(student, n) for n in range(count)], agrees=agrees
        )
    forget(operator(records), DOLORES)
    picture = photo(page)
    why = {
        a.student: enrol_applicant(operator(galleries.records), galleries, a)
        for a in read(galleries, picture).applicants
    }
    assert (why[ADA], consenting(records, "signature")) == ("", {ADA})
    assert "tick" in why[BEN] and "fewer" in why[CHANDRA] and "withdrew" in why[DOLORES]
    assert "already" in read(galleries, picture).applicants[0].obstacle
    assert (
        record(galleries, photo(signed_page(records, lecture(records), {ADA: ADA})))[ADA].verdict
        == "verified"
    )


def test_a_page_survives_a_hidden_corner_and_code_but_not_two_corners(records, galleries):
    picture = signed_page(records, lecture(records), {ADA: ADA}).pixels
    cv2.rectangle(picture, (1040, 0), (1400, 200), (255, 255, 255), -1)
    assert inspect_page(picture).columns[0].states[:2] == ["signed", "blank"]
    cv2.rectangle(picture, (0, 0), (150, 150), (255, 255, 255), -1)
    with pytest.raises(SampleError, match="corners"):
        inspect_page(picture)


def test_pages_of_another_course_or_site_or_of_a_lecture_to_come_are_refused(records, galleries):
    sheet = inspect_page(signed_page(records, lecture(records, -1), {ADA: ADA}).pixels)
    with pytest.raises(InputError, match="still to come"):
        Reader(operator(galleries.records), galleries, Directions()).read(sheet)
    with pytest.raises(NotFoundError, match="not one of MA200"):
        Reader(operator(galleries.records), galleries, Directions(course="MA200")).read(sheet)
    with records.writing() as sql:
        sql.execute("DELETE FROM sheet_pages")
    with pytest.raises(NotFoundError, match="Another Rollmark"):
        Reader(operator(galleries.records), galleries, Directions()).read(sheet)
