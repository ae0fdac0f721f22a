"""Who must sign as well, where a face or a card is enough for most."""

from rollmark.records.database import Records
from rollmark.records.reviews import failed_tries, their_reviews

ONE_IN = 5


def is_drawn(records: Records, lecture: str, student: str) -> bool:
    """A keyed hash: no student can foresee it, and no retry, station or restart changes it."""
    return int(records.key.digest(f"spot check\n{lecture}\n{student}"), 16) % ONE_IN == 0


def must_sign(records: Records, lecture: str, student: str) -> bool:
    """Being asked leaves an attempt waiting, so whoever was doubtful once stays so."""
    doubted = their_reviews(records, lecture, student) or failed_tries(records, lecture, student)
    return bool(doubted) or is_drawn(records, lecture, student)
