"""The door's liveness on real heads and real prints, with an arrow and without one."""

import itertools
import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.liveness import carphone, carphone_file
from benchmarks.real_turns import (
    AS_FILMED,
    CUE_AT_S,
    HARDER,
    OPPOSITE,
    REPLAYED,
    TURN_AT_S,
    Condition,
    Footage,
    frames_of,
    turns,
)
from rollmark.camera.clips import ASSUMED_FPS
from rollmark.camera.photos import read_photo
from rollmark.enrollment.matchers import Matchers
from rollmark.kiosk.attempt import Requirements
from rollmark.kiosk.liveness_trials import judge_clip
from rollmark.kiosk.watch import FaceWatch
from rollmark.kiosk.witnesses import same_head, sample_of
from rollmark.models.liveness import CUE_DIRECTIONS, Cue, clip_verdict
from rollmark.models.liveness.parallax import Parallax
from rollmark.models.liveness.screens import enclosed
from rollmark.samples import Frame, Image
from training.datasets import dataset, people

Result = dict[str, object]

CLIP_FRAMES = 10
VISIT_S = 4
GLANCES_DEG = (5, 8, 12)
# Model-labelled: the second at which someone who faces the camera begins to lower their head.
NODS = (
    ("clmtrackr-a-01", 4.9),
    ("luxonis-a-01", 13.3),
    ("openface-a-01", 6.1),
    ("openface-b-01", 12.4),
    ("pixel3dmm-a-01", 3.6),
    ("talkingface-a-01", 4.7),
    ("talkingface-a-01", 12.8),
)
# In these, people talk, listen or pull faces, and nobody is showing off a turn.
AT_EASE = ("openface-a-02", "openface-b-01", "talkingface-a-01")


def real_turns(data: Path, matchers: Matchers) -> Iterator[Result]:
    """The first result is the plain protocol, and the only one that also tries up and down."""
    for condition in (AS_FILMED, *HARDER, REPLAYED):
        passed: Counter[str] = Counter()
        for turn in turns(data):
            frames = list(condition.film(turn.footage, matchers.face))
            passed["turns"] += 1
            passed["passed"] += _passes(matchers, frames, turn.cue)
            passed["passed_opposite"] += _passes(matchers, frames, OPPOSITE[turn.cue])
            if condition is AS_FILMED:
                passed["passed_up"] += _passes(matchers, frames, "up")
                passed["passed_down"] += _passes(matchers, frames, "down")
        yield {"name": f"liveness: real turns, {condition.name}", **passed}


def real_prints(data: Path, matchers: Matchers) -> Result:
    """Each clip forwards and backwards, at two speeds, as the answer to each arrow and to none."""
    passed: Counter[str] = Counter()
    for photos in _nuaa(data, "print"):
        for shown, fps in itertools.product((photos, photos[::-1]), (5, 15)):
            frames = _after_a_rest(shown, fps)
            passed["tries"] += len(CUE_DIRECTIONS) + 1
            passed["passed"] += sum(_passes(matchers, frames, cue) for cue in CUE_DIRECTIONS)
            passed["passed"] += needs_no_arrow(matchers, frames)
    return {"name": "liveness: real prints at the door", **passed}


def without_an_arrow(data: Path, matchers: Matchers) -> Iterator[Result]:
    """A glance is a real nod as far as that depth, a rest of 1.5 s, and the same nod backwards."""
    clips = dataset(data, "turns.live")

    def visits(name: str, footage: Sequence[Footage], conditions: Sequence[Condition]) -> Result:
        seen = [
            needs_no_arrow(matchers, condition.film(each, matchers.face, 0.5, VISIT_S))
            for each, condition in itertools.product(footage, conditions)
        ]
        return {"name": f"liveness: no arrow, {name}", "visits": len(seen), "solid": sum(seen)}

    for degrees in GLANCES_DEG:
        glances = [_glance(clips / f"{clip}.mp4", at_s, degrees, matchers) for clip, at_s in NODS]
        yield visits(f"a glance of {degrees} degrees", glances, [AS_FILMED])
        yield visits(f"a glance of {degrees} degrees, spoiled", glances, HARDER)
    at_ease = [
        Footage(clip, start_s, start_s + VISIT_S)
        for clip in (*(clips / f"{name}.mp4" for name in AT_EASE), carphone_file())
        for start_s in range(0, round(frames_of(clip)[-1].taken_at_s) - VISIT_S + 1, VISIT_S)
    ]
    yield visits("people at ease", at_ease, [AS_FILMED])
    yield visits("people at ease, spoiled", at_ease, HARDER)
    still = [needs_no_arrow(matchers, _timed(photos[6:-6], 7)) for photos in _nuaa(data, "live")]
    name = "liveness: no arrow, people holding still"
    yield {"name": name, "visits": len(still), "solid": sum(still)}


def needs_no_arrow(
    matchers: Matchers, frames: Iterable[Frame], pen_down_s: float = 0, done_s: float = math.inf
) -> bool:
    """Whether a student with a strong signature would be let in before an arrow shows.

    They press Done at `done_s`, or at the last frame.
    """
    tracker, watch = matchers.face.tracker(), FaceWatch(matchers, Requirements(), random.Random(0))
    signing, frames = False, iter(frames)
    for frame in frames:
        if not signing and frame.taken_at_s >= pen_down_s:
            signing = True
            watch.begin()
        watch.see(frame, tracker.update(frame, busy=signing))
        if frame.taken_at_s >= done_s:
            break
    check = watch.liveness
    if check.newest is None:
        return False
    recognised = watch.samples() or [sample_of(matchers, check.newest)]
    watch.frozen = True
    check.signed(frame.taken_at_s)
    check.waive_cue(partial(same_head, matchers, recognised=recognised))
    while check.verdict == "pending" and not check.cue and (later := next(frames, None)):
        watch.see(later, tracker.update(later, busy=True))
    return check.verdict == "live"


def whole_clips(data: Path, matchers: Matchers) -> Iterator[Result]:
    """As `rollmark liveness CLIP` judges them."""
    groups = {
        f"NUAA {kind}": (
            _timed(photos[(len(photos) - CLIP_FRAMES) // 2 :][:CLIP_FRAMES], ASSUMED_FPS)
            for photos in _nuaa(data, kind)
        )
        for kind in ("print", "live")
    }
    ways = itertools.product((False, True), repeat=2)
    groups["carphone, mirrored and reversed"] = (carphone(*way) for way in ways)
    groups["slide shows of ORL photos"] = (
        _timed([photo for photo in map(read_photo, files) for _ in range(4)], ASSUMED_FPS)
        for files in people(data, "faces.orl").values()
    )
    for name, clips in groups.items():
        verdicts = Counter(clip_verdict(frames, matchers.face) for frames in clips)
        yield {"name": f"liveness: clips, {name}", "clips": verdicts.total(), **verdicts}


def rooms_taken_for_screens(data: Path, matchers: Matchers) -> Result:
    offices = (read_photo(f) for files in people(data, "faces.caltech").values() for f in files)
    frames = itertools.chain(offices, itertools.chain.from_iterable(_nuaa(data, "live")))
    taken = [enclosed(bgr, face.box) for bgr in frames if (face := matchers.face.nearest(bgr))]
    return {"name": "liveness: rooms taken for screens", "frames": len(taken), "taken": sum(taken)}


def _passes(matchers: Matchers, frames: Sequence[Frame], cue: Cue) -> bool:
    return judge_clip(matchers, frames, cue, CUE_AT_S).verdict == "live"


def _glance(clip: Path, start_s: float, degrees: float, matchers: Matchers) -> Footage:
    """The depth is the door's own estimate."""
    first, *later = (frame for frame in frames_of(clip) if frame.taken_at_s >= start_s)
    tracker = matchers.face.tracker()
    parallax = Parallax(first, tracker.update(first, busy=True)[0].box)
    for frame in later:
        parallax.follow(frame, tracker.update(frame, busy=True)[0].box)
        if abs(parallax.turned) >= degrees:
            return Footage(clip, start_s, frame.taken_at_s, frame.taken_at_s - start_s + 1.5)
    raise ValueError(f"Nobody nods {degrees} degrees in {clip.name} after {start_s} s.")


def _nuaa(data: Path, kind: str) -> Iterator[list[Image]]:
    files = sorted((dataset(data, "spoof.nuaa") / kind).glob("*/*.jpg"))
    for _, clip in itertools.groupby(files, lambda file: str(file).rpartition("-")[0]):
        yield [read_photo(file) for file in clip]


def _timed(photos: Sequence[Image], fps: float) -> list[Frame]:
    return [Frame(bgr, count / fps) for count, bgr in enumerate(photos)]


def _after_a_rest(photos: Sequence[Image], fps: int) -> list[Frame]:
    """Without the frames at each end, which lie far from the rest in time."""
    moving = photos[1:-1]
    return _timed([*moving[:1] * round(TURN_AT_S * fps), *moving, *moving[-1:] * 3], fps)
