"""A made-up signature on the pad."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from rollmark.appliance import doctor, health
from rollmark.appliance.health import HealthCheck
from rollmark.enrollment.draft import SignatureDraft
from rollmark.enrollment.matchers import Matchers
from rollmark.errors import SampleError
from rollmark.samples import Trace
from rollmark.signature_pad.sources import Pad, open_pad

WAIT_FOR_PEN_S = 20
WIPE_S = 0.3  # for the driver to send the command before it is closed

_CHECK_SETTING = "Check `pad` under [devices]: for a Topaz, its baud rate, then the parity `none`."


def try_pad(source: str, matchers: Matchers, say: Callable[[str], None]) -> Iterator[HealthCheck]:
    pad = open_pad(source)
    if pad is None:
        fix = "Sign on the door screen, and see that the ink follows your finger."
        yield HealthCheck("pad", "warning", "Not tried: students sign on the screen.", fix)
        return
    with closing(pad):
        pad.wait_until_tried(doctor.WAIT_FOR_PAD_S)
        if not pad.fault:
            say("Pad: write a made-up signature, then lift the pen.")
        draft, fault = _written(pad), pad.fault
        pad.clear()
        time.sleep(WIPE_S)
    if fault:
        yield health.device("pad", fault)
    elif not draft:
        yield HealthCheck("pad", "failed", f"No ink came in {WAIT_FOR_PEN_S} s.", _CHECK_SETTING)
    else:
        yield _judged(draft.trace(), matchers)


def _written(pad: Pad) -> SignatureDraft:
    draft, give_up_s = SignatureDraft(), time.monotonic() + WAIT_FOR_PEN_S
    while not pad.fault and (draft or time.monotonic() < give_up_s):
        draft.add(pad.points(), time.monotonic())
        if draft.paused(time.monotonic()):
            break
        time.sleep(0.01)
    return draft


def _judged(trace: Trace, matchers: Matchers) -> HealthCheck:
    try:
        matchers.signature.sample(trace)
    except SampleError as error:
        fix = f"Try again with a whole signature. {_CHECK_SETTING}"
        return HealthCheck("pad", "failed", f"The door would refuse that ink: {error}", fix)
    gaps_ms = np.diff(trace.t_ms)[trace.pen_down[:-1] & trace.pen_down[1:]]
    rate = 1000 * len(gaps_ms) / max(gaps_ms.sum(), 1)
    return HealthCheck("pad", "ok", f"The door can use its ink, at {rate:.0f} points a second.")
