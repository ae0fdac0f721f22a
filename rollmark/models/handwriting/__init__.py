"""Who wrote this page: cleaning, three modules of evidence, and their fusion."""

from importlib.util import find_spec

from rollmark.errors import MissingExtraError

if find_spec("scipy") is None:
    raise MissingExtraError("exam")
