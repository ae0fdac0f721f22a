"""Solid or flat, for a whole clip. There is no cue, so a recording of a head counts as a head."""

import math
from collections.abc import Iterable

from rollmark.models.face import FaceEngine
from rollmark.models.liveness.check import Verdict
from rollmark.models.liveness.parallax import Parallax, Sighting
from rollmark.models.liveness.suspicion import ENOUGH_FRAMES, Suspicion
from rollmark.samples import Frame

JUDGED_S = 60  # of a longer clip, the rest is not read
_FRAME_GAP_S = 0.05
_SAME_HEAD_LLR = 0.0


def clip_verdict(frames: Iterable[Frame], faces: FaceEngine) -> Verdict:
    """`live` needs one person from start to end, more often seen to be solid than flat.

    The frames are timed from 0.
    """
    tracker = faces.tracker()
    parallax: Parallax | None = None
    ends: list[Sighting] = []
    solid: Sighting | None = None
    solid_frames, suspicion, seen_s = 0, Suspicion(), -math.inf
    for frame in frames:
        if frame.taken_at_s > JUDGED_S:
            break
        if frame.taken_at_s < seen_s + _FRAME_GAP_S:
            continue
        seen_s = frame.taken_at_s
        nearest = tracker.update(frame, busy=False)
        if not nearest:
            continue
        sighting = frame, nearest[0].box
        ends = [ends[0] if ends else sighting, sighting]
        if not (parallax and parallax.follow(*sighting)):
            parallax = Parallax(*sighting)
        suspicion.add(parallax)
        if movement := parallax.solid():
            solid, solid_frames = solid or movement.witnesses[0], solid_frames + 1
    if solid and solid_frames > suspicion.flat_frames:
        one_head = not suspicion.carried and all(_same_head(faces, solid, end) for end in ends)
        return "live" if one_head else "undecided"
    flat = suspicion.flat_frames >= ENOUGH_FRAMES + solid_frames
    return "attack" if flat or suspicion.carried else "undecided"


def _same_head(faces: FaceEngine, first: Sighting, second: Sighting) -> bool:
    one, other = (
        faces.embed(frame.bgr, faces.landmarks(frame.bgr, box)) for frame, box in (first, second)
    )
    return bool(faces.scores([other], faces.gallery([faces.template([one])]))[0] > _SAME_HEAD_LLR)
