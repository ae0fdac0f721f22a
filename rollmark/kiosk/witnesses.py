"""Whether the head that was seen to be solid is the student's, and not that of a photo's holder."""

from collections.abc import Sequence

from rollmark.enrollment.matchers import Matchers
from rollmark.models.face import FaceGallery, FaceSample
from rollmark.models.liveness import Sighting

# A turned head scores lower than a straight one, but nowhere near as low as someone else's.
WITNESS_LLR = -4.0


def sample_of(matchers: Matchers, sighting: Sighting) -> FaceSample:
    frame, box = sighting
    return matchers.face.embed(frame.bgr, matchers.face.landmarks(frame.bgr, box))


def same_head(
    matchers: Matchers,
    witnesses: Sequence[Sighting],
    recognised: Sequence[FaceSample],
    enrolled: FaceGallery | None = None,
) -> bool:
    """`recognised` are the attempt's own frames, and `enrolled` holds the student's template."""
    return all(
        matchers.same_person(sample, recognised)
        and (enrolled is None or matchers.face.scores([sample], enrolled)[0] >= WITNESS_LLR)
        for sample in (sample_of(matchers, witness) for witness in witnesses)
    )
