"""A small class that signs paper with invented signatures."""

from functools import cache

import cv2
import numpy as np

from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.paper.printing.pdf import sign_in_sheets
from rollmark.records.lectures import Lecture, save_lecture
from rollmark.simulation.signatures import invented_signature
from tests.factories import MONDAY_9AM, operator
from training.sheets import layouts
from training.sheets.camera import photographed
from training.sheets.hands import Hands
from training.sheets.own_pages import invented_scrawl, printed_pages, sign, sign_in_cell
from training.sheets.page import Rect

NAMES = {
    "20260011": "Ada Obi",
    "20260027": "Benedikt Lindqvist",
    "20260034": "Chandra Wickramasinghe",
    "20260048": "Dolores Quintero",
    "20260052": "Emeka <b>Nwosu</b>",
    "20260069": "Farah Haddad",
}
ADA, BEN, CHANDRA, DOLORES, EMEKA, FARAH = IDS = list(NAMES)
WEEK_S = 7 * 86_400


def signature(student, attempt):
    return invented_scrawl(IDS.index(student) + 1, attempt)


def enrol_on_pad(galleries, *students):
    for student in students:
        traces = (invented_signature(IDS.index(student) + 1, attempt) for attempt in range(4))
        samples = [galleries.matchers.signature.sample(trace) for trace in traces]
        enrol(
            operator(galleries.records),
            galleries,
            student,
            Consent(["signature"]),
            signatures=samples,
        )


def lecture(records, weeks_ago=0):
    start = MONDAY_9AM - weeks_ago * WEEK_S - 1800
    found = Lecture(f"lecture-{weeks_ago}-weeks-ago", "CS101", "", start, start + 3600)
    save_lecture(records, found)
    return found


def signed_page(records, held, rows, seed=0):
    """`rows` says who signed in each student's row."""
    page = next(
        printed_pages(sign_in_sheets(operator(records), [held.id]).pdf, np.random.default_rng(seed))
    )
    for row, signer in rows.items():
        sign(page, sign_in_cell(IDS.index(row)), signature(signer, 10 + 10 * seed + IDS.index(row)))
    return page


def photo(page):
    return photographed(page.pixels, page.rng)


def jpeg(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


def invented(layout, seed, **listed):
    signatures = [signature(student, attempt) for student in IDS for attempt in range(2)]
    hands = Hands(signatures, [], ["DejaVuSans.ttf"])
    font = "DejaVuSerif.ttf", "DejaVuSerif-Bold.ttf"
    sheet = layouts.Invented(hands, font, np.random.default_rng(seed), **listed)
    layout(sheet)
    return sheet


@cache
def other_page(rows, signed=True):
    """A scan of somebody else's list of these (number, name)s, all signed or none."""
    ids, names = zip(*rows, strict=True)

    def layout(sheet):
        sheet.start(layouts.PORTRAIT)
        columns = [("serial", 12, "No"), ("id", 35, "Index"), ("name", 70, "Name")]
        columns.append(("to come", 55, "Signature"))
        sheet.headings(18, 40, 10, columns)
        sheet.body(18, 50, [15] * len(rows), columns)
        for n in range(len(rows) * signed):
            sign(sheet.page, Rect(135, 50 + 15 * n, 55, 15), invented_scrawl(n + 1, 10 + n))

    return invented(layout, 0, ids=ids, names=names).page.pixels
