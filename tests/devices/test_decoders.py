import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.camera.ribbon import MAX_JPEG_BYTES, newest_jpeg
from rollmark.signature_pad import input_events as events
from rollmark.signature_pad import topaz
from rollmark.signature_pad.isdv4 import Isdv4Decoder
from rollmark.signature_pad.packets import Pacer
from rollmark.signature_pad.pen import PenState
from tests.devices import wire


def queried_isdv4():
    decoder = Isdv4Decoder()
    decoder.feed(wire.ISDV4_REPLY)
    return decoder


def tablet(state=wire.RESTING.copy):
    return events.EventDecoder(events.Surface(0, 0, 1, 1.0, 1000), state)


SERIAL = {
    "topaz": (topaz.TopazDecoder, wire.topaz_packet),
    "isdv4": (queried_isdv4, wire.isdv4_packet),
}
pens = st.lists(
    st.builds(PenState, st.floats(0, 1), st.floats(0, 0.7), st.floats(0, 1), st.booleans()),
    min_size=1,
)
REPORT = (events.EV_SYN, events.SYN_REPORT, 0)


def geometry(states):
    return np.array([(state.x, state.y, state.pen_down) for state in states])


@pytest.mark.parametrize(
    ("packets", "expected"),
    [
        ("C1 68 07 58 04", [(1000, 600, None, True)]),
        ("C1 60 12 36 07", [(2400, 950, None, True)]),
        ("C0 78 0A 0A 05", [(1400, 650, None, False)]),
        ("80 78 0A 0A 05", [(1400, 650, None, False)]),
        ("DD 00 00 3C 05  C1 68 07 58 04", [(1000, 600, 700 / 1023, True)]),
        ("C9 10 01 22 03  CD 00 00 00 00", []),  # its identity, and a reply
        ("C1 7F 1F 7F 1F  C1 68 27 58 04", []),
        ("58 04 C1 68 C1 68 07 58 04", [(1000, 600, None, True)]),
    ],
)
def test_topaz_packets_mean_what_the_format_says(packets, expected):
    assert [
        (round(x * topaz.WIDTH + topaz.LEFT), round(y * topaz.WIDTH + topaz.TOP), force, down)
        for x, y, force, down in topaz.TopazDecoder().feed(bytes.fromhex(packets))
    ] == expected


@pytest.mark.parametrize(
    ("packets", "expected"),
    [
        ("A1 13 44 09 62 48 31 00 00", [(200, True)]),
        ("A0 13 44 09 62 00 30 00 00", [(0, False)]),
        ("A1 13 44 09 62 48 31 00 00 11 22 33", [(200, True)]),  # an over-long packet
        ("91 13 44 09 62  91 13 44 09 62 48 31 00 00 00 00 00 00", []),  # fingers
        ("A5 13 44 09 62 48 31 00 00", [(200, False)]),  # the eraser
        ("A0 13 44 09 62 00 30 00 00  A5 13 44 09 62 48 31 00 00", [(0, False), (200, True)]),
        ("C0 01 00 01 00 01 01 00 00 00 01  A1 13 44 09 62 48 31 00 00", [(200, True)]),
    ],
)
def test_isdv4_packets_mean_what_the_format_says(packets, expected):
    assert queried_isdv4().feed(bytes.fromhex(packets)) == [
        (10001 / 24576, 5002 / 24576, force / 255, down) for force, down in expected
    ]


@pytest.mark.parametrize("kind", SERIAL)
@given(written=pens, noise=st.binary(), size=st.integers(1, 40))
def test_after_any_noise_and_in_any_pieces_the_pen_is_recovered(kind, written, noise, size):
    make, packet = SERIAL[kind]
    decoder = make()
    decoder.feed(noise + bytes.fromhex("80 00 00 00 00 00 00 00 00")[: len(packet(written[0]))])
    stream = b"".join(map(packet, written))
    read = [s for at in range(0, len(stream), size) for s in decoder.feed(stream[at : at + size])]
    assert geometry(read) == pytest.approx(geometry(written), abs=0.001)


@pytest.mark.parametrize("kind", SERIAL)
@given(written=pens, data=st.data())
def test_a_lost_byte_costs_one_point(kind, written, data):
    make, packet = SERIAL[kind]
    stream = b"".join(map(packet, written))
    lost = data.draw(st.integers(0, len(stream) - 1))
    whole = make().feed(stream)
    del whole[lost // len(packet(written[0]))]
    assert make().feed(stream[:lost] + stream[lost + 1 :]) == whole


@pytest.mark.parametrize("make", [topaz.TopazDecoder, queried_isdv4])
def test_random_bytes_give_only_points_near_the_pad(make):
    noise = np.random.default_rng(0).integers(0, 150, 300_000, np.uint8)
    noise[noise > 127] = np.random.default_rng(1).integers(128, 256, (noise > 127).sum())
    states = make().feed(noise.tobytes())
    assert len(states) > 50
    assert all(
        -0.2 < s.x < 1.7 and -0.2 < s.y < 1.7 and 0 <= (s.pressure or 0) <= 1 for s in states
    )


def test_a_tablet_sends_only_what_changed():
    points = tablet().feed(
        wire.raw_events(
            *[(1, 0x140, 1), (3, 0, 1000), (3, 1, 600), REPORT],
            *[(1, 0x14A, 1), (3, 0x18, 300), REPORT],
            *[(3, 0, 1010), REPORT],
            *[(3, 0x18, 0), (1, 0x14A, 0), REPORT],
            t_ms=1500,
        )
    )
    assert points == [
        (1500, 1000, 600, 0, False),
        (1500, 1000, 600, 0.3, True),
        (1500, 1010, 600, 0.3, True),
        (1500, 1010, 600, 0, False),
    ]


def test_an_overflow_breaks_the_stroke_and_the_state_is_asked_for_again():
    states = iter([{events.TOUCH: 1, events.X: 5}, {events.TOUCH: 1, events.X: 90}])
    decoder = tablet(lambda: wire.RESTING | next(states))
    dropped = (events.EV_SYN, events.SYN_DROPPED, 0)
    points = decoder.feed(wire.raw_events(REPORT, dropped, (3, 0, 40), REPORT, REPORT))
    assert [(point.x, point.pen_down) for point in points] == [(5, True), (5, False), (90, True)]


@given(
    st.lists(
        st.tuples(
            st.integers(0, 10**9),
            st.sampled_from([*wire.RESTING, (0, 0), (0, 0), (0, 3), (4, 4)]),
            st.integers(-(2**31), 2**31 - 1),
        )
    ),
    st.integers(1, 100),
)
def test_any_events_in_any_pieces_give_the_same_orderly_points(sent, size):
    stream = b"".join(wire.raw_events((*key, value), t_ms=t) for t, key, value in sent)
    decoder = tablet()
    points = [p for at in range(0, len(stream), size) for p in decoder.feed(stream[at : at + size])]
    assert points == tablet().feed(stream)
    assert [p.t_ms for p in points] == sorted(p.t_ms for p in points)
    assert all(0 <= p.pressure <= 1 for p in points)


def test_a_burst_is_spread_over_the_time_since_the_last():
    pacer, pen = Pacer(wire_ms=2), PenState(0, 0, None, True)
    pacer.timed([pen], 1000)
    assert [point.t_ms for point in pacer.timed([pen] * 4, 1016)] == [1004, 1008, 1012, 1016]
    assert [point.t_ms for point in pacer.timed([pen] * 2, 1016)] == [1018, 1020]
    assert [point.t_ms for point in pacer.timed([pen] * 2, 9000)] == [8990, 9000]


def test_only_the_newest_whole_jpeg_is_taken_and_junk_does_not_pile_up():
    old, new, begun = b"\xff\xd8\xffold\xff\xd9", b"\xff\xd8\xffnew\xff\xd9", b"\xff\xd8\xffne"
    assert newest_jpeg(b"junk" + old + new + begun) == (new, begun)
    assert newest_jpeg(bytes(2 * MAX_JPEG_BYTES)) == (None, bytes(MAX_JPEG_BYTES))
