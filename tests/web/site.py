import queue
import re
import threading
from contextlib import contextmanager

import cv2
import httpx
import numpy as np
from axe_playwright_python.sync_playwright import Axe
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from rollmark.accounts.management import add_account, set_courses
from rollmark.records.accounts import has_accounts
from rollmark.web.pages.login import login_link
from rollmark.web.server import serve
from tests.factories import operator

PASSWORD = "plum kettle orbit"
PICTURE = cv2.imencode(".png", np.full((40, 80), 200, np.uint8))[1].tobytes()
HTML = {"Accept": "text/html"}


def administrator(records, name="grace"):
    return add_account(operator(records), name, PASSWORD, "administrator")


def lecturer(records, name, *courses):
    if not has_accounts(records):
        administrator(records)
    account = add_account(operator(records), name, PASSWORD, "lecturer")
    set_courses(operator(records), name, courses)
    return account


def visitor(app, base_url="http://127.0.0.1", address="127.0.0.1"):
    """An in-process client that is not logged in."""
    return TestClient(app, base_url=base_url, client=(address, 50000))


def logged_in(app, account, url=None):
    """A client that sends its CSRF token with every request: in process, or to a live `url`."""
    client = httpx.Client(base_url=url, trust_env=False, timeout=30) if url else visitor(app)
    client.get(login_link(app, account), follow_redirects=False)
    shown = client.get("/me").text
    client.headers["X-CSRF-Token"] = re.search(r'name="csrf" content="(.*?)"', shown)[1]
    return client


@contextmanager
def running(app, port=0):
    """Serves the app on a free loopback port, and yields its address."""
    ready, stop = queue.Queue(), threading.Event()
    arguments = app, app.state.records.settings, ready.put, stop, port
    thread = threading.Thread(target=serve, args=arguments, daemon=True)
    thread.start()
    try:
        yield ready.get(timeout=60)
    finally:
        stop.set()
        thread.join(60)
        assert not thread.is_alive()


@contextmanager
def browsing(browser, url, **options):
    """A page that fails the test on a script error, or on anything that the CSP blocked."""
    context = browser.new_context(base_url=url, reduced_motion="reduce", **options)
    expect.set_options(timeout=30_000)  # for a busy machine; nothing waits this long to pass
    faults = []
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    try:
        yield context.new_page()
    finally:
        context.close()
    assert faults == []


def assert_accessible(page):
    results = Axe().run(page)
    assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"
