"""Writing a file so that a reader, or a power cut, sees the old one or the new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path, *, private: bool = False, tag: str = "") -> Iterator[Path]:
    """Yields an empty scratch file that becomes `target` if the block succeeds.

    The `tag` starts its name, and tells whose it is in a folder that several machines write to.
    """
    scratch = target.with_name(f".{tag}{secrets.token_hex(6)}.part{target.suffix}")
    try:
        scratch.touch(mode=0o600 if private else 0o666, exist_ok=False)
    except OSError as error:  # name the file that was asked for, not ours
        raise OSError(error.errno, error.strerror, str(target)) from None
    try:
        yield scratch
        _flush(scratch)
        scratch.replace(target)
        if os.name == "posix":
            _flush(target.parent)
    finally:
        scratch.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
