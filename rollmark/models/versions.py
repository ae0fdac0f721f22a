"""Which weights each matcher has, and which earlier ones are still at hand. It loads no model.

A model's id comes from its files, so new weights are never taken for the old. A release that
replaces the face or the trace networks moves the old files to `shipped/retired/<their id>/`.
"""

import hashlib
from functools import cache
from pathlib import Path

from rollmark.errors import ModelError
from rollmark.messages import Message
from rollmark.models import weights

# The layout of each kind's stored bytes. A release reads every layout up to its own.
FORMATS = {"face": 2, "signature": 2, "handwriting": 2}

DLIB_FACE, LBPH_FACE = "dlib-resnet-1", "lbph-1"
FACE_NETWORK = "face-embedder-int8.onnx"
_DLIB_IN_EIGHT_BITS = "35e7f772"  # its vectors serve the exact network too, so they share an id
TRACE_NETWORKS = tuple(f"signature-trace-{number}.onnx" for number in range(4))
IMAGE_FILES = ("signature-image.onnx", "signature-image-hinges.npy", "signature-image-crowd.npy")


def folder_of(model: str | None = None) -> Path:
    """Where a retired model's files would be; by default, where today's are."""
    return weights.SHIPPED / "retired" / model if model else weights.SHIPPED


def face_model(embedder: str) -> str:
    """`embedder` is the setting of that name."""
    if embedder == "cnn":
        digest = _digest(folder_of(), FACE_NETWORK)
        return DLIB_FACE if digest == _DLIB_IN_EIGHT_BITS else f"face-{digest}"
    if built_in := {"cnn-exact": DLIB_FACE, "lbph": LBPH_FACE}.get(embedder):
        return built_in
    from rollmark.models.face.model_folder import ModelFile

    return ModelFile.find(embedder).model_id()


def built_in_face(model: str) -> tuple[str, Path] | None:
    """The embedder and the folder of weights that make this model, if Rollmark has them."""
    if model == face_model("cnn"):
        return "cnn", folder_of()
    if folder_of(model).is_dir():
        return "cnn", folder_of(model)
    embedder = {DLIB_FACE: "cnn-exact", LBPH_FACE: "lbph"}.get(model)
    return (embedder, folder_of()) if embedder else None


def trace_model() -> str:
    return f"signature-trace-{_digest(folder_of(), *TRACE_NETWORKS)}"


def image_model() -> str:
    return f"signature-image-{_digest(folder_of(), *IMAGE_FILES)}"


def signature_model(trace: str | None = None, image: str | None = None) -> str:
    """The two matchers' ids, as a template's row lists them; by default today's."""
    return f"{trace or trace_model()}+{image or image_model()}"


def handwriting_model() -> str:
    return str(weights.calibration("handwriting-calibration", folder_of())["model_id"])


@cache
def _digest(folder: Path, *names: str) -> str:
    digest = hashlib.sha256()
    for name in names:
        if not (folder / name).is_file():
            raise ModelError(Message("model-missing", path=str(folder / name)))
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()[:8]
