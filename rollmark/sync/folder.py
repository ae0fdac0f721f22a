"""The folder target: each course as Excel and CSV, and each lecture as Moodle imports it."""

import csv
import glob
import hashlib
import io
import re
import secrets
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rollmark.atomic import replacing
from rollmark.errors import SyncError
from rollmark.records.courses import list_courses
from rollmark.records.database import Records
from rollmark.records.days import today
from rollmark.records.lectures import lectures_between
from rollmark.records.terms import Term, list_terms
from rollmark.records.times import local
from rollmark.settings.sync import FolderSettings
from rollmark.sync.cursors import Cursor, save_cursor
from rollmark.sync.target import Say, send_courses

NAME = "folder"
MARKER = ".rollmark"  # tells this door's folder from an empty mount point, and from another door's
EARLIER = "earlier terms"
_LECTURE_FILES = "????-??-?? ????*.csv"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # by Windows
# What a spreadsheet runs: at the start of a cell, or after what its locale takes for a separator.
_FORMULA = re.compile(r"(^|[;,\t\r\n])[\s\"]*[=+\-@＝＋－＠\x00]")


@dataclass(frozen=True, slots=True)
class FolderTarget:
    settings: FolderSettings

    def sync(self, records: Records, cursor: Cursor, say: Say, *, dry_run: bool) -> None:
        root = records.settings.home / (self.settings.path or Path("exports")).expanduser()
        again = cursor.notes.pop("again", False)
        if cursor.notes.get("root") != str(root):
            cursor = Cursor(notes={**cursor.notes, "root": str(root), "claimed": False})
        if self.settings.path:
            _claim(records, root, cursor, again=again, dry_run=dry_run)
        begun = _begun_terms(records)
        if cursor.notes.setdefault("terms", len(begun)) != len(begun):
            cursor = Cursor(notes={**cursor.notes, "terms": len(begun)})
        names = file_names([course.id for course in list_courses(records)])

        if not dry_run:
            for name in set(cursor.notes.get("names", ())) - set(names.values()):
                _remove_course(root / name)
            cursor.notes["names"] = sorted(names.values())

        def files(course: str) -> list[Path]:
            return _register_files(root / names[course])

        def choose(changed: set[str]) -> list[str]:
            return [c for c in names if c in changed or not all(map(Path.exists, files(c)))]

        def send(course: str) -> None:
            lectures, left_out = _moodle_files(records, course)
            if not dry_run:
                _write_course(records, course, files(course), lectures)
            say(f"{'Would write' if dry_run else 'Wrote'} {root / names[course]}")
            for student in left_out:
                say(
                    f"{course}: Student {student!r} is left out of the files for Moodle, as a "
                    "spreadsheet would run that id as a formula. Mark them in Moodle by hand."
                )

        send_courses(records, NAME, cursor, choose, send, dry_run=dry_run)


def _claim(records: Records, root: Path, cursor: Cursor, *, again: bool, dry_run: bool) -> None:
    if not root.is_dir():
        raise SyncError(f"The folder {root} is not there. Is its drive mounted?")
    marker, notes = root / MARKER, cursor.notes
    owner = marker.read_bytes().hex() if marker.exists() else None
    if owner and owner == notes.get("owner"):
        notes["claimed"] = True
        return
    remedy = "To use it as it is, run `rollmark sync --only folder --again`."
    if owner and not again:
        raise SyncError(f"Another door writes to {root}; each needs a folder of its own. {remedy}")
    if notes.get("claimed"):
        raise SyncError(f"{root} is not the folder last written to. Is its drive mounted? {remedy}")
    if not dry_run:
        notes["owner"] = secrets.token_hex(16)
        save_cursor(records, NAME, cursor)
        _write(marker, bytes.fromhex(notes["owner"]))
        notes["claimed"] = True


def file_names(courses: list[str]) -> dict[str, str]:
    """Names that are safe, and distinct, on a Windows share too."""
    spellings = Counter(course.casefold() for course in courses)
    names = {}
    for course in courses:
        name = _safe(course)
        if name != course or spellings[course.casefold()] > 1 or _RESERVED.match(name):
            name = f"{name.replace('.', '_')}~{hashlib.sha256(course.encode()).hexdigest()[:8]}"
        names[course] = name
    return names


def _safe(text: str) -> str:
    safe = re.sub(r'[\x00-\x1f<>:"/\\|?*~]', "_", text)
    return safe.encode()[:160].decode(errors="ignore").strip(". ")


def _write_course(
    records: Records, course: str, files: list[Path], lectures: dict[str, bytes]
) -> None:
    from rollmark.reports.files import write_register
    from rollmark.reports.periods import ALL_DATES, Period

    folder = files[0].parent
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    (folder / "moodle").mkdir(parents=True, exist_ok=True)
    terms = [Period(term.days, term.name) for term in _begun_terms(records)]
    names, zone = file_names([each.term for each in terms]), records.settings.site.zone
    every_mark, workbook = files
    periods = {every_mark: ALL_DATES, workbook: terms[-1] if terms else ALL_DATES}
    periods |= {
        folder / EARLIER / f"{folder.name} {names[each.term]}.xlsx": each
        for each in terms[:-1]
        if lectures_between(records, course, *each.days.times(zone))
    }
    for file in set(_earlier_files(folder)) - periods.keys():
        file.unlink()  # its term was removed
    for file, period in periods.items():
        file.parent.mkdir(exist_ok=True)
        # A share may let an open file be replaced, and its reader then saves the old one over it.
        for lock in (f"~${file.name}", f".~lock.{file.name}#"):
            if file.with_name(lock).exists():
                raise SyncError(
                    f"{file} is open in a spreadsheet program. Close it, or if it is not, "
                    f"delete {lock} beside it."
                )
        try:
            write_register(records, course, file, period)
        except OSError as error:
            if not error.filename2:
                raise
            raise SyncError(
                f"{file} cannot be replaced: {error.strerror}. Is it open in Excel?"
            ) from error
    for name, content in lectures.items():
        _write(folder / "moodle" / name, content)
    for file in (folder / "moodle").glob(_LECTURE_FILES):
        if file.name not in lectures:  # its lecture was moved, merged or cancelled
            file.unlink()


def _begun_terms(records: Records) -> list[Term]:
    """Earliest first, so the last is the current one."""
    return [term for term in list_terms(records) if term.days.first <= today(records)]


def _remove_course(folder: Path) -> None:
    """What was written for a course that has since been renamed or deleted, and nothing else."""
    others = (*folder.glob(f"moodle/{_LECTURE_FILES}"), *_earlier_files(folder))
    for file in (*others, *_register_files(folder)):
        file.unlink(missing_ok=True)
    for each in (folder / "moodle", folder / EARLIER, folder):
        with suppress(OSError):  # it holds somebody's own files
            each.rmdir()


def _earlier_files(folder: Path) -> list[Path]:
    return list((folder / EARLIER).glob(f"{glob.escape(folder.name)} *.xlsx"))


def _register_files(folder: Path) -> list[Path]:
    return [folder / f"{folder.name}.{end}" for end in ("csv", "xlsx")]


def _moodle_files(records: Records, course: str) -> tuple[dict[str, bytes], list[str]]:
    """The files, and the ids left out: Moodle matches exactly, so no quote can guard one."""
    from rollmark.reports.register import term_register
    from rollmark.sync.moodle.statuses import status_to_send

    register = term_register(records, course)
    acronyms = records.settings.sync.acronyms.model_dump()
    left_out = [row.student.id for row in register.rows if _FORMULA.search(row.student.id)]
    safe = [row for row in register.rows if row.student.id not in left_out]
    files: dict[str, bytes] = {}
    by_lecture = defaultdict(list)
    for row in safe:
        for column in register.columns:
            if status := status_to_send(records, column, row.student.id):
                # A visit goes where Moodle lists the student.
                lecture = column.stands_in_for.get(row.student.id, column.lecture)
                by_lecture[lecture.id].append((row.student.id, acronyms[status]))
    for index, lecture in enumerate(register.lectures):
        if rows := by_lecture[lecture.id]:
            name = (
                f"{local(records, lecture.starts_at):%Y-%m-%d %H%M} {_safe(lecture.group)}".strip()
            )
            if f"{name}.csv" in files:
                name += f" ({index + 1})"
            text = io.StringIO()
            csv.writer(text).writerows([("idnumber", "status"), *rows])
            files[f"{name}.csv"] = text.getvalue().encode()
    return files, left_out


def _write(file: Path, content: bytes) -> None:
    if not file.exists() or file.read_bytes() != content:
        with replacing(file) as scratch:
            scratch.write_bytes(content)
