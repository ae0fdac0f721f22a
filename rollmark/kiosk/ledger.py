"""Writes down how an attempt ended: a mark, or else a place in the lecturer's queue."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

import cv2

from rollmark.errors import NotFoundError
from rollmark.kiosk import answers
from rollmark.kiosk.attempt import Recognised
from rollmark.kiosk.screen import Result
from rollmark.messages import Message
from rollmark.records import reviews
from rollmark.records.consents import consented
from rollmark.records.courses import get_student
from rollmark.records.database import Records
from rollmark.records.given_names import given_name
from rollmark.records.held_attempts import hold, hold_failure
from rollmark.records.lectures import Lecture
from rollmark.records.marks import Method, arrival_status, current_mark, record_attendance
from rollmark.records.queues import LONGEST_QUEUE_S, late_from, late_minute, note_queue
from rollmark.records.reviews import MAX_TRIES, SAYS_HERE, VISIT_S, Review

QUEUE_AHEAD_S = 4  # a queue is written down as lasting this much longer, again and again
IN_THE_QUEUE = "On time: the door had a queue since before the late minute"


class Ledger:
    def __init__(self, records: Records) -> None:
        self._records = records

    def attending(self, case: Recognised) -> bool:
        if not self._records.clock.stamp().trusted:  # the mark may be yesterday's
            return False
        mark = current_mark(self._records, case.lecture.id, case.student)
        return mark is not None and mark.status in ("present", "late")

    def out_of_tries(self, case: Recognised, undecided: int = 0) -> bool:
        """`undecided` counts their other attempts that may yet fail."""
        tried = reviews.tried_signatures(
            self._records, case.lecture.id, case.student, besides=case.attempt.id
        )
        return len(tried) + undecided >= MAX_TRIES and not self.attending(case)

    def waiting(self, case: Recognised) -> list[Review]:
        return reviews.their_reviews(self._records, case.lecture.id, case.student)

    def mark(self, case: Recognised, method: Method) -> Result:
        """As of the start of this visit, so that signing once more makes nobody late."""
        records, lecture, student = self._records, case.lecture, case.student
        name, sure = given_name(records, get_student(records, student)), _confidence(case)
        with records.writing():
            now, waiting = records.now(), self.waiting(case)
            this_visit = [each for each in waiting if 0 <= now - each.at < VISIT_S]
            reviews.give_try_back(records, student, case.attempt.id)
            if not records.clock.stamp().trusted:
                for review in this_visit:
                    reviews.delete_review(records, review.id)
                if hold(records, lecture.id, student, method, confidence=sure):
                    return Result("present", answers.HELD_FOR_TIME, name, served=True)
                return Result("already-marked", first_name=name)
            arrived = this_visit[0].at if this_visit else now
            status = arrival_status(records, lecture, arrived)
            queued = status == "present" and arrived > late_minute(records, lecture)
            sooner = [r for r in waiting if arrival_status(records, lecture, r.at) != status]
            on_time = [(each, self._pictures(each)) for each in sooner[:1] if status == "late"]
            why = IN_THE_QUEUE if queued else ""
            if record_attendance(
                records, lecture.id, student, status, method, confidence=sure, reason=why
            ):
                for review, pictures in on_time:  # the mark has settled every waiting attempt
                    self._queue_again(review, *pictures)
                return Result(status, first_name=name, served=True)
            if self.attending(case):
                return Result("already-marked", first_name=name)
            return self.refer(case, Message("already-corrected"), answers.ALREADY_CORRECTED)

    def fail(self, case: Recognised, cause: Message, told: Result) -> Result:
        """Uses up a try, and queues the attempt in case the student makes no other."""
        evidence = case.decision.candidate.signature if case.decision.candidate else None
        with self._records.writing():
            if self.attending(case):
                return told if told.outcome == "try-again" else answers.NO_MATCH
            failures = reviews.count_failure(
                self._records,
                case.lecture.id,
                case.student,
                cause,
                case.attempt.id,
                evidence.llr if evidence else None,
            )
            if failures >= MAX_TRIES:
                return self.refer(case, Message("tries-failed", last=cause), answers.NO_TRIES_LEFT)
            return self.refer(case, cause, told)

    def refer(self, case: Recognised, cause: Message, told: Result = answers.REFERRED) -> Result:
        """It costs no try. The lecturer gets a picture only of what the student has agreed to."""
        records, attempt = self._records, case.attempt
        with records.writing():
            if self.attending(case):
                return Result("already-marked") if told == answers.REFERRED else told
            others = [each for each in self.waiting(case) if not each.id.startswith(attempt.id)]
            agreed, png = consented(records, case.student), None
            if attempt.signature is not None and "signature" in agreed:
                png = cv2.imencode(".png", attempt.signature.picture())[1].tobytes()
            reviews.ask_lecturer(
                records,
                case.lecture.id,
                case.student,
                cause,
                confidence=_confidence(case),
                face_jpeg=attempt.face_jpeg if "face" in agreed else None,
                signature_png=png,
                attempt=attempt.id,
                underway=attempt.may_go_on or told.outcome == "once-more",
            )
            hold_failure(records, case.lecture.id, case.student)
        return replace(told, served=told == answers.REFERRED and not others)

    def note_arrival(self, case: Recognised) -> Result:
        """For a student who has no way to check in. Saying it twice changes nothing."""
        records = self._records
        with records.writing():
            if records.clock.stamp().trusted:  # on a guessed time, all this may be yesterday's
                if current_mark(records, case.lecture.id, case.student):
                    return self.refer(case, Message("already-corrected"))
                if any(review.cause == SAYS_HERE for review in self.waiting(case)):
                    return answers.REFERRED
            return self.refer(case, SAYS_HERE)

    def note_busy(self, lecture: Lecture, busy_s: float) -> None:
        """A station has been busy that long. If since before the late minute, nobody is late."""
        records = self._records
        stamp, minute = records.clock.stamp(), late_minute(records, lecture)
        until = min(stamp.at + QUEUE_AHEAD_S, minute + LONGEST_QUEUE_S)
        counts = stamp.trusted and stamp.at - busy_s < minute
        if counts and until - late_from(records, lecture) > QUEUE_AHEAD_S / 2:
            note_queue(records, lecture.id, until)

    def _pictures(self, review: Review) -> tuple[bytes | None, bytes | None]:
        def picture(kind: Literal["face", "signature"]) -> bytes | None:
            with suppress(NotFoundError):
                return reviews.review_picture(self._records, review.id, kind)
            return None

        return picture("face"), picture("signature")

    def _queue_again(self, review: Review, face: bytes | None, signature: bytes | None) -> None:
        """It may have been a friend's, so a person decides whether the student was on time."""
        reviews.ask_lecturer(
            self._records,
            review.lecture,
            review.student,
            Message("tried-on-time", cause=review.cause),
            confidence=review.confidence,
            face_jpeg=face,
            signature_png=signature,
            at=review.at,
        )


def _confidence(case: Recognised) -> float | None:
    return case.decision.confidence if case.decision.candidate else None
