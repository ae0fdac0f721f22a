import numpy as np
import pytest

from rollmark.errors import SampleError
from rollmark.samples import MAX_TRACE_POINTS
from rollmark.signature_pad.trace_csv import MAX_FILE_BYTES, read_trace, write_trace
from rollmark.simulation.signatures import invented_signature

HEADER = "t_ms,x,y,pressure,pen_down\n"
PLAIN = HEADER + "0,1.5,2,0.5,1\n10,18.125,-4,0,0\n"


def test_a_written_trace_reads_back_the_same():
    trace = invented_signature(1, 0)
    read = read_trace(write_trace(trace).encode())
    assert np.array_equal(read.t_ms, trace.t_ms)
    assert np.array_equal(read.xy, trace.xy)
    assert np.array_equal(read.pen_down, trace.pen_down)
    assert read.pressure is None


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace(",", ";").replace(".", ",").encode(),
        f"Ada's signature\n\n{PLAIN}\n,,,,\n".encode(),
        b"Pen Down, Y, X, t-ms, tilt, Pressure\nTRUE,2,1.5,0,9,0.5\nFALSE,-4,18.125,10,9,0",
    ],
)
def test_files_as_spreadsheets_save_them_give_the_same_trace(saved):
    trace = read_trace(saved)
    assert trace.t_ms.tolist() == [0, 10]
    assert trace.xy.tolist() == [[1.5, 2], [18.125, -4]]
    assert trace.pen_down.tolist() == [True, False]
    assert trace.pressure.tolist() == [0.5, 0]


@pytest.mark.parametrize("text", [HEADER + "0,1,2,NaN,1", "t_ms,x,y,pen_down\n0,1,2,1"])
def test_pressure_may_be_left_out(text):
    assert read_trace(text.encode()).pressure is None


def test_a_leap_of_the_tablets_clock_is_taken_out():
    trace = read_trace(f"{HEADER}0,1,1,,1\n{2**32 / 1000 + 80},2,2,,1".encode())
    assert trace.t_ms == pytest.approx([0, 80])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a pen trace"),
        (HEADER, "no points"),
        ("t_ms,x,pen_down\n0,1,1", "column y is missing"),
        ("t_ms,x,x,y,pen_down\n0,1,1,1,1", "x appears twice"),
        (HEADER + "0,1,2,,1\n10,inf,2,,1", "line 3 has 'inf' for x"),
        (HEADER + "0,1,2,,maybe", "line 2 has 'maybe' for pen_down"),
        (HEADER + "0,1,5,2,5,,1", "line 2 has more cells"),
        ("t_ms;x;y;pen_down\n1,250;1;2;1", "thousands or decimals"),
        (HEADER + "10,1,2,,1\n0,1,2,,1", "backwards"),
        (HEADER + "0,1,2,,1\n" * (MAX_TRACE_POINTS + 5), "more than 30,000 points"),
        ("0" * (MAX_FILE_BYTES + 1), "too large"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(text, cause):
    with pytest.raises(SampleError, match=f"^ada.csv: .*{cause}"):
        read_trace(text.encode(), "ada.csv")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(SampleError, match=r"gone\.csv: cannot be read"):
        read_trace(tmp_path / "gone.csv")
