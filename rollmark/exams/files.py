"""Sorts a folder's files by student, whether it lies on this computer or comes from a browser."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from rollmark.errors import InputError, SampleError
from rollmark.importing.documents import read_pages
from rollmark.samples import Image

MAX_FILES = 30_000
MAX_PAGES = 60  # for one student
_LITTER = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True, slots=True)
class File:
    name: str  # within the folder, with forward slashes
    size: int
    modified_ms: int
    content: Path | bytes = b""

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> "File":
        status = path.stat()
        return cls(name or path.name, status.st_size, status.st_mtime_ns // 10**6, path)

    @property
    def is_signature(self) -> bool:
        return "signature" in PurePosixPath(self.name).name.lower()


def list_folder(folder: Path) -> list[File]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    paths = islice((path for path in folder.rglob("*") if path.is_file()), MAX_FILES + 1)
    return [File.at(path, path.relative_to(folder).as_posix()) for path in paths]


def by_student(
    files: Collection[File], students: Collection[str]
) -> tuple[dict[str, list[File]], list[str]]:
    """Each student's files in page order, and the names of those that are nobody's.

    A file is a student's if its path starts with their id: `0012345.pdf`, `0012345/2.jpg`.
    """
    if len(files) > MAX_FILES:
        raise InputError(f"The folder holds more than {MAX_FILES:,} files. Choose a smaller one.")
    known = set(students)
    theirs: dict[str, list[File]] = {}
    strays = []
    for file in sorted(files, key=_page_order):
        parts = file.name.lower().split("/")
        if parts[-1] in _LITTER or any(part.startswith((".", "__macosx")) for part in parts):
            continue
        starts = (file.name[: gap.start()] for gap in re.finditer(r"[\W_]", file.name))
        if student := max((start for start in starts if start in known), key=len, default=None):
            theirs.setdefault(student, []).append(file)
        else:
            strays.append(file.name)
    if not theirs:
        raise InputError(
            "No file's name starts with a student's id. "
            "Name them like 0012345.pdf, or put each student's pages in a folder 0012345."
        )
    return theirs, strays


def pages_of(files: Iterable[File]) -> Iterator[Image]:
    pages = (page for file in files for page in read_pages(file.content, file.name))
    for number, page in enumerate(pages, 1):
        if number > MAX_PAGES:
            raise SampleError(f"There are more than {MAX_PAGES} pages for one student.")
        yield page


def names_of(files: Iterable[File]) -> list[str]:
    """For a report. Bytes of a name that are no text become question marks."""
    return [file.name.encode(errors="replace").decode() for file in files]


def _page_order(file: File) -> str:
    """Page 10 comes after page 9."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), file.name)
