"""What each kind of pad would send for a pen's movement. Built from documents, not captures."""

import numpy as np

from rollmark.enrollment.draft import SignatureDraft
from rollmark.signature_pad import input_events as events
from rollmark.signature_pad import topaz
from rollmark.signature_pad.isdv4 import Isdv4Decoder
from rollmark.signature_pad.packets import Pacer
from rollmark.signature_pad.pen import PenPoint, PenState

ISDV4_REPLY = bytes.fromhex("C0 30 00 24 00 7F 01 00 00 00 01")
ISDV4_WIDTH, ISDV4_PRESSURE = 24576, 255
# Both sides count to 32767, although the tablet is 8:5.
SURFACE = events.Surface(left=0, top=0, width=32767, y_scale=200 / 320, full_pressure=2047)
RESTING = dict.fromkeys([*events.AXES, events.TOUCH, events.RUBBER], 0)
RATES = {"topaz": 340, "isdv4": 133, "evdev": 200, "screen": 60}


def topaz_packet(pen):
    x, y = round(topaz.LEFT + pen.x * topaz.WIDTH), round(topaz.TOP + pen.y * topaz.WIDTH)
    return bytes([0xC0 | pen.pen_down, x & 127, x >> 7, y & 127, y >> 7])


def isdv4_packet(pen):
    x, y = round(pen.x * ISDV4_WIDTH), round(pen.y * ISDV4_WIDTH)
    force = round(pen.pressure * ISDV4_PRESSURE)
    low_bits = (x & 3) << 5 | (y & 3) << 3 | force >> 7
    position = [x >> 9, x >> 2 & 127, y >> 9, y >> 2 & 127]
    return bytes([0xA0 | pen.pen_down, *position, force & 127, low_bits, 0, 0])


def raw_events(*triples, t_ms=0):
    seconds, microseconds = divmod(round(t_ms * 1000), 10**6)
    return b"".join(events.EVENT.pack(seconds, microseconds, *triple) for triple in triples)


def evdev_report(pen, t_ms=0):
    return raw_events(
        (*events.X, round(pen.x * SURFACE.width)),
        (*events.Y, round(pen.y * SURFACE.width / SURFACE.y_scale)),
        (*events.PRESSURE, round(pen.pressure * SURFACE.full_pressure)),
        (*events.TOUCH, int(pen.pen_down)),
        (events.EV_SYN, events.SYN_REPORT, 0),
        t_ms=t_ms,
    )


def sampled(trace, per_second):
    """The signature fitted on a pad, as (time, pen) at the pad's own rate."""
    xy = trace.xy - trace.xy.min(axis=0)
    xy = 0.02 + xy * min(0.8 / xy[:, 0].max(), 0.5 / xy[:, 1].max())
    times = np.arange(trace.t_ms[0], trace.t_ms[-1], 1000 / per_second)
    force = np.full(len(xy), 0.5) if trace.pressure is None else trace.pressure
    columns = (np.interp(times, trace.t_ms, c) for c in (*xy.T, force, trace.pen_down * 1.0))
    return [
        (t, PenState(x, y, p, bool(down > 0.99)))
        for t, x, y, p, down in zip(times - times[0], *columns, strict=True)
    ]


def through(kind, trace):
    """The trace as the door has it from that pad; serial bytes arrive in bursts 16 ms apart."""
    pens = sampled(trace, RATES[kind])
    if kind == "screen":
        points = [PenPoint(t, pen.x, pen.y, None, pen.pen_down) for t, pen in pens]
    elif kind == "evdev":
        decoder = events.EventDecoder(SURFACE, RESTING.copy)
        points = decoder.feed(b"".join(evdev_report(pen, t) for t, pen in pens))
    else:
        decoder = topaz.TopazDecoder() if kind == "topaz" else Isdv4Decoder()
        packet = topaz_packet if kind == "topaz" else isdv4_packet
        bursts = {0: ISDV4_REPLY if kind == "isdv4" else b""}
        for t, pen in pens:
            bursts[t // 16] = bursts.get(t // 16, b"") + packet(pen)
        pacer = Pacer(wire_ms=2.3)
        points = [
            point
            for n, burst in bursts.items()
            for point in pacer.timed(decoder.feed(burst), 60_000 + 16 * n)
        ]
    ink = SignatureDraft()
    ink.add(points, now_s=0)
    return ink.trace()
