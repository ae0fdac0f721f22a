"""Builds ONNX graphs from the publishers' safetensors, so that running them needs no PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray

from rollmark.models.handwriting.encoder_input import SIDE_PX

DINO_LAYERS = 4  # of 12: strokes are told apart early, and later layers see only "text"

Tensors = Callable[[str], NDArray[np.float32]]


class Graph:
    """Methods take and return the names of values. Tokens are (count, width), with no batch."""

    def __init__(self, tensors: Tensors, heads: int) -> None:
        self.tensors = tensors
        self._heads = heads
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def weights(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.tensors(f"{name}.weight"), self.tensors(f"{name}.bias")

    def linear(self, x: str, name: str) -> str:
        return self.op("Gemm", x, *self.weights(name), transB=1)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.weights(name), epsilon=1e-6)

    def mlp(self, x: str, name: str, approximate: str) -> str:
        wide = self.op("Gelu", self.linear(x, f"{name}.fc1"), approximate=approximate)
        return self.linear(wide, f"{name}.fc2")

    def attention(self, queries: str, keys: str, values: str) -> str:
        def by_head(x: str, order: list[int]) -> str:
            split = self.op("Reshape", x, np.array([0, self._heads, -1]))
            return self.op("Transpose", split, perm=order)

        match = self.op("MatMul", by_head(queries, [1, 0, 2]), by_head(keys, [1, 2, 0]))
        shares = self.op("Softmax", self.op("Mul", match, np.array(64**-0.5, np.float32)))
        mixed = self.op("MatMul", shares, by_head(values, [1, 0, 2]))
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([0, -1]))

    def patches(self, name: str, mean: Sequence[float], spread: Sequence[float]) -> str:
        """Tokens from the input: grey from 0 (black) to 1, taken as red, green and blue."""
        weight, bias = self.weights(name)
        weight = weight / np.array(spread, np.float32)[:, None, None]
        bias = bias - weight.sum(axis=(2, 3)) @ np.array(mean, np.float32)
        picture = self.op("Reshape", "input", np.array([1, 1, SIDE_PX, SIDE_PX]))
        grey = weight.sum(axis=1, keepdims=True)
        maps = self.op("Conv", picture, grey, bias, strides=weight.shape[2:])
        return self.op("Transpose", self.op("Reshape", maps, np.array([len(bias), -1])))

    def model(self, output: str) -> onnx.ModelProto:
        ends = [
            [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, None])]
            for name in ("input", output)
        ]
        graph = onnx.helper.make_graph(self._nodes, "encoder", ends[0], ends[1], self._constants)
        opsets = [onnx.helper.make_opsetid("", 20)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(array, name))
        return name


def dinov2(tensors: Tensors) -> onnx.ModelProto:
    """From a grey picture to its class token and 256 patch tokens, after `DINO_LAYERS`."""
    graph = Graph(tensors, heads=6)
    places = tensors("embeddings.position_embeddings")[0]
    grid = cv2.resize(places[1:].reshape(37, 37, -1), (16, 16), interpolation=cv2.INTER_CUBIC)
    imagenet = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    x = graph.patches("embeddings.patch_embeddings.projection", *imagenet)
    x = graph.op("Add", x, grid.reshape(256, -1))
    x = graph.op("Concat", tensors("embeddings.cls_token")[0] + places[:1], x, axis=0)
    for number in range(DINO_LAYERS):
        layer = f"encoder.layer.{number}"
        normed = graph.norm(x, f"{layer}.norm1")
        parts = (f"{layer}.attention.attention.{part}" for part in ("query", "key", "value"))
        mixed = graph.attention(*(graph.linear(normed, part) for part in parts))
        change = graph.linear(mixed, f"{layer}.attention.output.dense")
        x = graph.op("Add", x, graph.op("Mul", change, tensors(f"{layer}.layer_scale1.lambda1")))
        change = graph.mlp(graph.norm(x, f"{layer}.norm2"), f"{layer}.mlp", "none")
        x = graph.op("Add", x, graph.op("Mul", change, tensors(f"{layer}.layer_scale2.lambda1")))
    return graph.model(graph.norm(x, f"encoder.layer.{DINO_LAYERS}.norm1"))
