"""The face models that this door can run: the chosen one, and earlier ones that templates need.

A face keeps no picture to rebuild from. So a site's own embedder is copied into the home folder,
where it outlasts a change of the setting or of the file.
"""

import json
import logging
import shutil
from pathlib import Path
from typing import NamedTuple

from rollmark.atomic import replacing
from rollmark.models.versions import built_in_face
from rollmark.settings import Settings
from rollmark.settings.door import PixelRange

_NETWORK, _PIXELS = "embedder.onnx", "pixels.json"

log = logging.getLogger(__name__)


class FaceModel(NamedTuple):
    embedder: str
    pixels: PixelRange | None = None
    folder: Path | None = None


def find_face_model(settings: Settings, model: str) -> FaceModel | None:
    """How to run a model other than the chosen one, if its weights are at hand."""
    if built_in := built_in_face(model):
        return FaceModel(built_in[0], folder=built_in[1])
    kept = settings.home / "models" / model
    if (kept / _NETWORK).is_file():
        return FaceModel(str(kept / _NETWORK), json.loads((kept / _PIXELS).read_text()))
    return None


def keep_own_embedder(settings: Settings) -> None:
    from rollmark.models.face.engine import BUILT_IN
    from rollmark.models.face.model_folder import CALIBRATION_FILE, ModelFile

    if settings.face.embedder in BUILT_IN or settings.face.pixels is None:
        return
    file = ModelFile.find(settings.face.embedder)
    kept = settings.home / "models" / file.model_id()
    try:
        kept.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(kept / _PIXELS) as scratch:
            scratch.write_text(json.dumps(settings.face.pixels))
        for source, name in (
            (file.path.with_name(CALIBRATION_FILE), CALIBRATION_FILE),
            (file.path, _NETWORK),
        ):
            if source.exists() and not (name == _NETWORK and (kept / name).exists()):
                with replacing(kept / name) as scratch:
                    shutil.copyfile(source, scratch)
    except OSError as error:  # the door must start on a full disk
        log.warning("The face embedder was not copied to %s: %s", kept, error)
