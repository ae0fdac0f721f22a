"""The Settings page beside a technician who edits the file."""

import html
import re
import socket

import httpx
import pytest

from rollmark.settings import change_settings, load_settings
from tests.web.site import HTML, logged_in, running


@pytest.fixture
def form(client, home, records):
    """What the page would send untouched."""
    records.settings = change_settings(home, {"site": {"zone": "UTC", "room": "B201"}})
    return opened(client)


def opened(client):
    seen = re.search(r"name=\"seen\" value='(.*?)'", client.get("/settings").text)[1]
    return {"seen": html.unescape(seen), "zone": "UTC", "room": "B201"} | {
        "mode": "both",
        "idle_minutes": 10,
    }


def test_saving_writes_only_what_was_edited(client, form, home, records):
    change_settings(home, {"site": {"room": "LT1"}, "door": {"require_id": True}})
    assert "Saved." in client.post("/settings", data=form | {"contact": "Ms Lee"}).text
    for settings in (load_settings(home), records.settings):
        found = settings.site.room, settings.door.require_id, settings.privacy.contact
        assert found == ("LT1", True, "Ms Lee")
    assert "idle_minutes" not in (home / "rollmark.toml").read_text()
    assert "privacy.contact: (none) → Ms Lee" in client.get("/audit").text


def test_a_field_edited_in_both_places_is_refused_with_the_newer_value(client, form, home):
    change_settings(home, {"site": {"room": "LT1"}})
    refused = client.post("/settings", data=form | {"room": "LT2", "contact": "Ms Lee"})
    assert refused.status_code == 400 and "LT1" in refused.json()["error"]
    assert (load_settings(home).site.room, load_settings(home).privacy.contact) == ("LT1", "")


def test_an_environment_variable_that_overrides_a_field_is_named(client, form, home, monkeypatch):
    monkeypatch.setenv("ROLLMARK_DOOR__MODE", "face")
    assert "ROLLMARK_DOOR__MODE overrides door.mode" in client.get("/settings").text
    client.post("/settings", data=opened(client) | {"mode": "face", "contact": "Ms Lee"})
    assert "mode" not in (home / "rollmark.toml").read_text()
    saved = client.post("/settings", data=opened(client) | {"mode": "none"}).text
    assert "door.mode will not change while the environment sets ROLLMARK_DOOR__MODE" in saved


@pytest.mark.parametrize(
    ("text", "cause"), [('[site]\nroom = "B2', "Unterminated string"), ("site = 3", "site:")]
)
def test_a_fault_in_the_file_is_explained_and_the_file_left_alone(client, form, home, text, cause):
    (home / "rollmark.toml").write_text(text)
    for answer in (
        client.get("/settings", headers=HTML),
        client.post("/settings", data=form | {"room": "LT2"}),
    ):
        assert answer.status_code == 400 and "rollmark.toml" in answer.text and cause in answer.text
    assert (home / "rollmark.toml").read_text() == text


def test_an_unknown_zone_is_refused(client, form):
    assert client.post("/settings", data=form | {"zone": "Mars/Olympus"}).status_code == 400


def test_with_the_phones_port_taken_the_rest_is_served_and_says_so(app, admin, records, home):
    with socket.create_server(("127.0.0.1", 0)) as other_program:
        port = other_program.getsockname()[1]
        web = {"phones": True, "phone_address": "127.0.0.1", "phone_port": port}
        records.settings = change_settings(home, {"web": web})
        with running(app) as url:
            assert httpx.get(f"{url}/login", trust_env=False).status_code == 200
            client = logged_in(app, admin, url)
            assert "Phones cannot reach these pages" in client.get("/").text
            assert f"cannot listen on 127.0.0.1 port {port}" in client.get("/settings").text
