"""The one way in to faces: finding, embedding and scoring with the chosen models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from rollmark.errors import ModelError
from rollmark.messages import Message
from rollmark.models.face.alignment import Aligner
from rollmark.models.face.embedders import DlibEmbedder, Embedder, LbphEmbedder, OnnxEmbedder
from rollmark.models.face.finding import DetectorName, FaceFinder
from rollmark.models.face.geometry import Face
from rollmark.models.face.model_folder import ModelFile
from rollmark.models.face.quality import FaceQuality, quality
from rollmark.models.face.scoring import (
    Calibration,
    Population,
    Scores,
    Space,
    UnitSphere,
    doubt,
    least_llr,
    similarities,
)
from rollmark.models.face.templates import FaceSample, FaceTemplate, Vector, pooled, seen_by
from rollmark.models.face.tracking import FaceTracker, Sighting
from rollmark.models.versions import face_model, folder_of
from rollmark.models.weights import calibration
from rollmark.samples import Box, Image
from rollmark.settings.door import PixelRange

BUILT_IN = ("cnn", "cnn-exact", "lbph")
VISITS_TO_REBUILD = 3  # as many as the photos that accuracy is measured with
_UNCOMPARED_LLR = -50.0
_SAME_PICTURE = 0.01  # of a vector's length; two pictures of one face differ ten times as much
_LEAST_WEIGHT_TO_LEARN = 0.5
_LEAST_LLR_TO_LEARN = least_llr(1, 0.005)  # what the face alone would need, one to one
_SAME_HEAD_LLR = 2.0  # two frames of one head, moments apart, score far above this

_Placed = tuple[Vector, float, float]  # point, credit to its similarities, and weight


@dataclass(frozen=True, slots=True)
class FaceGallery:
    """A class's templates, ready to be searched."""

    placed: tuple[Vector, Vector]
    weights: list[float]
    # For each other model: its students' places in the class, its engine and their gallery.
    others: Sequence[tuple[list[int], "FaceEngine", "FaceGallery"]] = field(default_factory=tuple)

    def __len__(self) -> int:
        return len(self.weights) + sum(len(places) for places, _, _ in self.others)


class FaceEngine:
    """Cheap to construct: models load on first use. Several threads may call it at once."""

    def __init__(
        self,
        detector: DetectorName = "haar",
        embedder: str = "cnn",
        threads: int = 1,
        pixels: PixelRange | None = None,
        *,
        folder: Path | None = None,
        model_id: str | None = None,
        others: Callable[[], Mapping[str, "FaceEngine"]] = dict,
    ) -> None:
        """`pixels` is the range of values that a site's own embedder takes.

        `folder` and `model_id` are for retired weights. `others` gives, by id, the engines of the
        other models whose templates are still in use.
        """
        self.pixels = pixels
        self._setting, self._model_id, self._others = embedder, model_id, others
        self._folder = folder or folder_of()
        self._exact = embedder == "cnn-exact"  # the same network, so templates serve both
        self._embedder_name = "cnn" if self._exact else embedder
        self._threads = threads
        self._finder = FaceFinder(detector, threads)
        # Bulk enrolment wants a gallery again after each student, so templates are placed once.
        self._placed: WeakKeyDictionary[FaceTemplate, _Placed] = WeakKeyDictionary()

    def warm(self) -> None:
        """Loads every model now, so that the first student does not wait."""
        blank, box = np.zeros((120, 160, 3), np.uint8), (40, 20, 80, 80)
        self._finder.at_door(blank)
        self._finder.mmod.check(blank, box)
        self._same_person((blank, box), (blank, box))

    @cached_property
    def model_id(self) -> str:
        """Templates with different ids are never compared."""
        return self._model_id or face_model(self._setting)

    def subject(self, bgr: Image) -> Face:
        """The large central face of a photo. SampleError if there is none, or none stands out."""
        found = self._finder.subject(bgr)
        return self._aligner.face(bgr, found.box, found.tilt_deg)

    def photo_sample(self, bgr: Image) -> FaceSample:
        return self.embed(bgr, self.subject(bgr), alone=True)

    def nearest(self, bgr: Image) -> Face | None:
        """The largest face in one camera frame, with no tracking."""
        found = self._finder.at_door(bgr, nearest_only=True) or self._finder.second_chance(bgr)
        return self.landmarks(bgr, found[0].box) if found else None

    def detect_all(self, bgr: Image) -> list[Face]:
        """Every face of a class photo."""
        return [self.landmarks(bgr, found.box) for found in self._finder.crowd.faces(bgr)]

    def landmarks(self, bgr: Image, box: Box) -> Face:
        return self._aligner.face(bgr, box)

    def quality(self, bgr: Image, face: Face) -> FaceQuality:
        return quality(bgr, face)

    def embed(self, bgr: Image, face: Face, alone: bool = False) -> FaceSample:
        """A picture that stands `alone`, with no other frames to pool, is embedded mirrored too."""
        vector = self._embedder.embed(bgr, face, mirror=alone)
        others = {id_: e._embedder.embed(bgr, face, alone) for id_, e in self._others().items()}
        return FaceSample(vector, quality(bgr, face).weight, others)

    def template(self, samples: Sequence[FaceSample]) -> FaceTemplate:
        return FaceTemplate.of(self.model_id, samples)

    def made_from(self, template: FaceTemplate, samples: Sequence[FaceSample]) -> bool:
        """Whether the template was enrolled from these very pictures."""
        if template.model_id != self.model_id:
            samples = seen_by(template.model_id, samples)
        enrolled = template.as_enrolled().vectors
        if len(samples) != len(enrolled):
            return False
        gaps = np.linalg.norm(enrolled[:, None] - [each.vector for each in samples], axis=2)
        return bool((gaps.min(axis=1) < _SAME_PICTURE * np.linalg.norm(enrolled, axis=1)).all())

    def refreshed(self, template: FaceTemplate, samples: Sequence[FaceSample]) -> FaceTemplate:
        """Learns from the frames of one confirmed visit, unless they are poor or unlike the anchor.

        Judging by the enrolled samples alone means that small steps cannot lead to another face.
        Another model's template collects the visits by this one, and gives way once it has enough.
        """
        visit = pooled(samples)
        anchor = self.scores(samples, self.gallery([template.as_enrolled()]))[0]
        if visit.weight < _LEAST_WEIGHT_TO_LEARN or anchor < _LEAST_LLR_TO_LEARN:
            return template
        if template.model_id == self.model_id:
            return replace(template.with_visit(visit), successor=None)
        begun, visits = template.successor, [visit]
        if begun and begun.model_id == self.model_id:
            visits[:0] = map(FaceSample, begun.vectors, begun.weights.tolist())
        successor = self.template(visits)
        done = len(visits) >= VISITS_TO_REBUILD
        return successor if done else replace(template, successor=successor)

    def gallery(self, templates: Sequence[FaceTemplate]) -> FaceGallery:
        others = []
        for model in sorted({template.model_id for template in templates} - {self.model_id}):
            if not (engine := self._others().get(model)):
                raise ModelError(
                    Message("face-of-another-model", enrolled=model, current=self.model_id)
                )
            places = [n for n, template in enumerate(templates) if template.model_id == model]
            others.append((places, engine, engine.gallery([templates[n] for n in places])))
        own = [template for template in templates if template.model_id == self.model_id]
        if not own:
            return FaceGallery((np.empty((0, 0), np.float32), np.empty(0, np.float32)), [], others)
        placed = (self._placed.get(template) or self._place(template) for template in own)
        points, credits, weights = zip(*placed, strict=True)
        return FaceGallery((np.array(points), np.array(credits, np.float32)), list(weights), others)

    def _place(self, template: FaceTemplate) -> _Placed:
        mean, weight = template.summary()
        points, credits = self.space.place(mean[None])
        return self._placed.setdefault(template, (points[0], float(credits[0]), weight))

    def scores(self, probes: Sequence[FaceSample], gallery: FaceGallery) -> Scores:
        """(students,) log-likelihood ratios for one person's frames."""
        probe = pooled(probes)
        scores, own = np.full(len(gallery), _UNCOMPARED_LLR), np.ones(len(gallery), bool)
        for places, engine, theirs in gallery.others:
            own[places] = False
            if seen := seen_by(engine.model_id, probes):
                scores[places] = engine.scores(seen, theirs)
        if own.any():
            similarity = similarities(self.space.place(probe.vector[None]), gallery.placed)
            llrs = self.calibration.llrs(similarity, doubt(gallery.weights))
            scores[own] = self.calibration.in_class(llrs)[0]
        return scores

    def tracker(self) -> FaceTracker:
        return FaceTracker(self._finder, self._same_person)

    def _same_person(self, first: Sighting, second: Sighting) -> bool:
        before, after = (self.embed(bgr, self.landmarks(bgr, box)) for bgr, box in (first, second))
        llr = self.scores([after], self.gallery([self.template([before])]))[0]
        return bool(llr > _SAME_HEAD_LLR)

    @cached_property
    def space(self) -> Space:
        if self._embedder_name == "cnn":
            return Population(**np.load(self._folder / "face-population.npz"))
        return UnitSphere()

    @cached_property
    def calibration(self) -> Calibration:
        if self._embedder_name in BUILT_IN:
            return Calibration(**calibration(f"face-{self._embedder_name}", self._folder))
        return self._model_file.calibration()

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner()

    @cached_property
    def _model_file(self) -> ModelFile:
        return ModelFile.find(self._embedder_name)

    @cached_property
    def _embedder(self) -> Embedder:
        if self._embedder_name == "cnn":
            return DlibEmbedder(self._threads, self._exact, self._folder)
        if self._embedder_name == "lbph":
            return LbphEmbedder()
        path = self._model_file.path
        if self.pixels is None:
            raise ModelError(Message("embedder-pixels-undeclared", path=str(path)))
        return OnnxEmbedder(path, self._threads, centred=self.pixels == "-1..1")
