"""What the face benchmarks share: a site run through its commands, and made-up class photos."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rollmark.camera.photos import read_photo
from rollmark.models.face.geometry import scaled
from rollmark.samples import Box

COURSE = "CS101"
ENROLLING = 3  # photos of each student

_LFW_HEAD = slice(35, 215)  # of its 250 pixels, about a face 115 wide
_HEAD_PER_FACE = 180 / 115


@dataclass(frozen=True, slots=True)
class FaceSite:
    home: Path
    refused: list[str]

    def command(self, *arguments: object) -> list[dict]:
        """Runs `rollmark ... --json`."""
        words = [sys.executable, "-m", "rollmark", *map(str, arguments), "--json"]
        environment = os.environ | {"ROLLMARK_HOME": str(self.home)}
        ran = subprocess.run(words, env=environment, stdout=subprocess.PIPE, check=True)
        return [json.loads(line) for line in ran.stdout.splitlines()]

    def import_roster(self, course: str, students: Iterable[str]) -> None:
        roster = self.home.with_name("roster.csv")
        roster.write_text("id,name\n" + "".join(f"{name},A Student\n" for name in students))
        self.command("roster", "import", roster, "--course", course)

    def trials(self, trials: Sequence[dict], *command: str) -> list[dict]:
        file = self.home / "trials.jsonl"
        file.write_text("".join(json.dumps(trial, default=str) + "\n" for trial in trials))
        return self.command(*command, "--trials", file)

    def photo(self, files: Sequence[Path], course: str = COURSE) -> list[list[dict]]:
        """The faces of each file."""
        lines = self.command("photo", "--course", course, "--dry-run", *files)
        return [line["faces"] for line in lines]


@contextmanager
def face_site(students: Mapping[str, Sequence[Path]]) -> Iterator[FaceSite]:
    """A class enrolled in bulk from each student's first photos."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")
        for name, photos in students.items():
            (folder / name).mkdir(parents=True)
            for number, photo in enumerate(photos[:ENROLLING]):
                shutil.copy(photo, folder / name / f"face{number}{photo.suffix}")
        site = FaceSite(Path(scratch, "home"), [])
        site.import_roster(COURSE, students)
        lines = site.command("enroll", "--from", folder, "--consent-given")
        site.refused.extend(line["id"] for line in lines if not line["enrolled"])
        yield site


def draw_class_photo(
    portraits: Sequence[Path], target: Path, width: int, face_px: tuple[int, int]
) -> list[Box]:
    """Seats LFW heads in rows of ten, with faces that grow from the back row to the front.

    Returns the middle of each head, where a face's centre must lie.
    """
    height, rows = width * 3 // 4, -(-len(portraits) // 10)
    wall = np.random.default_rng(0).integers(60, 200, (height // 40, width // 40, 3), np.uint8)
    room = cv2.resize(wall, (width, height), interpolation=cv2.INTER_CUBIC)
    seats = []
    for seat, portrait in enumerate(portraits):
        row, column = divmod(seat, 10)
        head = read_photo(portrait)[_LFW_HEAD, _LFW_HEAD]
        head = scaled(head, np.geomspace(*face_px, rows)[row] * _HEAD_PER_FACE / len(head))
        side = len(head)
        x, y = (
            round((column + 0.5) * width / 10 - side / 2),
            round((row + 0.5) * height / rows - side / 2),
        )
        room[y : y + side, x : x + side] = head
        seats.append((x + side // 4, y + side // 4, side // 2, side // 2))
    cv2.imwrite(str(target), room, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return seats
