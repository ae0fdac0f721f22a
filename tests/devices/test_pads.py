import termios
from contextlib import closing

import pytest

from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import InputError
from rollmark.kiosk.identify import identify
from rollmark.signature_pad import serial_pads, tablet
from rollmark.signature_pad.pen import PenState
from rollmark.signature_pad.sources import open_pad
from rollmark.simulation.signatures import forged_signature, invented_signature
from tests.devices import wire
from tests.devices.simulators import SerialPad, Tablet, eventually
from tests.factories import add_students, operator

HOVER = PenState(0.9, 0.1, 0, False)
# A Topaz sends the first as C1 0D 04 11 05, with CR and XON in it: the port must be raw.
STROKE = [PenState(125 / 2250, 307 / 2250, 0.5, True), PenState(0.5, 0.4, 0.5, True)]


@pytest.fixture(params=["topaz", "isdv4", "evdev"])
def device(request, tmp_path, monkeypatch):
    monkeypatch.setattr(serial_pads, "ISDV4_STOP_S", 0.01)
    if request.param == "evdev":
        device = Tablet(tmp_path / "event7")
        monkeypatch.setattr(tablet.fcntl, "ioctl", device.ioctl)
    else:
        device = SerialPad(request.param, tmp_path / "pad")
    device.plug()
    yield device
    device.unplug()


def read(pad, count):
    points = []
    eventually(lambda: points.extend(pad.points()) or len(points) >= count)
    return [(round(point.x, 3), round(point.y, 3), point.pen_down) for point in points]


def test_a_stroke_arrives_the_same_through_each_driver_without_the_hovering(device):
    with closing(open_pad(device.source)) as pad:
        eventually(lambda: device.ready)
        device.send(HOVER, *STROKE, HOVER, HOVER)
        assert read(pad, 3) == [(0.056, 0.136, True), (0.5, 0.4, True), (0.5, 0.4, False)]


def test_a_pad_unplugged_in_mid_stroke_lifts_the_pen_says_so_and_comes_back(device):
    with closing(open_pad(device.source)) as pad:
        eventually(lambda: device.ready)
        device.send(*STROKE)
        read(pad, 2)
        device.unplug()
        assert read(pad, 1) == [(0.5, 0.4, False)]
        eventually(lambda: pad.fault == "The pad is not plugged in.")
        device.plug()
        eventually(lambda: device.ready and pad.fault is None)
        device.send(STROKE[1])
        assert read(pad, 1) == [(0.5, 0.4, True)]


@pytest.mark.parametrize("device", ["topaz"], indirect=True)
def test_an_lcd_is_wiped_on_request_and_a_second_program_is_told_the_pad_is_busy(device):
    with closing(open_pad(f"{device.source},38400,none")) as pad:
        eventually(lambda: device.ready)
        assert device.speed() == termios.B38400
        pad.clear()
        eventually(lambda: device.heard.count(b"\x04") == 2)
        with closing(open_pad(device.source)) as second:
            assert eventually(lambda: second.fault) == "Another program is using the pad."


@pytest.mark.parametrize("device", ["isdv4"], indirect=True)
def test_an_older_isdv4_pad_is_found_at_its_lower_speed(device):
    device.baud = termios.B19200
    with closing(open_pad(device.source)):
        eventually(lambda: device.ready)
        assert device.heard.endswith(b"0*0*1")


@pytest.mark.parametrize("device", ["evdev"], indirect=True)
def test_the_node_with_the_pen_is_found_and_grabbed_once_it_is_free(device, monkeypatch):
    monkeypatch.setattr(tablet, "NODES", device.path.parent)
    device.path.with_name("event0").touch()
    device.grabbed_by_another = True
    with closing(open_pad("evdev")) as pad:
        assert eventually(lambda: pad.fault) == "Another program is using the pad."
        device.grabbed_by_another = False
        eventually(lambda: pad.fault is None)
        assert device.grabbed


def test_a_file_that_is_no_tablet_is_named_as_such(tmp_path):
    (tmp_path / "notes").touch()
    with closing(open_pad(f"evdev:{tmp_path / 'notes'}")) as pad:
        assert "not that of an input device" in eventually(lambda: pad.fault)


@pytest.mark.parametrize("source", ["", "topaz", "wacom:x", "topaz:x,fast", "topaz:x,9600,mark"])
def test_a_misspelt_pad_is_refused_at_once(source):
    with pytest.raises(InputError, match="topaz:PORT"):
        open_pad(source)


@pytest.mark.parametrize(("writer", "enrolled_on"), list(enumerate(wire.RATES)))
def test_a_signature_gets_the_same_decision_through_each_driver(
    records, matchers, writer, enrolled_on
):
    galleries = Galleries(records, matchers)

    def sample(pad, trace):
        return matchers.signature.sample(wire.through(pad, trace))

    add_students(records, ada="Ada Obi")
    references = [sample(enrolled_on, invented_signature(writer, n)) for n in range(5)]
    enrol(
        operator(galleries.records), galleries, "ada", Consent(["signature"]), signatures=references
    )
    probes = invented_signature(writer, 9), forged_signature(writer, 0), invented_signature(7, 0)
    decisions = {
        pad: [identify(galleries, ["ada"], (), sample(pad, probe)).accepted for probe in probes]
        for pad in wire.RATES
    }
    assert decisions == {pad: [True, False, False] for pad in wire.RATES}
