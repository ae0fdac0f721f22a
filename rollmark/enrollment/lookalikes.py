"""Who else at the site is enrolled with a face."""

from collections.abc import Sequence

from rollmark.enrollment.gallery import Galleries
from rollmark.models.face import FaceGallery, FaceSample
from rollmark.records.templates import twins_of

# A new face is compared with everyone at the site, so the bar is far above a class's. Among LFW's
# 1,259 people only twins reach it, and 93% of people do with two other photos of themselves.
SAME_FACE_LLR = 10.0
REREAD_EVERY = 50  # students; reading the whole site for each would make a long run quadratic

Known = tuple[list[str], FaceGallery | None]


class Lookalikes:
    """For one enrolment, or for one run of them."""

    def __init__(self, galleries: Galleries) -> None:
        self._galleries = galleries
        self._everyone: Known = [], None
        self._since: set[str] = set()  # asked about, and perhaps enrolled, since that was read

    def of(self, student: str, faces: Sequence[FaceSample]) -> set[str]:
        """Other students with this face, apart from confirmed twins."""
        if len(self._since) % REREAD_EVERY == 0:
            self._everyone, self._since = self._galleries.faces(None), set()
        same = self._among(self._everyone, faces) - self._since
        same |= self._among(self._galleries.faces(self._since), faces)
        self._since.add(student)
        return same - {student} - twins_of(self._galleries.records, student)

    def _among(self, known: Known, faces: Sequence[FaceSample]) -> set[str]:
        students, gallery = known
        if gallery is None:
            return set()
        scores = self._galleries.matchers.face.scores(faces, gallery)
        return {students[index] for index in (scores >= SAME_FACE_LLR).nonzero()[0]}
