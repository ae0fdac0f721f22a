"""Whether a face is on a solid head that is here now, or on a picture or a recording."""

from rollmark.models.liveness.check import LivenessCheck, Verdict
from rollmark.models.liveness.clip import clip_verdict
from rollmark.models.liveness.cues import CUE_DIRECTIONS, Cue
from rollmark.models.liveness.parallax import Sighting

__all__ = ["CUE_DIRECTIONS", "Cue", "LivenessCheck", "Sighting", "Verdict", "clip_verdict"]
