"""Whether a signature looks drawn rather than written, with no reference to compare it with."""

from dataclasses import dataclass

import cv2
import numpy as np

from rollmark.models.handwriting.encoder_input import SIDE_PX
from rollmark.models.handwriting.encoders import SIGLIP
from rollmark.models.handwriting.writing import Floats, Paths
from rollmark.models.signature.image import Ink

TREMOR_REACHES_PX = (2, 4, 8, 16)


@dataclass(frozen=True, slots=True)
class Looks:
    embedding: Floats  # SigLIP's, of length one
    cues: Floats

    @classmethod
    def of(cls, ink: Ink) -> "Looks":
        """Only centre lines are looked at, so that the pen and the scanner give nothing away."""
        picture = cv2.resize(ink.picture(), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
        (embedding,) = SIGLIP.encode(np.asarray(picture, np.uint8))
        return cls(embedding / np.linalg.norm(embedding), tremor_cues(ink))


@dataclass(frozen=True, slots=True)
class DrawnHead:
    prompts: Floats  # (prompts, 768), SigLIP's embeddings of sentences such as "a shaky signature"
    weights: Floats  # for `features`, then an offset

    def features(self, looks: Looks) -> Floats:
        return np.concatenate([self.prompts @ looks.embedding, looks.cues, looks.embedding])

    def llr(self, looks: Looks) -> float:
        """For a signature written by its owner, against one copied by someone else."""
        return float(self.features(looks) @ self.weights[:-1] + self.weights[-1])


def tremor_cues(ink: Ink) -> Floats:
    """A copyist moves slowly: lines wobble, curves lose their sweep, and the pen lifts oftener."""
    paths = Paths.around(ink.lines)
    cues = []
    for reach in TREMOR_REACHES_PX:
        turn = paths.turning(reach)
        following = turn[paths.along(reach)]
        gentle = (np.abs(turn) < 0.8) & (np.abs(following) < 0.8)
        count = gentle.sum() + 1
        cues += [
            gentle.mean(),
            np.abs(turn[gentle]).sum() / count,
            np.abs(turn - following)[gentle].sum() / count,
            (turn * following < -0.01)[gentle].sum() / count,
        ]
    walks = len(np.unique(paths.first))
    return np.array([*cues, np.log(walks / len(paths.xy)), np.log(len(paths.xy))], np.float32)
