"""Gives courses the same codes here as at the centre, before any of their rows travel."""

import uuid

from rollmark.records.audit import System, audit, change
from rollmark.records.course_moves import (
    CourseMove,
    course_moves,
    is_unsent,
    make_move,
    note_move,
)
from rollmark.records.courses import folded_code, list_courses
from rollmark.records.database import Records
from rollmark.sync.postgresql.connection import Central, one_door_at_a_time, value
from rollmark.sync.postgresql.push import NAME
from rollmark.sync.target import Say

_MOVES = "SELECT id, old_code, new_code FROM course_moves ORDER BY n"


def exchange_moves(records: Records, central: Central, say: Say) -> bool:
    """False if a deleted course turns out to have marks, so that all must be exchanged again."""
    in_step = True
    ours, theirs = course_moves(records), central.execute(_MOVES).fetchall()
    if {move.id for move in ours if move.shared} != {row[0] for row in theirs}:
        with one_door_at_a_time(central):
            in_step = _exchange(records, central)
    if not in_step:
        say("A deleted course has marks at another door, so it is back.")
    there = {course for (course,) in central.execute("SELECT id FROM courses")}
    here = _codes(records)
    spellings = {folded_code(course): course for course in sorted(there - here)}
    for course in sorted(here - there):
        if code := spellings.get(folded_code(course)):
            _follow(records, CourseMove(uuid.uuid4().hex, course, code, shared=False))
    return in_step


def _exchange(records: Records, central: Central) -> bool:
    theirs = [CourseMove(*row) for row in central.execute(_MOVES)]
    there = {course for (course,) in central.execute("SELECT id FROM courses")}
    known, logged = {move.id for move in course_moves(records)}, {move.id for move in theirs}
    has_synced = bool(records.value("SELECT succeeded_at FROM sync_targets WHERE name = ?", [NAME]))

    def unsent() -> list[CourseMove]:
        return [move for move in course_moves(records) if move.shared and move.id not in logged]

    in_step = True
    for move in (each for each in theirs if each.id not in known):
        rival = next((each for each in unsent() if each.old_code == move.old_code), None)
        # A course that was made here, under a code that has been freed or used again, is another.
        made_here = not has_synced or is_unsent(records, move.old_code)
        if rival or (made_here and (move.old_code in there or not move.new_code)):
            note_move(records, move)
        else:
            _follow(records, move)
            in_step &= bool(move.new_code) or move.old_code not in _codes(records)
        if rival and move.new_code:  # the last to sync wins
            note_move(records, rival._replace(old_code=move.new_code))
        elif rival:
            in_step &= rival.new_code is None
    for move in unsent():
        # What a door deletes before its first sync is its own, whatever the centre has.
        sendable = has_synced or move.new_code
        if not (sendable and value(central, "SELECT move_course(%s, %s, %s)", move[:3])):
            note_move(records, move._replace(shared=False))
            in_step &= not sendable
    return in_step


def _follow(records: Records, move: CourseMove) -> None:
    with records.writing():
        was_here = move.old_code in _codes(records)
        make_move(records, move)
        if was_here and move.old_code not in _codes(records):
            done = "renamed a course" if move.new_code else "deleted a course"
            detail = change(move.old_code, move.new_code)
            audit(records, System.ANOTHER_DOOR, done, move.new_code or move.old_code, detail=detail)


def _codes(records: Records) -> set[str]:
    return {course.id for course in list_courses(records)}
