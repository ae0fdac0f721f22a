"""Makes the eight-bit copy of face_recognition's network."""

import argparse
import tempfile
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
from rollmark.models.weights import open_network
from rollmark.samples import Image
from training.face.unseen import training_people

CHIPS = 200


class _Chips(quantization.CalibrationDataReader):
    def __init__(self, chips: list[Image]) -> None:
        self._inputs = ({"rgb": network_input([one])} for one in chips)

    def get_next(self) -> dict | None:
        return next(self._inputs, None)


def quantised(chips: list[Image]) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        rough = Path(folder) / "rough.onnx"
        quantization.quantize_static(
            converted("embedder"),
            rough,
            _Chips(chips),
            quant_format=quantization.QuantFormat.QOperator,
            per_channel=True,
            reduce_range=True,  # or sums overflow on x86 processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
        )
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
    engine = FaceEngine()
    people = list(training_people(parser.parse_args().data).values())[:CHIPS]
    photos = (read_photo(own[0]) for own in people)
    onnx.save(
        quantised([chip(photo, engine.subject(photo)) for photo in photos]), EIGHT_BIT_NETWORK
    )
    print(f"Wrote {EIGHT_BIT_NETWORK}")


if __name__ == "__main__":
    main()
