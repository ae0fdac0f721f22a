"""Calibrates a face embedder on folders of people's photos."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from rollmark.models.face import FaceEngine
from rollmark.models.face.model_folder import CALIBRATION_FILE, ModelFile
from rollmark.models.face.scoring import Space, UnitSphere
from rollmark.models.weights import SHIPPED
from training import datasets
from training.face.fitting import fit_calibration, fit_population
from training.face.samples import face_samples, usable
from training.face.unseen import LFW, training_people

# LBPH tells light apart better than people, so it is calibrated where all share a camera.
_SETS = {"cnn": LFW, "lbph": "faces.gatech-crop"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.face", description=__doc__)
    parser.add_argument("--embedder", default="cnn", help="cnn, lbph or a folder with an ONNX file")
    parser.add_argument("--pixels", choices=["-1..1", "0..255"], help="as under [face]")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--set", help="faces.NAME reads DATA/faces/NAME/<person>/*")
    options = parser.parse_args()
    name = options.set or _SETS.get(options.embedder, _SETS["cnn"])
    everyone = face_samples(
        options.data, name, FaceEngine(embedder=options.embedder, pixels=options.pixels)
    )
    named = dict(zip(datasets.people(options.data, name), everyone, strict=True))
    chosen = training_people(options.data) if name == LFW else named
    people = [samples for person in chosen if (samples := usable(named[person]))]
    if sum(len(person) > 3 for person in people) < 10:
        raise SystemExit(f"{name} needs at least ten people with four or more usable photos.")
    spaces: list[Space] = [UnitSphere()] * len(people)
    if options.embedder == "cnn":
        population, spaces = fit_population(people)
        np.savez(SHIPPED / "face-population.npz", **asdict(population))
    if options.embedder in _SETS:
        target = SHIPPED / f"face-{options.embedder}.json"
    else:
        target = ModelFile.find(options.embedder).path.with_name(CALIBRATION_FILE)
    target.write_text(json.dumps(asdict(fit_calibration(people, spaces))) + "\n", encoding="utf-8")
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
