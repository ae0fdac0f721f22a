"""Attendance by face and signature. These names are the whole public API."""

from typing import TYPE_CHECKING, Any

from rollmark.errors import InputError, NotFoundError, RollmarkError, SampleError, StorageError

if TYPE_CHECKING:
    from rollmark.api import Match, Site

__all__ = [
    "InputError",
    "Match",
    "NotFoundError",
    "RollmarkError",
    "SampleError",
    "Site",
    "StorageError",
]


def __getattr__(name: str) -> Any:
    """Every command imports this package, and most never need the API."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import rollmark.api

    return getattr(rollmark.api, name)
