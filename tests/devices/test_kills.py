from tests.devices.kills import FAILURES, kill_repeatedly


def test_a_killed_door_keeps_all_that_it_showed_as_done_once_and_whole():
    tallies = kill_repeatedly(cards=15, biometrics=3, enrolment=4, migration=8)
    for work, tally in tallies.items():
        assert {name: tally[name] for name in FAILURES} == dict.fromkeys(FAILURES, 0), work
        assert tally["shown_as_done"]
    assert sum(tally["inside_a_write"] for tally in tallies.values())
