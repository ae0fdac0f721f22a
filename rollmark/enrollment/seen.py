"""What a student's page has seen of their ways in, so that a stale one undoes nothing newer."""

from rollmark.accounts.edits import Seen, require_as_seen
from rollmark.records.access_changes import versions
from rollmark.records.choices import standing_choices
from rollmark.records.consents import PURPOSES, count_withdrawals
from rollmark.records.database import Records

_TOLD = {
    "card": "their card has been changed",
    "way_in": "they have enrolled, or their PIN has been changed,",
    "withdrawals": "they have withdrawn consent",
}


def enrolment_fields(records: Records, student: str) -> dict[str, str]:
    """Each differs after any change of its kind, and reveals no card or PIN."""
    card, pin = (versions(records, kind, [student])[student].changes for kind in ("card", "pin"))
    choices = standing_choices(records, [student])[student]
    return {
        "card": str(len(card)),
        "way_in": f"{len(pin)} {choices[-1].id if choices else ''}".strip(),
        "withdrawals": str(sum(count_withdrawals(records, student, each) for each in PURPOSES)),
    }


def require_unchanged(records: Records, student: str, seen: Seen, *names: str) -> None:
    if seen:
        stored = enrolment_fields(records, student)
        for name in names:
            require_as_seen(seen, {name: stored[name]}, f"{_TOLD[name]} since this page was opened")
