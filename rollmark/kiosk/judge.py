"""Turns attempts into marks, failed tries and questions for the lecturer.

Any number of stations can share one judge, which hears one at a time. Tries and the signatures
behind them are in the database, by student and lecture. An attempt that is clearly a student's
always ends in a mark or in the lecturer's queue.
"""

import logging
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.readiness import readiness_of
from rollmark.errors import StorageError
from rollmark.kiosk import answers
from rollmark.kiosk.attempt import (
    CAMERA_DOWN,
    NEEDED_FOR,
    PAD_DOWN,
    Attempt,
    Claim,
    Recognised,
    Requirements,
)
from rollmark.kiosk.identify import identify_by_own_checks
from rollmark.kiosk.learning import learn_from, signature_confirms
from rollmark.kiosk.ledger import Ledger
from rollmark.kiosk.roll import Roll
from rollmark.kiosk.screen import Result
from rollmark.kiosk.spot import must_sign
from rollmark.kiosk.witnesses import same_head
from rollmark.messages import Message
from rollmark.models.fusion import Decision
from rollmark.models.liveness import LivenessCheck, Sighting
from rollmark.records.cards import looks_like_a_card
from rollmark.records.marks import Method
from rollmark.records.reviews import MAX_TRIES, show_attempts, tried_signatures
from rollmark.records.ways_in import card_holder, pin_is_right, way_in
from rollmark.settings.door import BIOMETRICS

log = logging.getLogger(__name__)

ASKED_TO_SIGN = Message("asked-to-sign")

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def _reports_storage_faults(
    ask: Callable[Concatenate["RegisterJudge", Arguments], Answer],
) -> Callable[Concatenate["RegisterJudge", Arguments], Answer | Result]:
    """Takes one question at a time, and turns a storage failure into "not recorded"."""

    @wraps(ask)
    def guarded(
        judge: "RegisterJudge", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer | Result:
        try:
            with judge.hearing:
                return ask(judge, *args, **kwargs)
        except StorageError as error:
            log.error("An attempt was not recorded: %s", error)
            judge.storage_fault = str(error)
            return answers.NOT_RECORDED

    return guarded


class RegisterJudge:
    def __init__(self, galleries: Galleries) -> None:
        self.roll = Roll()
        self.storage_fault: str | None = None
        self.hearing = threading.RLock()  # or two signatures could each be weighed as the first
        self._galleries = galleries
        self._records = galleries.records
        self._ledger = Ledger(galleries.records)
        self._at_the_arrow: dict[str, Recognised] = {}  # by attempt
        self._to_learn: list[Recognised] = []

    @_reports_storage_faults
    def claim(self, readings: Sequence[str]) -> Claim | Result:
        """`readings` are the ways to read one card or number, the likeliest first."""
        # A card reader acts as a keyboard. Text that is a student number is never taken for a card.
        for text in readings:
            typed = self.roll.find(text)
            student = typed or card_holder(self._records, text)
            if student and student in self.roll.lecture_of:
                return self._admit(student, by_card=not typed)
        return answers.NOT_ON_LIST

    @_reports_storage_faults
    def check_pin(self, claim: Claim, readings: Sequence[str]) -> Claim | Result:
        """A card, or the number typed again, is no guess at the PIN and starts afresh."""
        records, ledger = self._records, self._ledger
        if claim.student not in self.roll.lecture_of:
            return answers.LECTURE_ENDED
        right = any(pin_is_right(records, claim.student, t) for t in readings if t.isdecimal())
        if not right and any(self._is_no_pin(text, claim) for text in readings):
            return self.claim(readings)
        case, cause = self._case(claim.student), None if right else Message("wrong-pin")
        if refusal := self._out_of_tries(case, cause):
            return refusal
        return ledger.fail(case, cause, answers.NOT_THE_PIN) if cause else self._mark(case, "pin")

    @_reports_storage_faults
    def recognise(self, attempt: Attempt, needs: Requirements) -> Recognised | Result:
        ledger = self._ledger
        if not self._is_open(attempt):
            return answers.LECTURE_ENDED
        case = self._whose(attempt, needs)
        if case is None:
            return self._nobody(attempt, needs)
        if lacking := self._lacking(case, needs):
            return lacking
        attempt, decision = case.attempt, case.decision
        evidence = decision.candidate.signature if decision.candidate else None
        if attempt.may_go_on and evidence and evidence.fragment:
            return ledger.refer(case, Message("signature-unfinished"), answers.INCOMPLETE)
        if refusal := self._out_of_tries(case, decision.cause):
            return refusal
        if decision.cause:
            told = answers.REFERRED if decision.verdict == "doubtful" else answers.NO_MATCH
            return ledger.fail(
                case, decision.cause, answers.ONCE_MORE if decision.once_more else told
            )
        if not (needs.liveness and attempt.faces) or ledger.attending(case):
            return self._accept(case)
        if attempt.signature is None and self.roll.mode_of(case.student) == "spot":
            decision = replace(decision, cue_needed=False)  # a solid head is as good as a card
        case = replace(case, attempt=replace(attempt, may_go_on=False), decision=decision)
        self._at_the_arrow[attempt.id] = case
        return case

    def vouches(self, case: Recognised, witnesses: Sequence[Sighting]) -> bool:
        """Whether the head that moved is the one recognised, and not that of a photo's holder."""
        matchers, template = self._galleries.matchers, self._galleries.face(case.student)
        if template is None:
            return False
        enrolled = matchers.face.gallery([template])

        def shows_them(witness: Sighting) -> bool:
            taken_at_s = witness[0].taken_at_s
            if taken_at_s not in case.vouched:
                same = same_head(matchers, [witness], case.attempt.faces, enrolled)
                case.vouched[taken_at_s] = same
            return case.vouched[taken_at_s]

        return all(map(shows_them, witnesses))

    @_reports_storage_faults
    def conclude(self, case: Recognised, liveness: LivenessCheck, blind: bool) -> Result:
        """`blind`: the camera gave out while the head was watched."""
        ledger = self._ledger
        self._at_the_arrow.pop(case.attempt.id, None)
        if refusal := self._out_of_tries(case, liveness.reason):  # used up at another station
            return refusal
        if blind and liveness.verdict in ("pending", "undecided"):
            return self._unwatched(case)
        if liveness.verdict == "pending":
            return ledger.fail(case, Message("face-left"), answers.LOST_SIGHT)
        if reason := liveness.reason:
            cause = Message("maybe-a-picture", reason=reason)
            if liveness.verdict == "attack":
                return ledger.fail(case, cause, Result("try-again", reason))
            if not case.cue_exempt:
                return ledger.fail(case, cause, answers.REFERRED)
            # An exempt student's still head looks like a picture, so the signature must be strong.
            if not signature_confirms(case):
                return ledger.refer(case, cause)
        if not self.vouches(case, liveness.witnesses):
            return ledger.fail(case, Message("other-head-turned"), answers.NO_MATCH)
        return self._accept(case)

    @_reports_storage_faults
    def cut_short(self, attempt: Attempt, needs: Requirements, told: Result) -> Result:
        """The face was never seen, left or was replaced. It costs no try, and makes no mark."""
        if self._is_open(attempt):
            if case := self._whose(attempt, needs):
                self._ledger.refer(case, Message("cut-short"))
            elif attempt.claim:
                self._refer_by_number(attempt.claim, attempt, needs)
        return told

    @_reports_storage_faults
    def leave(self, attempts: Collection[str]) -> None:
        """The student who made these has gone, so what came to nothing is the lecturer's now."""
        for case in [self._at_the_arrow.pop(id_) for id_ in attempts if id_ in self._at_the_arrow]:
            self._unwatched(case)
        show_attempts(self._records, attempts)

    @_reports_storage_faults
    def note_busy(self, busy_s: float) -> None:
        """A station has had a queue for that long, and still has."""
        for lecture in self.roll.lectures:
            self._ledger.note_busy(lecture, busy_s)

    def learn(self) -> None:
        """Updates templates from the accepted attempts. Call it after the result is shown."""
        with self.hearing:
            while self._to_learn:
                learn_from(self._galleries, self._to_learn.pop())

    def _admit(self, student: str, *, by_card: bool) -> Claim | Result:
        mode, case = self.roll.mode_of(student), self._case(student)
        ready = readiness_of(self._records, student, mode)
        if ready.may_be_checked and ready.way:
            if mode == "spot" and by_card:
                return self._spot_check_card(case)
            # A number tells nobody whether its owner is drawn: the face comes first.
            return Claim(student, "looking" if mode in ("face", "spot") else "signing")
        # From here on neither the camera nor the pad is used.
        if not ready.way:
            return self._ledger.note_arrival(case)
        if by_card:
            return self._out_of_tries(case, None) or self._mark(case, "card")
        if ready.way_in.has_pin:
            return Claim(student, "pin")
        return self._ledger.refer(case, Message("number-without-card"))

    def _spot_check_card(self, case: Recognised) -> Claim | Result:
        if not self._must_sign(case):
            return self._mark(case, "card")
        self._ledger.refer(case, ASKED_TO_SIGN, answers.SIGN_TOO)
        return Claim(case.student, "signing", spot_check=case.attempt.id)

    def _must_sign(self, case: Recognised) -> bool:
        # One who is exempt from the arrow cannot be told from a picture without a signature.
        doubtful = bool(case.attempt.faces) and (case.cue_exempt or not case.decision.accepted)
        asked = doubtful or must_sign(self._records, case.lecture.id, case.student)
        return asked and not self._ledger.attending(case)

    def _nobody(self, attempt: Attempt, needs: Requirements) -> Result:
        """The attempt is not clearly anyone's. With a signature beside it, a face may yet be."""
        claim = attempt.claim
        modes = [self.roll.mode_of(claim.student)] if claim else self.roll.modes
        could_sign = any("signature" in BIOMETRICS[mode] for mode in modes)
        if could_sign and attempt.signature is None and PAD_DOWN not in needs.faults:
            return answers.SIGN_TOO
        if claim:
            return self._refer_by_number(claim, attempt, needs)
        return Result("ask-lecturer", needs.fault) if needs.fault else answers.NOT_RECOGNISED

    def _lacking(self, case: Recognised, needs: Requirements) -> Result | None:
        """What the student is told if this attempt is less than their lecture's check."""
        mode, offered = self.roll.mode_of(case.student), case.attempt.offers
        ready = readiness_of(self._records, case.student, mode)
        if not (ready.may_be_checked and ready.way):
            return self._ledger.refer(case, Message("not-enrolled"))
        wanted = set(BIOMETRICS[mode])
        if mode == "spot" and offered == {"face"} and not self._must_sign(case):
            wanted = offered
        if down := [fault for fault in needs.faults if NEEDED_FOR[fault] in wanted]:
            return self._ledger.refer(case, down[0])
        if wanted - offered == {"signature"}:
            return self._ledger.refer(case, ASKED_TO_SIGN, answers.SIGN_TOO)
        return self._ledger.refer(case, Message("one-check-only")) if wanted - offered else None

    def _unwatched(self, case: Recognised) -> Result:
        """The camera gave out at the arrow. That must not buy any number of guesses at it."""
        if sum(each.cause == CAMERA_DOWN for each in self._ledger.waiting(case)) >= MAX_TRIES:
            return self._ledger.fail(case, CAMERA_DOWN, answers.REFERRED)
        return self._ledger.refer(case, CAMERA_DOWN)

    def _is_no_pin(self, text: str, claim: Claim) -> bool:
        again = self.roll.find(text) == claim.student
        return again or looks_like_a_card(text) or card_holder(self._records, text) is not None

    def _is_open(self, attempt: Attempt) -> bool:
        expected = self.roll.lecture_of
        return attempt.claim.student in expected if attempt.claim else bool(expected)

    def _whose(self, attempt: Attempt, needs: Requirements) -> Recognised | None:
        """The student whom it is clearly aimed at. A number alone does not say: whoever typed it
        may have left, and the next person signed."""
        if claim := attempt.claim:
            decision = self._identify([claim.student], attempt)
            evidence = decision.candidate.signature if decision.candidate else None
            if decision.claimed or (evidence and evidence.identity_llr >= 0):
                return self._case(claim.student, attempt, decision)
            if needs.require_id:
                return None
        decision = self._identify(self.roll.lecture_of, attempt)
        student = decision.student if decision.claimed else None
        return self._case(student, attempt, decision) if student else None

    def _identify(self, students: Collection[str], attempt: Attempt) -> Decision:
        def earlier(student: str) -> list[float]:
            lecture = self.roll.lecture_of[student].id
            tried = tried_signatures(self._records, lecture, student, besides=attempt.id)
            # Past the last try, the lecturer is told how this signature does by itself.
            return [llr for llr in tried if llr is not None] if len(tried) < MAX_TRIES else []

        modes = {student: self.roll.mode_of(student) for student in students}
        return identify_by_own_checks(self._galleries, modes, attempt, earlier)

    def _refer_by_number(self, claim: Claim, attempt: Attempt, needs: Requirements) -> Result:
        """With no picture, since it may be of someone who has agreed to nothing."""
        case = self._case(claim.student, Attempt(id=attempt.id, may_go_on=attempt.may_go_on))
        if needs.fault:
            return self._ledger.refer(case, needs.fault)
        return self._ledger.refer(case, Message("number-then-no-match"), answers.NO_MATCH)

    def _case(
        self, student: str, attempt: Attempt | None = None, decision: Decision | None = None
    ) -> Recognised:
        lecture = self.roll.lecture_of[student]
        exempt = way_in(self._records, student).cue_exempt
        used = (attempt or Attempt()).only(BIOMETRICS[self.roll.mode_of(student)])
        return Recognised(student, lecture, used, decision or Decision(), exempt)

    def _out_of_tries(self, case: Recognised, cause: Message | None) -> Result | None:
        """A friend may have used them up, so this attempt is queued with how it did."""
        # Or a friend at each station would have an arrow each, before any had failed.
        elsewhere = [each for each in self._at_the_arrow.values() if each.student == case.student]
        if not self._ledger.out_of_tries(case, undecided=len(elsewhere)):
            return None
        found = Message("after-tries", found=cause or Message("this-one-matched"))
        return self._ledger.refer(case, found, answers.NO_TRIES_LEFT)

    def _accept(self, case: Recognised) -> Result:
        result = self._mark(case, _method(case.attempt))
        if result.outcome in ("present", "late"):
            self._to_learn.append(case)
        return result

    def _mark(self, case: Recognised, method: Method) -> Result:
        result = self._ledger.mark(case, method)
        if result.outcome in ("present", "late"):
            self.storage_fault = None
        return result


def _method(attempt: Attempt) -> Method:
    if attempt.signature is None:
        return "face"
    return "face and signature" if attempt.faces else "signature"
