"""Nobody has both a PIN and a template, at any door: the student's latest choice stands.

A PIN beside a template would be a way to let a friend sign in.
"""

from collections.abc import Collection, Iterable

from rollmark.enrollment.withdrawals import hear, with_dependents
from rollmark.records.audit import audit
from rollmark.records.choices import Choice, ever_chose_a_pin, standing_choices
from rollmark.records.consents import Purpose, Withdrawal, answers
from rollmark.records.database import Records
from rollmark.records.ways_in import end_part, way_in, without_biometrics

AT_THE_DOOR: tuple[Purpose, ...] = ("face", "signature")


def chose_a_pin(records: Records, students: Collection[str]) -> set[str]:
    """Those of these students who have a PIN here or at another door."""
    choices = standing_choices(records, students)
    anywhere = {student for student, made in choices.items() if made[-1].way == "pin"}
    return anywhere | (without_biometrics(records) & set(students))


def declined(records: Records, students: Collection[str]) -> dict[str, set[Purpose]]:
    """The uses that only each student's own new consent can start: withdrawn, or refused."""
    said, pins = answers(records, students), chose_a_pin(records, students)
    refused = dict.fromkeys(with_dependents(AT_THE_DOOR), False)
    merged = {s: (refused if s in pins else {}) | said[s] for s in students}
    return {s: {use for use, given in uses.items() if not given} for s, uses in merged.items()}


def withdraw_for(records: Records, choice: Choice, uses: Iterable[Purpose], *, who: str) -> int:
    """Ends the consents that a PIN rules out, under ids that every door arrives at."""
    return sum(
        hear(records, Withdrawal(f"{choice.id}-{use}", choice.student, use), who=who)
        for use in sorted(with_dependents(list(uses)))
    )


def enrolled_ways(choices: Iterable[Choice]) -> set[Purpose]:
    return {use for use in AT_THE_DOOR for choice in choices if choice.way == use}


def settle_choices(
    records: Records, *, who: str, besides: Collection[str] = (), only: Iterable[str] | None = None
) -> int:
    """After hearing of choices or PINs from elsewhere. Returns how many templates that erased."""
    erased, uses_biometrics = 0, records.settings.door.mode != "none"
    with records.writing():
        students = set(ever_chose_a_pin(records) if only is None else only) - set(besides)
        for student, choices in standing_choices(records, students).items():
            latest = [each for each in choices if each.way != "undecided"][-1:]
            if not (ways := enrolled_ways(choices)):
                continue
            if latest[0].way == "pin":
                erased += withdraw_for(records, latest[0], ways, who=who)
            # Where the door uses no biometrics, a PIN is the only way in.
            elif uses_biometrics and way_in(records, student).without_biometrics:
                end_part(records, student, "pin")
                audit(records, who, "ended a PIN, as the student has enrolled", student=student)
    return erased
