"""Writes the trained network as ONNX, with its backbone in 8-bit integers."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import keras
import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime import quantization

from rollmark.models.signature.image.ink import CANVAS
from training.image.network import build


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, canvases: Iterable[NDArray[np.float32]]) -> None:
        self._feeds = ({"canvases": canvas[None, ..., None]} for canvas in canvases)

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self._feeds, None)


def export(trained: keras.Model, canvases: Iterable[NDArray[np.float32]], path: Path) -> None:
    """`canvases` show how large each layer's values get."""
    network = build("float32")
    network.set_weights(trained.get_weights())
    one = keras.InputSpec(shape=(1, *CANVAS, 1), dtype="float32", name="canvases")
    network(np.zeros(one.shape, np.float32))
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder) / "exact.onnx"
        network.export(str(exact), format="onnx", input_signature=[one], verbose=False)
        quantise(exact, canvases, path)


def quantise(exact: Path, canvases: Iterable[NDArray[np.float32]], path: Path) -> None:
    nodes = onnx.load(exact).graph.node
    quantization.quantize_static(
        exact,
        path,
        _Examples(canvases),
        op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "MatMul"],
        nodes_to_exclude=[node.name for node in nodes if "batchnorm" in node.name],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # full-range weights overflow on x86 processors without VNNI
    )
