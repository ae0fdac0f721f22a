"""The screen never sticks, fits the kiosk's 800x480, and takes real hands and readers."""

import time

import pytest
from playwright.sync_api import expect

from rollmark.demo.lecture import COURSE
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.messages import Message
from rollmark.records.marks import current_marks
from rollmark.records.reviews import SAYS_HERE, ask_lecturer, failed_tries, list_reviews
from rollmark.records.ways_in import card_holder
from rollmark.settings import change_settings
from tests.door.classroom import AMIR, BEN, CARLA, DEV, Mounted, set_door
from tests.factories import operator
from tests.web.site import PICTURE, assert_accessible, lecturer, logged_in

pytestmark = pytest.mark.browser

KIOSK = {"width": 800, "height": 480}
FRENCH = dict(zip("1234567890A", "&é\"'(-è_çàQ", strict=True))
OUT_OF_REACH = """() => {
  const top = document.querySelector("dialog[open]") ?? document;
  const hidden = [...top.querySelectorAll("button, .button, input")].filter((each) => {
    const box = each.getBoundingClientRect();
    const there = document.elementFromPoint(box.left + box.width / 2, box.bottom - 3);
    return each.checkVisibility() && box.width > 2 && !each.contains(there);
  });
  const words = top.querySelector(".words");
  const clipped = words && words.scrollHeight > words.clientHeight + 1;
  return [...hidden.map((each) => each.outerHTML), ...(clipped ? [words.innerText] : [])];
}"""


@pytest.fixture
def door(tabs, camera, lecture):
    page = tabs[0]
    page.set_viewport_size(KIOSK)
    camera.run_until(page, ".stage[data-phase=idle]")
    return page


@pytest.fixture
def desk(tabs):
    """A lecturer's tab on the kiosk's own screen."""
    tabs[1].set_viewport_size(KIOSK)
    return tabs[1]


def assert_fits(page):
    assert page.evaluate(OUT_OF_REACH) == []


def tap_card(page, number, layout=None):
    """A reader's keys, 8 ms apart however busy this machine is."""
    keys, began_s = page.context.new_cdp_session(page), time.time()
    for n, key in enumerate([*number, "Enter"]):
        code = key if key == "Enter" else f"Digit{key}" if key.isdigit() else f"Key{key}"
        shown = (layout or {}).get(key, key)
        event = {"key": shown, "code": code, "timestamp": began_s + 0.2 + 0.008 * n}
        typed = {"text": "\r", "windowsVirtualKeyCode": 13} if key == "Enter" else {"text": shown}
        keys.send("Input.dispatchKeyEvent", {"type": "keyDown", **event, **typed})
        keys.send("Input.dispatchKeyEvent", {"type": "keyUp", **event})


def press(page, keys):
    for key in keys:
        page.locator(f"[data-key='{key}']").click()


def test_leftover_digits_and_a_french_layout_spoil_no_card(door, desk, camera, records):
    desk.goto(f"/student?student={AMIR.id}")
    desk.get_by_role("button", name="Add a card").click()
    desk.get_by_label("They choose the card").check()
    desk.get_by_label("Card number").focus()
    tap_card(desk, "04A1B2C3", FRENCH)
    expect(desk.get_by_text("The card is saved.")).to_be_visible()
    assert card_holder(records, "04:A1:B2:C3") == AMIR.id
    set_card(operator(records), BEN.id, "0012700", alone=True)
    door.keyboard.type("12")
    tap_card(door, "04A1B2C3", FRENCH)
    camera.run_until(door, ".instruction:text-is('Amir')")
    door.get_by_role("button", name="Use my number").click()
    press(door, "99")
    tap_card(door, "0012700")
    camera.run_until(door, "body:not(:has(dialog[open])) .instruction:text-is('Ben')")


def test_the_pin_prompt_outlasts_a_double_tap_and_ends_with_its_keypad(
    door, camera, records, lecture
):
    choose_no_biometrics(operator(records), BEN.id)
    door.get_by_role("button", name="Use my number").click()
    press(door, BEN.id)
    door.get_by_role("button", name="OK").dblclick()
    camera.run_until(door, "#keypad[open] [type=password]")
    door.get_by_role("button", name="OK").click()
    for key in "123":
        with door.expect_response("**/door/input"):
            press(door, key)
        camera.run_until(door, "body")
        camera.now_s += 12
        camera.run_until(door, "body")
    expect(door.locator("#keypad[open] [type=password]")).to_have_value("123")
    door.keyboard.press("Escape")
    camera.run_until(door, ".stage[data-phase=idle]", seconds=5)
    assert failed_tries(records, lecture.id, BEN.id) == 0


def test_the_login_page_gives_way_to_the_door_and_passes_on_a_card(door, camera, records):
    set_card(operator(records), AMIR.id, "04A1B2C3", alone=True)
    door.get_by_role("link", name="Lecturer").click()
    door.wait_for_url("**/login")
    assert_fits(door)
    tap_card(door, "04A1B2C3")
    door.wait_for_url("**/door")
    camera.run_until(door, ".instruction:text-is('Amir')")
    door.clock.install()
    door.get_by_role("link", name="Lecturer").click()
    door.wait_for_url("**/login")
    door.clock.fast_forward(16_000)
    door.wait_for_url("**/door")


@pytest.mark.parametrize("language", ["en", "de"])
def test_every_door_screen_fits_in_the_sites_language(door, camera, records, language):
    records.settings = change_settings(records.settings.home, {"site": {"language": language}})
    step_up = Message("step-up").words(language)
    camera.run_until(door, f"html[lang={language}] .instruction:text-is('{step_up}')")
    assert_fits(door)
    door.locator("[data-open=keypad]").click()
    assert_fits(door)
    door.get_by_role("button", name="ABC").click()
    assert_fits(door)
    door.keyboard.press("Escape")
    for _ in range(2):
        door.locator("[data-open=notice]").click()
        expect(door.locator("#notice p").first).to_be_in_viewport(ratio=1)
        assert_fits(door)
        door.locator("#notice p").last.scroll_into_view_if_needed()
        door.locator("#notice [data-close]").click()
    set_door(records, mode="none")
    camera.run_until(door, ".stage[data-mirror=false][data-pad=none]")
    expect(door.locator(".mirror:visible, .pad:visible, [data-press]:visible")).to_have_count(0)
    assert_fits(door)


@pytest.mark.parametrize("writer", ["touch", "pen"])
@pytest.mark.parametrize("slide_px", [0, 25])
def test_a_palm_that_lands_first_leaves_no_ink_and_blocks_none(door, camera, writer, slide_px):
    box, glass = door.locator("canvas").bounding_box(), door.context.new_cdp_session(door)
    palm = {"id": 0, "x": box["x"] + 0.85 * box["width"], "y": box["y"] + 0.6 * box["height"]}

    def touch(kind, *points):
        glass.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)})

    touch("touchStart", palm)
    palm["y"] += slide_px
    touch("touchMove", palm)
    if slide_px:
        camera.run_until(door, "[data-press=done]:enabled")
    for n in range(12):
        tip = {"x": box["x"] + 30 + 12 * n, "y": box["y"] + 40 + 20 * (n % 2)}
        if writer == "touch":
            touch("touchMove" if n else "touchStart", palm, {"id": 1, **tip})
        else:
            event = {"type": "mouseMoved" if n else "mousePressed", "pointerType": "pen", **tip}
            glass.send("Input.dispatchMouseEvent", event | {"button": "left", "buttons": 1})
    for _ in range(100):
        camera.run_until(door, "body")
        if sum(map(len, camera.kiosk.screen.ink)) == 12:
            break
        time.sleep(0.05)
    (stroke,) = camera.kiosk.screen.ink
    assert len(stroke) == 12 and max(x for x, _ in stroke) < 0.6


def test_enrolment_fits_names_a_dead_camera_and_recovers_from_a_restart(desk, camera):
    desk.goto(f"/enrol?student={AMIR.id}&course={COURSE}")
    assert_fits(desk)
    desk.get_by_label("My face at the door").check()
    desk.get_by_role("button", name="Start enrolment").click()
    desk.wait_for_url("**/enrol/sitting*")
    camera.fault = "/dev/video0 is gone."
    camera.run_until(desk, ".instruction:text-is('The camera is not working.')")
    assert_fits(desk)
    camera.fault = None
    camera.run_until(desk, ".instruction:text-is('Look at the camera')")
    camera.kiosk.enrolment = None  # all that a restart leaves of it
    expect(desk.locator(".detail")).to_contain_text("interrupted")
    assert_fits(desk)
    desk.get_by_role("link", name="Start again").click()
    expect(desk.get_by_role("button", name="Start enrolment")).to_be_visible()


@pytest.mark.parametrize(("rotation", "mirrored"), [(180, False), (270, True)])
def test_the_cameras_page_finds_how_it_is_mounted(desk, camera, records, rotation, mirrored):
    head = AMIR.head()
    camera.scene = Mounted(head, rotation, mirrored)
    desk.goto("/settings/camera")
    assert_fits(desk)
    desk.get_by_role("button", name="Find the setting").click()
    camera.run_until(desk, "#finding:has-text('your left')", seconds=120)
    head.look(camera.now_s, yaw=25)
    camera.run_until(desk, "#finding:has-text('Found')", seconds=120)
    desk.get_by_role("button", name="Save").click()
    expect(desk.get_by_text("Saved.")).to_be_visible()
    devices = records.settings.devices
    assert (devices.rotation, devices.mirrored) == (rotation, mirrored)


def test_only_an_administrator_sees_the_cameras_picture(app, records):
    theirs = logged_in(app, lecturer(records, "okafor", COURSE))
    for path in ("", "/preview", "/stance"):
        assert theirs.get(f"/settings/camera{path}").status_code == 403


def test_a_lecturer_declines_a_friends_attempt_and_confirms_the_newcomers(desk, records, lecture):
    for student in (CARLA, DEV):
        ask_lecturer(records, lecture.id, student.id, SAYS_HERE)
    for cause in ("signature-mismatch", "face-weak"):
        ask_lecturer(records, lecture.id, AMIR.id, Message(cause), signature_png=PICTURE)
    desk.goto(f"/lecture?lecture={lecture.id}")
    assert_accessible(desk)
    desk.locator(".review").get_by_role("button", name="Decline").first.click()
    expect(desk.get_by_alt_text("The signature given")).to_have_count(1)
    desk.get_by_role("button", name="Confirm all").click()
    expect(desk.get_by_text("to confirm")).to_have_count(0)
    assert current_marks(records, lecture.id).keys() == {CARLA.id, DEV.id}
    assert [review.cause.code for review in list_reviews(records, lecture.id)] == ["face-weak"]
