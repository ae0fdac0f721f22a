"""Several stations at one kiosk, on a simulated clock and a simulated network."""

import random
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.accounts.actor import Actor
from rollmark.accounts.stations import Invitations, find_station, revoke_station
from rollmark.camera.sent_frames import SentFrame
from rollmark.camera.sources import STALE_S
from rollmark.enrollment.consent import Consent
from rollmark.kiosk.link import CUT_S, MAX_FPS, FloodError, Input, Link
from rollmark.kiosk.service import Kiosk
from rollmark.kiosk.station import LinkError
from rollmark.records.marks import current_marks
from rollmark.records.reviews import failed_tries, list_reviews
from rollmark.simulation.doorway import SimulatedCamera
from rollmark.simulation.tablets import Hall, Network, Tablet, as_jpeg
from tests.door.classroom import AMIR, BEN, CARLA, set_door
from tests.factories import operator
from tests.web.site import administrator

POOR = Network(delay_s=0.15, jitter_s=0.05)
GREY = SentFrame(as_jpeg(np.full((120, 160, 3), 128, np.uint8)))


@pytest.fixture
def hall(records, lecture, matchers):
    return Hall(Kiosk(records, SimulatedCamera(), rng=random.Random(0), matchers=matchers))


@pytest.fixture
def pair(hall, records):
    grace, codes = Actor.of(records, administrator(records)), Invitations()

    def pair(network=POOR):
        secret = codes.accept(grace, codes.make(grace, f"Tablet {len(hall.tablets)}").code)
        paired = find_station(grace, secret).id
        tablet = Tablet(hall.kiosk.station(paired), network, len(hall.tablets))
        tablet.id = paired
        hall.tablets.append(tablet)
        hall.until(lambda: tablet.screen.phase == "idle" and not tablet.screen.warning)
        hall.wait(0.3)
        return tablet

    return pair


def sign(hall, *visits):
    """Each visit is a tablet, who stands at it and what they write. All happen at once."""
    for tablet, scene, _ in visits:
        tablet.scene = scene
    hall.wait(0.4)
    for tablet, _, signature in visits:
        tablet.sign(signature)
    hall.until(lambda: not any(tablet.pad.coming for tablet, *_ in visits))
    for tablet, *_ in visits:
        tablet.give(Input(press="done"))


def outcome(hall, tablet, number=1):
    hall.until(lambda: tablet.station.answer and tablet.station.answer.number >= number)
    return tablet.station.answer.outcome


def test_two_check_in_at_once_over_a_poor_network_while_a_third_enrols(
    hall, pair, records, lecture
):
    one, other, third = pair(), pair(), pair()
    sitting = third.station.begin_enrolment(operator(records), CARLA.id, Consent(["face"]))
    sign(hall, (one, AMIR.head(), AMIR.signature()), (other, BEN.head(), BEN.signature()))
    assert [outcome(hall, one), outcome(hall, other)] == ["present", "present"]
    assert current_marks(records, lecture.id).keys() == {AMIR.id, BEN.id}
    assert (third.station.state, sitting.step) == ("enrolling", "face")


def test_a_forgers_tries_follow_them_from_queue_to_queue(hall, pair, records, lecture):
    tablets = [pair(), pair()]
    sign(hall, *((each, AMIR.photo(), BEN.signature(n)) for n, each in enumerate(tablets)))
    assert "present" not in [outcome(hall, each) for each in tablets]
    assert failed_tries(records, lecture.id, AMIR.id) == 2


def test_the_arrows_time_starts_when_it_reaches_the_screen(hall, pair, records, lecture):
    set_door(records, mode="face")
    tablet, shown = pair(Network()), []
    hear = tablet._hear
    tablet.scene = AMIR.head()
    hall.wait(0.4)
    tablet.give(Input(press="done"))
    hall.until(lambda: tablet.station.screen.cue)
    tablet._hear = lambda: shown.append(tablet.station.screen.cue)  # only the way down stalls
    hall.wait(2)
    tablet._hear = hear
    assert len(set(shown)) == 1
    assert outcome(hall, tablet) == "present"


@pytest.mark.parametrize(
    ("during", "for_s", "marked"),
    [("signature", 2.0, True), ("signature", 4, False), ("arrow", 1.9, False), ("arrow", 4, False)],
)
def test_a_cut_costs_no_try(hall, pair, records, lecture, during, for_s, marked):
    tablet = pair()
    if during == "arrow":
        sign(hall, (tablet, AMIR.head(), AMIR.signature()))
        hall.until(lambda: tablet.screen.cue)
    else:
        tablet.scene = AMIR.head()
        tablet.sign(AMIR.signature())
        whole = len(tablet.pad.coming)
        hall.until(lambda: len(tablet.pad.coming) < whole / 4)
    tablet.connected = False
    hall.wait(for_s)
    tablet.connected = True
    assert outcome(hall, tablet) == ("present" if marked else "ask-lecturer")
    assert failed_tries(records, lecture.id, AMIR.id) == 0
    assert [each.student for each in list_reviews(records, lecture.id)] == [AMIR.id] * (not marked)
    hall.until(lambda: tablet.station.is_linked)


def test_revoking_a_station_sends_its_attempt_to_the_lecturer(hall, pair, records, lecture):
    tablet = pair()
    tablet.scene = AMIR.head()
    tablet.sign(AMIR.signature())
    hall.wait(1.5)
    revoke_station(operator(records), tablet.id)
    hall.tablets.clear()
    hall.wait(0.6)
    assert [each.student for each in list_reviews(records, lecture.id)] == [AMIR.id]
    assert (failed_tries(records, lecture.id, AMIR.id), tablet.station.state) == (0, "offline")


def test_one_page_holds_a_station_and_a_backlog_keeps_no_other_waiting(hall, pair):
    busy, other = pair(Network()), pair(Network())
    with pytest.raises(LinkError):
        busy.station.open_link(hall.now_s, True)
    hall.tablets.remove(busy)
    busy.station.receive(busy._link, [(0, Input(press="key"))] * 80, 0, hall.now_s)
    other.give(Input(readings=["nobody"]))
    other.step(hall.now_s)
    for _ in range(3):
        hall.kiosk.step(hall.now_s)
    assert other.station.answer.outcome == "try-again" and busy.station.has_work


def test_a_station_keeps_up_although_its_turns_come_seldom(hall, pair):
    tablet = pair(Network())
    tablet.sign(AMIR.signature())
    for n in range(120):
        hall.now_s += 1 / 60
        tablet.step(hall.now_s)
        if n % 12 == 0:
            hall.kiosk.step(hall.now_s)
    assert len(tablet.station._link._events) < 15


def test_a_kiosk_with_a_working_camera_borrows_none(hall):
    with pytest.raises(LinkError):
        hall.kiosk.open_link(hall.now_s, True)


def test_a_kiosk_with_only_stations_is_healthy_unless_it_shows_a_door_screen(hall, pair):
    hall.kiosk._camera.fault = "The camera is not plugged in."
    assert hall.kiosk.health().camera_fault
    pair()
    assert hall.kiosk.health().camera_fault is None
    hall.kiosk.screen_seen_s = hall.now_s
    assert hall.kiosk.health().camera_fault


@pytest.mark.parametrize("trouble", ["a bug", "a slow enrolment"])
def test_a_running_kiosk_answers_one_station_whatever_befalls_another(hall, pair, records, trouble):
    kiosk, troubled = hall.kiosk, pair().station
    reached, released, answered = Event(), Event(), Event()

    def turn(*_):
        reached.set()
        if trouble == "a bug":
            raise RuntimeError("a bug")
        released.wait()

    if trouble == "a slow enrolment":
        troubled.begin_enrolment(operator(records), CARLA.id, Consent(["face"]))
    troubled.turn, kiosk.on_result = turn, lambda _: answered.set()
    kiosk.start()
    try:
        assert reached.wait(60)
        kiosk.typed("nobody")
        assert answered.wait(60)
    finally:
        released.set()
        kiosk.stop()


def drained(link, now_s):
    return list(iter(lambda: link.next(now_s), None))


@pytest.mark.parametrize(("waited_s", "frames"), [(0, 8), (0.1, 4), (0.45, 2), (1.1, 0)])
def test_a_kiosk_that_is_behind_leaves_out_frames_and_no_input(waited_s, frames):
    link, done = Link(0, True), Input(press="done")
    link.receive([*((n / 15, GREY) for n in range(8)), (0.5, done)], 0.5, 0.5)
    taken = [event.what for event in drained(link, 0.5 + waited_s)]
    assert taken == [*[GREY] * frames, done, None]


def test_a_flood_ends_the_link():
    link = Link(0, True)
    with pytest.raises(FloodError):
        for n in range(1000):
            link.receive([], n / 1000, n / 1000)
            drained(link, n / 1000)
    assert not link.is_alive(0.5)
    assert (link.gives_way(0.5), link.gives_way(1)) == (False, True)


@given(st.lists(st.tuples(st.floats(0, 0.2), st.floats(0, 2), st.floats(-3, 3)), max_size=60))
def test_frames_come_out_fresh_in_order_and_within_the_rate_whatever_their_times(messages):
    link, sent_s, now_s, taken = Link(0, True), 500.0, 0.0, []
    for gap_s, delay_s, off_s in messages:
        sent_s += gap_s
        now_s = min(max(now_s, sent_s - 500 + delay_s), now_s + CUT_S)
        link.receive([(sent_s + off_s, GREY)], sent_s, now_s)
        frames = [event.at_s for event in drained(link, now_s) if event.what]
        assert all(-1e-9 <= now_s - at_s <= STALE_S for at_s in frames)
        taken += frames
    assert (np.diff(taken) > 0).all()
    assert len(taken) < 2 or len(taken) <= 2 + MAX_FPS * (taken[-1] - taken[0])
