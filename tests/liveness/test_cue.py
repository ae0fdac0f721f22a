import cmath
import math
import random
from functools import partial

import cv2
import numpy as np
import pytest

from benchmarks.liveness import PosedPhotos, attempt
from rollmark.models.liveness import CUE_DIRECTIONS, LivenessCheck
from rollmark.models.liveness.poses import Poses
from rollmark.samples import Frame
from rollmark.simulation.scenes import Head, Picture, Recording, Swap, Webcam

SIGNING_S = 0.3
DIM = Webcam(light=0.35, blur_px=0.8, noise=3, exposure_s=0.05)


class Watched:
    """A scene, and the cues that it was shown. `heeds` turns each into the one that it obeys."""

    def __init__(self, scene, heeds=lambda cue, count: cue):
        self.scene, self.heeds = scene, heeds
        self.cues, self.times_s, self._shown = [], [], None

    def render(self, now_s, cue):
        if cue and not self._shown:
            self.cues.append(cue)
            self.times_s.append(now_s)
        self._shown = cue
        return self.scene.render(now_s, cue and self.heeds(cue, len(self.cues)))


class Scripted:
    """A head that answers the first cue with these moves: (seconds after it, yaw + i pitch)."""

    def __init__(self, portrait, moves):
        self.head, self.moves = Head(portrait, 1), moves

    def render(self, now_s, cue):
        if cue and self.moves:
            for after_s, degrees in self.moves(complex(*CUE_DIRECTIONS[cue])):
                self.head.look(now_s + after_s, degrees.real, degrees.imag, duration_s=0.3)
            self.moves = None
        return self.head.render(now_s, None)


@pytest.fixture
def try_door(faces):
    return lambda scene, seed=0, signing_s=SIGNING_S, **options: attempt(
        scene, faces, seed, signing_s=signing_s, **{"fps": 10} | options
    )


def nodding(head):
    """Looks down at the pad and up again within 1.3 s."""
    head.look(0.1, pitch=16, duration_s=0.4)
    head.look(0.7, duration_s=0.4)
    return head


def test_students_pass_cues_whose_direction_and_moment_vary(try_door, photos):
    scenes = [Watched(nodding(Head(photos[seed][0], seed))) for seed in range(7)]
    attempts = [try_door(scene, seed, signing_s=1.3) for seed, scene in enumerate(scenes)]
    assert [(tried.passed, tried.cues) for tried in attempts] == [(True, 1)] * len(scenes)
    assert {scene.cues[0] for scene in scenes} == set(CUE_DIRECTIONS)
    assert len({scene.times_s[0] for scene in scenes}) >= 3


def test_the_screens_left_is_the_students_own_left(faces, portrait):
    head = Head(portrait, 1)
    straight, turned = (head.render(now_s, "left") for now_s in (0, 1.5))
    before, after = (faces.nearest(bgr).landmarks[4, 0] for bgr in (straight, turned))
    assert after > before + 10  # whoever faces a camera has their left on its right


@pytest.mark.parametrize(
    ("looks", "fps"),
    [({"glasses": True}, 10), ({"scarf": True}, 10), ({"webcam": DIM}, 10), ({}, 30)],
)
def test_glasses_a_scarf_dim_light_and_any_frame_rate_pass(try_door, portrait, looks, fps):
    tried = try_door(Head(portrait, 2, **looks), fps=fps)
    assert (tried.passed, tried.cues) == (True, 1)


def test_looking_up_from_a_pad_at_one_side_is_not_a_wrong_answer(try_door, portrait):
    head = Head(portrait, 3)
    head.look(-1, yaw=-11, pitch=16)
    head.look(1.0)
    assert try_door(head).passed


def test_the_witnesses_are_the_two_ends_of_the_answer(try_door, portrait):
    scene = Watched(Head(portrait, 1))
    tried = try_door(scene)
    cued, answered = (frame.taken_at_s for frame, _ in tried.check.witnesses)
    assert scene.times_s[0] - 0.11 < cued < answered == pytest.approx(SIGNING_S + tried.waited_s)


def test_a_missed_cue_gets_one_more_prompt(try_door, portrait):
    tried = try_door(Watched(Head(portrait, 1), lambda cue, count: cue if count > 1 else None))
    assert (tried.passed, tried.cues) == (True, 2)


def test_two_missed_cues_are_undecided(try_door, portrait):
    tried = try_door(Watched(Head(portrait, 1), lambda cue, count: None))
    assert (tried.check.verdict, tried.cues, tried.check.cue) == ("undecided", 2, None)


def test_turning_before_the_cue_fails(try_door, portrait):
    head = Head(portrait, 1)
    head.look(SIGNING_S, yaw=20)
    tried = try_door(head)
    assert (tried.check.verdict, tried.cues) == ("attack", 0)


@pytest.mark.parametrize(
    "moves",
    [
        pytest.param(lambda way: [(0.3, 20 * (-way if way.real else 1 + 0j))], id="the wrong way"),
        pytest.param(lambda way: [(-0.1, 25 * way)], id="faster than anyone reacts"),
        pytest.param(
            lambda way: [(0.2, 9.5 * (1j if way.real else 1 + 0j)), (0.6, 20 * way)],
            id="a small guess first",
        ),
    ],
)
def test_a_wrong_answer_fails_at_once(try_door, portrait, moves):
    tried = try_door(Scripted(portrait, moves))
    assert (tried.check.verdict, tried.cues) == ("attack", 1)


def test_a_diagonal_turn_answers_only_one_cue(try_door, portrait):
    diagonal = cmath.rect(20, math.radians(25))
    passed = {}
    for seed in (0, 3, 6):
        scene = Watched(Scripted(portrait, lambda _: [(0.3, diagonal)]))
        tried = try_door(scene, seed)
        passed[scene.cues[0]] = tried.passed
    assert passed == {"left": True, "right": False, "down": False}


def test_a_head_that_kept_turning_answers_three_cues(try_door, portrait):
    head = Head(portrait, 1)
    head.look(0.1, yaw=20)
    head.look(0.7)
    tried = try_door(head, signing_s=1.4)
    assert (tried.passed, tried.cues, len(tried.check.witnesses)) == (True, 3, 6)


@pytest.mark.parametrize(("back", "strayed"), [(0, 30), (-5, 25), (-18, 0), (-42, 0), (-50, -20)])
def test_a_head_has_come_back_though_its_two_turns_read_unequal(back, strayed):
    poses = Poses()
    for now_s, change in enumerate((None, 30, back)):
        poses.add(now_s, change)
    assert poses.strayed(0) == strayed


@pytest.mark.parametrize(
    "sheet",
    [
        {"mount": "screen", "glare": 0.4},
        {"mount": "cut-out"},
        {"mount": "cut-out", "curvature": 2},
        {"mount": "cut-out", "curvature": 1.5, "axis_deg": 90, "flex": 0.6},
        {"mount": "cut-out", "curvature": 1, "crease": 0.4},
    ],
    ids=str,
)
def test_a_picture_tilted_towards_the_cue_fails(try_door, portrait, sheet):
    tried = try_door(Picture(portrait, 1, shake=0.1, **sheet))
    assert tried.cues
    assert tried.check.verdict in ("attack", "undecided")


@pytest.mark.parametrize("seed", [6, 11])
def test_jumping_to_a_photo_of_the_turned_head_fails(try_door, portrait, seed):
    assert not try_door(PosedPhotos(portrait, seed), seed).passed


def test_no_witness_spans_a_swap_from_a_photo_to_a_head(try_door, photos):
    scene = Watched(Swap(Picture(photos[0][0], 1, shake=0), Head(photos[1][0], 1)))
    witnesses = try_door(scene).check.witnesses
    assert witnesses
    assert all(frame.taken_at_s >= scene.times_s[0] for frame, _ in witnesses)


def test_a_loop_of_turns_fails_with_the_cue_and_passes_without_it(try_door, portrait):
    loop = partial(Recording, portrait, 1, mount="cut-out")
    assert not try_door(loop(), signing_s=2).passed
    assert try_door(loop(), signing_s=2, cue=False).passed


def test_the_rim_of_a_phone_in_the_hand_counts_against_its_video(try_door, portrait):
    held = Recording(portrait, 3, pause_s=1.5, started_s=0, shake=1)
    assert try_door(held, signing_s=2.5, cue=False).check.verdict == "attack"


def test_a_jogged_camera_does_not_turn_a_door_frame_into_a_picture(try_door, portrait):
    head = Head(portrait, 1)

    class Jogged:
        def render(self, now_s, cue):
            bgr = cv2.rectangle(head.render(now_s, cue), (170, 50), (460, 520), (40, 40, 40), 8)
            return np.roll(bgr, round(25 * math.sin(3 * min(now_s, 1))), axis=(0, 1))

    assert try_door(Jogged(), signing_s=1.2).passed


def test_without_the_cue_looking_down_to_sign_is_enough(try_door, portrait):
    tried = try_door(nodding(Head(portrait, 1)), signing_s=1.3, cue=False)
    assert (tried.passed, tried.cues) == (True, 0)
    assert tried.waited_s < 0.15


def test_without_the_cue_a_still_head_is_asked_to_turn(try_door, portrait):
    head = Head(portrait, 1)
    head.look(2.0, yaw=18)
    assert try_door(head, cue=False).passed


def test_an_exempt_student_is_never_asked_to_turn(try_door, portrait):
    tried = try_door(Head(portrait, 1), exempt=True)
    assert (tried.check.verdict, tried.cues) == ("undecided", 0)
    assert tried.waited_s < 1.1


def test_an_exemption_does_not_cover_a_waved_picture(try_door, portrait):
    assert try_door(Picture(portrait, 1), signing_s=2, exempt=True).check.verdict == "attack"


@pytest.mark.parametrize("box", [(200, 150, 160, 160), (-150, -150, 160, 160), (630, 470, 9, 9)])
@pytest.mark.parametrize("grain", [1, 256])
def test_black_or_noisy_frames_end_undecided(box, grain):
    check, noise = LivenessCheck(True, random.Random(0)), np.random.default_rng(0)
    check.signed(0)
    for count in range(30):
        check.observe(Frame(noise.integers(grain, size=(480, 640, 3), dtype="u1"), count / 3), box)
    assert check.verdict == "undecided"
