"""Pairing and revoking, what a station may reach, and the limits on what it sends."""

import json
import time

import cv2
import numpy as np
import pytest

from rollmark.accounts import stations
from rollmark.accounts.management import remove_account
from rollmark.demo.lecture import COURSE
from rollmark.records.audit import audit_trail
from rollmark.records.stations import all_stations
from tests.door.classroom import AMIR
from tests.factories import operator
from tests.web.site import PASSWORD, lecturer, logged_in, visitor


@pytest.fixture
def okafor(app, records):
    return logged_in(app, lecturer(records, "okafor", COURSE))


def code_for(client, name="Left door"):
    return client.post("/stations/invite", data={"name": name}).url.params["code"]


def tablet_of(app):
    return visitor(app, "https://localhost", "192.0.2.7")


@pytest.fixture
def tablet(app, okafor):
    tablet = tablet_of(app)
    assert tablet.post("/station", data={"code": code_for(okafor)}).status_code == 200
    return tablet


def feed(client, frames=(), **message):
    message.setdefault("happened", [{"at_ms": 0, "frame": len(each)} for each in frames])
    body = b"".join([json.dumps(message).encode(), b"\n", *frames])
    return client.post("/station/feed", content=body)


def picture(width, height, kind=".jpg"):
    return cv2.imencode(kind, np.zeros((height, width, 3), np.uint8))[1].tobytes()


def test_a_code_works_once_however_it_is_typed_and_opening_its_link_does_not_use_it(app, okafor):
    code, first = code_for(okafor), tablet_of(app)
    assert first.get("/station", params={"code": code}).status_code == 403
    typed = f" {code[:5]}-{code[5:]} ".lower()
    paired = first.post("/station", data={"code": typed}, follow_redirects=False)
    assert {"HttpOnly", "Secure"} <= set(paired.headers["set-cookie"].split("; "))
    assert "Left door" in first.get("/station").text
    assert tablet_of(app).post("/station", data={"code": code}).status_code == 403


def test_a_code_runs_out_and_gives_way_to_a_newer_one(app, okafor, records, monkeypatch):
    older, newer = code_for(okafor), code_for(okafor)
    assert tablet_of(app).post("/station", data={"code": older}).status_code == 403
    later_s = time.monotonic() + stations.CODE_LASTS_S
    monkeypatch.setattr(stations, "time", type("Clock", (), {"monotonic": lambda: later_s}))
    assert tablet_of(app).post("/station", data={"code": newer}).status_code == 403
    assert all_stations(records) == []


def test_names_are_distinct_and_stations_are_limited(app, okafor, tablet, monkeypatch):
    for name in ("", "x" * 41, "left  DOOR"):
        assert okafor.post("/stations/invite", data={"name": name}).status_code == 400
    monkeypatch.setattr(stations, "MAX_STATIONS", 2)
    first, second = code_for(okafor, "<b>2</b>"), code_for(okafor, "Third")
    assert tablet_of(app).post("/station", data={"code": first}).status_code == 200
    assert "at most 2" in tablet_of(app).post("/station", data={"code": second}).json()["error"]
    assert "&lt;b&gt;2" in okafor.get("/stations/list").text


def test_a_station_reaches_nothing_else_and_ends_a_login_left_on_it(app, okafor):
    tablet = tablet_of(app)
    tablet.post("/login", data={"name": "okafor", "password": PASSWORD})
    assert tablet.get("/me").status_code == 200
    shown = tablet.post("/station", data={"code": code_for(okafor)}).text
    assert "Haddad" not in shown and 'href="/"' not in shown
    for path in ("/me", "/stations", f"/student?student={AMIR.id}", "/door", "/door/preview"):
        assert tablet.get(path).status_code in (401, 403), path


def test_revoking_takes_effect_at_once_and_is_audited(okafor, tablet, records):
    link, (paired,) = feed(tablet).text, all_stations(records)
    assert feed(tablet, link=link).status_code == 200
    for status in (204, 404):
        assert okafor.post("/stations/revoke", params={"station": paired.id}).status_code == status
    assert feed(tablet, link=link).status_code == 403
    said = [(each.who, each.action) for each in audit_trail(records, 2)]
    assert said == [("okafor", "revoked a station"), ("okafor", "paired a station")]


def test_a_lecturer_enrols_at_a_station_that_is_connected_and_free(app, okafor, tablet, records):
    kiosk, (paired,) = app.state.kiosk, all_stations(records)
    form = {"purposes": ["face", "signature"], "station": paired.id}

    def begin(client):
        return client.post("/enrol", params={"student": AMIR.id}, data=form)

    assert "not connected" in begin(okafor).json()["error"]
    feed(tablet)
    kiosk.step(time.monotonic())
    assert begin(okafor).url.params["station"] == paired.id
    assert (kiosk.station(paired.id).state, kiosk.enrolment) == ("enrolling", None)
    assert begin(logged_in(app, lecturer(records, "lee", COURSE))).status_code == 409


def test_a_station_ends_with_the_account_that_paired_it(tablet, records):
    remove_account(operator(records), "okafor")
    assert feed(tablet).status_code == 403


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (picture(4000, 3000), "pixels"),
        (picture(8, 8), "pixels"),
        (picture(640, 480, ".png"), "JPEG"),
        (picture(640, 480) + bytes(200_000), "200 kB"),
        (b"", "JPEG"),
    ],
    ids=["large", "tiny", "png", "heavy", "empty"],
)
def test_a_frame_past_the_limits_is_refused(tablet, frame, words):
    refused = feed(tablet, [frame], link=feed(tablet).text)
    assert refused.status_code == 400 and words in refused.json()["error"]


def test_a_damaged_message_or_a_flood_is_refused(tablet, app):
    assert tablet.post("/station/feed", content=b"\xff{").status_code == 400
    link = feed(tablet).text
    assert feed(tablet).status_code == feed(tablet, link="another").status_code == 409
    assert feed(tablet, [picture(640, 480)[:900]], link=link).status_code == 200
    app.state.kiosk.step(time.monotonic())
    keys = [{"at_ms": 0, "input": {"press": "key"}}] * 200
    assert 429 in [feed(tablet, link=link, happened=keys).status_code for _ in range(2)]
    assert feed(tablet, link=link).status_code == 409
