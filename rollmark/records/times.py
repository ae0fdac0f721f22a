"""Stored times, which are seconds since 1970, as people and programs read them."""

from datetime import UTC, datetime

from rollmark.records.database import Records


def iso_utc(at: float) -> str:
    """Such as 2026-10-05T08:15:00Z."""
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def local(records: Records, at: float) -> datetime:
    return datetime.fromtimestamp(at, records.settings.site.zone)
