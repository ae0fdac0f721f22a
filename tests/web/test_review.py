import pytest
from playwright.sync_api import expect

from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.kiosk.service import Kiosk
from rollmark.messages import Message
from rollmark.records.marks import current_mark
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.simulation.signatures import invented_signature
from tests.factories import operator
from tests.web.site import PICTURE


@pytest.fixture
def kiosk(records):
    """A door that is never started: its templates are all that the page needs."""

    class NoCamera:
        fault = None

    return Kiosk(records, NoCamera())


@pytest.mark.browser
def test_the_references_are_shown_only_while_an_attempt_waits(page, kiosk, records, lecture):
    sample = kiosk.galleries.matchers.signature.sample
    signatures = [sample(invented_signature(1, attempt)) for attempt in range(5)]
    enrol(
        operator(kiosk.galleries.records),
        kiosk.galleries,
        "ada",
        Consent(("signature",)),
        [],
        signatures,
    )
    ask_lecturer(records, lecture.id, "ada", Message("too-dark"), signature_png=PICTURE)
    (review,) = list_reviews(records, lecture.id)
    page.goto(f"/lecture?lecture={lecture.id}")
    expect(page.get_by_alt_text("Reference signature")).to_have_count(5)
    page.get_by_role("button", name="Decline").click()
    expect(page.get_by_alt_text("Reference signature")).to_have_count(0)
    assert page.request.get(f"/review/references?review={review.id}").status == 404
    assert current_mark(records, lecture.id, "ada") is None
