"""What the door would make of one person's signatures, offered one after another in a lecture."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from rollmark.models.fusion import Decision
from rollmark.records.reviews import MAX_TRIES

Signature = TypeVar("Signature")
Earlier = Callable[[str], Sequence[float]]


def weigh_in_turn(
    signatures: Iterable[Signature], decide: Callable[[Signature, Earlier], Decision]
) -> tuple[Decision, int]:
    """The last decision, and how many signatures the door asked for."""
    charged: defaultdict[str, list[float]] = defaultdict(list)
    decision, used = Decision(), 0
    for signature in islice(signatures, MAX_TRIES):
        decision, used = decide(signature, lambda student: tuple(charged[student])), used + 1
        if not decision.once_more:
            break
        if decision.claimed and (best := decision.candidate) and best.signature:
            charged[best.student].append(best.signature.llr)
    return decision, used
