"""Everything that is held on one student."""

import re
from dataclasses import asdict
from typing import Any

from rollmark.messages import Message
from rollmark.records.courses import get_student
from rollmark.records.database import Records
from rollmark.records.leave import reason_for, student_leave
from rollmark.records.times import iso_utc
from rollmark.records.ways_in import way_in

_HELD = {
    "courses": """SELECT course, nullif(joined_at, 0) AS joined_at, left_at
        FROM memberships WHERE student = ?""",
    "given_name": "SELECT given FROM given_names WHERE student = ?",
    "groups": "SELECT course, group_name FROM group_members WHERE student = ?",
    "consents": """SELECT purpose, given, notice_version, guardian, who, at
        FROM consents WHERE student = ? ORDER BY n""",
    "templates": """SELECT kind, model, enrolled_at, length(sealed) AS encrypted_bytes
        FROM templates WHERE student = ?""",
    "erasures": "SELECT kind, reason, who, at FROM erasures WHERE student = ?",
    "marks": """SELECT l.course, l.starts_at, m.status, m.method, m.confidence, m.who, m.reason,
        m.at, m.door, m.clock_trusted FROM marks m JOIN lectures l ON l.id = m.lecture
        WHERE m.student = ? ORDER BY m.n""",
    "failed_tries": "SELECT at, cause, signature_llr FROM failed_tries WHERE student = ?",
    "awaiting_review": """SELECT at, cause, confidence, sealed_face IS NOT NULL AS face_picture,
        sealed_signature IS NOT NULL AS signature_picture FROM reviews WHERE student = ?""",
    "enrolments_awaiting_a_lecturer": """SELECT at, length(sealed) AS encrypted_bytes
        FROM waiting_enrolments WHERE student = ?""",
    "awaiting_the_time": "SELECT method, shown_at FROM held_attempts WHERE student = ?",
    "sheet_signatures": """SELECT at, erase_at, length(sealed) AS encrypted_bytes
        FROM sheet_signatures WHERE student = ?""",
    "sheet_reviews_of_their_courses": """SELECT course, at FROM sheet_reviews
        WHERE course IN (SELECT course FROM memberships WHERE student = ?)""",
    "exam_scripts": """SELECT course, exam, at, problem, length(sealed) AS encrypted_bytes
        FROM exam_scripts WHERE student = ?""",
    "replaced_handwriting": """SELECT model, length(sealed) AS encrypted_bytes
        FROM exam_references WHERE student = ?""",
    "choices": "SELECT way, nullif(at, 0) AS at FROM choices WHERE student = ? ORDER BY at",
    "extension": "SELECT until AS ends_at FROM extensions WHERE student = ?",
    "twins": "SELECT twin FROM twins WHERE student = ?",
    "former_cards": "SELECT count(*) AS cards FROM former_cards WHERE student = ? GROUP BY student",
    "links_to_their_record": """SELECT iif(revokes, 'revoked', 'issued') AS event, at
        FROM student_links WHERE student = ? ORDER BY generation, revokes, at""",
    "audit": "SELECT at, who, action, detail FROM audit WHERE student = ? ORDER BY n",
}
_OFFICE_ONLY = {
    "tags": "SELECT name, value FROM tags WHERE student = ? AND value != '' ORDER BY name",
    "thresholds_crossed": "SELECT crossed_on FROM noted_crossings WHERE student = ? ORDER BY 1",
}
_OF_THE_OFFICE = re.compile("tags|threshold")  # in an audit entry's action


def everything_held(records: Records, student: str, *, for_office: bool = True) -> dict[str, Any]:
    """Ready for JSON. Templates are listed but not copied: biometrics stay on the device.

    Only the office's copy has what lecturers may not see: tags, and the reasons for leave.
    """
    held: dict[str, Any] = {
        "student": asdict(get_student(records, student)),
        "way_in": asdict(way_in(records, student)),
    }
    for name, sql in (_HELD | _OFFICE_ONLY if for_office else _HELD).items():
        held[name] = [
            {column: _readable(column, value) for column, value in dict(row).items()}
            for row in records.rows(sql, [student])
        ]
    held["leave"] = [
        {"course": each.course, "from": each.days.iso[0], "until": each.days.iso[1]}
        | {"who": each.who, "at": iso_utc(each.at)}
        | ({"reason": reason_for(records, each.id)} if for_office else {})
        for each in student_leave(records, student)
    ]
    if not for_office:
        held["audit"] = [e for e in held["audit"] if not _OF_THE_OFFICE.search(e["action"])]
        held["withheld"] = "Any tags and reasons for leave. An administrator's copy has them."
    return held


def _readable(column: str, value: Any) -> Any:
    if column == "cause":
        return str(Message.from_json(value))
    return iso_utc(value) if value and f"_{column}".endswith("_at") else value
