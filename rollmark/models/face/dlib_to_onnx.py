"""Rebuilds dlib's face embedder and MMOD detector as ONNX graphs.

Both take (batch, 3, height, width) RGB, already centred and scaled.
"""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = NDArray[np.float32]

_BATCH_NORM_EPSILON = 1e-4  # dlib's default
# The embedder's residual stages: (channels, blocks). All but the first begin by halving the size.
_STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))


class _Reader:
    """Walks dlib's serialisation, in which each layer's numbers follow its tag."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._at = 0

    def seek(self, tags: bytes) -> bytes:
        found = re.compile(tags).search(self._content, self._at)
        if found is None:
            raise ValueError(f"dlib's file has no further {tags!r} layer")
        self._at = found.end()
        return found.group()

    def integers(self, count: int) -> list[int]:
        """Each is a byte that gives its length, then that many bytes, lowest first."""
        numbers = []
        for _ in range(count):
            start = self._at + 1
            self._at = start + (self._content[self._at] & 0x0F)
            numbers.append(int.from_bytes(self._content[start : self._at], "little"))
        return numbers

    def tensor(self) -> Weights:
        _version, *shape = self.integers(5)
        values = np.frombuffer(self._content, "<f4", math.prod(shape), self._at)
        self._at += values.nbytes
        return values

    def scale_and_shift(self) -> tuple[Weights, Weights]:
        """The next affine or batch normalisation layer, as one line for each channel."""
        tag = self.seek(b"affine_|bn_con2")
        scale, shift = np.split(self.tensor(), 2)
        if tag == b"bn_con2":
            self.integers(10)  # two tensor views
            _, _, mean, variance = (self.tensor() for _ in range(4))
            scale = scale / np.sqrt(variance + np.float32(_BATCH_NORM_EPSILON))
            shift = shift - mean * scale
        return scale, shift


class _Graph:
    def __init__(self, content: bytes) -> None:
        self.reader = _Reader(content)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        output = f"{operator}{len(self._nodes)}"
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def convolve(self, source: str, normalised: bool = True) -> str:
        """The file's next convolution, with the normalisation after it folded in."""
        self.reader.seek(b"con_4")
        values = self.reader.tensor()
        filters, rows, columns, *steps = self.reader.integers(7)
        kernels, bias = values[:-filters].reshape(filters, -1, rows, columns), values[-filters:]
        if normalised:
            scale, shift = self.reader.scale_and_shift()
            kernels, bias = kernels * scale[:, None, None, None], bias * scale + shift
        return self.add("Conv", source, kernels, bias, strides=steps[:2], pads=steps[2:] * 2)

    def grow(self, source: str, channels: int = 0, side: int = 0) -> str:
        """Zeros at the far edges, which is how dlib adds tensors of different sizes."""
        if not channels and not side:
            return source
        return self.add("Pad", source, np.array([0, 0, 0, 0, 0, channels, side, side], np.int64))

    def finish(self, output: str, shape: list[int | str], output_shape: list[int | str]) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "dlib",
            [helper.make_tensor_value_info("rgb", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, output_shape)],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        return bytes(model.SerializeToString())


def embedder(content: bytes) -> bytes:
    """The 29-layer residual network: 150-pixel chips to (batch, 128)."""
    graph = _Graph(content)
    flow = graph.add("Relu", graph.convolve("rgb"))
    flow = graph.add("MaxPool", flow, kernel_shape=[3, 3], strides=[2, 2])
    side, depth = 35, 32
    for stage, (channels, blocks) in enumerate(_STAGES):
        for block in range(blocks):
            branch = graph.convolve(graph.add("Relu", graph.convolve(flow)))
            if stage and not block:
                flow = graph.add("AveragePool", flow, kernel_shape=[2, 2], strides=[2, 2])
                flow = graph.grow(flow, channels=channels - depth)
                branch = graph.grow(branch, side=side // 2 - (side - 1) // 2)
                side, depth = side // 2, channels
            flow = graph.add("Relu", graph.add("Add", branch, flow))
    flow = graph.add("Flatten", graph.add("GlobalAveragePool", flow))
    graph.reader.seek(b"fc_2")
    outputs, inputs = graph.reader.integers(2)
    flow = graph.add("MatMul", flow, graph.reader.tensor().reshape(inputs, outputs))
    return graph.finish(flow, ["batch", 3, 150, 150], ["batch", outputs])


def detector(content: bytes) -> bytes:
    """The seven-layer detector: a score for an 80-pixel face at every eighth pixel."""
    graph = _Graph(content)
    flow = "rgb"
    for _ in range(6):
        flow = graph.add("Relu", graph.convolve(flow))
    flow = graph.convolve(flow, normalised=False)
    return graph.finish(flow, ["batch", 3, "height", "width"], ["batch", 1, "rows", "columns"])
