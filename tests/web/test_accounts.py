"""Accounts, tokens, the API and the audit trail."""

import io
import json
import re

import pytest

from rollmark.records.accounts import all_accounts
from rollmark.records.marks import correct, record_attendance
from tests.web.site import PASSWORD, lecturer, logged_in, visitor


def test_accounts_are_run_from_the_command_line_and_audited(cli, lecture, records, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\n" * 3 + "short\n"))
    assert "must be an administrator" in cli("account", "add", "okafor").err
    cli("account", "add", "grace", "--administrator")
    cli("account", "add", "okafor", "--course", "CS101")
    assert "10 to 256" in cli("account", "add", "lee").err
    moved = cli("account", "courses", "okafor", "--add", "MA201", "--remove", "CS101")
    assert moved.out == "MA201\n"
    listed = [json.loads(line) for line in cli("account", "list", "--json").out.splitlines()]
    assert listed[1] == {
        "name": "okafor",
        "role": "lecturer",
        "manages_shared_students": False,
        "courses": ["MA201"],
    }
    assert "only administrator" in cli("account", "remove", "grace").err
    assert cli("account", "remove", "okafor").code == 0
    assert "removed an account" in cli("audit", "--search", "okafor", "--limit", "1").out
    assert records.value("SELECT password_hash FROM accounts").startswith("$argon2id$")


def test_an_administrator_adds_a_lecturer_whose_logins_end_with_a_new_password(
    app, client, records, lecture
):
    client.post("/accounts", data={"name": "okafor", "password": PASSWORD})
    client.post("/account/courses?name=okafor", data={"courses": ["CS101"]})
    theirs = logged_in(app, all_accounts(records)[1])
    assert theirs.get("/course?course=CS101").status_code == 200
    client.post("/account/password?name=okafor", data={"password": "fern anvil comet"})
    assert theirs.get("/").status_code == 401
    assert "set a password" in client.get("/audit?search=okafor").text


def test_changing_one_s_own_password_needs_the_present_one(client):
    form = {"password": "fern anvil comet", "again": "fern anvil comet"}
    assert client.post("/me/password", data=form | {"old": "a wrong guess"}).status_code == 400
    assert "is changed" in client.post("/me/password", data=form | {"old": PASSWORD}).text


@pytest.fixture
def program(app, records, admin, lecture, cli):
    lecturer(records, "okafor", "CS101")
    client = visitor(app, "http://127.0.0.1/api/v1")
    client.headers["Authorization"] = f"Bearer {cli('token', 'create', 'okafor').out.strip()}"
    return client


def test_a_token_reads_its_account_s_courses(program, records, lecture, clock):
    record_attendance(records, lecture.id, "ada", "late", "face", confidence=0.99)
    clock.at += 7200
    assert [course["id"] for course in program.get("/courses").json()] == ["CS101"]
    ada = {"id": "ada", "name": "Ada Obi", "email": None}
    assert program.get("/students?course=CS101").json()[0] == ada
    assert program.get("/lectures?course=CS101").json()[0]["start"] == "2026-10-05T09:00:00Z"
    roster = program.get(f"/roster?lecture={lecture.id}").json()
    assert [row["status"] for row in roster] == ["late", "absent"]
    assert (roster[0]["mark"]["confidence"], roster[1]["mark"]) == (0.99, None)
    register = program.get("/register?course=CS101").json()["students"]
    assert [(row["rate"], row["below"]) for row in register] == [(1, False), (0, True)]
    assert program.get("/students?course=MA201").status_code == 404


def test_the_log_of_marks_is_read_page_by_page_each_mark_once(program, records, lecture):
    made = [correct(records, lecture.id, "ada", s, who="t").id for s in ("late", "absent", "late")]
    seen, after = [], 0
    while (got := program.get(f"/marks?course=CS101&limit=2&after={after}").json())["marks"]:
        seen, after = seen + [mark["id"] for mark in got["marks"]], got["after"]
    assert seen == made


def test_a_token_changes_nothing_opens_no_page_and_can_be_revoked(program, cli, client):
    assert program.post("/courses").status_code == 405
    assert program.get("http://127.0.0.1/course?course=CS101").status_code == 401
    assert client.get("/api/v1/courses").status_code == 401
    cli("token", "revoke", json.loads(cli("token", "list", "--json").out)["id"])
    assert program.get("/courses").status_code == 401


def test_a_token_is_shown_once_and_is_not_kept(client, home):
    secret = re.search(r"rollmark_[\w-]+", client.post("/me/tokens", data={"label": "A"}).text)[0]
    bearer = {"Authorization": f"Bearer {secret}"}
    assert client.get("/api/v1/courses", headers=bearer).status_code == 200
    assert secret not in client.get("/me").text
    assert not any(secret.encode() in file.read_bytes() for file in home.glob("rollmark.db*"))


def answers(app, token):
    bearer = {"Authorization": f"Bearer {token}"}
    return visitor(app).get("/api/v1/courses", headers=bearer).status_code == 200


def new_token(client):
    shown = client.post("/me/tokens", data={"label": "Dashboard"})
    assert (shown.request.method, shown.url.path) == ("GET", "/me")  # so a reload creates nothing
    return re.search(r"rollmark_\w+_[\w-]+", shown.text)[0]


def test_a_token_is_shown_once_and_ends_with_a_changed_or_reset_password(app, client, records):
    account = lecturer(records, "okafor")
    theirs, admins = logged_in(app, account), new_token(client)
    token = new_token(theirs)
    assert answers(app, token) and token not in theirs.get("/me").text
    changed = {"old": PASSWORD, "password": "moss violin ladder", "again": "moss violin ladder"}
    theirs.post("/me/password", data=changed)
    assert not answers(app, token)
    token = new_token(logged_in(app, account))
    client.post("/account/password?name=okafor", data={"password": "fern anvil comet"})
    assert not answers(app, token) and answers(app, admins)


def test_an_administrator_sees_and_revokes_a_lecturer_s_token_and_not_the_reverse(
    app, client, records
):
    theirs = logged_in(app, lecturer(records, "okafor"))
    token, admins = new_token(theirs), new_token(client)
    query = {"name": "okafor", "token": token.split("_")[1]}
    assert query["token"] in client.get("/account?name=okafor").text
    theirs.post("/account/tokens/revoke", params=query | {"token": admins.split("_")[1]})
    client.post("/account/tokens/revoke", params=query)
    assert not answers(app, token) and answers(app, admins)


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [
        *(
            ("okafor", common, "too easy")
            for common in ("password123", "1q2w3e4r5t", "Summer2026!", "okafor1234", "a" * 200)
        ),
        *(
            (system, PASSWORD, "audit trail")
            for system in ("Door", "expiry", "moodle", "First  Run", "root (command line)")
        ),
    ],
)
def test_common_passwords_and_the_system_s_names_are_refused(client, name, password, cause):
    assert cause in client.post("/accounts", data={"name": name, "password": password}).text
