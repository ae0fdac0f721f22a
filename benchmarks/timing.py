"""Times Rollmark and a peer alternately, so that both meet the same load."""

import resource
import statistics
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

Input = TypeVar("Input")


def commands_s() -> float:
    """The processor time of the commands that have been run."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def processor_s() -> float:
    """That of this process, and of the commands that it has run."""
    return time.process_time() + commands_s()


def race(
    name: str,
    ours: Callable[[Input], object],
    peer_name: str,
    peer: Callable[[Input], object],
    inputs: Iterable[Input],
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, object]:
    """A result whose `ratio` is the peer's median time over ours."""
    ours_s: list[float] = []
    peer_s: list[float] = []
    for item in inputs:
        for work, times in ((ours, ours_s), (peer, peer_s)):
            started = clock()
            work(item)
            times.append(clock() - started)
    ours_ms, peer_ms = (1000 * statistics.median(times) for times in (ours_s, peer_s))
    return {
        "name": name,
        "peer": peer_name,
        "ratio": round(peer_ms / ours_ms, 2),
        "ms": round(ours_ms, 2),
        "peer_ms": round(peer_ms, 2),
    }
