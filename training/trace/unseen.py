"""Scores a research writer as the shipped engine would score a stranger to its training."""

from functools import cache

from rollmark.models.signature import SignatureEngine
from training.trace.writers import Writer


def unseen_engine(writer: Writer) -> SignatureEngine:
    """An engine whose trace scores owe nothing to this writer, or to anyone in the same fold.

    Samples belong to the engine that made them: make a probe and its template with the same one.
    """
    return _engine(writer.fold)


@cache
def _engine(fold: int) -> SignatureEngine:
    return SignatureEngine(fold=fold)
