import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from rollmark.camera.photos import read_photo
from rollmark.errors import SampleError
from rollmark.models.handwriting.cleaning import TooLittleWritingError, handwriting_on
from rollmark.models.handwriting.lines import lay_out
from rollmark.models.handwriting.traits import TRAITS, stretches
from rollmark.models.handwriting.writing import Writing
from tests.exams.hands import written
from training.handwriting.photographs import QUESTIONS, photographed


def writing(page):
    return Writing.of(*handwriting_on(page))


def ruled(page, squared=False):
    page = page.copy()
    page[12::26] = np.minimum(page[12::26], 130)
    if squared:
        page[:, 12::26] = np.minimum(page[:, 12::26], 130)
    return page


def typed(lines=3):
    page = Image.new("L", (900, 45 * lines + 20), 255)
    for line, question in enumerate(QUESTIONS[:lines]):
        ImageDraw.Draw(page).text((40, 20 + 45 * line), question, 0, ImageFont.load_default(22))
    return np.asarray(page)


@pytest.mark.parametrize(
    "spoil",
    [
        ruled,
        lambda page: ruled(page, squared=True),
        lambda page: np.vstack([typed(), page]),
        lambda page: cv2.resize(page, None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC),
        lambda page: np.rot90(page, -1).copy(),
        lambda page: np.asarray(Image.fromarray(ruled(page)).rotate(14, 3, True, fillcolor=60)),
    ],
    ids=["ruled", "squared", "printed question", "enlarged", "sideways", "askew on a desk"],
)
def test_only_the_handwriting_is_left_level_and_at_one_size(spoil):
    plain, found = writing(written(1)), writing(spoil(written(1)))
    assert len(lay_out(found).lines) == 7
    assert found.length == pytest.approx(plain.length, rel=0.12)


@pytest.mark.parametrize(
    "page",
    [
        written(1, lines=0),
        ruled(np.full((600, 900), 240, np.uint8), squared=True),
        typed(),
        written(1)[:100, :250],
        np.zeros((400, 400), np.uint8),
        np.zeros((1, 1), np.uint8),
    ],
    ids=["blank", "empty squares", "print", "two words", "black", "one pixel"],
)
def test_a_page_with_too_little_writing_says_so(page):
    with pytest.raises(TooLittleWritingError, match="too little writing"):
        writing(page)


@pytest.mark.parametrize("degrees", [-15, 25])
def test_slant_is_measured_in_degrees_to_the_right(degrees):
    strokes, rng = np.zeros((300, 900), np.uint8), np.random.default_rng(0)
    for y in (80, 160, 240):
        for x in np.cumsum(rng.integers(12, 20, 50)):
            top = (x + 40, y) + rng.uniform(20, 45) * np.array([np.tan(np.radians(degrees)), -1])
            cv2.line(strokes, (x + 40, y + rng.integers(8)), top.round().astype(int), 200, 2)
    page = Writing.of(strokes, 0)
    slants = [s.values[TRAITS.index("slant")] for s in stretches(page, lay_out(page))]
    assert np.mean(slants) == pytest.approx(degrees, abs=4)


@settings(max_examples=25)
@given(st.integers(1, 400), st.integers(1, 600), st.integers(1, 30), st.integers(0, 99))
def test_any_picture_is_read_or_refused_clearly(engine, height, width, grain, seed):
    noise = np.random.default_rng(seed).integers(
        256, size=(height // grain + 1, width // grain + 1)
    )
    try:
        hand = engine.read(cv2.resize(noise.astype(np.uint8), (width, height)))
    except SampleError:
        return
    assert np.isfinite(hand.texture).all()
    assert np.isfinite(hand.traits).all()


@pytest.mark.parametrize("seed", range(2))
def test_a_photo_in_another_pen_is_told_from_another_writers_copy_of_the_reference(engine, seed):
    reference = engine.habits(engine.read(written(seed)))

    def answer(page):
        photo = read_photo(photographed(page, np.random.default_rng(seed)))
        return engine.compare(engine.habits(engine.read(photo)), reference).answer

    assert answer(written(seed, text=1)) == "same writer"
    assert answer(written(seed + 2)) == "different writer"


def test_a_page_scanned_upside_down_is_not_taken_for_another_writer(engine):
    reference = engine.read(written(0))
    found = engine.read(np.rot90(written(0, 1), 2).copy(), like=reference)
    assert engine.compare(engine.habits(found), engine.habits(reference)).answer == "same writer"
