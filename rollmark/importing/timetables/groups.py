"""Whom a timetable's lectures are for: its names for groups, set against the roster's."""

import re
from collections.abc import Sequence

from rollmark.importing.questions import Question
from rollmark.importing.tables import fold, words
from rollmark.importing.timetables.slots import AS_NAMED, MAX_TEXT, Slot

EVERY_SECTION = "*"
_EVERYONE = {
    *("", "all", "everyone", "wholeclass", "allgroups", "allstudents", "na", "none"),
    *("alle", "tous", "todos", "tutti"),
}


def for_the_roster(
    slots: Sequence[Slot], section: str, known: Sequence[str], has_students: bool, notes: list[str]
) -> list[Slot]:
    """The slots under the roster's spelling of each group; one for each, if a cell lists several.

    A registrar's "Section 001" is often the whole class, whose roster names no such group.
    """
    named = {group: _on_roster(group, known) for group in dict.fromkeys(s.group for s in slots)}
    strange = [group for group, found in named.items() if not found]
    if section in strange:
        slots = [slot for slot in slots if slot.group == section or named[slot.group]]
        named[section] = [""]
    elif section == EVERY_SECTION or (
        section == "" and has_students and not known and len(named) == 1
    ):
        named |= {group: [""] for group in strange}
    elif section != AS_NAMED and strange:
        on_roster = any(any(found) for found in named.values())
        if section or (has_students and not on_roster):
            raise _which_section(strange)
    for group in dict.fromkeys(slot.group for slot in slots):
        if not named[group]:
            named[group] = [group[:MAX_TEXT]]
            missing = f"The roster has no group {named[group][0]}"
            notes.append(f"{missing}, so nobody is expected at its lectures.")
    return [
        slot._replace(group=group, key=f"{slot.key} {group}" if at else slot.key)
        for slot in slots
        for at, group in enumerate(named[slot.group])
    ]


def _on_roster(cell: str, known: Sequence[str]) -> list[str]:
    """Empty unless the roster has every group in the cell. The whole class is [""]."""
    if fold(cell) in _EVERYONE:
        return [""]
    if whole := _one_group(cell, known):
        return [whole]
    parts = [_one_group(part, known) for part in re.split(r"[,;/&+]| and ", cell[:MAX_TEXT])]
    return list(dict.fromkeys(parts)) if all(parts) else []


def _one_group(name: str, known: Sequence[str]) -> str:
    """Takes "A" for the roster's "Lab A" and "1" for "CS101-001", if it can be no other.

    A registrar's section 001 is not the lecturer's "Tutorial 1".
    """
    wanted = words(name[:MAX_TEXT])

    def ends_so(group: str) -> bool:
        end = words(group)[-len(wanted) :]
        return wanted in (end, [word.lstrip("0") for word in end])

    same = [each for each in known if fold(each).lstrip("0") == "".join(wanted).lstrip("0")]
    same = same or [each for each in known if wanted and ends_so(each)]
    return same[0] if len(same) == 1 else ""


def _which_section(groups: list[str]) -> Question:
    options = {}
    if len(groups) > 1:
        options = {group: f"Only those of {group}, for the whole class" for group in groups[:50]}
    options[EVERY_SECTION] = "All of them, for the whole class"
    options[AS_NAMED] = "Each for its own group, which the roster will have later"
    listed = ", ".join(group[:40] for group in groups[:4]) + " and others" * (len(groups) > 4)
    question = f"The roster has no group {listed}. Which of those lectures does this class attend?"
    return Question("section", question, options)
