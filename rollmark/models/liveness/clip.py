"""Solid or flat, for a whole clip. There is no cue, so a recording of a head counts as a head."""

import math
from collections.abc import Iterable

from rollmark.models.face import FaceEngine
from rollmark.models.liveness.check import FLAT_FRAMES, Verdict
from rollmark.models.liveness.parallax import Parallax, Sighting
from rollmark.samples import Frame

# Tracks overlap, so that no turn is split between two of them.
_NEW_TRACK_EVERY_S, _TRACKS = 0.35, 4
_FRAME_GAP_S = 0.05
_SOLID_FRAMES = 2
_SAME_HEAD_LLR = 0.0


def clip_verdict(frames: Iterable[Frame], faces: FaceEngine) -> Verdict:
    """`live` needs one person from start to end, more often seen to be solid than flat."""
    tracker = faces.tracker()
    tracks: list[Parallax] = []
    ends: list[Sighting] = []
    solid: Sighting | None = None
    solid_frames = flat_frames = 0
    seen_s = started_s = -math.inf
    for frame in frames:
        if frame.taken_at_s < seen_s + _FRAME_GAP_S:
            continue
        seen_s = frame.taken_at_s
        nearest = tracker.update(frame, busy=False)
        if not nearest:
            continue
        sighting = frame, nearest[0].box
        ends = [ends[0] if ends else sighting, sighting]
        tracks = [track for track in tracks if track.follow(*sighting)]
        flat_frames += any(track.flat() for track in tracks)
        if any(track.solid() for track in tracks):
            solid, solid_frames = solid or sighting, solid_frames + 1
        if not tracks or seen_s >= started_s + _NEW_TRACK_EVERY_S:
            # The oldest is kept while it lasts, since a slow turn needs a long track.
            tracks = [*tracks[:1], *tracks[1:][2 - _TRACKS :], Parallax(*sighting)]
            started_s = seen_s
    if solid and solid_frames >= _SOLID_FRAMES + flat_frames:
        return "live" if all(_same_head(faces, solid, end) for end in ends) else "undecided"
    return "attack" if flat_frames >= FLAT_FRAMES + solid_frames else "undecided"


def _same_head(faces: FaceEngine, first: Sighting, second: Sighting) -> bool:
    one, other = (
        faces.embed(frame.bgr, faces.landmarks(frame.bgr, box)) for frame, box in (first, second)
    )
    return bool(faces.scores([other], faces.gallery([faces.template([one])]))[0] > _SAME_HEAD_LLR)
