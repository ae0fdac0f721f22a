"""What counts against a face. None of it can count for one."""

from collections import Counter

from rollmark.models.liveness import borders
from rollmark.models.liveness.parallax import Parallax
from rollmark.models.liveness.screens import enclosed
from rollmark.samples import Box, Frame

ENOUGH_FRAMES = 2  # one frame may be a slip of the matching


class Suspicion:
    def __init__(self) -> None:
        self.flat_frames = 0
        self._enclosed = False
        self._sides: Counter[borders.Side] = Counter()
        self._parallax: Parallax | None = None
        self._edges: borders.Edges | None = None

    @property
    def flat(self) -> bool:
        return self.flat_frames >= ENOUGH_FRAMES

    @property
    def carried(self) -> bool:
        """Whether a straight top and side have moved with the face. No room explains that."""
        return min(self._sides["top"], self._sides["side"]) >= ENOUGH_FRAMES

    @property
    def on_a_screen(self) -> bool:
        """Whether the face seems to be inside a picture's edges, which a room may mimic."""
        return self.carried or self._enclosed

    def add(self, parallax: Parallax) -> None:
        """Once for each frame that it has followed."""
        self.flat_frames += parallax.flat
        frame, box = parallax.newest
        if parallax is not self._parallax or not self._edges or self._edges.stale(frame):
            self._parallax, self._edges = parallax, borders.Edges(frame, box, parallax.carried)
        elif not self.carried:
            self._sides.update(self._edges.carried_into(frame, box, parallax.carried))

    def look_round(self, frame: Frame, box: Box) -> None:
        self._enclosed |= enclosed(frame.bgr, box)
