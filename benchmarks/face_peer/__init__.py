"""face_recognition on a BLAS build of dlib, in a process of its own.

The dlib wheel that Rollmark installs has no BLAS, which slows the peer's network fourfold.
"""

import os
import pickle
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from rollmark.models.weights import cache_folder
from rollmark.samples import Image

_PACKAGES = ("python=3.11", "dlib=*=cpu*", "face_recognition", "setuptools<80")


class FacePeer:
    """`with FacePeer() as peer: race(name, ours, peer.name, peer.encodings, inputs, peer.clock)`"""

    def __enter__(self) -> Self:
        self._worker = subprocess.Popen(
            [_python(), "-W", "ignore", Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        self._credit_s = 0.0
        self.name: str = pickle.load(self._worker.stdout)
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.communicate()

    def encodings(self, pictures: Sequence[Image | Path], shrink: int = 1) -> list[np.ndarray]:
        """(faces, 128) for each frame or file, at the defaults. `shrink=4` is a quarter size."""
        started_s = time.process_time()
        pickle.dump((pictures, shrink), self._worker.stdin)
        self._worker.stdin.flush()
        found, spent_s = pickle.load(self._worker.stdout)
        self._credit_s += spent_s - (time.process_time() - started_s)
        return found

    def clock(self) -> float:
        """Processor time of this process, its finished commands and the peer, less the pipe's."""
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + commands.ru_utime + commands.ru_stime + self._credit_s


def _python() -> Path:
    """Without micromamba the peer runs on Rollmark's own dlib, and its name says so."""
    folder = cache_folder() / "face-peer"
    if not (folder / "bin" / "face_recognition").exists():
        if not shutil.which("micromamba"):
            return Path(sys.executable)
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", folder, *_PACKAGES], stdout=2, check=True)
    return folder / "bin" / "python"
