"""Imports, exports and filling in, beside pandas with openpyxl, through each interface."""

import gc
import io
import itertools
import os
import random
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import xlsxwriter
from fastapi import FastAPI, Response, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.testclient import TestClient

from benchmarks import big_site, pandas_peer
from benchmarks.timing import processor_s, race
from rollmark.importing.filling import fill_workbook
from rollmark.importing.rosters import import_roster, read_roster
from rollmark.records.database import Records
from rollmark.records.times import local
from rollmark.reports.register import term_register
from rollmark.reports.workbook import ONE_OR_ZERO, workbook_bytes
from rollmark.settings import load_settings
from rollmark.web.app import create_app
from tests.factories import operator
from tests.web.site import administrator, logged_in

PEER = "pandas with openpyxl"
REPEATS = 3


def _roster(size: int) -> bytes:
    rng = random.Random(size)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, pandas_peer.HEADINGS)
        for line, student in enumerate(big_site.students(size), 1):
            given, family = student.name.split(" ", 1)
            cells = student.id, given, family, student.email, *student.groups
            sheet.write_row(line, 0, (*cells, rng.randrange(100)))
    return content.getvalue()


def _race(name: str, ours: Callable[[], object], peer: Callable[[], object]) -> dict[str, object]:
    def rounds() -> Iterator[int]:
        for number in range(REPEATS):
            gc.collect()  # or Rollmark's turn would pay for collecting openpyxl's cells
            gc.freeze()  # and neither side pays for searching the benchmark's own objects
            yield number
            gc.unfreeze()

    return race(name, lambda _: ours(), PEER, lambda _: peer(), rounds(), processor_s)


def _python(home: Path, *arguments: object) -> None:
    command = [sys.executable, "-m", *map(str, arguments)]
    environment = os.environ | {"ROLLMARK_HOME": str(home)}
    subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)


def _peak_mb(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 2**20, 1)


def _client(records: Records, running: ExitStack) -> TestClient:
    """While it is entered, its threads and their connections last, as a server's do."""
    return running.enter_context(logged_in(create_app(records), administrator(records)))


def _upload(client: TestClient, course: str, content: bytes) -> None:
    preview = client.post("/import?kind=roster", data={"course": course}, files={"file": content})
    done = client.post(preview.url.copy_with(path="/import/confirm"), follow_redirects=False)
    if done.status_code != 303:
        raise RuntimeError(done.text)


def _peer_site(databases: Iterator[Path]) -> FastAPI:
    """The same three requests, with no login, and as many rows in the preview."""
    app = FastAPI()

    @app.post("/import")
    def upload(file: UploadFile) -> Response:
        app.state.table = pandas_peer.read_roster(file.file)
        return RedirectResponse("/import/preview", 303)

    @app.get("/import/preview")
    def preview() -> Response:
        return HTMLResponse(app.state.table.head(200).to_html())

    @app.post("/import/confirm")
    def confirm() -> Response:
        pandas_peer.store_roster(app.state.table, next(databases))
        return RedirectResponse("/", 303)

    return app


def _imports(scratch: Path, size: int, running: ExitStack) -> Iterator[dict[str, object]]:
    """Each import is into an empty site, so that every student is new."""
    file = scratch / "class.xlsx"
    file.write_bytes(_roster(size))
    sites = [Records(load_settings(scratch / f"{size}-{n}")) for n in range(3 * REPEATS + 1)]
    clients = [_client(site, running) for site in sites[:REPEATS]]
    for client in clients:  # a running server has compiled its pages
        _upload(client, "EARLIER", b"ID,Name\n1,Ann Lee")
    databases = (scratch / f"peer-{size}-{n}.db" for n in itertools.count())

    def python() -> None:
        import_roster(operator(sites.pop()), "C", read_roster(file.read_bytes()))

    def command() -> None:
        _python(sites.pop().settings.home, "rollmark", "roster", "import", file, "--course", "C")

    def web() -> None:
        _upload(clients.pop(), "C", file.read_bytes())

    def peer() -> None:
        pandas_peer.import_roster(file, next(databases))

    peer_client = running.enter_context(TestClient(_peer_site(databases)))

    def peer_web() -> None:
        _upload(peer_client, "C", file.read_bytes())

    def peer_command() -> None:
        _python(scratch, "benchmarks.pandas_peer", "import", file, next(databases))

    name = f"roster import, {size:,} rows"
    yield _race(f"{name}, Python", python, peer) | {"peak_mb": _peak_mb(python)}
    yield _race(f"{name}, command", command, peer_command)
    yield _race(f"{name}, web: upload, preview and confirm", web, peer_web)


def _exports(scratch: Path, size: int, running: ExitStack) -> Iterator[dict[str, object]]:
    records = big_site.build(scratch / f"site-{size}", courses=1, largest=size)
    client, course = _client(records, running), big_site.LARGEST
    home, out = records.settings.home, scratch / "register.xlsx"

    def python() -> None:
        out.write_bytes(workbook_bytes(records, course))

    def peer() -> None:
        pandas_peer.export(records.path, out)

    name = f"register export, {size} x {big_site.LECTURES}"
    yield _race(f"{name}, Python", python, peer) | {"peak_mb": _peak_mb(python)}
    yield _race(
        f"{name}, command",
        lambda: _python(home, "rollmark", "export", "--course", course, out),
        lambda: _python(home, "benchmarks.pandas_peer", "export", records.path, out),
    )
    address = f"/course/export?course={course}"
    yield _race(f"{name}, web", lambda: client.get(address).raise_for_status(), peer)
    yield from _fillings(scratch, size, records, client)


def _fillings(
    scratch: Path, size: int, records: Records, client: TestClient
) -> Iterator[dict[str, object]]:
    """The peer is told the rows and columns, which Rollmark has to find, and has no preview."""
    import openpyxl

    course, own, out = big_site.LARGEST, scratch / "own.xlsx", scratch / "filled.xlsx"
    register = term_register(records, course)
    with xlsxwriter.Workbook(own) as book:
        sheet, box = book.add_worksheet(), book.add_format({"border": 1})
        days = [f"{local(records, each.starts_at):%d %b}" for each in register.lectures]
        sheet.write_row(0, 0, ["Student ID", "Name", *days])
        for line, row in enumerate(register.rows, 1):
            sheet.write_row(line, 0, [row.student.id, row.student.name, *[None] * len(days)], box)

    def python() -> None:
        out.write_bytes(fill_workbook(operator(records), course, own).content)

    def web() -> None:
        upload = {"data": {"course": course}, "files": {"file": own.read_bytes()}}
        preview = client.post("/import?kind=workbook", **upload)
        client.post(preview.url.copy_with(path="/import/confirm")).raise_for_status()

    def peer() -> None:
        book = openpyxl.load_workbook(own)
        for line, row in enumerate(term_register(records, course).rows, 2):
            for column, status in enumerate(row.statuses, 3):
                book.active.cell(line, column, ONE_OR_ZERO.get(status))
        book.save(out)

    name = f"filling in a workbook, {size} x {big_site.LECTURES}"
    yield _race(f"{name}, Python", python, peer) | {"peak_mb": _peak_mb(python)}
    yield _race(f"{name}, web: upload, preview and download", web, peer)


def _start_up(scratch: Path) -> dict[str, object]:
    home = scratch / "site-50"
    return race(
        "a command without a model, start to finish",
        lambda _: _python(home, "rollmark", "roster", "list", "--course", "C00", "--json"),
        "importing pandas",
        lambda _: subprocess.run([sys.executable, "-c", "import pandas"], check=True),
        range(5),
        processor_s,
    )


def run(data: Path) -> Iterator[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        for size in (500, 5_000):
            yield from _imports(Path(scratch), size, running)
        for size in (50, 500):
            yield from _exports(Path(scratch), size, running)
        yield _start_up(Path(scratch))
