"""Whether a student can check in at this door, and how.

The door, the pages, the commands, the doctor and sync all ask here. It loads no model.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, get_args

from rollmark.enrollment.choices import declined
from rollmark.enrollment.face_models import find_face_model
from rollmark.errors import RollmarkError
from rollmark.models import versions
from rollmark.records.consents import Purpose, answers
from rollmark.records.database import Records
from rollmark.records.templates import Kind, lapsed_templates, stored_templates
from rollmark.records.ways_in import WayIn, ways_of
from rollmark.settings import Settings
from rollmark.settings.door import BIOMETRICS, Mode

State = Literal["current", "being rebuilt", "must enrol again"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, slots=True)
class Readiness:
    needed: tuple[Kind, ...]  # by the check
    agreed: set[Purpose]
    declined: bool  # a biometric of the site's, by withdrawing or by choosing a card or PIN
    templates: dict[Kind, State]
    way_in: WayIn

    @property
    def usable(self) -> set[Kind]:
        return {kind for kind, state in self.templates.items() if state != "must enrol again"}

    @property
    def may_be_checked(self) -> bool:
        """Whether the door uses biometrics, and they have agreed to all that it would take."""
        chose_pin = self.way_in.without_biometrics
        return bool(self.needed) and self.agreed >= set(self.needed) and not chose_pin

    @property
    def card_is_enough(self) -> bool:
        """Only for one who has said no. Otherwise not enrolling would be a way to lend a card."""
        return self.way_in.without_biometrics or self.declined or not self.needed

    @property
    def way(self) -> str | None:
        """In words. With none, a student says that they are here, for the lecturer to confirm."""
        if self.may_be_checked:
            return " and ".join(self.needed) if self.usable >= set(self.needed) else None
        held = ["card"] * self.way_in.has_card + ["PIN"] * self.way_in.has_pin
        return " or ".join(held) if held and self.card_is_enough else None

    @property
    def state(self) -> State | None:
        """That of the worst template that the door needs, if there is any."""
        states = [self.templates[kind] for kind in self.needed if kind in self.templates]
        return max(states, key=get_args(State).index, default=None)

    @property
    def obstacle(self) -> str | None:
        """Why they cannot check in, in a few words."""
        lacking = [kind for kind in self.needed if kind not in self.usable]
        if self.way:
            return None
        if self.way_in.without_biometrics or not lacking:
            return "no card or PIN"
        if self.state == "must enrol again":
            return self.state
        return "not enrolled" if len(lacking) == len(self.needed) else f"no {lacking[0]} enrolled"

    @property
    def summary(self) -> str:
        if not self.way:
            return f"none ({self.obstacle})"
        rebuilding = self.may_be_checked and self.state == "being rebuilt"
        return f"{self.way} ({self.state})" if rebuilding else self.way


def current_model(settings: Settings, kind: Kind) -> str | None:
    """None while its files cannot be found, which the doctor reports."""
    with suppress(RollmarkError, OSError):
        if kind == "face":
            return versions.face_model(settings.face.embedder)
        return versions.signature_model() if kind == "signature" else versions.handwriting_model()
    return None


def model_state(settings: Settings, kind: Kind, model: str, layout: int = 1) -> State:
    """Of a template by that model, in that layout of `versions.FORMATS`."""
    if layout > versions.FORMATS[kind]:
        return "must enrol again"
    if model == current_model(settings, kind):
        return "current"
    # Signatures and handwriting keep their ink, which any weights can read.
    at_hand = find_face_model(settings, model) if kind == "face" else model.startswith(kind)
    return "being rebuilt" if at_hand else "must enrol again"


def template_states(
    records: Records, kind: Kind, students: Collection[str] | None = None
) -> dict[str, State]:
    """Of those of these students who have such a template; by default, of everyone who has."""
    stored = stored_templates(records, kind, students)
    states = {m: model_state(records.settings, kind, m) for m in {t.model for t in stored.values()}}
    return {student: states[template.model] for student, template in stored.items()}


def readiness(
    records: Records, students: Collection[str], mode: Mode | None = None
) -> dict[str, Readiness]:
    """For a check in that mode; by default, in the site's."""
    site_mode = records.settings.door.mode
    needed = BIOMETRICS[mode or site_mode]
    said, ways = answers(records, students), ways_of(records, students)
    agreed = {s: {use for use, given in said[s].items() if given} for s in students}
    refusals = declined(records, students)
    refused = {s: not refusals[s].isdisjoint(BIOMETRICS[site_mode]) for s in students}
    found = {s: Readiness(needed, agreed[s], refused[s], {}, ways[s]) for s in students}
    for student, kind in lapsed_templates(records, students):
        if kind in found[student].agreed:
            found[student].templates[kind] = "must enrol again"
    for kind in KINDS:
        for student, state in template_states(records, kind, students).items():
            found[student].templates[kind] = state
    return found


def readiness_of(records: Records, student: str, mode: Mode | None = None) -> Readiness:
    return readiness(records, [student], mode)[student]
