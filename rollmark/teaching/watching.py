"""The office's actions on whom it watches: tags, thresholds, and crossings that it has seen to."""

from collections.abc import Mapping
from datetime import date

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import NOTHING_SEEN, Seen, require_as_seen
from rollmark.accounts.permissions import own_student, require_office
from rollmark.records import thresholds
from rollmark.records.audit import change
from rollmark.records.tags import Tags, folded_tag, require_tag, save_tags, tags_in_use, tags_of
from rollmark.records.thresholds import Threshold


def student_tags(actor: Actor, student: str) -> Tags:
    require_office(actor)
    student = own_student(actor, student).id
    return tags_of(actor.records, [student]).get(student, {})


def tags_seen(tags: Tags) -> Seen:
    return {"list of tags": ", ".join(f"{name}={value}" for name, value in tags.items())}


def tag_student(actor: Actor, student: str, tags: Tags, seen: Seen = NOTHING_SEEN) -> None:
    """An empty value takes that tag off. The audit trail gets the names, and no value."""
    require_office(actor)
    with actor.records.writing():
        student = own_student(actor, student).id
        require_as_seen(seen, tags_seen(student_tags(actor, student)))
        if save_tags(actor.records, {student: tags}):
            actor.audit("changed a student's tags", student=student, detail=", ".join(tags))


def tag_choices(actor: Actor) -> list[str]:
    """Each name by itself, then with each of its values."""
    require_office(actor)
    in_use = tags_in_use(actor.records)
    return list(dict.fromkeys(tag for name, value in in_use for tag in (name, f"{name}={value}")))


def show_thresholds(actor: Actor) -> list[Threshold]:
    """Everybody's, then those for tags."""
    require_office(actor)
    return thresholds.list_thresholds(actor.records)


def threshold_for(actor: Actor, tag: str) -> Threshold:
    tag = folded_tag(tag)
    return next((each for each in show_thresholds(actor) if each.tag == tag), Threshold(tag))


def set_threshold(
    actor: Actor,
    tag: str,
    rate: float | None,
    missed_in_a_row: int | None,
    seen: Seen = NOTHING_SEEN,
) -> None:
    """For everybody, if the `tag` is empty. None: that is not watched."""
    with actor.records.writing():
        old = threshold_for(actor, tag)
        new = Threshold(old.tag, rate, missed_in_a_row)
        if new != old:
            require_as_seen(seen, {"threshold": str(old)})
            if old.tag and old == Threshold(old.tag):
                require_tag(actor.records, tag)
            thresholds.save_threshold(actor.records, new)
            actor.audit("set a threshold", new.tag or "everybody", detail=change(old, new))


def note_crossings(actor: Actor, crossings: Mapping[str, date]) -> None:
    """Takes these students off the first page, until they cross again after the day given."""
    require_office(actor)
    with actor.records.writing():
        for student, day in crossings.items():
            own_student(actor, student)
            if thresholds.note_crossing(actor.records, student, day):
                actor.audit("dealt with a crossed threshold", student=student, detail=str(day))
