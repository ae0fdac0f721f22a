"""Photos as people hand them in."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL.Image import Transpose

from rollmark.camera import photos
from rollmark.camera.photos import read_photo
from rollmark.errors import SampleError

# Red, green, blue and grey quarters, so that any turn, flip or swap of channels shows.
QUARTERS = np.array([[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (128, 128, 128)]], np.uint8)
RGB = QUARTERS.repeat(32, axis=0).repeat(48, axis=1)
PICTURE = PIL.Image.fromarray(RGB)
STORED_AS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_90,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_270,
}


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def looks_right(bgr):
    return bgr.shape == RGB.shape and np.abs(bgr[..., ::-1] - RGB.astype(int)).mean() < 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_exif_orientation_comes_out_upright(kind, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    assert looks_right(
        read_photo(saved(PICTURE.transpose(STORED_AS[orientation]), kind, exif=exif))
    )


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("RGBA", "PNG"),
        ("P", "PNG"),
        ("P", "GIF"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("RGB", "BMP"),
    ],
)
def test_every_colour_mode_gives_the_same_picture(mode, kind):
    assert looks_right(
        read_photo(saved(PICTURE.quantize() if mode == "P" else PICTURE.convert(mode), kind))
    )


def test_a_heic_photo_stored_on_its_side_comes_out_upright():
    assert looks_right(read_photo(Path(__file__).with_name("quarters.heic")))


@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_greys_are_scaled_and_not_clipped(white):
    levels = np.array([[0, white // 2, white]], np.uint16)
    assert read_photo(saved(PIL.Image.fromarray(levels), "PNG"))[0, :, 0].tolist() == [0, 127, 255]


def test_transparency_shows_white():
    assert read_photo(saved(PIL.Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "PNG")).min() == 255


def test_any_name_will_do(tmp_path):
    path = tmp_path / "Zoë 李 😀.txt"
    path.write_bytes(saved(PICTURE, "JPEG"))
    assert looks_right(read_photo(path))


def png_that_claims(side):
    png = bytearray(saved(PICTURE, "PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    return bytes(png)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"id,name\n", "is not a picture"),
        (saved(PICTURE, "EPS"), "is not a picture"),
        (saved(PICTURE, "JPEG")[:-40], "cut short"),
        (saved(PICTURE, "PNG")[:100], "cut short"),
        (png_that_claims(9_200), "more than 80 megapixels"),
        (png_that_claims(100_000), "more than 80 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(content, message):
    with pytest.raises(SampleError, match=f"^ada.jpg .*{message}"):
        read_photo(content, "ada.jpg")


def test_a_missing_or_huge_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(SampleError, match="cannot be read"):
        read_photo(tmp_path / "ada.jpg")
    monkeypatch.setattr(photos, "MAX_BYTES", 100)
    with pytest.raises(SampleError, match="is larger than"):
        read_photo(saved(PICTURE, "JPEG"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]), st.integers(4, 150), st.binary())
def test_a_damaged_file_is_read_or_refused(kind, at, noise):
    content = saved(PICTURE, kind)
    try:
        bgr = read_photo(content[:at] + noise + content[at + len(noise) :])
    except SampleError as error:
        assert str(error).startswith("The picture ")
    else:
        assert bgr.dtype == np.uint8 and bgr.shape[2] == 3
