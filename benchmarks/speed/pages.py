"""Every lecturer's page, and the live roster with 50 viewers, on a site of 500,000 marks."""

import shutil
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
from fastapi import FastAPI
from fastapi.testclient import TestClient
from playwright.sync_api import sync_playwright

from benchmarks import big_site
from benchmarks.timing import race
from rollmark.accounts.tokens import create_token
from rollmark.records.accounts import Account
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.lectures import start_lecture
from rollmark.records.marks import record_attendance
from rollmark.web.app import create_app
from rollmark.web.pages.login import login_link
from tests.factories import operator
from tests.web.site import administrator, logged_in, running

VIEWERS, MARKS = 50, 20
COURSE = big_site.LARGEST
PAGES = (
    *(f"/course{tab}?course={COURSE}" for tab in ("", "/students", "/register", "/report")),
    f"/lecture?lecture={COURSE}-30",
    f"/lecture/history?lecture={COURSE}-30&student=0012345",
    "/student?student=0012345",
    "/students?search=zoe",
    f"/api/v1/register?course={COURSE}",
    *("/", "/accounts", "/audit", "/settings", "/me", "/kiosk"),
)
NOTE_CHANGES = """new MutationObserver(() =>
    requestAnimationFrame(() => window.drawnAt = Date.now()))
    .observe(document.getElementById("latest"), { childList: true })"""


def _plain_register(records: Records) -> str:
    sql = """SELECT student, lecture, status FROM marks
        WHERE lecture IN (SELECT id FROM lectures WHERE course = ?)"""
    marks = pd.read_sql(sql, records.connection, params=[COURSE])
    marks = marks.drop_duplicates(["student", "lecture"], keep="last")
    return marks.pivot(index="student", columns="lecture", values="status").head(100).to_html()


def _pages(app: FastAPI, records: Records, admin: Account) -> dict[str, object]:
    client = logged_in(app, admin)
    client.headers["Authorization"] = f"Bearer {create_token(operator(records), admin.name, 'A')}"
    with client:
        times_ms = {address: _page_ms(client, address) for address in PAGES}
        result = race(
            "the register page of a class of 500",
            client.get,
            "pandas, pivoting the course's marks into a table of as many rows",
            lambda _: _plain_register(records),
            [f"/course/register?course={COURSE}"] * 5,
            time.process_time,
        )
    return result | {"slowest_page_ms": max(times_ms.values()), "pages_ms": times_ms}


def _page_ms(client: TestClient, address: str) -> float:
    times = []
    for _ in range(5):
        started = time.process_time()
        client.get(address).raise_for_status()
        times.append(time.process_time() - started)
    return round(1000 * statistics.median(times), 1)


def _viewer(url: str, path: str, cookie: str) -> socket.socket:
    address = urlsplit(url)
    viewer = socket.create_connection((address.hostname, address.port), timeout=60)
    request = f"GET {path} HTTP/1.1\r\nHost: {address.netloc}\r\nCookie: {cookie}\r\n\r\n"
    viewer.sendall(request.encode())
    _read_until(viewer, b'"parts"')
    return viewer


def _read_until(viewer: socket.socket, wanted: bytes) -> None:
    received = b""
    while wanted not in received:
        if not (more := viewer.recv(2**20)):
            raise ConnectionError("The roster's stream ended.")
        received += more


def _live(app: FastAPI, records: Records, admin: Account) -> dict[str, object]:
    """From the start of the commit until all have the mark, and Chromium has drawn it."""
    lecture = start_lecture(records, COURSE).id
    with running(app) as url, sync_playwright() as playwright, ExitStack() as viewers:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url + login_link(app, admin, f"/lecture?lecture={lecture}"))
        page.wait_for_selector("#roster[data-live=true]")
        page.evaluate(NOTE_CHANGES)
        client = logged_in(app, admin, url)
        cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
        others = [
            viewers.enter_context(_viewer(url, f"/lecture/events?lecture={lecture}", cookie))
            for _ in range(VIEWERS - 1)
        ]
        waits_ms, work_ms = [], []
        for student in list_students(records, COURSE)[:MARKS]:
            started, worked = time.time(), time.process_time()
            record_attendance(records, lecture, student.id, "present", "face", confidence=0.99)
            for viewer in others:
                _read_until(viewer, student.id.encode())
            received = time.time()
            work_ms.append(1000 * (time.process_time() - worked))
            drawn = "since => window.drawnAt > since && window.drawnAt"
            drawn_ms = page.wait_for_function(drawn, arg=1000 * started).json_value()
            waits_ms.append(max(drawn_ms, 1000 * received) - 1000 * started)
        started = time.time()
        for _ in range(VIEWERS):
            client.get(f"/lecture?lecture={lecture}").raise_for_status()
        reload_ms = 1000 * (time.time() - started)
    ms = statistics.median(waits_ms)
    return {
        "name": f"a mark reaches {VIEWERS} viewers of a class of 500",
        "peer": "each viewer reloading the page",
        "ratio": round(reload_ms / ms, 2),
        "ms": round(ms, 1),
        "worst_ms": round(max(waits_ms), 1),
        "processor_ms": round(statistics.median(work_ms), 1),
        "peer_ms": round(reload_ms, 1),
    }


def run(data: Path) -> Iterator[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        records = big_site.build(Path(scratch))
        app, admin = create_app(records), administrator(records)
        yield _pages(app, records, admin)
        yield _live(app, records, admin)
