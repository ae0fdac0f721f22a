import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rollmark.errors import SampleError
from rollmark.models.signature.image import clean, draw
from rollmark.models.signature.image.ink import CANVAS, canvas, levelled, spread_out
from rollmark.models.signature.image.thinning import centre_lines
from rollmark.simulation.signatures import invented_signature
from training.image.photos import photographed

SCAN = draw(invented_signature(1, 0)).picture()


def seen(ink):
    return canvas(spread_out(levelled(ink.segments())[0]))


def mismatch(picture, original=SCAN):
    """The share of either picture's cleaned ink that lies away from the other's."""
    ours, theirs = (seen(clean(image)) > 0.2 for image in (picture, original))
    return max(
        (cv2.distanceTransform((~a).view(np.uint8), cv2.DIST_L2, 3)[b] > 3).mean()
        for a, b in ((ours, theirs), (theirs, ours))
    )


def page(margin=60):
    return np.pad(SCAN, margin, constant_values=255)


def coloured(bgr):
    return (255 - (255 - page())[..., None] * (1 - np.array(bgr) / 255)).astype(np.uint8)


def shadowed():
    light = np.interp(np.arange(page().shape[1]), [250, 300], [0.95, 0.45])
    return (page() * light).astype(np.uint8)


def ruled(grey, rise=0):
    sheet = page()
    lines = np.full_like(sheet, 255)
    for y in range(20, len(sheet), 47):
        cv2.line(lines, (0, y), (sheet.shape[1], y + rise), grey, 2, cv2.LINE_AA)
    return np.minimum(sheet, lines)


def framed():
    height, width = page().shape
    return cv2.rectangle(page(), (25, 25), (width - 25, height - 25), 0, 2)


def on_a_printed_line():
    height, width = page().shape
    return cv2.line(page(), (30, height - 90), (width - 30, height - 90), 0, 2)


def speckled():
    sheet = page()
    sheet[tuple(np.random.default_rng(0).integers(sheet.shape, size=(150, 2)).T)] = 0
    return sheet


def with_faint_stretches():
    faint = np.arange(page().shape[1]) % 40 < 8
    return (255 - (255 - page()) * np.where(faint, 0.3, 1)).astype(np.uint8)


def on_a_dark_table():
    table = np.random.default_rng(0).integers(20, 50, np.add(page().shape, 160), np.uint8)
    table[80:-80, 80:-80] = page()
    return table


def small_on_a_large_page():
    return np.pad(SCAN, ((1500, 500), (300, 2000)), constant_values=255)


PICTURES = {
    "blue pen": lambda: coloured((160, 60, 20)),
    "red pen": lambda: coloured((60, 50, 220)),
    "pencil": lambda: coloured((170, 170, 170)),
    "marker": lambda: cv2.erode(cv2.resize(page(), None, fx=2, fy=2), np.ones((6, 6), np.uint8)),
    "half size": lambda: cv2.resize(page(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "shadow": shadowed,
    "black ruling": lambda: ruled(0),
    "faint tilted ruling": lambda: ruled(170, rise=30),
    "frame": framed,
    "printed line": on_a_printed_line,
    "specks": speckled,
    "faint stretches": with_faint_stretches,
    "dark table": on_a_dark_table,
    "large page": small_on_a_large_page,
}


@pytest.mark.parametrize("name", PICTURES)
def test_pen_paper_and_light_leave_the_same_strokes(name):
    assert mismatch(PICTURES[name]()) < 0.03


def test_another_signature_does_not_leave_the_same_strokes():
    assert mismatch(draw(invented_signature(2, 0)).picture()) > 0.2


def test_an_underline_drawn_by_hand_is_kept():
    x = np.arange(40, page().shape[1] - 40)
    y = len(page()) - 30 + 3 * np.sin(x / 70)
    underlined = cv2.polylines(page(), [np.column_stack([x, y]).astype(np.int32)], False, 0, 2)
    assert mismatch(underlined) > 0.1


def test_a_straight_underline_is_kept_if_it_is_shorter_than_the_signature():
    height, width = page().shape
    underlined = cv2.line(page(), (85, height - 50), (width - 85, height - 50), 0, 2)
    assert mismatch(underlined) > 0.1


def test_a_stray_mark_beside_a_climbing_signature_is_dropped():
    turn = cv2.getRotationMatrix2D(np.divide(page(200).shape[::-1], 2), 40, 1)
    climbing = cv2.warpAffine(page(200), turn, page(200).shape[::-1], borderValue=255)
    x, y, width, height = cv2.boundingRect(255 - climbing)
    corner = np.array([x + width, y + height])
    assert mismatch(cv2.line(climbing.copy(), corner - (20, 5), corner, 0, 2), climbing) < 0.03


def test_a_phone_photo_of_blank_ruled_paper_shows_no_ink():
    with pytest.raises(SampleError, match="no ink"):
        clean(photographed(np.full((100, 300), 255, np.uint8), np.random.default_rng(0)))


def blank():
    return np.full((200, 400), 255, np.uint8)


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (blank(), "no ink"),
        (blank() * 0, "no ink"),
        (blank()[:3], "under 8 pixels"),
        (cv2.circle(blank(), (90, 90), 5, 0, -1), "dot"),
        (cv2.circle(blank(), (90, 90), 30, 0, -1), "blot"),
        (cv2.line(blank(), (90, 20), (250, 180), 0, 2), "straight line"),
        (np.random.default_rng(0).integers(256, size=(200, 400), dtype=np.uint8), "no signature"),
        (255 - page(), "no "),
    ],
)
def test_what_is_not_a_signature_is_refused_with_the_reason(picture, reason):
    with pytest.raises(SampleError, match=reason):
        clean(picture)


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 12), st.integers(1, 12))),
    st.integers(1, 12),
    st.integers(1, 40),
)
def test_any_picture_fills_the_canvas_or_is_refused(pixels, taller, wider):
    try:
        ink = clean(pixels.repeat(taller, axis=0).repeat(wider, axis=1))
    except SampleError:
        return
    assert seen(ink).shape == CANVAS
    assert seen(ink).any()


@given(arrays(bool, (14, 14), fill=st.nothing()))
def test_thinning_agrees_with_opencv(strokes):
    padded = np.pad(strokes, 1).view(np.uint8) * 255
    theirs = cv2.ximgproc.thinning(padded, thinningType=cv2.ximgproc.THINNING_GUOHALL)
    assert np.array_equal(centre_lines(strokes), theirs > 0)
