"""Solid or flat, for a whole clip. There is no cue, so a recording of a head counts as a head."""

import math
from collections.abc import Iterable

from rollmark.models.face import FaceEngine
from rollmark.models.liveness.check import Verdict
from rollmark.models.liveness.parallax import ENOUGH_FRAMES, Parallax, Sighting, Suspicion
from rollmark.samples import Frame

JUDGED_S = 60  # of a longer clip, the rest is not read
# Tracks overlap, so that no turn is split between two of them.
_NEW_TRACK_EVERY_S, _TRACKS = 0.35, 4
_FRAME_GAP_S = 0.05
_SAME_HEAD_LLR = 0.0


def clip_verdict(frames: Iterable[Frame], faces: FaceEngine) -> Verdict:
    """`live` needs one person from start to end, more often seen to be solid than flat.

    The frames are timed from 0.
    """
    tracker = faces.tracker()
    tracks: list[Parallax] = []
    ends: list[Sighting] = []
    solid: Sighting | None = None
    solid_frames, suspicion = 0, Suspicion()
    seen_s = started_s = -math.inf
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
        tracks = [track for track in tracks if track.follow(*sighting)]
        suspicion.add(tracks)
        if any(track.solid() for track in tracks):
            solid, solid_frames = solid or sighting, solid_frames + 1
        if not tracks or seen_s >= started_s + _NEW_TRACK_EVERY_S:
            # The oldest is kept while it lasts, since a slow turn needs a long track.
            tracks = [*tracks[:1], *tracks[1:][2 - _TRACKS :], Parallax(*sighting)]
            started_s = seen_s
    if solid and solid_frames >= ENOUGH_FRAMES + suspicion.flat_frames:
        one_head = not suspicion.bordered and all(_same_head(faces, solid, end) for end in ends)
        return "live" if one_head else "undecided"
    flat = suspicion.flat_frames >= ENOUGH_FRAMES + solid_frames
    return "attack" if flat or suspicion.bordered else "undecided"


def _same_head(faces: FaceEngine, first: Sighting, second: Sighting) -> bool:
    one, other = (
        faces.embed(frame.bgr, faces.landmarks(frame.bgr, box)) for frame, box in (first, second)
    )
    return bool(faces.scores([other], faces.gallery([faces.template([one])]))[0] > _SAME_HEAD_LLR)
