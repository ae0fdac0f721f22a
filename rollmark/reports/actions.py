"""Actions that read or export a register."""

from pathlib import Path

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course, own_lecture
from rollmark.reports.files import FileKind, register_bytes, write_register
from rollmark.reports.register import LectureView, Register, RosterRow, lecture_view, term_register


def show_register(actor: Actor, course: str) -> Register:
    return term_register(actor.records, own_course(actor, course).id)


def show_roster(actor: Actor, lecture: str) -> list[RosterRow]:
    return show_lecture(actor, lecture).rows


def show_lecture(actor: Actor, lecture: str) -> LectureView:
    return lecture_view(actor.records, own_lecture(actor, lecture).id)


def export_register(actor: Actor, course: str, kind: FileKind) -> bytes:
    course = own_course(actor, course).id
    content = register_bytes(actor.records, course, kind)
    actor.audit("exported the register", course, detail=kind)
    return content


def save_register(actor: Actor, course: str, path: Path) -> None:
    """As `.xlsx` or `.csv`, by the name's ending."""
    course = own_course(actor, course).id
    kind = write_register(actor.records, course, path)
    actor.audit("exported the register", course, detail=kind)
