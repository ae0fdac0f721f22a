"""The published network, fetched once from Hugging Face or a folder, and converted."""

import hashlib
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import safe_open

from rollmark.atomic import replacing
from rollmark.errors import MissingExtraError, ModelError
from rollmark.messages import Message
from rollmark.models.weights import cache_folder, open_network
from rollmark.samples import Image

WEIGHTS_FILE = "model.safetensors"
CONVERSION = 1  # goes up when `transformer_to_onnx` builds something else


@dataclass(frozen=True)
class Encoder:
    repository: str
    sha256: str  # the heads were trained on exactly these weights
    megabytes: int
    _opened: list[Any] = field(default_factory=list, compare=False)
    _opening: threading.Lock = field(default_factory=threading.Lock, compare=False)

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    def encode(self, grey: Image) -> NDArray[np.float32]:
        """Of a picture `SIDE_PX` square. Several threads may call this at once."""
        with self._opening:
            if not self._opened:
                self._opened.append(open_network(self.prepare()))
        (encoded,) = self._opened[0].run(None, {"input": grey / np.float32(255)})
        return np.asarray(encoded, np.float32)

    def prepare(self, folder: Path | None = None) -> Path:
        """The converted file. It is made at first use, from `folder/<name>/` or else the hub."""
        converted = cache_folder() / f"{self.name}-{self.sha256[:12]}-{CONVERSION}.onnx"
        with FileLock(converted.with_suffix(".lock")):
            if not converted.exists():
                given = folder and folder / self.name / WEIGHTS_FILE
                self._convert(given or self.download(WEIGHTS_FILE), converted)
        return converted

    def download(self, file: str) -> Path:
        try:
            from huggingface_hub import hf_hub_download
        except ImportError:
            raise MissingExtraError("exam") from None
        fetching = Message("encoder-fetching", repository=self.repository, megabytes=self.megabytes)
        print(fetching, file=sys.stderr)
        try:
            return Path(hf_hub_download(self.repository, file))
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            raise ModelError(Message("encoder-not-fetched", repository=self.repository)) from error

    def _convert(self, weights: Path, converted: Path) -> None:
        from rollmark.models.handwriting.transformer_to_onnx import dinov2

        if not weights.is_file():
            raise ModelError(
                Message("encoder-missing", weights=str(weights), repository=self.repository)
            )
        with weights.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise ModelError(
                    Message("encoder-damaged", weights=str(weights), repository=self.repository)
                )
        with safe_open(weights, "np") as tensors, replacing(converted) as scratch:
            scratch.write_bytes(dinov2(tensors.get_tensor).SerializeToString())


DINOV2 = Encoder(
    "facebook/dinov2-small", "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1", 88
)
