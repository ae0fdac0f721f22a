"""What 0.1.0 stored opens whole in today's Rollmark."""

import json
from contextlib import closing

import pytest

from rollmark.models.signature.image import draw
from rollmark.records.database import Records
from rollmark.records.ways_in import card_holder
from rollmark.settings import change_settings, load_settings
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.portraits import drawn_portrait
from rollmark.simulation.scenes import Head
from rollmark.simulation.signatures import invented_signature
from rollmark.sync.postgresql.administration import add_door, door_role, migrate
from rollmark.web.app import create_app
from tests.door.classroom import save_photo
from tests.exams.hands import save, written
from tests.sync.campus import register, synced
from tests.sync.postgres import running_server
from tests.web.site import PASSWORD, visitor


def lines(ran):
    assert ran.code == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]


def first_week(records):
    return {f"{at} {who}": s for (at, who), s in register(records).items() if at == "week1"}


def holds(today, then):
    """Whether all of `then` is there. Today's may have more fields, and later rows."""
    if isinstance(then, dict):
        return all(holds(today[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(today) >= len(then) and all(map(holds, today, then))
    return today == then


def test_everything_held_on_each_student_is_still_there(records, released, cli):
    for student, then in released.held.items():
        (today,) = lines(cli("student", "data", student))
        assert [part for part in then if not holds(today[part], then[part])] == []
    assert first_week(records) == released.register


def test_its_students_still_check_in_by_face_and_signature_by_pin_and_by_card(records, released):
    doorway = Doorway(records, fps=10)
    ada = doorway.attempt(Head(drawn_portrait(0), seed=2), invented_signature(0, 6))
    assert (ada.outcome, ada.first_name) == ("present", "Ada")
    doorway.kiosk.typed("cem")
    doorway.kiosk.typed(released.pin)
    assert doorway.result().outcome == "present"
    records.clock.at += 7 * 86400
    doorway.wait(1)
    doorway.kiosk.typed("04:A1:B2:C3")
    assert doorway.result().outcome == "present"


def test_a_signature_enrolled_from_pictures_still_names_its_writer(records, cli, tmp_path):
    picture = save_photo(tmp_path / "ben.png", draw(invented_signature(1, 6)).picture())
    (tmp_path / "trials").write_text(json.dumps({"signature": str(picture)}))
    (answer,) = lines(
        cli("identify", "--course", "CS101", "--trials", tmp_path / "trials", "--json")
    )
    assert (answer["candidate"], answer["accepted"]) == ("ben", True)


def test_its_exam_opens_and_its_handwriting_checks_a_new_script(records, cli, tmp_path):
    (old,) = lines(cli("exam", "results", "mock", "--course", "CS101", "--json"))
    save(tmp_path / "final/ada.png", written(0, 2))
    (new,) = lines(cli("exam", "check", tmp_path / "final", "--course", "CS101", "--json"))
    assert old["answer"] == new["answer"] == "same writer"


def test_its_accounts_token_and_waiting_attempt_still_work(records, released):
    client = visitor(create_app(records))
    token = {"Authorization": f"Bearer {released.token}"}
    assert [c["id"] for c in client.get("/api/v1/courses", headers=token).json()] == ["CS101"]
    client.post("/login", data={"name": "okafor", "password": PASSWORD})
    page = client.get("/lecture", params={"lecture": "week1"}).text
    assert "The signature was not close enough to the enrolled ones." in page
    picture = client.get("/review/picture", params={"review": released.review, "kind": "signature"})
    assert picture.content.startswith(b"\x89PNG")


def test_its_backup_restores_on_a_new_machine(released, cli, home, clock):
    old = released.folder / "home"
    ran = cli("restore", old / "backups" / released.backup, "--key", old / "rollmark.key")
    assert ran.code == 0, ran.err
    (ada,) = lines(cli("student", "data", "ada"))
    assert holds(ada["templates"], released.held["ada"]["templates"])
    clock.at += 86400
    with closing(Records(load_settings(home), clock)) as restored:
        assert first_week(restored) == released.register


@pytest.mark.sync
def test_its_central_database_takes_its_door_and_fills_a_new_one(
    records, released, clock, tmp_path
):
    name = "campus_released"
    with running_server("fsync=off") as server:
        with server.connect() as owner:
            owner.execute(f"CREATE DATABASE {name}")
            owner.execute(f"CREATE ROLE {name}_doors; CREATE ROLE {name}_office")
        with server.connect(name) as central:
            central.execute((released.folder / "central.sql").read_bytes())
        with server.connect(name) as central:
            migrate(central)
            # The server's own clock would in time expire them.
            central.execute("UPDATE shared_enrolments SET keep_until = 'infinity'")
            new = Records(load_settings(tmp_path / "new"), clock)
            for door, at in (("b201", records), ("b202", new)):
                (tmp_path / door).write_text(add_door(central, door))
                target = {
                    "url": server.door_url(name, door_role(central, door)),
                    "password_file": str(tmp_path / door),
                    "site_key_file": str(released.folder / "home/site.key"),
                }
                at.settings = change_settings(at.settings.home, {"sync": {"postgresql": target}})
        with closing(new):
            synced(new, records, new, only="postgresql")
            assert first_week(new) == first_week(records) == released.register
            shared = new.rows("SELECT student, kind FROM templates ORDER BY 1, 2")
    assert [*map(tuple, shared)] == [("ada", "face"), ("ada", "signature"), ("ben", "signature")]


def test_its_backup_restores_over_it_and_revives_nothing(records, released, cli, home):
    assert (
        cli("account", "remove", "okafor").code
        == cli("student", "card", "ada", "NEW-CARD").code
        == 0
    )
    records.close()
    assert cli("restore", home / "backups" / released.backup).code == 0
    listed = lines(cli("roster", "list", "--course", "CS101", "--json"))
    assert [line["way_in"] for line in listed] == ["face and signature", None, "card or PIN", None]
    assert [listed[1]["templates"], listed[3]["templates"]] == [{"signature": "current"}, {}]
    assert [line["name"] for line in lines(cli("account", "list", "--json"))] == ["grace"]
    assert [card_holder(records, card) for card in ("CARD-ADA", "NEW-CARD")] == [None, "ada"]
