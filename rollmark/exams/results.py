"""Weighs an exam's scripts, against their references and each other, and ranks them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.exams.class_hand import class_engine
from rollmark.exams.references import open_references, remeasured, replaced_reference
from rollmark.exams.scripts import Script
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.handwriting.habits import Habits
from rollmark.models.handwriting.hand import Hand
from rollmark.models.handwriting.weighing import SAME_LLR, Answer, Evidence
from rollmark.models.odds import comparison_confidence
from rollmark.records.consents import answers
from rollmark.records.courses import Student, get_student, list_students
from rollmark.records.database import Records
from rollmark.records.exams import Exam, StoredScript, open_scripts
from rollmark.records.templates import stored_templates

ONE_HAND_LLR = float(np.log(1000))  # a class has thousands of pairs, so the bar is high
MOST_PARTNERS = 5
MISSING = "The script is missing: none has been checked for this student."
ERASED = "The script is missing, or was erased when the student withdrew consent."
NO_LONGER = "The handwriting that it was checked against is no longer kept."
REPLACED = (
    "The student's handwriting has been enrolled again since. This is against the earlier one."
)
REMEASURED = "New weights have weighed it again from an excerpt. Check its files again for more."
DOUBTED = "Against the handwriting that was enrolled before, it seemed to be by a different writer."


@dataclass(frozen=True, slots=True)
class Partner:
    """Another script that seems to be in the same hand."""

    student: Student
    llr: float


@dataclass(frozen=True, slots=True)
class Compared:
    script: Script
    reference: Habits
    evidence: Evidence  # for the pages in the other hand, where the hand changes


@dataclass(frozen=True, slots=True)
class ScriptResult:
    student: Student
    compared: Compared | None
    problem: str = ""  # why it was not compared
    partners: list[Partner] = field(default_factory=list)
    checked_at: float = 0
    missing: bool = False  # the student is in the course, and has no script

    @property
    def answer(self) -> Answer | None:
        if not self.compared:
            return None
        answer = self.compared.evidence.answer
        return "inconclusive" if self.compared.script.change and answer == "same writer" else answer

    @property
    def worth_a_look(self) -> bool:
        doubted = self.compared is not None and self.compared.script.doubted_before
        return doubted or bool(self.partners) or self.answer in ("different writer", "inconclusive")

    @property
    def remarks(self) -> list[str]:
        if not self.compared:
            return [self.problem]
        script, remarks = self.compared.script, []
        if change := script.change:
            pages = f"page{'s' * (len(change.pages) > 1)} {', '.join(map(str, change.pages))}"
            remarks.append(f"The hand changes: {pages} and the rest seem to be by two writers.")
        remarks += [
            f"It seems to have the same writer as the script of {p.student.name} ({p.student.id})."
            for p in self.partners
        ]
        if doubt := self.compared.evidence.doubt:
            remarks.append(str(doubt))
        return [*remarks, *[DOUBTED] * script.doubted_before, *script.notes]

    def as_json(self) -> dict[str, Any]:
        line = {"id": self.student.id, "name": self.student.name, "answer": self.answer}
        if not self.compared:
            return line | {"score": None, "error": self.problem, "missing": self.missing}
        script, evidence = self.compared.script, self.compared.evidence
        return line | {
            "score": evidence.llr,
            "confidence": comparison_confidence(evidence.llr),
            "worth_a_look": self.worth_a_look,
            "modules": {
                "signature": evidence.signature,
                "texture": evidence.texture,
                "habits": evidence.habits,
            },
            "vote": evidence.vote,
            "pages": script.pages,
            "other_hand_pages": script.change.pages if script.change else [],
            "same_hand_as": [partner.student.id for partner in self.partners],
            "remarks": self.remarks,
        }


def script_results(actor: Actor, exam: Exam) -> list[ScriptResult]:
    """The most doubtful first, then those not compared, and last the students with no script."""
    records = actor.records
    own_course(actor, exam.course)
    stored = open_scripts(records, exam)
    results = stored_results(records, class_engine(records, exam.course), stored)
    sat = {row.student for row in stored}
    missing = [each for each in list_students(records, exam.course) if each.id not in sat]
    said = answers(records, (student.id for student in missing))
    for student in missing:
        withdrew = False in (said[student.id].get(use) for use in ("handwriting", "signature"))
        results.append(ScriptResult(student, None, ERASED if withdrew else MISSING, missing=True))
    return sorted(results, key=_rank)


def stored_results(
    records: Records, engine: HandwritingEngine, stored: Sequence[StoredScript]
) -> list[ScriptResult]:
    """In the same order. Each script is weighed against the reference that it was checked with."""
    students = {row.student: get_student(records, row.student) for row in stored}
    enrolled = stored_templates(records, "handwriting", students)
    references = {s: r.hand for s, r in open_references(records, engine, students).items()}
    compared = {}
    for row in stored:
        if not (row.script and row.reference):
            continue
        script = Script.from_bytes(row.script)
        if row.model != engine.model_id:
            script = _remeasured(engine, script)
        if row.student in enrolled and enrolled[row.student].enrolment == row.reference:
            reference = references.get(row.student)
        else:
            reference = replaced_reference(records, engine, row.reference)
            script = replace(script, notes=[*script.notes, REPLACED])
        if reference:
            compared[row.student] = _compare(engine, script, reference)
    partners = same_hands(engine, compared)
    return [
        ScriptResult(
            students[row.student],
            compared.get(row.student),
            "" if row.student in compared else row.problem or NO_LONGER,
            [Partner(students[other], llr) for other, llr in partners.get(row.student, [])],
            row.at,
        )
        for row in stored
    ]


def _remeasured(engine: HandwritingEngine, script: Script) -> Script:
    change = script.change and replace(script.change, hand=remeasured(engine, script.change.hand))
    hand = remeasured(engine, script.hand)
    return replace(script, hand=hand, change=change, notes=[*script.notes, REMEASURED])


def questioned(script: Script) -> Hand:
    """The hand to judge: where it changes, only the odd pages, or the rest would outweigh them."""
    return script.change.hand if script.change else script.hand


def same_hands(
    engine: HandwritingEngine, compared: Mapping[str, Compared]
) -> dict[str, list[tuple[str, float]]]:
    """Classmates may write alike, so a pair counts only if one fits its own reference badly."""
    if len(compared) < 2:
        return {}
    students = list(compared)
    hands = [questioned(each.script) for each in compared.values()]
    alike = engine.textures(hands, hands)
    unlike_own = np.array([each.evidence.texture < SAME_LLR for each in compared.values()])
    paired = alike.usable & (alike.llrs >= ONE_HAND_LLR) & (unlike_own[:, None] | unlike_own)
    np.fill_diagonal(paired, False)
    return {
        student: [(students[n], float(llrs[n])) for n in np.argsort(-llrs) if row[n]][
            :MOST_PARTNERS
        ]
        for student, row, llrs in zip(students, paired, alike.llrs, strict=True)
        if row.any()
    }


def _compare(engine: HandwritingEngine, script: Script, reference: Hand) -> Compared:
    known = engine.habits(reference)
    signature = script.signed.llr if script.signed else None
    evidence = engine.compare(engine.habits(questioned(script)), known, signature)
    return Compared(script, known, evidence)


def _rank(result: ScriptResult) -> tuple[bool, bool, bool, float, str]:
    llr = result.compared.evidence.llr if result.compared else 0
    return result.missing, not result.compared, not result.worth_a_look, llr, result.student.id
