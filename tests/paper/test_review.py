"""The review of an upload, through its actions: what is saved, shown, recorded and erased."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

from rollmark.accounts.actor import Actor
from rollmark.appliance.expiry import expire
from rollmark.backup.copies import back_up
from rollmark.backup.restore import restore
from rollmark.enrollment.conflicts import renumber
from rollmark.enrollment.rights import forget
from rollmark.errors import InputError, NotFoundError
from rollmark.paper.cells.own_page import NoticeError
from rollmark.paper.printing.pdf import enrolment_sheets
from rollmark.paper.review import starting
from rollmark.paper.review.confirming import OutOfDateError, confirm_review
from rollmark.paper.review.editing import editing
from rollmark.paper.review.listing import discard_review, unfinished_reviews
from rollmark.paper.review.saved import own_review, page_picture, unpacked_inks
from rollmark.paper.review.starting import start_review
from rollmark.paper.review.view import view_review
from rollmark.records.consents import consenting
from rollmark.records.lectures import cancel_lecture
from rollmark.records.marks import correct, current_marks
from rollmark.records.reviews import list_reviews
from rollmark.records.sheet_reviews import open_page
from tests.factories import add_students, operator
from tests.paper.classroom import (
    ADA,
    BEN,
    CHANDRA,
    DOLORES,
    EMEKA,
    FARAH,
    IDS,
    NAMES,
    enrol_on_pad,
    jpeg,
    lecture,
    other_page,
    signature,
    signed_page,
)
from tests.web.site import lecturer
from training.sheets.own_pages import apply_to_enrol, printed_pages


class Upload:
    def __init__(self, galleries, *pictures, **said):
        self.galleries, self.actor = galleries, operator(galleries.records)
        files = [(f"{n}.jpg", jpeg(picture)) for n, picture in enumerate(pictures)]
        self.id = start_review(self.actor, galleries, "CS101", files, **said)

    @property
    def view(self):
        return view_review(self.actor, self.id)

    def edit(self):
        return editing(self.actor, self.galleries, self.id)

    def decide(self, student, choice):
        (key,) = (cell.key for cell in self.view.cells if cell.read.student == student)
        with self.edit() as editor:
            editor.decide(0, key, choice)

    def confirm(self, seen=None):
        seen = seen or self.view
        return confirm_review(self.actor, self.galleries, self.id, seen.saved.revision, seen.shown)

    def inks(self):
        return unpacked_inks(open_page(self.actor.records, own_review(self.actor, self.id), 0))


@pytest.fixture
def held(records, galleries):
    return lecture(records)


@pytest.fixture
def upload(records, galleries, held):
    return Upload(galleries, signed_page(records, held, {ADA: ADA, BEN: BEN}).pixels)


def sealed(records):
    sql = "SELECT sealed FROM sheet_reviews UNION ALL SELECT sealed FROM sheet_review_pictures"
    return [row[0] for row in records.rows(sql)]


def on_disk(records):
    return b"".join(file.read_bytes() for file in records.settings.home.rglob("*.db*"))


@pytest.mark.parametrize("ending", ["confirm", "discard", "withdraw", "expire", "renumber"])
def test_a_review_is_sealed_and_leaves_no_trace_when_it_ends(records, clock, upload, ending):
    actor, blobs = upload.actor, sealed(records)
    assert page_picture(actor, upload.id, 0)[600:700] not in on_disk(records)
    assert all(blob[100:132] in on_disk(records) for blob in blobs)
    clock.at += 24 * 3600 if ending == "expire" else 0
    {
        "confirm": upload.confirm,
        "discard": lambda: discard_review(actor, "CS101", upload.id),
        "withdraw": lambda: forget(actor, FARAH, ["signature"]),
        "expire": lambda: expire(actor),
        "renumber": lambda: renumber(actor, ADA, "new"),
    }[ending]()
    assert len(blobs) == 2 and not any(blob[100:132] in on_disk(records) for blob in blobs)
    with pytest.raises(NotFoundError, match="confirmed or erased"):
        upload.confirm()


def test_no_backup_holds_a_review_and_no_restore_brings_one_back(records, upload):
    file, blobs = back_up(records), sealed(records)
    assert not any(blob[100:132] in file.read_bytes() for blob in blobs)
    records.close()
    restore(records.settings, file, who="test")
    with closing(sqlite3.connect(records.path)) as restored:
        assert restored.execute("SELECT * FROM sheet_reviews").fetchall() == []
    assert not any(blob[100:132] in on_disk(records) for blob in blobs)


def test_a_review_is_its_uploaders_alone_and_outlasts_other_withdrawals(records, clock, upload):
    add_students(records, "MA200", zed="Zed")
    forget(upload.actor, "zed")
    forget(upload.actor, ADA, ["face"])
    colleague = Actor.of(records, lecturer(records, "lin", "CS101"))
    with pytest.raises(NotFoundError):
        page_picture(colleague, upload.id, 0)
    discard_review(colleague, "CS101", upload.id)
    assert [each.id for each in unfinished_reviews(upload.actor, "CS101")] == [upload.id]
    clock.at += 24 * 3600
    assert unfinished_reviews(upload.actor, "CS101") == []


def test_a_withdrawal_while_the_pages_are_read_leaves_no_review(
    records, galleries, held, monkeypatch
):
    inspect = starting.inspect_page
    monkeypatch.setattr(
        starting, "inspect_page", lambda photo: [forget(operator(records), ADA), inspect(photo)][1]
    )
    with pytest.raises(InputError, match="withdrew"):
        Upload(galleries, signed_page(records, held, {ADA: ADA}).pixels)
    assert sealed(records) == []


def test_ink_is_kept_and_compared_only_for_those_who_agreed(records, galleries, held):
    forget(operator(records), BEN)
    page = signed_page(records, held, {ADA: ADA, BEN: BEN}).pixels
    assert Upload(galleries, page).inks() == {}
    upload = Upload(galleries, page, consent_given=True)
    assert list(upload.inks()) == [(0, 0)] and consenting(records, "signature") == set()
    upload.confirm()
    assert [row[0] for row in records.rows("SELECT student FROM sheet_signatures")] == [ADA]
    assert consenting(records, "signature") == {ADA}


def test_the_notice_is_left_out_and_nothing_is_kept_of_who_did_not_tick(records, galleries):
    pdf = enrolment_sheets(operator(records), "CS101").pdf
    notice, page = printed_pages(pdf, np.random.default_rng(1))
    for n, agrees in enumerate((True, False, True)):
        apply_to_enrol(page, n, [signature(IDS[n], each) for each in range(6)], agrees=agrees)
    upload = Upload(galleries, notice.pixels, page.pixels)
    view = upload.view
    assert view.state.unread == [f"0.jpg, page 1: {NoticeError()}"]
    assert {row // 2 for _, row in upload.inks()} == {0, 2}
    picture = cv2.imdecode(np.frombuffer(page_picture(upload.actor, upload.id, 0), np.uint8), 0)
    boxes = {cell.place: cell.box for cell in view.state.pages[0].transcript.cells}
    darkest = [
        picture[y + 20 : y + h - 20, x + 20 : x + w - 20].min()
        for x, y, w, h in (boxes[0, 0], boxes[0, 2])
    ]
    assert darkest[0] < 200 < darkest[1]
    enrol_on_pad(galleries, CHANDRA)
    done = upload.confirm()
    assert (done.tally.enrolling, done.refusals) == (1, {CHANDRA: "They are enrolled already."})
    assert consenting(records, "signature") == {ADA, CHANDRA}


def test_a_page_that_is_out_of_date_records_nothing_but_a_new_mark_just_stands(
    records, held, upload
):
    seen = upload.view
    upload.decide(CHANDRA, "present")
    with pytest.raises(OutOfDateError):
        upload.confirm(seen)
    cancel_lecture(records, held.id)
    seen = upload.view
    assert "cancelled" in seen.pages[0].problem
    cancel_lecture(records, held.id, False)
    with pytest.raises(OutOfDateError):
        upload.confirm(seen)
    seen = upload.view
    correct(records, held.id, BEN, "excused", who="grace")
    tally = upload.confirm(seen).tally
    assert (tally.present, tally.already) == (2, 1)
    marks = {s: (mark.status, mark.method) for s, mark in current_marks(records, held.id).items()}
    assert marks == {
        ADA: ("present", "sheet"),
        BEN: ("excused", "lecturer"),
        CHANDRA: ("present", "lecturer"),
    }


def test_a_row_given_to_another_is_checked_again_and_a_student_twice_is_a_doubt(
    records, galleries, held
):
    enrol_on_pad(galleries, ADA, BEN, CHANDRA)
    upload = Upload(galleries, signed_page(records, held, {ADA: ADA, BEN: CHANDRA}).pixels)
    upload.decide(BEN, "none")
    with upload.edit() as editor:
        editor.give_row(0, 1, CHANDRA)
        editor.decide(0, f"0-1-{CHANDRA}", "later")
    assert "more than one row" in str(upload.view.cells[1].read.doubt)
    with upload.edit() as editor:
        editor.give_row(0, 2, None)
    assert [cell.read.verdict for cell in upload.view.cells[:2]] == ["verified", "verified"]
    assert upload.view.shown[:3] == "pp-", "nothing is left to decide later"
    with pytest.raises(NotFoundError), upload.edit() as editor:
        editor.give_row(0, 0, None)
        editor.give_row(0, 1, "nobody")
    upload.confirm()
    assert (set(current_marks(records, held.id)), list_reviews(records, held.id)) == (
        {ADA, CHANDRA},
        [],
    )


def test_pages_of_one_form_share_a_lecture_and_an_order_until_told_otherwise(
    records, galleries, held, monkeypatch
):
    monkeypatch.setenv("PATH", "")  # so that only the order can say whose a row is
    add_students(records, zz="Aaron Abara")
    earlier, page = lecture(records, 1), other_page(tuple(NAMES.items())[:4])
    upload = Upload(galleries, page, page)
    assert "Tesseract" in upload.view.state.no_print
    with pytest.raises(InputError, match=r"0\.jpg, page 1 .* Choose its lecture"):
        upload.confirm()

    def students():
        return [[row.student and row.student.id for row in p.rows] for p in upload.view.pages]

    with upload.edit() as editor:
        editor.choose_lecture(0, 0, held.id)
        editor.choose_order("name")
    assert students() == [["zz", ADA, BEN, CHANDRA], [DOLORES, EMEKA, FARAH, None]]
    with upload.edit() as editor:
        editor.choose_lecture(1, 0, earlier.id)
        editor.choose_order("imported")
        editor.leave_out(0, True)
    assert students() == [[], IDS[:4]]
    upload.confirm()
    assert (current_marks(records, held.id), set(current_marks(records, earlier.id))) == (
        {},
        set(IDS[:4]),
    )


def test_an_order_that_the_print_contradicts_is_asked_about(records, galleries, held):
    rows = tuple((student, NAMES[student]) for student in (ADA, CHANDRA, BEN, DOLORES))
    upload = Upload(galleries, other_page(rows), lecture=held.id)
    with upload.edit() as editor:
        editor.choose_order("name")
    assert [row.asked for row in upload.view.pages[0].rows] == [False, True, True, False]


def test_an_upload_with_no_readable_page_fails_and_names_each_file(records, galleries):
    files = [("notes.txt", b"hello"), ("wall.jpg", jpeg(np.full((900, 700, 3), 240, np.uint8)))]
    with pytest.raises(InputError, match=r"notes\.txt is not a picture.* wall\.jpg, page 1: "):
        start_review(operator(records), galleries, "CS101", files)
    assert sealed(records) == []
