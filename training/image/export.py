"""Writes the trained network as ONNX, with its weights stored in half precision."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from rollmark.models.signature.image.ink import CANVAS
from training.image.network import Network


def export(network: Network, path: Path) -> None:
    program = torch.onnx.export(
        network.eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(1, 1, *CANVAS),),
        input_names=["canvases"],
        output_names=["vectors", "places"],
        verbose=False,
    )
    model = program.model_proto
    graph = model.graph
    for weight in graph.initializer:
        if weight.data_type == TensorProto.FLOAT and len(weight.dims) > 1:
            # onnxruntime folds these casts away when it loads the file.
            name, half = weight.name, f"{weight.name}.half"
            values = numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, half))
            graph.node.insert(0, helper.make_node("Cast", [half], [name], to=TensorProto.FLOAT))
    # The exporter's notes hold stack traces, with the paths of the machine that trained it.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    onnx.save(model, path)
