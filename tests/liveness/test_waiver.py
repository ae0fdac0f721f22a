import random
from functools import partial

import pytest

from benchmarks.liveness import PosedPhotos, attempt, carphone
from benchmarks.real_liveness import needs_no_arrow
from rollmark.kiosk.witnesses import same_head
from rollmark.models.liveness import LivenessCheck
from rollmark.samples import Frame
from rollmark.simulation.scenes import Head, Picture, Recording, empty_room

FPS = 10


def glancing(head, at_s=0.2, pitch=14):
    head.look(at_s, pitch=pitch, duration_s=0.4)
    head.look(at_s + 0.6, duration_s=0.4)
    return head


@pytest.fixture
def watch(faces):
    """Shows a check one stretch of a scene after another."""
    check, tracker = LivenessCheck(True, random.Random(0)), faces.tracker()

    def show(scene, from_s, until_s):
        for count in range(round(from_s * FPS), round(until_s * FPS)):
            frame = Frame(scene.render(count / FPS, check.cue), count / FPS)
            for track in tracker.update(frame, busy=False)[:1]:
                check.observe(frame, track.box)
        return check

    return show


def test_stepping_up_and_glancing_down_needs_no_arrow(watch, portrait):
    head = glancing(Head(portrait, 1), at_s=1.3)
    head.step_up(0)
    check = watch(head, 0, 2.5)
    assert (check.solid, check.verdict) == (True, "pending")
    check.signed(2.5)
    check.waive_cue(lambda witnesses: True)
    assert (check.verdict, check.cue) == ("live", None)
    assert [frame.taken_at_s >= 1.2 for frame, _ in check.witnesses] == [True, True]


def test_a_real_head_that_only_talks_needs_no_arrow(matchers):
    assert needs_no_arrow(matchers, carphone())


def test_a_head_that_is_lost_over_the_pad_and_found_again_stays_solid(matchers, portrait):
    head = glancing(Head(portrait, 1))
    views = (empty_room() if 14 <= n < 17 else head.render(n / FPS, None) for n in range(25))
    assert needs_no_arrow(matchers, (Frame(bgr, n / FPS) for n, bgr in enumerate(views)))


def test_a_solid_head_still_gets_its_arrow_unless_it_is_waived(faces, portrait):
    tried = attempt(glancing(Head(portrait, 1)), faces, 0, signing_s=1.4)
    assert (tried.passed, tried.cues) == (True, 1)


def test_a_head_that_held_still_gets_its_arrow_though_it_is_waived(faces, portrait):
    tried = attempt(Head(portrait, 1, talking=True), faces, 0, signing_s=1.4, waived=True)
    assert (tried.passed, tried.cues) == (True, 1)


def test_a_friends_own_movement_does_not_vouch_for_a_photo(watch, matchers, photos):
    watch(glancing(Head(photos[1][0], 1)), 0, 1.4)
    photo = Picture(photos[0][0], 1, mount="cut-out", shake=0)
    check = watch(photo, 1.4, 2)
    assert check.solid
    check.signed(2)
    student = [matchers.face.photo_sample(photos[0][1])]
    check.waive_cue(partial(same_head, matchers, recognised=student))
    assert (check.solid, check.verdict) == (False, "pending")
    assert watch(photo, 2, 9).verdict == "attack"


def test_an_earlier_movement_serves_when_the_last_is_too_blurred_to_recognise(watch, portrait):
    check = watch(glancing(Head(portrait, 1)), 0, 1.4)
    last = check.solid_witnesses
    check.signed(1.4)
    check.waive_cue(lambda witnesses: witnesses is not last)
    assert check.verdict == "live"
    assert check.witnesses[1][0].taken_at_s <= last[0][0].taken_at_s


@pytest.mark.parametrize(
    "sheet",
    [
        {"mount": "screen", "glare": 0.4},
        {"mount": "cut-out", "curvature": 2, "flex": 0.6},
        {"mount": "cut-out", "curvature": 2, "sweep": 0.7, "shake": 0.2},
        {"mount": "cut-out", "curvature": 1.5, "axis_deg": 90, "crease": 0.3},
    ],
    ids=str,
)
def test_a_waved_picture_is_never_solid(faces, portrait, sheet):
    tried = attempt(Picture(portrait, 1, **sheet), faces, 0, signing_s=1.5, waived=True)
    assert (tried.passed, tried.check.solid) == (False, False)


def test_a_jump_between_two_photos_is_not_solid(faces, portrait):
    assert not attempt(PosedPhotos(portrait, 6), faces, 6, signing_s=0.3, waived=True).check.solid


def test_a_video_whose_screen_shows_gets_no_waiver(watch, portrait):
    check = watch(Recording(portrait, 1, turns=("down",), pause_s=0.2, started_s=0), 0, 1.5)
    check.signed(1.5)
    check.waive_cue(lambda witnesses: True)
    assert (check.solid, check.verdict) == (True, "pending")


def test_a_video_gets_no_waiver_for_a_cut_out_that_takes_its_place(watch, portrait):
    watch(Recording(portrait, 1, turns=("down",), pause_s=0.2, started_s=0), 0, 1.5)
    check = watch(Picture(portrait, 1, mount="cut-out", shake=0), 1.5, 2)
    check.signed(2)
    check.waive_cue(lambda witnesses: True)
    assert (check.solid, check.verdict) == (True, "pending")


@pytest.mark.parametrize(("pen_down", "verdict"), [(True, "live"), (False, "pending")])
def test_looking_about_before_the_pen_is_down_brings_no_more_arrows(
    watch, portrait, pen_down, verdict
):
    head = Head(portrait, 1)
    head.look(0.1, yaw=20, duration_s=0.3)
    head.look(0.5, duration_s=0.3)
    check = watch(head, 0, 1)
    if pen_down:
        check.pen_down(1)
    watch(head, 1, 1.3).signed(1.3)
    assert len(watch(head, 1.3, 3.2).witnesses) == 2
    assert check.verdict == verdict


def test_the_arrow_cannot_be_waived_before_the_signature_is_known():
    with pytest.raises(RuntimeError):
        LivenessCheck(True, random.Random(0)).waive_cue(lambda witnesses: True)
