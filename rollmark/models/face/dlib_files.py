"""Finds dlib's published weights, and converts its two networks once into the cache."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rollmark.atomic import replacing
from rollmark.errors import ModelError
from rollmark.messages import Message
from rollmark.models.weights import cache_folder
from rollmark.samples import Image

_NETWORKS = {
    "embedder": "dlib_face_recognition_resnet_model_v1.dat",
    "detector": "mmod_human_face_detector.dat",
}
_MEAN_RGB = np.array([122.782, 117.001, 104.298], np.float32).reshape(3, 1, 1)
_CONVERSION = 1  # raise it when the graphs change, so that old caches are not used


def dlib_file(name: str) -> Path:
    """A file of face_recognition_models, which cannot be imported without pkg_resources."""
    package = importlib.util.find_spec("face_recognition_models")
    if package is None or package.origin is None:
        raise ModelError(Message("face-models-missing"))
    return Path(package.origin).with_name("models") / name


def converted(network: Literal["embedder", "detector"]) -> Path:
    """The network as an ONNX file. A crash or a second process never leaves half of one."""
    try:
        target = cache_folder() / f"dlib-face-{network}-{_CONVERSION}.onnx"
        if not target.is_file():
            from rollmark.models.face import dlib_to_onnx

            build = dlib_to_onnx.embedder if network == "embedder" else dlib_to_onnx.detector
            with replacing(target) as scratch:
                scratch.write_bytes(build(dlib_file(_NETWORKS[network]).read_bytes()))
    except OSError as error:
        raise ModelError(
            Message("face-model-not-cached", network=network, error=str(error))
        ) from error
    return target


def network_input(pictures: Sequence[Image]) -> NDArray[np.float32]:
    """BGR pictures of one size as both of dlib's networks take them."""
    rgb = np.stack(pictures)[..., ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C")
    rgb -= _MEAN_RGB
    rgb /= 256
    return rgb
