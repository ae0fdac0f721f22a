"""Actions that read or export a register."""

from pathlib import Path

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.reports.files import FileKind, register_bytes, write_register
from rollmark.reports.register import Register, RosterRow, lecture_roster, term_register


def show_register(actor: Actor, course: str) -> Register:
    return term_register(actor.records, own_course(actor, course).id)


def show_roster(actor: Actor, lecture: str) -> list[RosterRow]:
    return lecture_roster(actor.records, own_lecture(actor, lecture).id)


def export_register(actor: Actor, course: str, kind: FileKind) -> bytes:
    content = register_bytes(actor.records, own_course(actor, course).id, kind)
    actor.audit("exported the register", course, detail=kind)
    return content


def save_register(actor: Actor, course: str, path: Path) -> None:
    """As `.xlsx` or `.csv`, by the name's ending."""
    kind = write_register(actor.records, own_course(actor, course).id, path)
    actor.audit("exported the register", course, detail=kind)
