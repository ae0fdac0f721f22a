"""Whether a face is on a solid head that is here now, or on a picture or a recording."""

from rollmark.models.liveness.check import CUE_DIRECTIONS, Cue, LivenessCheck, Verdict

__all__ = ["CUE_DIRECTIONS", "Cue", "LivenessCheck", "Verdict"]
