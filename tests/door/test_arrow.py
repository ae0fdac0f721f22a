"""The arrow is shown only when the other evidence is not enough."""

import pytest

from rollmark.simulation.scenes import Picture
from tests.door.classroom import AMIR, BEN, set_door

STRONG, ENOUGH = 8, 2.8


@pytest.fixture
def arrows(doorway, monkeypatch):
    """Every arrow that the screen has shown."""
    shown, step = set(), doorway.step

    def watched():
        step()
        shown.update(filter(None, [doorway.kiosk.screen.cue]))

    monkeypatch.setattr(doorway, "step", watched)
    return shown


def glance(doorway, head):
    head.look(doorway.now_s + 0.3, pitch=14, duration_s=0.4)
    head.look(doorway.now_s + 0.9, duration_s=0.4)
    doorway.show(head, 1.6)


def sign_without_moving(doorway, person):
    doorway.pad.write(person.signature())
    while doorway.pad.coming:
        doorway.step()
    doorway.kiosk.done()
    return doorway.result(0)


@pytest.mark.parametrize(("llr", "arrow"), [(STRONG, False), (ENOUGH, True)])
def test_a_solid_head_needs_an_arrow_only_with_a_weaker_signature(
    doorway, scored, arrows, llr, arrow
):
    scored(llr)
    assert doorway.attempt(AMIR.head(), AMIR.signature()).outcome == "present"
    assert bool(arrows) == arrow


def test_a_movement_before_the_pen_is_down_counts(doorway, scored, arrows):
    scored(STRONG)
    glance(doorway, AMIR.head())
    assert sign_without_moving(doorway, AMIR).outcome == "present"
    assert not arrows


def test_a_head_that_never_moved_gets_an_arrow(doorway, scored, arrows):
    scored(STRONG)
    doorway.show(AMIR.head())
    assert sign_without_moving(doorway, AMIR).outcome == "present"
    assert arrows


def test_a_friend_who_steps_up_and_then_holds_up_a_photo_is_not_marked(doorway, scored):
    scored(STRONG)
    glance(doorway, BEN.head())
    doorway.show(Picture(AMIR.portrait(), 1, mount="cut-out"))
    assert not sign_without_moving(doorway, AMIR).marked


def test_with_no_signature_there_is_always_an_arrow(doorway, records, arrows):
    set_door(records, mode="face")
    head = AMIR.head()
    glance(doorway, head)
    assert doorway.attempt(head, None).outcome == "present"
    assert arrows
