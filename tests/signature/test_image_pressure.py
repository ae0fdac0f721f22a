from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from rollmark.models.signature.engine import SignatureEngine
from rollmark.models.signature.image import ImageTemplate, Ink, draw, verify
from rollmark.models.signature.image.scoring import HIDDEN_SHARE
from rollmark.simulation.signatures import invented_signature

ENGINE = SignatureEngine()
WRITERS = range(4)


def inked(writer, attempt, rhythm=0.0, pen_px=7):
    """A scan of strokes that swell and thin. Another `rhythm` is another hand on the same path."""
    trace = invented_signature(writer, attempt)
    xy = trace.xy - trace.xy[trace.pen_down].min(axis=0)
    xy = np.rint(xy * 1200 / xy[trace.pen_down].max() + 40).astype(int)
    along = np.linspace(0, 1, len(xy))
    widths = np.rint(pen_px * (1 + 0.35 * np.sin(30 * along + rhythm))).astype(int)
    page = np.full(xy[trace.pen_down].max(axis=0)[::-1] + 40, 255, np.uint8)
    for n in np.flatnonzero(trace.pen_down[:-1] & trace.pen_down[1:]):
        cv2.line(page, xy[n].tolist(), xy[n + 1].tolist(), 0, widths[n])
    return cv2.resize(page, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)


@cache
def sample(*how, **named):
    return ENGINE.sample(inked(*how, **named))


def references(writer):
    return [sample(writer, attempt).image for attempt in range(5)]


def shape_only(image):
    return replace(image, ink=Ink(image.ink.lines))


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("writer", WRITERS)
def test_the_right_shape_with_another_hands_pressure_scores_lower(writer, count):
    template = ImageTemplate.of(references(writer)[:count])
    own, traced = (verify(sample(writer, 9, rhythm).image, template) for rhythm in (0.0, np.pi))
    assert own.llr > max(traced.llr + 2, 0)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_broader_pen_shows_the_same_pressure(writer):
    usual, broad, other = (
        sample(writer, 9, *how).image.pressure for how in ((0.0,), (0.0, 12), (np.pi,))
    )
    assert usual.distances(broad)[0] < 0.5 < 1 < usual.distances(other)[0]


def test_pressure_counts_only_so_far_against_a_student():
    probe, template = sample(0, 9, np.pi).image, ImageTemplate.of(references(0))
    by_shape, by_both = verify(shape_only(probe), template), verify(probe, template)
    assert by_shape.llr + np.log(HIDDEN_SHARE) <= by_both.llr < by_shape.llr
    assert by_both.identity_llr == by_shape.identity_llr


def test_lines_that_a_computer_drew_show_no_pressure():
    trace = invented_signature(0, 0)
    assert ENGINE.sample(trace).image.pressure is None
    assert ENGINE.sample(draw(trace).picture()).image.pressure is None


@pytest.mark.parametrize(("showing", "counts"), [(0, False), (2, False), (3, True)])
def test_references_without_pressure_are_judged_by_shape_until_three_have_it(showing, counts):
    mixed = [*references(0)[:showing], *map(shape_only, references(0)[showing:])]
    probe, template = sample(0, 9).image, ImageTemplate.of(mixed)
    assert (verify(probe, template) != verify(shape_only(probe), template)) is counts


def test_pressure_is_stored_and_outlasts_new_weights(monkeypatch):
    template = ENGINE.template([sample(0, attempt) for attempt in range(5)])
    stored, expected = template.to_bytes(), ENGINE.verify(sample(0, 9), template)
    assert ENGINE.verify(sample(0, 9), ENGINE.open_template(stored)) == expected
    monkeypatch.setattr("rollmark.models.signature.template.image_model", lambda: "newer")
    rebuilt = ENGINE.open_template(stored)
    assert (rebuilt.image_model, ENGINE.verify(sample(0, 9), rebuilt)) == ("newer", expected)
