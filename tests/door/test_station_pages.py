"""Stations in Chromium, whose camera plays a file, against a kiosk that runs in real time."""

import base64
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from threadpoolctl import threadpool_limits

from rollmark.demo.lecture import COURSE
from rollmark.kiosk.service import Kiosk
from rollmark.records.marks import current_marks
from rollmark.records.reviews import failed_tries
from rollmark.records.templates import enrolled_kinds
from rollmark.settings import change_settings
from rollmark.simulation.doorway import SimulatedCamera, SimulatedPad
from rollmark.simulation.signatures import invented_signature
from rollmark.simulation.tablets import Network
from rollmark.web.app import create_app
from rollmark.web.pages.login import login_link
from tests.door.classroom import ELIN, set_door
from tests.door.relay import relayed
from tests.door.test_screens import KIOSK, assert_fits
from tests.factories import add_students
from tests.web.site import administrator, assert_accessible, browsing, running

pytestmark = pytest.mark.browser

FPS, CLIP_S = 15, 3
COUNT_NOTES = """window.notes = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { window.notes++; start.call(this, at); };"""

# All at once, with the trace's own times. Other tests drive the pad through the browser's input.
WRITE = """(canvas, rows) => {
  const box = canvas.getBoundingClientRect();
  let wasDown = false;
  for (const [t, x, y, down] of rows) {
    const type = down ? (wasDown ? "pointermove" : "pointerdown") : "pointerup";
    const place = { clientX: box.left + x * box.width, clientY: box.top + y * box.width };
    const event = new PointerEvent(type, { ...place, pointerType: "pen" });
    canvas.dispatchEvent(Object.defineProperty(event, "timeStamp", { value: t }));
    wasDown = down;
  }
}"""


@pytest.fixture(scope="module")
def filming(browser, tmp_path_factory):
    """A browser whose camera shows Elin, who glances at the pad now and then."""
    clip, head = tmp_path_factory.mktemp("camera") / "elin.y4m", ELIN.head()
    head.look(0.5, pitch=12)
    head.look(2, pitch=0)
    with clip.open("wb") as file:
        file.write(f"YUV4MPEG2 W640 H480 F{FPS}:1 Ip A1:1 C420jpeg\n".encode())
        for n in range(FPS * CLIP_S):
            yuv = cv2.cvtColor(head.render(n / FPS, None), cv2.COLOR_BGR2YUV_I420)
            file.write(b"FRAME\n" + yuv.tobytes())
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    launched = browser.browser_type.launch(
        executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
        args=[*flags, f"--use-file-for-fake-video-capture={clip}"],
    )
    yield launched
    launched.close()


@pytest.fixture
def kiosk(records, matchers, lecture, monkeypatch):
    """It has no camera."""
    monkeypatch.setattr("rollmark.enrollment.guided.POSE_PATIENCE_S", 0)  # a file makes no poses
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    web = {"phone_address": "127.0.0.1", "phone_port": 0}
    records.settings = change_settings(records.settings.home, {"web": web})
    camera = SimulatedCamera()
    camera.fault = "The camera is not plugged in."
    kiosk = Kiosk(records, camera, matchers=matchers)
    kiosk.start()
    with threadpool_limits(1):  # as `rollmark serve` has it
        yield kiosk
    kiosk.stop()


@pytest.fixture
def desk(filming, kiosk, records):
    """An administrator's tab."""
    app = create_app(records, kiosk)
    with running(app) as url, browsing(filming, url) as page:
        page.on("dialog", lambda question: question.accept())
        page.goto(login_link(app, administrator(records)))
        yield page


@contextmanager
def paired_tablet(filming, desk):
    """It scans the code on the lecturer's screen, and reaches the kiosk through a relay."""
    desk.locator("summary:has-text('Stations')").click()
    desk.get_by_role("link", name="Add a station").click()
    desk.get_by_role("button", name="Serve this network").click()
    desk.get_by_role("button", name="Make a code").click()
    png = base64.b64decode(desk.locator(".qr").get_attribute("src").partition(",")[2])
    modules = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    link = urlsplit(cv2.QRCodeDetector().detectAndDecode(modules.repeat(8, 0).repeat(8, 1))[0])
    assert_accessible(desk)
    with relayed(link.port) as relay:
        address = f"{link.scheme}://127.0.0.1:{relay.port}"
        with browsing(filming, address, ignore_https_errors=True, viewport=KIOSK) as tablet:
            tablet.add_init_script(COUNT_NOTES)
            tablet.goto(f"{link.path}?{link.query}")
            tablet.get_by_role("button", name="Make it a station").click()
            expect(desk.locator("#invitation")).to_be_hidden()
            yield tablet, relay


def sign(page, attempt, share=1):
    expect(page.locator(".stage[data-writable=true][data-face=true]")).to_be_visible()
    pen = SimulatedPad()
    pen.write(invented_signature(ELIN.number, attempt))
    rows = [(point.t_ms, point.x, point.y, point.pen_down) for point in pen.coming]
    page.locator("canvas").evaluate(WRITE, rows[: round(share * len(rows))])
    page.wait_for_timeout(300)  # the face must be seen with the ink


def press_done(page):
    """Unless the pen's pause has been enough. Then it waits for the pad to be wiped."""
    page.locator("[data-press=done]").dispatch_event("click")
    expect(page.locator("[data-press=done]")).to_be_disabled()


def test_a_tablet_is_paired_enrols_checks_in_outlasts_a_cut_and_is_revoked(
    filming, desk, records, lecture
):
    roster = f"/lecture?lecture={lecture.id}"
    desk.goto(roster)
    with paired_tablet(filming, desk) as (tablet, relay):
        desk.goto(f"/enrol/class?course={COURSE}")
        desk.get_by_role("button", name="Open enrolment").click()
        tablet.locator("#enrol").click()
        tablet.keyboard.type(f"{ELIN.id[-3:]}\n", delay=120)
        tablet.get_by_role("button", name=ELIN.id).click()
        expect(tablet.get_by_role("heading", name="Elin")).to_be_visible()
        assert_fits(tablet)
        assert_accessible(tablet)
        for use in ("My face at the door", "My signature"):
            tablet.get_by_label(use).check()
        tablet.locator("#agreement .primary").click()
        thanked = tablet.locator(".instruction:text-is('Thank you, Elin')")
        for attempt in range(20):
            expect(thanked.or_(tablet.locator(".instruction:has-text(' of ')"))).to_be_visible()
            if thanked.count():
                break
            sign(tablet, attempt)
            press_done(tablet)
        expect(desk.get_by_alt_text("Taken as they enrolled")).to_be_visible()
        assert_accessible(desk)
        assert enrolled_kinds(records, [ELIN.id])[ELIN.id] == set()
        desk.get_by_role("button", name="Confirm Elin Strand").click()
        expect(desk.get_by_text("5 of 5 can check in")).to_be_visible()

        desk.goto(roster)
        desk.locator("summary:has-text('1 ready')").click()
        health = desk.locator("li:has-text('Station 1') .badge")
        expect(tablet.locator(".stage[data-phase=idle]")).to_be_visible()
        sign(tablet, 20, share=0.7)
        relay.cut = True
        expect(tablet.locator(".instruction")).to_have_text("Reconnecting")
        expect(health).to_have_text("Offline")
        relay.cut, relay.network = False, Network(delay_s=0.15, jitter_s=0.05)
        expect(health).not_to_have_text("Offline")
        assert failed_tries(records, lecture.id, ELIN.id) == 0

        notes = tablet.evaluate("notes")
        sign(tablet, 21)
        expect(tablet.locator("[data-tone=green] .instruction")).to_have_text("Elin")
        assert current_marks(records, lecture.id)[ELIN.id].method == "face and signature"
        assert tablet.evaluate("notes") > notes
        assert "Strand" not in tablet.content()

        desk.get_by_role("button", name="Revoke Station 1").click()
        expect(tablet.get_by_role("heading")).to_have_text("This device is not a station")


def test_a_newcomer_with_no_camera_set_up_uses_the_browsers(desk, kiosk, records, lecture):
    set_door(records, mode="face")
    desk.goto("/")
    expect(desk.get_by_text("No camera is set up")).to_be_visible()
    desk.goto(f"/enrol?student={ELIN.id}&course={COURSE}")
    desk.get_by_label("My face at the door").check()
    desk.get_by_role("button", name="Start enrolment").click()
    desk.get_by_role("button", name="Use this device's camera").click()
    expect(desk.locator(".instruction")).to_have_text("Elin is enrolled")
    desk.goto("/")
    expect(desk.get_by_text("No camera is set up")).to_have_count(0)
    desk.get_by_role("button", name="Door screen").click()
    desk.get_by_role("button", name="Open it here and log out").click()
    expect(desk.locator(".stage[data-face=true][data-phase=idle]")).to_be_visible()
    assert not kiosk.frame.arrow_shown
    with desk.expect_request(lambda sent: b'"arrow":true' in (sent.post_data_buffer or b"")):
        desk.get_by_role("button", name="Check in").click()
    set_door(records, cue=False)  # a file cannot follow an arrow
    desk.reload()
    expect(desk.locator(".stage[data-face=true][data-phase=idle]")).to_be_visible()
    desk.get_by_role("button", name="Check in").click()
    expect(desk.locator("[data-tone=green] .instruction")).to_have_text("Elin")
    assert list(current_marks(records, lecture.id)) == [ELIN.id]
