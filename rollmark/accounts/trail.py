"""Reading the audit trail."""

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.records.audit import AuditEntry, audit_trail


def read_trail(
    actor: Actor, limit: int, search: str = "", before: int | None = None
) -> list[AuditEntry]:
    """Newest first. The search also finds a student's entries by their name."""
    require_administrator(actor)
    return audit_trail(actor.records, limit, search, before)
