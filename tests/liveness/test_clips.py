import json

import cv2
import numpy as np
import pytest

from benchmarks.liveness import carphone, carphone_file
from rollmark.camera.clips import read_clip
from rollmark.models.liveness import clip_verdict
from rollmark.models.liveness.clip import JUDGED_S
from rollmark.samples import Frame
from rollmark.simulation.portraits import drawn_portrait
from rollmark.simulation.scenes import Head, Picture, empty_room


def filmed(scene, frames=12, from_s=0):
    """Asked to turn left from the start."""
    return [Frame(scene.render(count / 10, "left"), from_s + count / 10) for count in range(frames)]


def saved(folder, frames):
    folder.mkdir()
    for count, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"frame{count}.bmp"), frame.bgr)
    return folder


def test_a_real_head_is_live_mirrored_and_backwards(faces):
    assert clip_verdict(carphone(mirrored=True, backwards=True), faces) == "live"


def test_one_frame_of_a_real_head_tilted_about_is_an_attack(faces):
    still = cv2.resize(carphone()[0].bgr, (352, 288))
    tilts = (np.array([[1 - n / 60, 0, 3 * n], [0, 1, 0], [n / 3e4, 0, 1]]) for n in range(10))
    frames = (cv2.warpPerspective(still, tilt, (352, 288)) for tilt in tilts)
    assert clip_verdict((Frame(bgr, n / 10) for n, bgr in enumerate(frames)), faces) == "attack"


def test_a_head_that_holds_still_is_not_called_an_attack(faces, portrait):
    head = Head(portrait, 1)
    frames = (Frame(head.render(count / 10, None), count / 10) for count in range(10))
    assert clip_verdict(frames, faces) == "undecided"


def test_a_photo_followed_by_another_persons_head_is_not_live(faces, photos):
    photo = filmed(Picture(photos[0][0], 1, shake=0), frames=3)
    head = filmed(Head(photos[1][0], 1), from_s=0.3)
    assert clip_verdict(head, faces) == "live"
    assert clip_verdict(photo + head, faces) == "undecided"


def test_a_drawn_face_on_a_turning_head_is_live(faces):
    assert clip_verdict(filmed(Head(drawn_portrait(0), 1)), faces) == "live"


def test_only_the_first_minute_is_read(faces):
    times_s = iter(range(0, 10 * JUDGED_S, 10))
    assert clip_verdict((Frame(empty_room(), at_s) for at_s in times_s), faces) == "undecided"
    assert next(times_s) == JUDGED_S + 20


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path):
    shades = [Frame(np.full((8, 8, 3), shade, np.uint8), 0) for shade in range(12)]
    folder = saved(tmp_path / "clip", shades)
    (folder / "notes.txt").write_text("not a frame")
    (folder / "._frame1.bmp").write_text("left by a Mac")
    assert [frame.bgr[0, 0, 0] for frame in read_clip(folder)] == list(range(12))


def test_the_command_judges_videos_and_folders_and_goes_on_after_a_bad_one(cli, tmp_path, portrait):
    broken = tmp_path / "broken.mp4"
    broken.write_bytes(carphone_file().read_bytes()[:500])
    photo = saved(tmp_path / "photo", filmed(Picture(portrait, 1)))
    ran = cli("liveness", carphone_file(), broken, photo, "--json")
    live, unread, attack = map(json.loads, ran.out.splitlines())
    assert ran.code == 0
    assert live == {"file": str(carphone_file()), "verdict": "live"}
    assert (unread["verdict"], unread["score"]) == ("undecided", None)
    assert "neither a readable video" in unread["error"]
    assert attack == {"file": str(photo), "verdict": "attack"}


@pytest.mark.parametrize(("name", "cause"), [("gone.mp4", "does not exist"), ("", "neither")])
def test_one_unreadable_clip_is_one_clear_line(cli, tmp_path, name, cause):
    ran = cli("liveness", tmp_path / name)
    assert (ran.code != 0, ran.out) == (True, "")
    assert cause in ran.err
    assert len(ran.err.splitlines()) == 1
