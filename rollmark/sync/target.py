"""What every target is, and the parts that they share."""

import ipaddress
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from rollmark.errors import RollmarkError, SyncError
from rollmark.records.database import Records
from rollmark.settings import Settings
from rollmark.sync.cursors import Cursor, changed_courses, newest, save_cursor

Say = Callable[[str], None]


class Target(Protocol):
    def sync(self, records: Records, cursor: Cursor, say: Say, *, dry_run: bool) -> None:
        """Brings the target up to date, saving the cursor as it goes. A dry run only looks."""


def site_file(settings: Settings, path: Path) -> Path:
    """The systemd credential of that name, else the file, found from the home folder."""
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    if credentials and (Path(credentials) / path.name).exists():
        return Path(credentials) / path.name
    return settings.home / path.expanduser()


def read_secret(settings: Settings, path: Path) -> str:
    file = site_file(settings, path)
    try:
        secret = file.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise SyncError(f"{file} is not UTF-8 text.") from None
    if not secret:
        raise SyncError(f"{file} is empty.")
    return secret


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        file = error.filename2 or error.filename
        return f"{file}: {error.strerror}." if file else f"{error.strerror}."
    return " ".join(str(error).split())


def send_courses(
    records: Records,
    target: str,
    cursor: Cursor,
    choose: Callable[[set[str]], Iterable[str]],
    send: Callable[[str], None],
    *,
    dry_run: bool,
) -> None:
    """Sends the courses chosen from those that changed. One that fails is kept for next time."""
    marks, edits, now = newest(records, "marks"), newest(records, "sync_edits"), records.now()
    was_behind: dict[str, int] = cursor.notes.get("behind", {})
    behind, problems = {}, []
    for course in sorted(choose(changed_courses(records, cursor, now) | set(was_behind))):
        try:
            send(course)
        except (RollmarkError, OSError) as error:
            behind[course] = was_behind.get(course, cursor.marks)
            problems.append(f"{course}: {explain(error)}")
    if not dry_run:
        cursor.marks, cursor.edits = marks, edits
        cursor.notes.update(at=now, behind=behind)
        save_cursor(records, target, cursor)
    if problems:
        others = f" {len(problems) - 1} more courses failed too." if problems[1:] else ""
        raise SyncError(problems[0] + others)
