"""Which door a database belongs to, and whose history it holds.

A copy that went on under the same ids would number marks as the original does, and rotate its
backups away. So a database notes the machine and folder that it is in, and notices another.
"""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rollmark.records.database import Records

ROOT = Path("/")
_SIGNS = {"system": "etc/machine-id", "board": "sys/firmware/devicetree/base/serial-number"}
# It grows with every action and every mark, so it orders the copies of one door's database.
POSITION = "SELECT coalesce(sum(seq), 0) FROM sqlite_sequence WHERE name IN ('audit', 'marks')"


def machine_signs(home: Path) -> dict[str, list[str]]:
    """Digests of what a cloned card leaves behind: the board's serial and its network addresses."""
    files = {name: [ROOT / path] for name, path in _SIGNS.items()}
    cards = (each.parent for each in (ROOT / "sys/class/net").glob("*/device"))
    files["network"] = [c / "address" for c in cards if _read(c / "addr_assign_type") == b"0"]
    found = {name: [*filter(None, map(_read, paths))] for name, paths in files.items()}
    if found["board"]:  # it is enough, and an adapter may be swapped
        del found["network"]
    found["folder"] = [bytes(home.resolve())]
    return {
        name: sorted(hashlib.sha256(value).hexdigest()[:16] for value in values)
        for name, values in found.items()
        if values
    }


def notice_a_clone(records: "Records") -> None:
    """Takes a new identity if any sign has changed altogether."""
    signs = machine_signs(records.settings.home)

    def known() -> dict[str, list[str]]:
        return dict(json.loads(records.fact("machine") or "{}"))

    before = known()
    if all(set(values) <= set(before.get(name, ())) for name, values in signs.items()):
        return
    with records.writing() as sql:
        before = known()
        if any(set(signs[name]).isdisjoint(before[name]) for name in signs.keys() & before):
            from rollmark.records.audit import System, audit

            old = records.fact("door")
            take_new_door_id(records)
            add_former_backup_name(records, str(records.fact("backup_name")))
            records.set_fact("backup_name", secrets.token_hex(4))
            sql.execute("DELETE FROM logins")
            if records.settings.sync.folder.path:  # the original may still be writing there
                sql.execute("DELETE FROM sync_targets WHERE name = 'folder'")
            detail = f"This is a copy of door {old}, or that door on another machine."
            audit(records, System.ROLLMARK, "took a new identity", detail=detail)
        # A host and its container may take turns with one home, so these two are not forgotten.
        for name in signs.keys() & {"folder", "system"}:
            signs[name] = sorted({*signs[name], *before.get(name, ())})
        records.set_fact("machine", json.dumps(before | signs))


def take_new_door_id(records: "Records") -> None:
    with records.writing():
        absorb(records, history(records))
        records.set_fact("door", secrets.token_hex(8))


def history(records: "Records") -> dict[str, int]:
    """For this door and each that it has absorbed, the position up to which it holds it."""
    former = dict[str, int](map(tuple, records.rows("SELECT door, position FROM former_doors")))
    return former | {str(records.fact("door")): records.value(POSITION)}


def absorb(records: "Records", positions: dict[str, int]) -> None:
    with records.writing() as sql:
        sql.executemany(
            """INSERT INTO former_doors VALUES (?, ?)
            ON CONFLICT DO UPDATE SET position = max(position, excluded.position)""",
            positions.items(),
        )


def former_backup_names(records: "Records") -> list[str]:
    return (records.fact("former_backup_names") or "").split()


def add_former_backup_name(records: "Records", name: str) -> None:
    names = dict.fromkeys([*former_backup_names(records), name])
    records.set_fact("former_backup_names", " ".join(names))


def _read(file: Path) -> bytes:
    with suppress(OSError):
        return file.read_bytes().strip()
    return b""
