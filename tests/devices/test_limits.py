import pytest

from rollmark.kiosk.link import FloodError
from rollmark.kiosk.station import MAX_WAITING_INPUTS
from rollmark.simulation.doorway import Doorway
from tests.devices import floods
from tests.devices.served import card


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with floods.capped_server(tmp_path_factory.mktemp("capped")) as server:
        yield server


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("path", ["/import?kind=roster", "/door/input"])
def test_an_endless_upload_is_refused_long_before_its_end(server, path, declared):
    status, sent_mb = floods.endless_upload(server, path, declared)
    assert status == 413
    assert sent_mb < floods.CAP_MB / 10


def test_an_endless_trace_is_cut_off_and_marks_nobody(server):
    assert server.send(points=floods.scribble(0, floods.POINTS_A_POST + 1)).is_client_error
    result, _ = floods.endless_trace(server)
    assert result["outcome"] == "try-again"


def test_a_flood_of_attempts_stores_three_tries_and_is_then_turned_away(server):
    assert floods.guessed_pins(server, 6) == ({"try-again": 2, "ask-lecturer": 4}, 3)
    assert server.result(typed=card("ben"))[0] == "present"
    assert "Too many" in floods.guessed_cards(server, 50)[1]


def test_input_does_not_pile_up_behind_a_busy_door(records, matchers):
    kiosk = Doorway(records, matchers=matchers).kiosk
    for _ in range(MAX_WAITING_INPUTS):
        kiosk.done()
    with pytest.raises(FloodError):
        kiosk.done()
