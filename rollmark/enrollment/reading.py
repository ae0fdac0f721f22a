"""Reads many sample files on all cores."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Generic, TypeVar

Sample = TypeVar("Sample")

CORES = min(os.cpu_count() or 1, 8)


class ReadAhead(Generic[Sample]):
    """Is told the files in the order they will be asked for, repeats included.

    Each is read once, a little before it is needed, and let go after its last use.
    """

    def __init__(self, read: Callable[[Path], Sample], files: Iterable[Path]) -> None:
        self._read = read
        self._uses = Counter(files)
        self._unread = deque(self._uses)
        self._reading: dict[Path, Future[Sample]] = {}
        self._ahead: set[Path] = set()
        self._pool = ThreadPoolExecutor(CORES)

    def take(self, files: Sequence[Path]) -> list[Future[Sample]]:
        """A future's result is the sample, or raises the reason why there is none."""
        return list(self._take(files))

    def _take(self, files: Sequence[Path]) -> Iterator[Future[Sample]]:
        for file in files:
            while self._unread and (file not in self._reading or len(self._ahead) < 4 * CORES):
                coming = self._unread.popleft()
                self._reading[coming] = self._pool.submit(self._read, coming)
                self._ahead.add(coming)
            self._ahead.discard(file)
            self._uses[file] -= 1
            yield self._reading[file] if self._uses[file] else self._reading.pop(file)
