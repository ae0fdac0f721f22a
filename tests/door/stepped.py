"""A camera for the browser tests, whose frames also turn the door's loop."""

import time

from rollmark.samples import Frame
from rollmark.simulation.scenes import empty_room

SLOW_MS = 60_000
FRAME_S = 0.1


class SteppedCamera:
    """Time at the door passes only as frames are taken, so a busy machine changes nothing."""

    fault = None

    def __init__(self):
        self.scene, self.kiosk, self.now_s = None, None, 1.0

    def newest(self):
        seen = self.scene.render(self.now_s, self.kiosk.screen.cue) if self.scene else empty_room()
        return Frame(seen, self.now_s)

    def close(self):
        self.scene = None

    def run_until(self, page, selector, seconds=30):
        for _ in range(round(seconds / FRAME_S)):
            self.now_s += FRAME_S
            self.kiosk.step(self.now_s)
            if page.locator(selector).count():
                return
            time.sleep(0.03)
        raise AssertionError(f"No {selector}; the door shows {self.kiosk.screen}")
