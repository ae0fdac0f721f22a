"""Who may open what, and from where."""

import ssl
import time
from types import SimpleNamespace

import httpx
import pytest

from rollmark.accounts import logins
from rollmark.accounts.management import set_courses
from rollmark.messages import Message
from rollmark.records.lectures import start_lecture
from rollmark.records.marks import history
from rollmark.records.reviews import ask_lecturer, list_reviews
from rollmark.settings import change_settings
from rollmark.web.certificates import FILE_NAME
from tests.factories import operator
from tests.web.site import HTML, PASSWORD, lecturer, logged_in, running, visitor

PUBLIC = {"/login", "/welcome", "/notice", "/health"}
NEED_A_SECRET = {"/login/once"}


def routes(app):
    for path, methods in app.openapi()["paths"].items():
        yield from ((method.upper(), path) for method in methods)


def log_in(client, name="grace", password=PASSWORD, to=""):
    form = {"name": name, "password": password}
    return client.post("/login", params={"next": to}, data=form, follow_redirects=False)


@pytest.mark.filterwarnings("ignore:Duplicate Operation ID")
def test_every_route_needs_a_login_and_every_change_the_page_s_token(app, client):
    stranger = visitor(app)
    del client.headers["X-CSRF-Token"]
    private = [route for route in routes(app) if route[1] not in PUBLIC | NEED_A_SECRET]
    assert stranger.get("/login/once?secret=guess").status_code == 403
    assert len(private) > 50
    for method, path in private:
        assert stranger.request(method, path).status_code in (401, 403), path
        if method == "POST":
            assert client.post(path).status_code == 403, path


def test_a_lecturer_reaches_nothing_of_another_course(app, records, lecture):
    ask_lecturer(records, lecture.id, "ada", Message("too-dark"), face_jpeg=b"a face")
    (review,) = list_reviews(records, lecture.id)
    other = logged_in(app, lecturer(records, "okafor", "MA201"))
    theirs = {"course": "CS101", "lecture": lecture.id, "student": "ada", "review": review.id}
    for path in (
        *("/course", "/course/students", "/course/register", "/course/report", "/course/export"),
        *("/lecture", "/lecture/events", "/lecture/history", "/student", "/student/export"),
        *("/review/references", "/import"),
    ):
        assert other.get(path, params=theirs).status_code == 404, path
    assert other.get("/review/picture", params=theirs | {"kind": "face"}).status_code == 404
    for path in ("/lecture/mark", "/lecture/end", "/lecture/start", "/review", "/student/pin"):
        sent = other.post(path, params=theirs | {"accept": "true"}, data={"status": "present"})
        assert sent.status_code == 404, path
    upload = {"data": {"course": "CS101"}, "files": {"file": b"ID,Name\n1,Al"}}
    assert other.post("/import?kind=roster", **upload).status_code == 404
    for path in ("/accounts", "/audit", "/settings"):
        assert other.get(path).status_code == 403
    assert history(records, lecture.id, "ada") == []
    assert "CS101" not in other.get("/").text
    assert "Cy Fox" in (found := other.get("/students").text)
    assert "Ada" not in found


def test_a_lecturer_cannot_mark_a_student_of_another_course(app, records, lecture):
    other = logged_in(app, lecturer(records, "okafor", "MA201"))
    query = {"lecture": start_lecture(records, "MA201").id, "student": "ada"}
    assert other.post("/lecture/mark", params=query, data={"status": "late"}).status_code == 404
    assert other.get("/lecture/history", params=query).status_code == 404


def test_an_open_roster_stops_when_its_course_is_taken_away(app, records, lecture, url):
    client = logged_in(app, lecturer(records, "okafor", "CS101"), url)
    with client.stream("GET", "/lecture/events", params={"lecture": lecture.id}) as stream:
        lines = stream.iter_lines()
        assert "Ada Obi" in next(line for line in lines if line.startswith("data:"))
        set_courses(operator(records), "okafor", [])
        ask_lecturer(records, lecture.id, "ben", Message("too-dark"))
        assert not any(lines)


def on_a_phone(app, address="192.0.2.7"):
    return visitor(app, "https://localhost", address)


def test_wrong_passwords_from_one_address_do_not_stop_another(app, admin):
    phone = on_a_phone(app)
    tries = [log_in(phone, password="not the one") for _ in range(logins.TRIES_AT_ONE_NAME)]
    assert {each.status_code for each in tries} == {400}
    assert log_in(phone).status_code == 429
    assert log_in(on_a_phone(app, "192.0.2.8")).status_code == 303


def test_a_reset_lifts_a_wait_that_guesses_at_other_names_caused(app, records, cli, monkeypatch):
    okafor, phone = logged_in(app, lecturer(records, "okafor")), on_a_phone(app)
    for guess in range(logins.TRIES_FROM_ONE_ADDRESS):
        log_in(phone, f"name {guess}")
    changed = {"old": PASSWORD, "password": "moss violin ladder", "again": "moss violin ladder"}
    assert okafor.post("/me/password", data=changed).url.path == "/me"
    assert log_in(phone).status_code == 429  # or anyone with an account could guess for ever
    monkeypatch.setattr("sys.stdin.readline", lambda: "fern anvil comet\n")
    assert cli("account", "reset-password", "Grace").code == 0
    assert log_in(phone, password="fern anvil comet").status_code == 303


def test_guesses_at_the_kiosk_are_slowed_and_lock_nobody_out(app, admin, monkeypatch):
    pauses, kiosk = [], visitor(app)
    monkeypatch.setattr(logins, "time", SimpleNamespace(time=time.time, sleep=pauses.append))
    tries = [log_in(kiosk, password="not the one") for _ in range(logins.TRIES_FROM_ANYWHERE + 5)]
    slowed = len(tries) - logins.QUICK_TRIES_AT_KIOSK
    assert [each.status_code for each in tries].count(429) == len(pauses) == slowed
    assert log_in(on_a_phone(app)).status_code == 303
    assert log_in(kiosk).status_code == 303


def test_a_login_at_the_kiosk_ends_when_idle_but_a_phone_s_does_not(app, admin, monkeypatch):
    kiosk, phone = visitor(app), visitor(app, "https://localhost", "192.0.2.7")
    assert "HttpOnly" in log_in(kiosk).headers["set-cookie"]
    assert "Secure" in log_in(phone).headers["set-cookie"]
    assert kiosk.get("/me").status_code == 200
    later = time.time() + 11 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert kiosk.get("/me", headers=HTML).url.path == "/login"
    assert phone.get("/me").status_code == 200


@pytest.mark.parametrize("to", ["//example.org", "/\\example.org", "https://example.org"])
def test_logging_in_never_leads_to_another_site(app, admin, to):
    assert log_in(visitor(app), to=to).headers["location"] == "/"


def test_other_hosts_other_sites_and_plain_http_from_the_network_are_refused(app, client):
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400
    assert client.post("/guide/hide", headers={"Origin": "http://example.org"}).status_code == 403
    assert client.post("/guide/hide", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert client.post("/guide/hide").status_code == 200
    assert visitor(app, address="192.0.2.7").get("/login").status_code == 403


def test_the_first_run_happens_once_and_only_at_the_kiosk(app):
    form = {"name": "grace", "password": PASSWORD, "again": PASSWORD, "zone": "UTC", "mode": "none"}
    phone = visitor(app, "https://localhost", "192.0.2.7")
    assert phone.post("/welcome", data=form).status_code == 403
    assert visitor(app).post("/welcome", data=form).url.path == "/"
    assert visitor(app).post("/welcome", data=form | {"name": "mallory"}).status_code == 403


def test_a_body_past_its_limit_is_refused(client):
    assert client.post("/me/tokens", data={"label": "x" * 2**20}).status_code == 413
    upload = {"data": {"course": "C"}, "files": {"file": bytes(21 * 2**20)}}
    assert "20 MB" in client.post("/import?kind=roster", **upload).json()["error"]


def test_phones_are_served_over_tls_only_and_never_see_the_door(app, records, admin, home):
    web = {"phones": True, "phone_address": "127.0.0.1", "phone_port": 0}
    records.settings = change_settings(home, {"web": web})
    with running(app):
        address = next(each for each in app.state.phone_urls if "127.0.0.1" in each)
        trust = ssl.create_default_context(cafile=home / FILE_NAME)
        with httpx.Client(base_url=address, verify=trust, trust_env=False, timeout=30) as phone:
            assert log_in(phone).status_code == 303
            assert app.state.phone_fingerprint in phone.get("/settings").text
            assert phone.get("/door").status_code == 403
            with pytest.raises(httpx.TransportError):
                phone.get(address.replace("https", "http"))
    assert (home / FILE_NAME).stat().st_mode & 0o077 == 0
