"""A Raspberry Pi's ribbon camera, behind a stand-in for `rpicam-vid`."""

import os
from contextlib import closing

import cv2
import numpy as np
import pytest

from rollmark.camera import capture, ribbon
from rollmark.camera.sensor_modes import full_field_mode
from rollmark.camera.sources import open_camera
from rollmark.errors import DeviceError
from tests.devices.simulators import eventually, stand_in

# A sensor's size, then for each format its modes: size, frames a second, and crop.
IMX219_MODES = [
    ("640x480", 206.65, "(1000, 752)/1280x960"),
    ("1640x1232", 41.85, "(0, 0)/3280x2464"),
    ("1920x1080", 47.57, "(680, 692)/1920x1080"),
    ("3280x2464", 21.19, "(0, 0)/3280x2464"),
]
MODULE_2 = "3280x2464 10-bit RGGB", {"SRGGB10_CSI2P": IMX219_MODES, "SRGGB8": IMX219_MODES}
MODULE_2_IN_USE = (
    "3280x2464 10-bit",
    {"SBGGR10_CSI2P": [(size, 30, "(65535, 65535)/65535x65535") for size, *_ in IMX219_MODES]},
)
MODULE_3 = (
    "4608x2592 10-bit RGGB",
    {
        "SRGGB10_CSI2P": [
            ("1536x864", 120.13, "(768, 432)/3072x1728"),
            ("2304x1296", 56.03, "(0, 0)/4608x2592"),
            ("4608x2592", 14.35, "(0, 0)/4608x2592"),
        ]
    },
)
HIGH_QUALITY = (
    "4056x3040",
    {
        "SRGGB10_CSI2P": [("1332x990", 120.05, "(696, 528)/2664x1980")],
        "SRGGB12_CSI2P": [
            ("2028x1080", 50.03, "(0, 440)/4056x2160"),
            ("2028x1520", 40.01, "(0, 0)/4056x3040"),
            ("4056x3040", 10.0, "(0, 0)/4056x3040"),
        ],
    },
)


def listing(*cameras):
    """In the layout of rpicam-apps' `--list-cameras`."""
    lines = ["Available cameras", "-" * 17] if cameras else ["No cameras available!"]
    for index, (sensor, formats) in enumerate(cameras):
        lines.append(f"{index} : sensor [{sensor}] (/base/soc/i2c0mux/i2c@1/sensor@10)")
        for place, (name, modes) in enumerate(formats.items()):
            lead = f"{'' if place else 'Modes: ':>11}'{name}' : "
            for size, fps, crop in modes:
                lines.append(f"{lead}{size} [{fps:.2f} fps - {crop} crop]")
                lead = " " * len(lead)
        lines.append("")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("cameras", "mode"),
    [
        ([MODULE_2], "1640:1232:10:P"),
        ([MODULE_2_IN_USE], "1640:1232:10:P"),
        ([MODULE_3], "2304:1296:10:P"),
        ([HIGH_QUALITY], "2028:1520:12:P"),
        ([MODULE_2, MODULE_3], "1640:1232:10:P"),
    ],
)
def test_the_first_cameras_smallest_mode_with_the_whole_field_is_chosen(cameras, mode):
    assert full_field_mode(listing(*cameras)).argument == mode


@pytest.fixture
def pi(tmp_path, monkeypatch):
    """A Pi with the program and no camera. A ribbon camera streams while `connected` exists."""
    for level in (90, 200):
        cv2.imwrite(str(tmp_path / f"{level}.jpg"), np.full((48, 64, 3), level, np.uint8))
    (tmp_path / "none").write_text(listing())
    script = f"""cd {tmp_path}
    if [ "$1" = --list-cameras ]; then cat connected 2>/dev/null || cat none; exit; fi
    echo "$@" > arguments; printf junk
    while [ -e connected ]; do for n in 90 200; do cat $n.jpg; sleep 0.02; done; done"""
    stand_in(tmp_path / "bin", ribbon.PROGRAM, script)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    def no_webcam(device):
        raise DeviceError("The camera is not plugged in.")

    monkeypatch.setattr(capture, "STABLE_NAMES", tmp_path)
    monkeypatch.setattr(capture, "webcam_pictures", no_webcam)
    return tmp_path


@pytest.mark.parametrize(
    ("source", "fault"),
    [("picamera", "The ribbon camera is not connected"), ("auto", "The camera is not plugged in.")],
)
def test_a_ribbon_camera_is_blamed_only_if_chosen_and_is_read_whole(pi, source, fault):
    with closing(open_camera(source)) as camera:
        assert eventually(lambda: camera.fault).startswith(fault)
    (pi / "connected").write_text(listing(MODULE_3))
    with closing(open_camera(source)) as camera:
        assert eventually(camera.newest).bgr[0, 0, 0] in (90, 200)
        arguments = (pi / "arguments").read_text()
        assert "--codec mjpeg" in arguments and "--mode 2304:1296:10:P" in arguments
        (pi / "connected").rename(pi / "loose")
        eventually(lambda: (camera.fault or "").startswith(fault))
        (pi / "loose").rename(pi / "connected")
        eventually(lambda: camera.fault is None and camera.newest())
