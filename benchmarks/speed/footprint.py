"""What an install takes on disk, and how soon a command that needs no model answers."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

import rollmark
from benchmarks.timing import race

REPEATS = 7


def run(data: Path) -> Iterator[dict[str, object]]:
    own_mb = _megabytes(Path(rollmark.__file__).parent.rglob("*"))
    ours_mb, peer_mb = own_mb + _installed_mb("rollmark"), _installed_mb("face_recognition")
    yield {
        "name": "footprint: installed, with no extra",
        "peer": "face_recognition with what it needs",
        "ratio": round(peer_mb / ours_mb, 2),
        "mb": round(ours_mb),
        "own_mb": round(own_mb),
        "peer_mb": round(peer_mb),
    }
    with tempfile.TemporaryDirectory() as home:

        def python(*arguments: str) -> None:
            environment = os.environ | {"ROLLMARK_HOME": home}
            command = [sys.executable, *arguments]
            subprocess.run(command, env=environment, capture_output=True, check=True)

        python("-m", "rollmark", "roster", "add", "1", "Ada Obi", "--course", "CS101")
        for arguments in (["--help"], ["roster", "list", "--course", "CS101"], ["forget", "1"]):
            yield race(
                f"footprint: rollmark {' '.join(arguments[:2])}",
                lambda words: python("-m", "rollmark", *words),
                "importing face_recognition",
                lambda _: python("-c", "import face_recognition"),
                [arguments] * REPEATS,
            )


def _installed_mb(name: str) -> float:
    wanted, seen, files = [Requirement(name)], set(), set()
    while wanted:
        needed = wanted.pop()
        if str(needed) in seen:
            continue
        seen.add(str(needed))
        found = distribution("dlib-bin" if needed.name == "dlib" else needed.name)
        files |= {Path(str(file.locate())) for file in found.files or ()}
        for other in map(Requirement, found.requires or ()):
            extras = ("", *needed.extras)
            if not other.marker or any(other.marker.evaluate({"extra": e}) for e in extras):
                wanted.append(other)
    return _megabytes(iter(files))


def _megabytes(files: Iterator[Path]) -> float:
    return sum(f.stat().st_size for f in files if f.is_file() and f.suffix != ".pyc") / 1e6
