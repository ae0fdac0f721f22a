"""What the trace verifier accepts, refuses and ignores."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from dtaidistance import dtw_cc
from hypothesis import given
from hypothesis import strategies as st

from rollmark.errors import SampleError
from rollmark.models.signature.trace.alignment import FLOOR, align
from rollmark.models.signature.trace.matcher import TraceMatcher
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.samples import Trace
from rollmark.simulation.signatures import forged_signature, invented_signature
from tests.signature.pens import drawn
from training.trace.distortions import on_touch_screen

matcher = TraceMatcher()


@cache
def enrolled(writer, references=5):
    return TraceTemplate.of(
        [matcher.sample(invented_signature(writer, n)) for n in range(references)]
    )


def llrs(trace, writer=0, references=5):
    return matcher.llrs(matcher.sample(trace), enrolled(writer, references))


@given(st.lists(st.integers(3, 40), min_size=2, max_size=5), st.integers(0, 99))
def test_time_warping_agrees_with_dtaidistance(lengths, seed):
    rng = np.random.default_rng(seed)
    probe, *references = (rng.normal(size=(2, length, 3)) for length in lengths)
    found = align(np.float32(probe), list(map(np.float32, references)))
    for reference, alignment in zip(references, found, strict=True):
        path, cost = dtw_cc.warping_path_ndim(probe[1], reference[1], 3, include_distance=True)
        rows, columns = zip(*path, strict=True)
        mean = cost**2 / (probe.shape[1] + reference.shape[1])
        assert alignment.distance[1] == pytest.approx(np.log(mean + FLOOR), abs=1e-4)
        middles = np.bincount(rows, columns) / np.bincount(rows)
        assert (alignment.frames[1] == np.rint(middles)).all()


@pytest.mark.parametrize("references", [1, 2, 3, 5, 8, 12])
def test_the_writer_passes_and_a_forger_and_a_classmate_do_not(references):
    for writer in range(4):
        assert min(llrs(invented_signature(writer, 20), writer, references)) > 0
        assert llrs(forged_signature(writer, 0), writer, references)[0] < -1
        assert llrs(invented_signature(writer + 10, 0), writer, references)[0] < -1


@given(st.floats(-6, 6), st.floats(-1000, 1000), st.floats(0, 1e12))
def test_size_position_and_the_clocks_origin_change_nothing(log_zoom, shift, origin_ms):
    trace = invented_signature(0, 20)
    moved = replace(trace, t_ms=trace.t_ms + origin_ms, xy=(trace.xy + shift) * 10**log_zoom)
    assert llrs(moved) == pytest.approx(llrs(trace), abs=0.3)


def test_pressure_and_hovering_change_nothing():
    trace, rng = invented_signature(0, 20), np.random.default_rng(0)
    assert not trace.pen_down.all()
    waved = trace.xy + rng.normal(0, 50, trace.xy.shape) * ~trace.pen_down[:, None]
    assert llrs(replace(trace, xy=waved, pressure=rng.random(len(waved)))) == llrs(trace)


def test_a_pad_that_falls_silent_in_the_air_scores_the_same():
    trace = invented_signature(0, 20)
    down = trace.pen_down
    assert llrs(Trace(trace.t_ms[down], trace.xy[down], down[down])) == llrs(trace)


@pytest.mark.parametrize("rate_hz", [40, 60, 120, 240])
def test_a_student_enrolled_on_a_tablet_can_sign_on_a_touch_screen(rate_hz):
    rng = np.random.default_rng(rate_hz)
    for writer in range(4):
        assert llrs(on_touch_screen(invented_signature(writer, 20), rng, rate_hz), writer)[0] > 1
        assert llrs(on_touch_screen(forged_signature(writer, 0), rng, rate_hz), writer)[0] < -1


def test_points_delivered_in_bursts_with_one_time_are_accepted():
    trace = invented_signature(0, 20)
    assert llrs(replace(trace, t_ms=trace.t_ms // 30 * 30))[0] > 1


def test_a_slow_tracing_of_the_exact_shape_is_refused():
    trace = invented_signature(0, 20)
    travelled = np.r_[0, np.cumsum(np.linalg.norm(np.diff(trace.xy, axis=0), axis=1))]
    assert llrs(replace(trace, t_ms=travelled / travelled[-1] * 3 * trace.t_ms[-1]))[0] < -1


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        (Trace(np.zeros(0), np.zeros((0, 2)), np.zeros(0, bool)), "empty"),
        (replace(drawn(lambda t: t), pen_down=np.zeros(200, bool)), "empty"),
        (drawn(lambda t: 0j * t + 5), "dot"),
        (drawn(lambda t: t * (3 + 1j)), "line"),
        (drawn(lambda t: np.sin(20 * t) + 0j), "line"),
        (replace(drawn(lambda t: np.exp(30j * t)), t_ms=np.zeros(200)), "too quick"),
    ],
)
def test_what_is_no_signature_is_refused_with_the_cause(trace, cause):
    with pytest.raises(SampleError, match=cause):
        matcher.sample(trace)


@given(st.integers(0, 10_000), st.integers(8, 400), st.sampled_from([1, 10, 250]))
def test_any_scrawl_is_refused_and_scores_a_finite_number(seed, points, step_ms):
    rng = np.random.default_rng(seed)
    t_ms = np.cumsum(rng.integers(0, step_ms + 1, points)).astype(float)
    trace = Trace(t_ms, np.cumsum(rng.normal(size=(points, 2)), axis=0), rng.random(points) < 0.9)
    try:
        scores = llrs(trace)
    except SampleError:
        return
    assert -np.inf < min(scores) <= max(scores) < 0
