import itertools
import threading
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from rollmark.camera import capture, sources
from rollmark.camera.sources import open_camera
from rollmark.errors import InputError
from tests.devices.simulators import eventually, rtsp_server


def picture(level, size=(48, 64)):
    return np.full((*size, 3), level, np.uint8)


def write_video(path, codec, pictures):
    height, width = pictures[0].shape[:2]
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, (width, height))
    for bgr in pictures:
        video.write(bgr)
    video.release()
    return path


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(sources, "BLACK_S", 0.05)
    monkeypatch.setattr(sources, "FROZEN_S", 0.05)
    monkeypatch.setattr(capture, "SETTLE_S", 0)


@pytest.fixture
def webcam(tmp_path, monkeypatch):
    """Takes the place of OpenCV's V4L2 backend, behind a stable name."""

    class Webcam:
        node = tmp_path / "usb-Door_Camera-video-index0"
        state, count = "working", 0
        opened, settings = [], []

        def __init__(self, name, backend):
            self.opened.append((name, backend))

        def set(self, setting, value):
            self.settings.append(setting)

        def grab(self):
            return self.state != "busy"

        def read(self):
            time.sleep(0.003)
            eventually(lambda: self.state != "stalled")
            Webcam.count += self.state != "frozen"
            level = self.count % 10 + (0 if self.state == "black" else 100)
            return self.node.exists(), picture(level)

        def release(self):
            pass

    Webcam.node.touch()
    (tmp_path / "usb-Door_Camera-video-index1").touch()
    monkeypatch.setattr(capture, "STABLE_NAMES", tmp_path)
    monkeypatch.setattr(capture.cv2, "VideoCapture", Webcam)
    return Webcam


def test_a_webcam_is_opened_by_its_stable_name_and_asked_for_mjpeg_first(webcam):
    with closing(open_camera("auto")) as camera:
        eventually(camera.newest)
    assert webcam.opened[0] == (str(webcam.node), cv2.CAP_V4L2)
    assert webcam.settings[0] == cv2.CAP_PROP_FOURCC


def test_a_slow_reader_gets_the_newest_frame_and_never_one_twice(webcam):
    with closing(open_camera("auto")) as camera:
        eventually(camera.newest)
        seen = webcam.count
        eventually(lambda: webcam.count > seen + 5)
        waited_until_s, seen = time.monotonic(), webcam.count
        eventually(lambda: webcam.count > seen + 2)
        assert eventually(camera.newest).taken_at_s > waited_until_s
        times = [eventually(camera.newest).taken_at_s for _ in range(10)]
    assert len(set(times)) == 10


@pytest.mark.parametrize(
    ("state", "words"),
    [("frozen", "frozen"), ("black", "black"), ("stalled", "no picture")],
)
def test_a_camera_that_goes_wrong_says_how_and_recovers(webcam, monkeypatch, state, words):
    monkeypatch.setattr(sources, "SILENT_S", 0.2)
    with closing(open_camera("auto")) as camera:
        eventually(camera.newest)
        webcam.state = state
        eventually(lambda: words in (camera.fault or ""))
        if state != "stalled":  # opening it again mends nothing, and must not seem to
            camera.newest()
            opened = len(webcam.opened)
            eventually(lambda: len(webcam.opened) > opened + 1)
            assert words in camera.fault
            assert camera.newest() is None
        webcam.state = "working"
        eventually(lambda: camera.fault is None and camera.newest())


def test_an_unplugged_or_busy_webcam_says_so_and_recovers(webcam):
    with closing(sources.ThreadedCamera(lambda: capture.webcam_pictures(webcam.node), 9)) as camera:
        eventually(camera.newest)
        webcam.node.unlink()
        eventually(lambda: camera.fault == "The camera is not plugged in.")
        webcam.state = "busy"
        webcam.node.touch()
        eventually(lambda: "Another program" in camera.fault)
        webcam.state = "working"
        eventually(lambda: camera.fault is None and camera.newest())


def test_a_driver_that_raises_becomes_a_fault_and_is_tried_again():
    mended = threading.Event()

    def pictures():
        if not mended.is_set():
            raise cv2.error
        for level in itertools.cycle([100, 101]):
            time.sleep(0.003)
            yield picture(level)

    with closing(sources.ThreadedCamera(pictures, None)) as camera:
        eventually(lambda: "stopped working" in (camera.fault or ""))
        mended.set()
        eventually(camera.newest)


def test_a_network_camera_recovers_and_its_password_is_never_shown(tmp_path, caplog, capfd):
    noise = np.random.default_rng(0).integers(60, 200, (200, 48, 64, 3), np.uint8)
    stream = write_video(tmp_path / "door.ts", "mpg2", noise).read_bytes()
    plugged = threading.Event()
    with (
        rtsp_server(stream, plugged) as port,
        closing(open_camera(f"rtsp://door:hunter2@127.0.0.1:{port}/live")) as camera,
    ):
        fault = eventually(lambda: "does not answer" in (camera.fault or "") and camera.fault)
        plugged.set()
        assert eventually(camera.newest).bgr.shape == (48, 64, 3)
        plugged.clear()
    assert "hunter2" not in fault + caplog.text + capfd.readouterr().err


def test_a_video_plays_no_faster_than_its_rate_and_starts_again(tmp_path):
    video = write_video(tmp_path / "clip.avi", "MJPG", [picture(60 + 40 * n) for n in range(4)])
    started_s = time.monotonic()
    played = itertools.islice(sources.camera_source(str(video))[0](), 9)
    assert [round((bgr.mean() - 60) / 40) for bgr in played] == [0, 1, 2, 3, 0, 1, 2, 3, 0]
    assert time.monotonic() - started_s >= 8 / 25


def test_one_still_picture_is_not_a_frozen_camera_and_a_large_one_is_shrunk(tmp_path):
    cv2.imwrite(str(tmp_path / "still.jpg"), picture(120, (900, 1600)))
    with closing(open_camera(str(tmp_path))) as camera:
        frames = [eventually(camera.newest) for _ in range(4)]
        assert camera.fault is None
    assert frames[-1].bgr.shape == (720, 1280, 3)


def test_a_source_that_can_never_work_is_refused_at_once(tmp_path):
    (tmp_path / "notes.txt").write_text("not a video")
    for source in ("", "ftp://127.0.0.1/x", tmp_path / "missing.mp4", tmp_path / "notes.txt"):
        with pytest.raises(InputError):
            open_camera(str(source))
