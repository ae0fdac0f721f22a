"""Remakes the liveness network from simulated heads and sheets, and real heads in many poses."""

import argparse
import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from rollmark.atomic import replacing
from rollmark.models.face import FaceEngine
from rollmark.models.liveness.relief import NETWORK
from rollmark.models.weights import cache_folder
from rollmark.samples import Image
from rollmark.simulation.textures import skin
from training.datasets import people
from training.liveness.network import Reader, train
from training.liveness.pairs import KINDS, Pair, take
from training.liveness.poses import nose_offset, portraits, posed_pairs

TAKES_A_BATCH = 2500
_FRONTAL = 0.15  # the most that the nose may be offset in a face that the simulator wears


@cache
def _skins(data: Path, name: str) -> list[Image]:
    files = (file for own in people(data, name).values() for file in own)
    found = portraits(files, FaceEngine())
    return [skin(photo) for photo, face in found if abs(nose_offset(face)) < _FRONTAL]


def _simulated(data: Path, name: str, batch: int) -> Iterator[Pair]:
    for seed in range(batch * TAKES_A_BATCH, (batch + 1) * TAKES_A_BATCH):
        yield from take(_skins(data, name), seed)


def _real(data: Path, name: str) -> Iterator[Pair]:
    faces, rng = FaceEngine(), random.Random(0)
    for files in people(data, name).values():
        yield from posed_pairs(files, faces, rng)


def _save(pairs: list[Pair], file: Path) -> None:
    with replacing(file) as scratch, scratch.open("wb") as stream:
        np.savez(
            stream,
            fields=np.array([pair.field for pair in pairs], np.float16),
            kinds=[KINDS.index(pair.kind) for pair in pairs],
            turns=np.array([(pair.turned.real, pair.turned.imag) for pair in pairs], np.float32),
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.liveness", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--faces", default="faces.lfw", help="whose faces the simulator wears")
    parser.add_argument("--poses", default="faces.gatech-crop", help="many poses of each person")
    parser.add_argument("--batches", type=int, default=15, help="of 10,000 simulated pairs each")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--resume", action="store_true", help="keep the pairs of an earlier run")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    sources = {"real": _real(options.data, options.poses)}
    for batch in range(options.batches):
        sources[str(batch)] = _simulated(options.data, options.faces, batch)
    files = {cache_folder() / f"liveness-pairs-{name}.npz": each for name, each in sources.items()}
    for file, pairs in track(files.items(), "Making pairs", console=Console(stderr=True)):
        if not (options.resume and file.is_file()):
            _save(list(pairs), file)
    fields, kinds, turns = (
        torch.from_numpy(np.concatenate([np.load(file)[name] for file in files]))
        for name in ("fields", "kinds", "turns")
    )
    Reader(train(fields, kinds, turns, options.epochs)).export(NETWORK)


if __name__ == "__main__":
    main()
