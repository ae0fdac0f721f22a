"""Several doors share one judge, so a forger gains nothing by changing queue or using two."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from rollmark.kiosk import answers
from rollmark.kiosk.attempt import Attempt, Requirements
from rollmark.kiosk.door import GUESSES, Door
from rollmark.kiosk.judge import RegisterJudge
from rollmark.kiosk.roll import current_roll
from rollmark.records.marks import history
from rollmark.records.reviews import MAX_TRIES
from rollmark.samples import Frame
from rollmark.simulation.doorway import SimulatedPad
from tests.door.classroom import AMIR

ENOUGH = 2.8  # for a first signature, with an arrow
FRAME_S = 0.1


class Place:
    """One door, and Amir's head at it. With no `head`, no frames come."""

    def __init__(self, judge, matchers, seed, liveness):
        self.door = Door(judge, matchers, random.Random(seed))
        self.door.needs = Requirements(("both",), liveness=liveness)
        self.head, self.pad, self.tracker = AMIR.head(), SimulatedPad(), matchers.face.tracker()
        self.now_s, self.results = 1.0, []

    def step(self):
        door, self.now_s = self.door, self.now_s + FRAME_S
        self.pad.now_ms = 1000 * self.now_s
        door.pen(self.pad.points(), self.now_s)
        if self.head:
            frame = Frame(self.head.render(self.now_s, door.screen().cue), self.now_s)
            door.see(frame, self.tracker.update(frame, busy=door.busy))
        self.results += filter(None, [door.tick(self.now_s)])

    def write(self, signature, share=1.0):
        self.pad.write(signature)
        left = len(self.pad.coming) * (1 - share)
        while len(self.pad.coming) > left:
            self.step()
        self.pad.coming.clear()

    def done(self):
        self.door.done(self.now_s)
        self.step()
        return self.door.screen().phase

    def result(self):
        for _ in range(200):
            if self.results:
                return self.results.pop()
            self.step()
        raise AssertionError(self.door.screen())


@pytest.fixture
def judge(galleries, records, lecture):
    judge = RegisterJudge(galleries)
    judge.roll = current_roll(records)
    return judge


@pytest.fixture
def signed_at(judge, matchers):
    """Doors at each of which a signature for Amir has been written, and is yet to be judged."""

    def places(count, liveness=False):
        made = [Place(judge, matchers, seed, liveness) for seed in range(count)]
        for visit, place in enumerate(made):
            place.write(AMIR.signature(visit))
        return made

    return places


def test_overlapping_signatures_are_weighed_together_and_use_the_same_tries(
    signed_at, scored, register
):
    scored(-3, 4, 4, 9)
    told = [(place.done(), place.result())[1] for place in signed_at(4)]
    assert [each.outcome for each in told] == [*["once-more"] * 2, "present", "already-marked"]
    assert register()[:2] == ({AMIR.id: "present"}, {AMIR.id: 2})


def test_a_fourth_door_gives_no_fourth_try(signed_at, scored, register):
    scored(-3, -3, -3, 9)
    told = [(place.done(), place.result())[1] for place in signed_at(4)]
    assert told == [answers.ONCE_MORE] * 2 + [answers.NO_TRIES_LEFT] * 2
    assert register()[:2] == ({}, {AMIR.id: MAX_TRIES})


def test_signatures_that_arrive_at_one_instant_are_heard_in_turn(judge, matchers, scored, register):
    scored(*[0] * 5)
    faces, needs = [matchers.face.photo_sample(AMIR.portrait())], Requirements(("both",))
    attempts = [Attempt(faces, matchers.signature.sample(AMIR.signature(n))) for n in range(5)]
    with ThreadPoolExecutor(5) as pool:
        told = list(pool.map(lambda attempt: judge.recognise(attempt, needs), attempts))
    assert (told.count(answers.ONCE_MORE), register()[1]) == (2, {AMIR.id: MAX_TRIES})


def test_arrows_at_once_are_no_more_than_the_tries_and_make_one_mark(
    signed_at, scored, records, lecture
):
    scored(*[ENOUGH] * 4)
    *three, fourth = signed_at(4, liveness=True)
    assert [place.done() for place in three] == ["cue"] * 3
    assert (fourth.done(), fourth.result()) == ("result", answers.NO_TRIES_LEFT)
    outcomes = [place.result().outcome for place in three]
    assert outcomes == ["present", "already-marked", "already-marked"]
    assert len(history(records, lecture.id, AMIR.id)) == 1


def test_guesses_at_one_door_do_not_block_another(judge, matchers):
    guessed, other = (Place(judge, matchers, seed, liveness=False) for seed in range(2))
    for _ in range(GUESSES + 1):
        guessed.door.typed(["no such card"], 1)
    other.door.typed([AMIR.id], 1)
    assert guessed.door.screen().result == answers.TOO_MANY_GUESSES
    assert other.door.screen().phase == "signing"


@pytest.mark.parametrize(("share", "done"), [(0.85, False), (1, False), (1, True)])
def test_frames_that_stop_while_signing_cost_no_try(judge, matchers, scored, register, share, done):
    scored(-3, 8)
    place = Place(judge, matchers, 0, liveness=False)
    place.write(AMIR.signature(), share)
    place.head = None
    if done:
        place.now_s += 1.2
        place.done()
    assert place.result().outcome == "try-again"
    assert register() == ({}, {}, [(AMIR.id, "cut-short")])


@pytest.mark.parametrize("how", ["the frames stop", "the door is reset"])
def test_a_camera_that_vanishes_at_the_arrow_costs_no_try(signed_at, scored, register, how):
    scored(ENOUGH)
    (place,) = signed_at(1, liveness=True)
    assert place.done() == "cue"
    if how == "the frames stop":
        place.head = None
        assert place.result() == answers.REFERRED
    else:
        place.door.reset()
    assert register() == ({}, {}, [(AMIR.id, "camera-down")])
