"""The writers of a data folder's pen-trace sets, and the folds that they are split into."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rollmark.models.signature.trace.matcher import NETWORKS
from rollmark.samples import Trace
from rollmark.signature_pad.trace_csv import read_trace
from training.datasets import people

GROUP = "signatures-online"
ENROLLED, PROBES = 5, 10
TWO_SITTINGS = (
    18  # this many genuine signatures were given half in one sitting, half in a later one
)


@dataclass(frozen=True, slots=True)
class Writer:
    collection: str
    name: str
    genuine: list[Trace]  # in the order of signing
    forged: list[Trace]

    @property
    def fold(self) -> int:
        """By name alone, so that one person in two sets (as in SVC2004) stays on one side."""
        number = int(self.name) if self.name.isdecimal() else zlib.crc32(self.name.encode())
        return number % NETWORKS

    @property
    def probes(self) -> tuple[list[Trace], list[Trace]]:
        """The last genuine signatures, none of which enrols, and the first forgeries."""
        return self.genuine[ENROLLED:][-PROBES:], self.forged[:PROBES]


def read_writers(data: Path, collections: Sequence[str] = ()) -> list[Writer]:
    """Everyone in `signatures-online/<set>/<person>/`, as `genuine-NN.csv` and `forged-NN.csv`.

    `collections` names the sets to read; by default, all.
    """
    return [
        Writer(collection, name, _read(files, "genuine"), _read(files, "forged"))
        for collection in collections or _collections(data)
        for name, files in people(data, f"{GROUP}.{collection}").items()
    ]


def _collections(data: Path) -> list[str]:
    found = {path.stem.removeprefix(f"{GROUP}.") for path in data.glob(f"{GROUP}.*.zip")}
    found |= {path.name for path in data.glob(f"{GROUP}/*") if path.is_dir()}
    if not found:
        raise SystemExit(f"{data} holds neither {GROUP}/<set>/ nor {GROUP}.<set>.zip.")
    return sorted(found)


def _read(files: list[Path], kind: str) -> list[Trace]:
    return [read_trace(path) for path in files if path.name.startswith(kind)]
