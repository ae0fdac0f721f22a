import json

import cv2
import numpy as np
import pytest

from benchmarks.liveness import moments
from rollmark.kiosk.liveness_trials import judge_clip
from rollmark.models.liveness import CUE_DIRECTIONS
from rollmark.models.liveness.screens import enclosed
from rollmark.samples import Frame
from rollmark.simulation.scenes import Head, Picture, Recording, Swap, Webcam, empty_room

FPS, CUE_AT_S, TURN_AT_S = 15, 0.4, 0.8


def filmed(scene, seconds=1.6, cue=None):
    times_s = np.arange(0, seconds, 1 / FPS).tolist()
    return [Frame(scene.render(t, cue if t >= CUE_AT_S else None), t) for t in times_s]


def turning(portrait, yaw=22, pitch=0, duration_s=0.5, **looks):
    head = Head(portrait, 1, **looks)
    head.look(TURN_AT_S, yaw, pitch, duration_s)
    return head


def written(file, frames):
    video = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), FPS, (640, 480))
    for frame in frames:
        video.write(frame.bgr)
    video.release()
    return str(file)


@pytest.fixture
def judge(matchers):
    def verdict_and_reason(frames, cue="left", cue_at_s=CUE_AT_S):
        judged = judge_clip(matchers, frames, cue, cue_at_s)
        return judged.verdict, judged.reason and judged.reason.code

    return verdict_and_reason


@pytest.mark.parametrize(
    "manner",
    [
        pytest.param({"yaw": 35, "duration_s": 0.2, "webcam": Webcam(exposure_s=0.04)}, id="quick"),
        pytest.param({"yaw": 17, "pitch": 14}, id="with a nod"),
        pytest.param({"yaw": 20, "pitch": -14}, id="with the chin rising"),
        pytest.param({"distance": 11}, id="small"),
        pytest.param({"webcam": Webcam(light=0.15, veil=70, noise=1)}, id="backlit"),
        pytest.param({"webcam": Webcam(shake_px=20, jpeg_quality=30)}, id="hand-held"),
        pytest.param({"talking": True}, id="talking"),
    ],
)
def test_a_hard_turn_answers_its_own_arrow_and_no_other(judge, portrait, manner):
    frames = filmed(turning(portrait, **manner))
    assert [cue for cue in CUE_DIRECTIONS if judge(frames, cue)[0] == "live"] == ["left"]


@pytest.mark.parametrize("seed", range(3))
def test_frames_that_come_unevenly_or_not_at_all_still_show_the_turn(judge, portrait, seed):
    head = turning(portrait, duration_s=0.7)
    frames = [Frame(head.render(at_s, None), stamp_s) for at_s, stamp_s in moments(FPS, 1.9, seed)]
    assert [judge(frames, cue)[0] for cue in ("left", "right")] == ["live", "attack"]


@pytest.mark.parametrize(
    ("cue_at_s", "ends"),
    [
        (0, ("live", None)),
        (TURN_AT_S, ("attack", "turned-early")),
        (1.4, ("undecided", "turn-not-seen")),
        (9, ("undecided", "clip-ends-early")),
    ],
)
def test_the_moment_of_the_arrow_counts(judge, portrait, cue_at_s, ends):
    assert judge(filmed(turning(portrait, duration_s=0.3)), cue_at_s=cue_at_s) == ends


def test_a_photo_and_then_another_head_is_not_live(judge, photos):
    swap = Swap(Picture(photos[0][0], 1, mount="cut-out", shake=0), turning(photos[1][0]), 0.1)
    assert judge(filmed(swap, cue="left"))[0] != "live"


def test_witnesses_who_are_not_the_student_make_it_an_attack(
    judge, matchers, portrait, monkeypatch
):
    monkeypatch.setattr(matchers, "same_person", lambda sample, earlier: False)
    assert judge(filmed(turning(portrait))) == ("attack", "other-head-turned")


def test_one_well_timed_turn_on_a_screen_whose_edges_show_is_not_enough(judge, portrait):
    video = Recording(portrait, 1, turns=("left",), pause_s=TURN_AT_S, started_s=0)
    assert judge(filmed(video)) == ("undecided", "more-arrows-needed")


def test_a_door_frame_behind_and_black_bars_around_are_not_a_screen(faces, portrait):
    bgr = Head(portrait, 1).render(0, None)
    room = (np.abs(bgr.astype(int) - empty_room()) < 9).all(axis=2, keepdims=True)
    framed = np.where(room, cv2.rectangle(bgr.copy(), (170, 40), (450, 460), (40,) * 3, 9), bgr)
    barred = cv2.copyMakeBorder(bgr[60:420, 170:450], 60, 60, 180, 180, cv2.BORDER_CONSTANT)
    assert [enclosed(each, faces.nearest(each).box) for each in (framed, barred)] == [False, False]


def test_an_empty_room_is_undecided(judge):
    assert judge([Frame(empty_room(), at_s) for at_s in (0, 0.4)]) == ("undecided", "no-face")


def test_the_command_answers_each_trial_in_order_and_goes_on_after_a_bad_clip(
    cli, tmp_path, portrait
):
    clip = written(tmp_path / "turn.avi", filmed(turning(portrait)))
    asked = [(clip, "left"), (str(tmp_path / "gone.avi"), "up"), (clip, "right")]
    lines = (json.dumps({"clip": file, "cue": cue, "cue_at_s": CUE_AT_S}) for file, cue in asked)
    (tmp_path / "trials.jsonl").write_text("\n".join(lines))
    ran = cli("liveness", "--trials", tmp_path / "trials.jsonl", "--json")
    answers = [json.loads(line) for line in ran.out.splitlines()]
    assert (ran.code, [each["verdict"] for each in answers]) == (0, ["live", "undecided", "attack"])
    assert "does not exist" in answers[1]["error"]


@pytest.mark.parametrize(
    ("line", "field"),
    [
        ('{"clip": "a.mp4", "cue": "sideways", "cue_at_s": 1}', "cue"),
        ('{"clip": "a.mp4", "cue": "left", "cue_at_s": -1}', "cue_at_s"),
        ('{"cue": "left", "cue_at_s": 1}', "clip"),
    ],
)
def test_a_bad_trial_is_named_before_any_is_run(cli, tmp_path, line, field):
    (tmp_path / "trials.jsonl").write_text(f"\n{line}\n")
    ran = cli("liveness", "--trials", tmp_path / "trials.jsonl", "--json")
    assert (ran.code != 0, ran.out) == (True, "")
    assert f"line 2, {field}:" in ran.err


@pytest.mark.parametrize("arguments", [(), ("a.mp4", "--trials", "trials.jsonl")])
def test_the_command_takes_clips_or_trials(cli, arguments):
    ran = cli("liveness", *arguments)
    assert ran.code != 0
    assert "either clips or --trials" in ran.err
