"""Finding, following and recognising faces."""

from rollmark.models.face.engine import FaceEngine, FaceGallery
from rollmark.models.face.geometry import Face
from rollmark.models.face.quality import FaceQuality
from rollmark.models.face.scoring import least_llr
from rollmark.models.face.templates import FaceSample, FaceTemplate
from rollmark.models.face.tracking import FaceTracker, Track

__all__ = [
    "Face",
    "FaceEngine",
    "FaceGallery",
    "FaceQuality",
    "FaceSample",
    "FaceTemplate",
    "FaceTracker",
    "Track",
    "least_llr",
]
