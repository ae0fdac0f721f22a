"""Makes the eight-bit copies of dlib's two networks."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization

from rollmark.camera.photos import read_photo
from rollmark.models.face import FaceEngine
from rollmark.models.face.alignment import chip
from rollmark.models.face.dlib_files import converted, network_input
from rollmark.models.face.embedders import EIGHT_BIT_NETWORK
from rollmark.models.face.geometry import scaled
from rollmark.models.face.mmod import EIGHT_BIT_DETECTOR
from rollmark.models.weights import SHIPPED, open_network
from rollmark.samples import Image
from training.face.unseen import training_people

CHIPS = 200
LFW_FOR_THE_DETECTOR = 90 / 115  # the width of face that it likes best, over LFW's


class _Chips(quantization.CalibrationDataReader):
    def __init__(self, chips: list[Image]) -> None:
        self._inputs = ({"rgb": network_input([one])} for one in chips)

    def get_next(self) -> dict | None:
        return next(self._inputs, None)


def _round(source: Path, target: Path, pictures: list[Image], leave: Sequence[str] = ()) -> None:
    quantization.quantize_static(
        source,
        target,
        _Chips(pictures),
        quant_format=quantization.QuantFormat.QOperator,
        per_channel=True,
        reduce_range=True,  # or sums overflow on x86 processors without VNNI
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_exclude=list(leave),
    )


def write_detector(photos: list[Image]) -> None:
    """Its first layer and its last stay as they are: in eight bits they are no faster."""
    model = onnx.load(converted("detector"))
    for node in model.graph.node:
        node.name = node.output[0]
    ends = [model.graph.node[n].name for n in (0, 1, -1)]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, named := Path(folder) / "named.onnx")
        _round(named, EIGHT_BIT_DETECTOR, photos, ends)


def quantised(chips: list[Image]) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        rough = Path(folder) / "rough.onnx"
        _round(converted("embedder"), rough, chips)
        exact, rounded = (
            np.vstack([network.run(None, {"rgb": network_input([one])})[0] for one in chips])
            for network in map(open_network, (converted("embedder"), rough))
        )
        model = onnx.load(rough)
    # Half of the rounding error is the same for every face.
    bias = numpy_helper.from_array((exact - rounded).mean(axis=0), "bias")
    output = model.graph.output[0]
    model.graph.initializer.append(bias)
    model.graph.node.append(helper.make_node("Add", [output.name, bias.name], ["vector"]))
    output.name = "vector"
    return model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.face.quantising", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--network", choices=["embedder", "detector"], default="embedder")
    options, engine = parser.parse_args(), FaceEngine()
    people = list(training_people(options.data).values())[:CHIPS]
    photos = [read_photo(own[0]) for own in people]
    if options.network == "detector":
        write_detector([scaled(photo, LFW_FOR_THE_DETECTOR) for photo in photos[::2]])
    else:
        chips = [chip(photo, engine.subject(photo)) for photo in photos]
        onnx.save(quantised(chips), EIGHT_BIT_NETWORK)
    print(f"Wrote the {options.network} to {SHIPPED}")


if __name__ == "__main__":
    main()
