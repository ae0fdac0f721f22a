import pytest

from rollmark.samples import Frame
from tests.face.pictures import ENGINE, PEOPLE, is_at, scene

ADA, BEN = PEOPLE[0][5], PEOPLE[1][5]


def follow(frames, busy=True, every_s=0.1):
    tracker = ENGINE.tracker()
    return [tracker.update(Frame(bgr, n * every_s), busy) for n, bgr in enumerate(frames)]


@pytest.mark.parametrize("busy", [False, True])
def test_a_moving_face_keeps_its_track(busy):
    places = range(200, 400, 14)
    seen = follow([scene((ADA, x, 240, 2.2)) for x in places], busy)
    assert {track.id for (track,) in seen} == {1}
    assert all(is_at(track.box, x, 250) for (track,), x in zip(seen, places, strict=True))


def test_a_turning_head_keeps_its_track():
    seen = follow([scene((photo, 320, 240, 2.2)) for photo in PEOPLE[0][:6]])
    assert {track.id for (track,) in seen} == {1}


def test_another_face_in_the_same_place_is_another_track():
    seen = follow([scene((ADA, 320, 240, 2.2))] * 3 + [scene((BEN, 320, 240, 2.2))])
    assert seen[2][0].id not in [track.id for track in seen[3]]
    assert len(seen[3]) == 1


def test_a_face_that_leaves_is_dropped_at_once():
    assert follow([scene((ADA, 320, 240, 2.2)), scene()])[1] == []


def test_after_a_gap_in_the_frames_anyone_could_be_there():
    (first,), (second,) = follow([scene((ADA, 320, 240, 2.2))] * 2, every_s=5)
    assert first.id != second.id


def test_an_idle_door_recognises_nobody(monkeypatch):
    monkeypatch.delattr(type(ENGINE), "embed")
    seen = follow([scene((face, 320, 240, 2.2)) for face in (ADA, ADA, BEN, BEN)], busy=False)
    assert [len(tracks) for tracks in seen] == [1, 1, 1, 1]


def test_the_nearest_of_two_comes_first():
    (tracks,) = follow([scene((BEN, 130, 200, 1.5), (ADA, 420, 240, 2.6))])
    assert [track.box[0] > 250 for track in tracks] == [True, False]
