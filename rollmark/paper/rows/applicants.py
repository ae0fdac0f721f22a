"""Reads an enrolment page: who ticked their consent box, and their signatures."""

from dataclasses import dataclass

import cv2
import numpy as np

from rollmark.enrollment.consent import Consent, barred
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.readiness import readiness
from rollmark.paper import form
from rollmark.paper.cells.own_page import PX_PER_MM
from rollmark.paper.cells.sheet import Place, Sheet
from rollmark.paper.table.darkness import darkness, grey
from rollmark.records.sheets import PrintedPage
from rollmark.samples import Image

FEWEST_SIGNATURES = 3
INSIDE_MM = 1.0  # from the consent box's frame, which must not pass for a tick
TICK_DARKNESS, TICK_SHARE = 0.16, 0.04  # of the print's darkness, and of the box
FAINTEST_TICK = 12  # of 255, above a photo's grain
ENROLLED = "They are enrolled already."


@dataclass(frozen=True, slots=True)
class Applicant:
    student: str
    inks: dict[Place, Image]
    obstacle: str  # why they will not be enrolled, or empty
    consent: Consent  # that their tick gives


def paper_consent(page: PrintedPage) -> Consent:
    return Consent(["signature"], given="on paper", withdrawals_known=page.withdrawals_known)


def applicants(galleries: Galleries, sheet: Sheet, page: PrintedPage) -> list[Applicant]:
    records, inks = galleries.records, sheet.inks
    ready = readiness(records, page.students)
    consent = paper_consent(page)
    found = []
    for n, student in enumerate(page.students):
        signed = {  # enrolment itself leaves out whatever is unlike the rest
            (c, r): ink
            for (c, r), ink in inks.items()
            if r // 2 == n and sheet.columns[c].states[r] in ("signed", "unsure")
        }
        obstacle = ""
        if "signature" in ready[student].usable:
            obstacle = ENROLLED
        elif not _ticked(sheet, 2 * n + 1):
            obstacle = "They did not tick the consent box."
        elif why := barred(records, student, consent).get("signature"):
            obstacle = f"{why} This page cannot undo that."
        elif len(signed) < FEWEST_SIGNATURES:
            obstacle = f"They signed fewer than {FEWEST_SIGNATURES} boxes."
        found.append(Applicant(student, signed, obstacle, consent))
    return found


def _ticked(sheet: Sheet, row: int) -> bool:
    smooth = cv2.GaussianBlur(grey(sheet.table.cell(row, 0)), (3, 3), 0)
    dark = darkness(np.asarray(smooth, np.uint8))
    level = max(TICK_DARKNESS * float(np.percentile(dark, 99)), FAINTEST_TICK)
    x, y = (round((at + INSIDE_MM) * PX_PER_MM) for at in form.consent_box(0, 0))
    side = round((form.CONSENT_SIDE - 2 * INSIDE_MM) * PX_PER_MM)
    return bool((dark[y : y + side, x : x + side] > level).mean() > TICK_SHARE)
