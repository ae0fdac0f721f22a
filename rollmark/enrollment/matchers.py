"""The face and signature engines that a site's settings choose."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from rollmark.camera.photos import read_photo
from rollmark.enrollment.face_models import find_face_model
from rollmark.errors import SampleError
from rollmark.models.face import FaceEngine, FaceSample, Track
from rollmark.models.signature import SignatureEngine, SignatureSample
from rollmark.settings import Settings
from rollmark.signature_pad.trace_csv import read_trace

TRACE_SUFFIXES = (".csv", ".tsv", ".txt")

# Frames of one sitting look far more alike than a face and its enrolment photos do, so this is
# asked of two samples that should show the same person a moment apart.
SAME_PERSON_LLR = 2.0
CROWDING_SIZE = 0.85


class NoFaceError(SampleError):
    """The picture opened, but shows no face to use."""


class NoSignatureError(SampleError):
    """The file opened, but its ink is no signature."""


def crowded(tracks: Sequence[Track]) -> bool:
    """Whether two people stand about equally near. A queue behind is no crowd."""
    return len(tracks) > 1 and tracks[1].box[2] > CROWDING_SIZE * tracks[0].box[2]


class Matchers:
    """Each engine loads its models at first use."""

    def __init__(self, settings: Settings, threads: int = 1) -> None:
        self._settings, self._threads = settings, threads
        self._in_use: Collection[str] = ()
        self._engines: dict[str, FaceEngine] = {}

    @cached_property
    def face(self) -> FaceEngine:
        chosen = self._settings.face
        return FaceEngine(
            chosen.detector, chosen.embedder, self._threads, chosen.pixels, others=self._others
        )

    def expect_faces_by(self, models: Collection[str]) -> None:
        """From now on each face is also embedded by those of these models that are at hand."""
        self._in_use = models

    def _others(self) -> dict[str, FaceEngine]:
        wanted = [model for model in self._in_use if model != self.face.model_id]
        for model in wanted:
            if model not in self._engines and (found := find_face_model(self._settings, model)):
                self._engines[model] = FaceEngine(
                    embedder=found.embedder,
                    threads=self._threads,
                    pixels=found.pixels,
                    folder=found.folder,
                    model_id=model,
                )
        return {model: self._engines[model] for model in wanted if model in self._engines}

    @cached_property
    def signature(self) -> SignatureEngine:
        return SignatureEngine(threads=self._threads)

    def read_face(self, file: Path) -> FaceSample:
        photo = read_photo(file)
        try:
            return self.face.photo_sample(photo)
        except SampleError as error:
            raise NoFaceError(f"{file.name}: {error}") from error

    def read_signature(self, file: Path) -> SignatureSample:
        """From a pen trace or from a picture."""
        source = read_trace(file) if file.suffix.lower() in TRACE_SUFFIXES else read_photo(file)
        try:
            return self.signature.sample(source)
        except SampleError as error:
            raise NoSignatureError(f"{file.name}: {error}") from error

    def compare_faces(
        self, probes: Sequence[FaceSample], references: Sequence[FaceSample]
    ) -> float:
        """The log-likelihood ratio that both show one person."""
        gallery = self.face.gallery([self.face.template(references)])
        return float(self.face.scores(probes, gallery)[0])

    def same_person(self, sample: FaceSample, earlier: Sequence[FaceSample]) -> bool:
        return self.compare_faces([sample], earlier) >= SAME_PERSON_LLR
