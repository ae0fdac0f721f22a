"""The door screen and guided enrolment in Chromium, with a simulated camera."""

import time

import pytest
from playwright.sync_api import expect

from rollmark.demo.lecture import COURSE
from rollmark.enrollment.ways_in import choose_no_biometrics, set_card
from rollmark.records.marks import current_marks
from rollmark.settings import change_settings
from rollmark.web.pages.door import door_link
from tests.door.classroom import AMIR, BEN, CARLA, ELIN
from tests.door.stepped import SLOW_MS
from tests.factories import add_students, operator
from tests.web.site import administrator, assert_accessible, logged_in, visitor

pytestmark = pytest.mark.browser


def draw(page, trace):
    """Real pointer events from the browser's input pipeline, with the trace's own times."""
    box = page.locator("canvas").bounding_box()
    xy = trace.xy - trace.xy.min(axis=0)
    xy = xy * min(0.8 * box["width"] / xy[:, 0].max(), 0.8 * box["height"] / xy[:, 1].max())
    xy += box["x"] + 0.1 * box["width"], box["y"] + 0.1 * box["height"]
    began_s, was_down = time.time(), False  # a time before the page opened would read as zero
    browser = page.context.new_cdp_session(page)
    rows = list(zip(trace.t_ms, xy, trace.pen_down, strict=True))[::2]
    for t_ms, (x, y), down in [*rows, (*rows[-1][:2], False)]:
        if down or was_down:
            kind = (
                "mouseMoved" if down and was_down else "mousePressed" if down else "mouseReleased"
            )
            event = {"type": kind, "x": x, "y": y, "timestamp": began_s + t_ms / 1000}
            event |= {"button": "left", "buttons": int(down), "pointerType": "pen"}
            browser.send("Input.dispatchMouseEvent", event)
        was_down = down


def test_a_signature_turns_the_door_green_and_changes_the_roster_in_another_tab(
    tabs, camera, lecture, records
):
    door, lecturer = tabs
    lecturer.goto(f"/lecture?lecture={lecture.id}")
    row = lecturer.locator(f'[data-student="{AMIR.id}"]')
    expect(row).to_contain_text("Amir Haddad")
    expect(row).not_to_have_attribute("data-status", "present")
    camera.scene = AMIR.head()
    camera.run_until(door, ".stage[data-face=true][data-writable=true]")
    assert_accessible(door)
    assert "Haddad" not in door.content()
    draw(door, AMIR.signature())
    camera.run_until(door, ".stage[data-tone=green]")
    expect(door.locator(".instruction")).to_have_text("Amir")
    expect(row).to_have_attribute("data-status", "present", timeout=SLOW_MS)
    assert list(current_marks(records, lecture.id)) == [AMIR.id]


def test_a_card_reader_and_the_keypad_work_without_biometrics(tabs, camera, lecture, records):
    door, _ = tabs
    pin = choose_no_biometrics(operator(records), BEN.id)
    choose_no_biometrics(operator(records), CARLA.id)
    set_card(operator(records), CARLA.id, "04A1B2C3")
    camera.run_until(door, ".stage[data-phase=idle]")
    door.keyboard.type("04A1B2C3\n")
    camera.run_until(door, ".instruction:text-is('Carla')")
    door.get_by_role("button", name="Use my number").click()
    for typed, shown in (
        (BEN.id, "#keypad[open] [type=password]"),
        (pin, ".instruction:text-is('Ben')"),
    ):
        for key in typed:
            door.locator(f"[data-key='{key}']").click()
        door.get_by_role("button", name="OK").click()
        camera.run_until(door, shown)
    methods = {s: mark.method for s, mark in current_marks(records, lecture.id).items()}
    assert methods == {BEN.id: "pin", CARLA.id: "card"}


def test_a_lecturer_enrols_a_student_who_agrees(tabs, camera, records, galleries):
    _, lecturer = tabs
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    lecturer.goto(f"/enrol?student={ELIN.id}&course={COURSE}")
    assert_accessible(lecturer)
    lecturer.get_by_label("My face at the door").check()
    lecturer.get_by_role("button", name="Start enrolment").click()
    lecturer.wait_for_url("**/enrol/sitting*")
    camera.scene = ELIN.head()
    camera.run_until(lecturer, ".instruction:text-is('Elin cannot check in yet')")
    assert galleries.face(ELIN.id).enrolled == 5
    assert galleries.signature(ELIN.id) is None


def test_the_door_follows_the_settings_names_a_sitting_and_ends_it_with_its_page(
    tabs, camera, records
):
    door, lecturer = tabs
    records.settings = change_settings(records.settings.home, {"privacy": {"contact": "Dr Okafor"}})
    camera.run_until(door, "#notice p:has-text('Ask Dr Okafor')")
    lecturer.goto(f"/enrol?student={AMIR.id}&course={COURSE}")
    lecturer.get_by_label("My signature").check()
    lecturer.get_by_role("button", name="Start enrolment").click()
    lecturer.wait_for_url("**/enrol/sitting*")
    camera.run_until(lecturer, ".instruction:text-is('Look at the camera')")
    camera.now_s += 30
    camera.run_until(door, "#heading:text-is('Enrolment of Amir Haddad')")
    assert not camera.kiosk.enrolment.over
    lecturer.goto("/")
    camera.run_until(door, ".detail:has-text('left the enrolment page')", seconds=10)


def test_only_the_door_screen_may_watch_or_post_attempts(app, records):
    attempt = {"typed": AMIR.id}
    for other in (visitor(app), logged_in(app, administrator(records))):
        assert other.post("/door/input", json=attempt).status_code == 403
        for path in ("/door", "/door/events", "/door/preview", "/door/open?secret=guess"):
            assert other.get(path).status_code == 403
    screen = visitor(app)
    assert screen.get(door_link(records)).status_code == 200
    foreign = {"Origin": "http://elsewhere.example"}
    assert screen.post("/door/input", json=attempt, headers=foreign).status_code == 403
    assert screen.post("/door/input", json=attempt).status_code == 204
    assert screen.get(f"/enrol?student={AMIR.id}", follow_redirects=False).status_code in (303, 401)
