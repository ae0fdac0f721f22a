"""Sizes well above any real class list or timetable."""

from rollmark.errors import InputError

MAX_FILE_MB = 20
MAX_UNPACKED_MB = 100
MAX_ROWS = 250_000
MAX_COLUMNS = 6_000  # a register of the most lectures that a timetable may have
MAX_CELLS = 4_000_000


def check_size(name: str, height: int, width: int) -> None:
    if height > MAX_ROWS or height * width > MAX_CELLS:
        raise InputError(
            f"{name} has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
            "Copy the list alone into a new file."
        )


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns.")
