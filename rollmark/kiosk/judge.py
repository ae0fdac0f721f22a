"""Turns attempts into marks, failed tries and questions for the lecturer."""

import logging
from collections import deque
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import cv2

from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.readiness import readiness_of
from rollmark.errors import StorageError
from rollmark.kiosk.attempt import Attempt, Claim, Recognised, Requirements
from rollmark.kiosk.identify import identify
from rollmark.kiosk.roll import Roll
from rollmark.kiosk.screen import Result
from rollmark.messages import Message
from rollmark.models.fusion import Decision
from rollmark.models.liveness import LivenessCheck
from rollmark.records.consents import consented
from rollmark.records.courses import get_student
from rollmark.records.held_attempts import hold, hold_failure
from rollmark.records.marks import Method, arrival_status, current_mark, record_attendance
from rollmark.records.reviews import MAX_TRIES, ask_lecturer, count_failure, failed_tries
from rollmark.records.ways_in import card_holder, pin_is_right, way_in

log = logging.getLogger(__name__)

NOT_RECORDED = Result("ask-lecturer", Message("not-recorded"))
NO_MATCH = Message("no-match")
TOO_MANY = Result("ask-lecturer", Message("no-tries-left"))
REFERRED = Result("ask-lecturer", Message("referred"))
GUESSES, GUESS_WINDOW_S = 10, 60  # unknown cards and numbers
UNRECOGNISED_WINDOW_S = 45
# A template follows only attempts that the other factor confirmed by a wide margin.
CONFIRMING_SIGNATURE_LLR = 3.0
# A turned head scores lower than a straight one, but nowhere near as low as someone else's.
WITNESS_LLR = -4.0

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def _reports_storage_faults(
    ask: Callable[Concatenate["RegisterJudge", Arguments], Answer],
) -> Callable[Concatenate["RegisterJudge", Arguments], Answer | Result]:
    """Turns a storage failure into the result "not recorded"."""

    @wraps(ask)
    def guarded(
        judge: "RegisterJudge", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer | Result:
        try:
            return ask(judge, *args, **kwargs)
        except StorageError as error:
            log.error("An attempt was not recorded: %s", error)
            judge.storage_fault = str(error)
            return NOT_RECORDED

    return guarded


class RegisterJudge:
    def __init__(self, galleries: Galleries) -> None:
        self.roll = Roll()
        self.storage_fault: str | None = None
        self._galleries = galleries
        self._records = galleries.records
        self._guesses: deque[float] = deque(maxlen=GUESSES)
        self._unrecognised: deque[float] = deque(maxlen=MAX_TRIES)
        self._to_learn: list[Recognised] = []

    @_reports_storage_faults
    def claim(self, text: str) -> Claim | Result:
        if self._lately(self._guesses, GUESS_WINDOW_S):
            return Result("try-again", Message("too-many-guesses"))
        # A card reader acts as a keyboard. Text that is a student number is never taken for a card.
        typed = self.roll.find(text)
        student = typed or card_holder(self._records, text)
        if student is None or student not in self.roll.lecture_of:
            self._guesses.append(self._records.clock.stamp().monotonic_s)
            return Result("try-again", Message("not-on-list"))
        ready = readiness_of(self._records, student)
        if ready.may_be_checked:
            return Claim(student)
        # From here on neither the camera nor the pad is used.
        case = self._case(student)
        if not typed:
            return self._out_of_tries(case) or self._mark(case, "card")
        if ready.way_in.has_pin:
            return Claim(student, by_pin=True)
        if ready.way_in.has_card:
            return self._refer(case, Message("number-without-card"))
        return self._refer(case, Message("no-card-or-pin"))

    @_reports_storage_faults
    def check_pin(self, claim: Claim, pin: str) -> Result:
        if claim.student not in self.roll.lecture_of:
            return Result("ask-lecturer", Message("lecture-ended"))
        case = self._case(claim.student)
        if refusal := self._out_of_tries(case):
            return refusal
        if pin_is_right(self._records, claim.student, pin):
            return self._mark(case, "pin")
        return self._fail(case, Message("wrong-pin"), Message("not-the-pin"))

    @_reports_storage_faults
    def recognise(self, attempt: Attempt, needs: Requirements) -> Recognised | Result:
        claimed = attempt.claim.student if attempt.claim else None
        expected = self.roll.lecture_of
        if not expected or (claimed and claimed not in expected):
            return Result("ask-lecturer", Message("lecture-ended"))
        among = [claimed] if claimed else expected
        decision = identify(self._galleries, among, attempt.faces, attempt.signature)
        student = claimed or (decision.student if decision.claimed else None)
        if student is None:
            self._unrecognised.append(self._records.clock.stamp().monotonic_s)
            if needs.fault or self._lately(self._unrecognised, UNRECOGNISED_WINDOW_S):
                self._unrecognised.clear()
                return Result("ask-lecturer", needs.fault or NO_MATCH)
            return Result("try-again", NO_MATCH)
        self._unrecognised.clear()
        case = self._case(student, attempt, decision)
        if refusal := self._out_of_tries(case):
            return refusal
        ready = readiness_of(self._records, student)
        if not (decision.candidate and ready.may_be_checked and ready.way):
            return self._refer(case, Message("not-enrolled"))
        if _method(attempt) != _METHODS.get(self._records.settings.door.mode):
            return self._refer(case, needs.fault or Message("one-check-only"))
        if decision.cause:
            return self._fail(case, decision.cause, NO_MATCH, refer=decision.verdict == "doubtful")
        if needs.liveness and not self._attending(case):
            return case
        return self._accept(case)

    @_reports_storage_faults
    def conclude(self, recognised: Recognised, liveness: LivenessCheck) -> Result:
        if liveness.verdict == "pending":
            return self._fail(recognised, Message("face-left"), Message("lost-sight"))
        if reason := liveness.reason:
            if liveness.verdict == "attack":
                return self._fail(recognised, reason, reason)
            cause = Message("maybe-a-picture", reason=reason)
            if not recognised.cue_exempt:
                return self._fail(recognised, cause, reason, refer=True)
            # An exempt student's still head looks like a picture, so the signature must be strong.
            if not _signature_confirms(recognised):
                self._refer(recognised, cause)
                return REFERRED
        if not self._same_head(recognised, liveness):
            return self._fail(recognised, Message("other-head-turned"), NO_MATCH)
        return self._accept(recognised)

    def learn(self) -> None:
        """Updates templates from the accepted attempts. Call it after the result is shown."""
        while self._to_learn:
            self._refresh(self._to_learn.pop())

    def _refresh(self, case: Recognised) -> None:
        matchers, attempt = self._galleries.matchers, case.attempt
        evidence = case.decision.candidate.signature if case.decision.candidate else None
        if (probe := attempt.signature) is not None and evidence is not None:
            self._galleries.refresh_signature(
                case.student, lambda old: matchers.signature.refreshed(old, probe, evidence)
            )
        # Where nobody signs, a face is learnt only to carry its template over to a new model.
        confirmed = _signature_confirms(case) if probe else self._rebuilding_face(case.student)
        if attempt.faces and confirmed:
            self._galleries.refresh_face(
                case.student, lambda old: matchers.face.refreshed(old, attempt.faces)
            )

    def _rebuilding_face(self, student: str) -> bool:
        return readiness_of(self._records, student).templates.get("face") == "being rebuilt"

    def _case(
        self, student: str, attempt: Attempt | None = None, decision: Decision | None = None
    ) -> Recognised:
        lecture = self.roll.lecture_of[student]
        exempt = way_in(self._records, student).cue_exempt
        return Recognised(student, lecture, attempt or Attempt(), decision or Decision(), exempt)

    def _same_head(self, case: Recognised, liveness: LivenessCheck) -> bool:
        """Whether the head that turned is the one recognised, and not that of a photo's holder."""
        matchers = self._galleries.matchers
        engine, template = matchers.face, self._galleries.face(case.student)
        if template is None:
            return False
        enrolled = engine.gallery([template])
        witnesses = (
            engine.embed(frame.bgr, engine.landmarks(frame.bgr, box))
            for frame, box in liveness.witnesses
        )
        return all(
            matchers.same_person(witness, case.attempt.faces)
            and engine.scores([witness], enrolled)[0] >= WITNESS_LLR
            for witness in witnesses
        )

    def _accept(self, case: Recognised) -> Result:
        result = self._mark(case, _method(case.attempt))
        if result.outcome in ("present", "late"):
            self._to_learn.append(case)
        return result

    def _mark(self, case: Recognised, method: Method) -> Result:
        records, lecture, student = self._records, case.lecture, case.student
        name = get_student(records, student).first_name
        status = arrival_status(records, lecture, records.now())
        confidence = case.decision.confidence if case.decision.candidate else None
        if not records.clock.stamp().trusted:
            if hold(records, lecture.id, student, method, confidence=confidence):
                self.storage_fault = None
                return Result("present", Message("held-for-time"), name)
            return Result("already-marked", first_name=name)
        if record_attendance(records, lecture.id, student, status, method, confidence=confidence):
            self.storage_fault = None
            return Result(status, first_name=name)
        if self._attending(case):
            return Result("already-marked", first_name=name)
        return self._refer(case, Message("already-corrected"))

    def _attending(self, case: Recognised) -> bool:
        if not self._records.clock.stamp().trusted:  # the mark may be yesterday's
            return False
        mark = current_mark(self._records, case.lecture.id, case.student)
        return mark is not None and mark.status in ("present", "late")

    def _out_of_tries(self, case: Recognised) -> Result | None:
        spent = failed_tries(self._records, case.lecture.id, case.student) >= MAX_TRIES
        return TOO_MANY if spent and not self._attending(case) else None

    def _fail(self, case: Recognised, cause: Message, told: Message, refer: bool = False) -> Result:
        """`cause` is for the lecturer. The student is not `told` which factor fell short."""
        with self._records.writing():
            if self._attending(case):
                return Result("try-again", told)
            failures = count_failure(self._records, case.lecture.id, case.student, cause)
            hold_failure(self._records, case.lecture.id, case.student)
            if failures >= MAX_TRIES:
                self._refer(case, Message("tries-failed", last=cause))
                return TOO_MANY
            if refer:
                self._refer(case, cause)
                return REFERRED
        return Result("try-again", told)

    def _refer(self, case: Recognised, cause: Message) -> Result:
        """The lecturer gets a picture only of what the student has agreed to."""
        with self._records.writing():
            if self._attending(case):
                return Result("ask-lecturer", cause)
            agreed = consented(self._records, case.student)
            signature, png = case.attempt.signature, None
            if signature is not None and "signature" in agreed:
                png = cv2.imencode(".png", signature.picture())[1].tobytes()
            ask_lecturer(
                self._records,
                case.lecture.id,
                case.student,
                cause,
                confidence=case.decision.confidence if case.decision.candidate else None,
                face_jpeg=case.attempt.face_jpeg if "face" in agreed else None,
                signature_png=png,
            )
            hold_failure(self._records, case.lecture.id, case.student)
        return Result("ask-lecturer", cause)

    def _lately(self, times: deque[float], window_s: float) -> bool:
        """Whether the queue has filled within the window."""
        now_s = self._records.clock.stamp().monotonic_s
        return len(times) == times.maxlen and now_s - times[0] < window_s


_METHODS: dict[str, Method] = {
    "both": "face and signature",
    "face": "face",
    "signature": "signature",
}


def _signature_confirms(case: Recognised) -> bool:
    evidence = case.decision.candidate.signature if case.decision.candidate else None
    return evidence is not None and evidence.llr >= CONFIRMING_SIGNATURE_LLR


def _method(attempt: Attempt) -> Method:
    if attempt.signature is None:
        return "face"
    return "face and signature" if attempt.faces else "signature"
