"""When each student went over a threshold, for many students at once.

An array with no stated shape has one item for each of the site's students.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rollmark.reports.grids import ABSENT, LATE
from rollmark.reports.register import is_below

FEWEST_ABSENCES = 2  # or missing the term's first lecture would be a rate of nought
_TIME_BITS = 34  # whole seconds, until the year 2514


class Limits(NamedTuple):
    rate: NDArray[np.float64]  # 0: none
    missed_in_a_row: NDArray[np.float64]  # infinity: none


def is_low(
    attended: NDArray[np.integer[Any]], absent: NDArray[np.integer[Any]], rate: NDArray[np.float64]
) -> NDArray[np.bool_]:
    shares = attended / np.maximum(attended + absent, 1)
    low: NDArray[np.bool_] = (absent >= FEWEST_ABSENCES) & is_below(shares, rate)
    return low


def sightings(
    who: NDArray[np.intp],
    starts: NDArray[np.float64],
    cells: NDArray[np.uint8],
    wanted: NDArray[np.bool_],
) -> NDArray[np.int64]:
    """A grid's cells that count, of the wanted students, each packed into one number.

    Those sort by student, then time, then whether they came.
    """
    chosen = wanted[who]
    cells = cells[:, chosen]
    came, seconds = cells <= LATE, starts.clip(1, 2**_TIME_BITS - 1).astype(np.int64)
    packed = (who[chosen].astype(np.int64) << _TIME_BITS | seconds[:, None]) << 1 | came
    found: NDArray[np.int64] = packed[came | (cells == ABSENT)]
    return found


def crossing_times(
    seen: Sequence[NDArray[np.int64]],
    limits: Limits,
    low: NDArray[np.bool_],
    long: NDArray[np.bool_],
    runs: NDArray[np.int64],
) -> NDArray[np.int64]:
    """The start of the lecture that last took each student over a threshold, or 0.

    `seen` has the `sightings` of those whose rate is `low` or whose run of absences is `long`.
    """
    times = np.zeros(len(runs), np.int64)
    over = np.flatnonzero(low | long)
    if not len(over):
        return times
    packed = np.concatenate(seen)
    packed.sort()
    firsts = packed.searchsorted(over.astype(np.int64) << _TIME_BITS + 1)
    lengths = np.diff(firsts, append=len(packed))

    def so_far(happened: NDArray[np.bool_]) -> NDArray[np.int32]:
        total = happened.cumsum(dtype=np.int32)
        total -= (total[firsts] - happened[firsts]).repeat(lengths)
        return total

    came = (packed & 1).astype(bool)
    was_low = is_low(so_far(came), so_far(~came), limits.rate[over].repeat(lengths))
    places = np.arange(len(packed), dtype=np.int32)
    # A student's first sighting is never low, so the last that is not is their own.
    by_rate = np.maximum.reduceat(np.where(was_low, 0, places), firsts) + 1
    by_run = firsts + lengths - runs[over] + limits.missed_in_a_row[over] - 1
    latest = np.maximum(np.where(low[over], by_rate, 0), np.where(long[over], by_run, 0))
    times[over] = packed[latest.astype(np.intp)] >> 1 & 2**_TIME_BITS - 1
    return times
