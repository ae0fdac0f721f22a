"""Reads an upload's pages, once, and saves them as a review."""

import secrets
from collections.abc import Iterable, Iterator

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError, NotFoundError, SampleError
from rollmark.importing.documents import read_pages
from rollmark.paper.cells.inspection import inspect_page
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.paper.review.editing import Editor
from rollmark.paper.review.listing import MOST_PAGES, MOST_UNFINISHED
from rollmark.paper.review.saved import as_jpeg, packed_pictures
from rollmark.paper.review.state import Application, Page, Review
from rollmark.paper.rows.applicants import applicants
from rollmark.paper.rows.checking import to_be_checked
from rollmark.paper.rows.ocr import OcrError
from rollmark.paper.rows.transcript import transcribe, with_print
from rollmark.records.consents import withdrawals_known
from rollmark.records.sheet_reviews import SavedReview, add_review, reviews_of
from rollmark.records.sheets import PrintedPage
from rollmark.samples import Image

BLANKED = 245  # the grey of paper


def start_review(
    actor: Actor,
    galleries: Galleries,
    course: str,
    files: Iterable[tuple[str, bytes]],
    *,
    lecture: str = "",
    heads: int | None = None,
    consent_given: bool = False,
) -> str:
    """From (name, content)s. Returns its id. It fails only if no page at all can be read."""
    records, course = actor.records, own_course(actor, course).id
    if lecture and own_lecture(actor, lecture).course != course:
        raise NotFoundError(f"{course} has no such lecture.")
    if sum(each.course == course for each in reviews_of(records, actor.name)) >= MOST_UNFINISHED:
        raise InputError(f"You have {MOST_UNFINISHED} unfinished reviews. Confirm or discard one.")
    known = withdrawals_known(records)
    review = Review(course=course, lecture=lecture, heads=heads, consent_given=consent_given)
    pictures = []
    for name, photo in _photos(files, review.unread):
        try:
            page, picture, inks = _read(actor, galleries, review, name, inspect_page(photo))
        except InputError as error:
            review.unread.append(f"{name}: {error}")
            continue
        review.pages.append(page)
        pictures.append((as_jpeg(picture), inks))
    if not review.pages:
        raise InputError(" ".join(review.unread))
    editor = Editor(actor, galleries, review, lambda page: pictures[page][1])
    editor.match_rows()
    agreed = to_be_checked(records, course, consent_given)
    for number, page in enumerate(review.pages):
        if not page.applications:
            _drop_unneeded_ink(page, pictures[number][1], agreed)
    editor.settle()
    saved = SavedReview(secrets.token_urlsafe(12), course, actor.name, records.now())
    packed = [packed_pictures(jpeg, inks) for jpeg, inks in pictures]
    add_review(records, saved, review.model_dump_json().encode(), packed, known)
    return saved.id


def _photos(files: Iterable[tuple[str, bytes]], unread: list[str]) -> Iterator[tuple[str, Image]]:
    count = 0
    for name, content in files:
        try:
            for number, photo in enumerate(read_pages(content, name), 1):
                if (count := count + 1) > MOST_PAGES:
                    raise InputError(
                        f"With {name} that is more than {MOST_PAGES} pages. "
                        "Upload fewer at once, or use `rollmark sheet read`."
                    )
                yield f"{name}, page {number}", photo
        except SampleError as error:  # it names the file
            unread.append(str(error))


def _read(
    actor: Actor, galleries: Galleries, review: Review, name: str, sheet: Sheet
) -> tuple[Page, Image, dict[Place, Image]]:
    transcript, picture = transcribe(actor, sheet, review.course), sheet.table.picture
    page = Page(name=name, size=(picture.shape[1], picture.shape[0]), transcript=transcript)
    if not (printed := transcript.printed):
        try:
            page.transcript = with_print(transcript, sheet)
        except OcrError as error:
            review.no_print = str(error)
        if review.lecture and transcript.columns == 1:
            page.lectures = {0: review.lecture}
    elif printed.lecture:
        page.lectures = {0: printed.lecture}
    else:
        return page, *_applications(galleries, page, sheet, printed)
    return page, picture, dict(sheet.inks)


def _applications(
    galleries: Galleries, page: Page, sheet: Sheet, printed: PrintedPage
) -> tuple[Image, dict[Place, Image]]:
    """Lists them on the page. Returns its picture and inks, with only those who will enrol."""
    inks: dict[Place, Image] = {}
    for each in applicants(galleries, sheet, printed):
        kept = {} if each.obstacle else each.inks
        inks |= kept
        page.applications.append(
            Application(student=each.student, places=list(kept), obstacle=each.obstacle)
        )
    picture = sheet.table.picture.copy()
    for x, y, width, height in (c.box for c in page.transcript.cells if c.place not in inks):
        picture[y : y + height, x : x + width] = BLANKED
    return picture, inks


def _drop_unneeded_ink(page: Page, inks: dict[Place, Image], agreed: set[str]) -> None:
    """It stays for a student who has agreed to checks, and for a row that may yet be theirs."""
    page.inkless = [
        row
        for row, owner in enumerate(page.owners)
        if not (owner.student in agreed if owner.student else agreed)
    ]
    for cell in page.transcript.cells:
        if cell.row in page.inkless:
            inks.pop(cell.place, None)
