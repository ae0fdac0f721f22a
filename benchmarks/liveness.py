"""Simulated attempts at the door, for the liveness benchmarks and tests."""

import random
from dataclasses import dataclass

from rollmark.demo.scenes import Head, Picture, Recording, Scene, Webcam
from rollmark.models.face import FaceEngine
from rollmark.models.liveness import CUE_DIRECTIONS, LivenessCheck
from rollmark.samples import Box, Frame, Image

_LONGEST_WAIT_S = 15


@dataclass(frozen=True, slots=True)
class Attempt:
    check: LivenessCheck
    first_sighting: tuple[Frame, Box] | None
    cues: int
    waited_s: float  # from the end of the signature to the verdict


def attempt(
    scene: Scene,
    faces: FaceEngine,
    seed: int,
    fps: float = 10,
    signing_s: float = 3,
    cue: bool = True,
    exempt: bool = False,
) -> Attempt:
    check = LivenessCheck(cue, random.Random(f"door {seed}"))
    tracker = faces.tracker()
    first, cues, now_s = None, 0, 0.0
    while check.verdict == "pending" and now_s < signing_s + _LONGEST_WAIT_S:
        now_s += 1 / fps
        if now_s >= signing_s:
            check.signed(signing_s, cue=not exempt)
        shown = check.cue
        frame = Frame(scene.render(now_s, shown), now_s)
        if tracks := tracker.update(frame, busy=False):
            first = first or (frame, tracks[0].box)
            check.observe(frame, tracks[0].box)
        cues += shown is None and check.cue is not None
    return Attempt(check, first, cues, now_s - signing_s)


def any_webcam(rng: random.Random) -> Webcam:
    return Webcam(rng.uniform(0.3, 1.1), rng.choice([0, 0.8, 1.4]), rng.uniform(1, 4))


def signing_student(portrait: Image, seed: int, signing_s: float = 3) -> Head:
    """Looks down at a pad, which may lie to one side, and up again at about the last stroke."""
    rng = random.Random(f"student {seed}")
    head = Head(portrait, seed, any_webcam(rng))
    head.look(rng.uniform(-0.4, 0), yaw=rng.uniform(-12, 12), pitch=rng.uniform(10, 24))
    head.look(signing_s + rng.uniform(-0.4, 0.3), duration_s=rng.uniform(0.35, 0.7))
    return head


def any_picture(portrait: Image, seed: int) -> Picture:
    """A quarter are flat. The rest are rolled either way about any axis, some creased or flexed."""
    rng = random.Random(f"picture {seed}")
    bends = rng.random() > 0.25
    return Picture(
        portrait,
        seed,
        any_webcam(rng),
        curvature=bends * rng.uniform(-1.2, 2.2),
        axis_deg=rng.choice([0, 0, 90, rng.uniform(0, 180)]),
        crease=bends * rng.choice([0, 0, rng.uniform(0, 0.45)]),
        flex=bends * rng.choice([0, 0.6]),
        glare=rng.uniform(0, 0.45),
    )


def any_recording(portrait: Image, seed: int) -> Recording:
    """Half turn left and right, and half in all four directions, with pauses of up to 3 s."""
    rng = random.Random(f"recording {seed}")
    turns = list(CUE_DIRECTIONS)[: rng.choice([2, 4])]
    rng.shuffle(turns)
    return Recording(portrait, seed, turns=tuple(turns), pause_s=rng.uniform(0, 3))
