"""The one-sided two-sample Kolmogorov-Smirnov test, exact, without SciPy's second of importing."""

from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray


def farther_p_value(probe: NDArray[np.float64], own: NDArray[np.float64]) -> float:
    """The chance that `probe` lies this far above `own` if both come from one distribution."""
    own_below = np.searchsorted(np.sort(own), np.sort(probe))
    lead = int((own_below * len(probe) - np.arange(len(probe)) * len(own)).max())
    return _chance_of_lead(lead, len(probe), len(own))


@cache
def _chance_of_lead(lead: int, probes: int, owns: int) -> float:
    """Counts the orderings in which the two cumulative counts never get so far apart."""
    orderings = [1] + [0] * owns
    for probe in range(probes + 1):
        for own in range(owns + 1):
            if own * probes - probe * owns >= lead:
                orderings[own] = 0
            elif own:
                orderings[own] += orderings[own - 1]
    total = comb(probes + owns, owns)
    return (total - orderings[-1]) / total
