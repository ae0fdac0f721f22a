"""A site's own embedder: one ONNX file in a folder or a Hugging Face repository."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from rollmark.errors import MissingExtraError, ModelError
from rollmark.messages import Message
from rollmark.models.face.scoring import Calibration

CALIBRATION_FILE = "rollmark-calibration.json"
_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>.+\.onnx))?")

# Not measured. It asks a cosine of 0.36 for one-to-one, which is SFace's published threshold,
# and about 0.5 in a class of 200.
_ARCFACE_CALIBRATION = Calibration(slope=(40.0, 0.0), offset=(49.0, 0.0))


@dataclass(frozen=True, slots=True)
class ModelFile:
    path: Path

    @classmethod
    def find(cls, source: str) -> Self:
        """`source` is an ONNX file, a folder with one, `owner/name` or `owner/name/file.onnx`."""
        place = Path(source).expanduser()
        if not place.exists() and (name := _HUB_NAME.fullmatch(source)):
            place = _from_hub(name["repository"], name["file"])
        if place.is_file():
            return cls(place)
        if not place.is_dir():
            raise ModelError(Message("embedder-unknown", source=source))
        files = sorted(place.rglob("*.onnx"))
        if len(files) != 1:
            names = ", ".join(str(file.relative_to(place)) for file in files) or "none"
            raise ModelError(Message("embedder-ambiguous", source=source, names=names))
        return cls(files[0])

    def model_id(self) -> str:
        status = self.path.stat()
        return _model_id(self.path, status.st_size, status.st_mtime_ns)

    def calibration(self) -> Calibration:
        path = self.path.with_name(CALIBRATION_FILE)
        try:
            return (
                Calibration.from_json(path.read_bytes()) if path.exists() else _ARCFACE_CALIBRATION
            )
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(
                Message("calibration-unusable", path=str(path), error=str(error))
            ) from error


@cache
def _model_id(path: Path, size: int, modified_ns: int) -> str:
    """The size and time only key the cache: a large file is hashed once, until it changes."""
    with path.open("rb") as file:
        return f"onnx-{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"


def _from_hub(repository: str, file: str | None) -> Path:
    """A model already fetched is never looked up again: an update would change its id."""
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise MissingExtraError("hub") from None

    wanted = [file or "*.onnx", f"*{CALIBRATION_FILE}"]
    failure: Exception | None = None
    for offline in (True, False):
        try:
            folder = snapshot_download(repository, allow_patterns=wanted, local_files_only=offline)
        except (OSError, ValueError) as error:
            failure = error
            continue
        if not offline or any(Path(folder).rglob(wanted[0])):
            return Path(folder) / (file or "")
    raise ModelError(Message("embedder-not-fetched", repository=repository)) from failure
