"""Whether the traces offered at enrolment agree, and are elaborate enough to protect anyone."""

from collections.abc import Sequence
from statistics import median, median_high

from rollmark.models.signature.trace.matcher import TraceMatcher
from rollmark.models.signature.trace.sample import TraceSample
from rollmark.models.signature.trace.template import TraceTemplate

# The accuracy benchmark `signature_trace` measures whom each of these turns away.
ODD_LLR = -2.0
FEWEST_BENDS = 2.6
VARYING_SPREAD = -2.35  # a fifth of the research writers vary more
MOST_ASKED = 4  # other samples, which keeps a long enrolment quick


def odd_ones(traces: Sequence[TraceSample], matcher: TraceMatcher) -> list[int]:
    """Those that the others take for a forgery, together or most of them alone.

    Asking them alone keeps two samples by one friend from vouching for each other.
    """
    if len(traces) < 2:
        return []
    alone = [TraceTemplate.of([trace]) for trace in traces]
    odd = []
    for place, trace in enumerate(traces):
        others = [(place + n) % len(traces) for n in range(1, len(traces))][:MOST_ASKED]
        together = matcher.llrs(trace, TraceTemplate.of([traces[n] for n in others]))[0]
        if min(together, median_high(matcher.llrs(trace, alone[n])[0] for n in others)) < ODD_LLR:
            odd.append(place)
    return odd


def varies(traces: Sequence[TraceSample]) -> bool:
    """Whether this writer repeats their signature loosely, so that more references are worth it."""
    return len(traces) > 1 and bool(TraceTemplate.of(traces).spread.mean() > VARYING_SPREAD)


def too_simple(traces: Sequence[TraceSample]) -> bool:
    return median(trace.bends for trace in traces) < FEWEST_BENDS
