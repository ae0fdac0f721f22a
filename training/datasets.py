"""Finds a data set in a data folder, as a zip or already unpacked."""

import shutil
import tempfile
from pathlib import Path

from rollmark.models.weights import cache_folder


def dataset(data: Path, name: str) -> Path:
    """The folder of people for a set such as `faces.lfw`.

    `data` holds either `faces/lfw/<person>/...` or `faces.lfw.zip`, which unpacks into the cache.
    """
    inside = Path(*name.split(".", 1))
    if (data / inside).is_dir():
        return data / inside
    archive = data / f"{name}.zip"
    if not archive.is_file():
        raise SystemExit(f"{data} holds neither {inside}/ nor {archive.name}.")
    unpacked = cache_folder() / "data" / f"{name}-{archive.stat().st_size}"
    if not unpacked.is_dir():
        unpacked.parent.mkdir(exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=unpacked.parent))
        shutil.unpack_archive(archive, scratch)
        scratch.rename(unpacked)
    return unpacked / inside


def people(data: Path, name: str) -> dict[str, list[Path]]:
    """Each person's files, both in name order."""
    folders = sorted(path for path in dataset(data, name).iterdir() if path.is_dir())
    return {folder.name: sorted(p for p in folder.rglob("*") if p.is_file()) for folder in folders}
