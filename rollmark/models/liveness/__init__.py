"""Whether a face is on a solid head that is here now, or on a picture or a recording."""

from rollmark.models.liveness.check import CUE_DIRECTIONS, Cue, LivenessCheck, Verdict
from rollmark.models.liveness.clip import clip_verdict

__all__ = ["CUE_DIRECTIONS", "Cue", "LivenessCheck", "Verdict", "clip_verdict"]
