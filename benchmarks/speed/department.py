"""The department report beside pandas, on 500,000 marks and on 5 million."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import department_site
from benchmarks.timing import processor_s, race
from rollmark.accounts.tokens import create_token
from rollmark.records.accounts import all_accounts
from rollmark.records.database import Records
from rollmark.records.grids import drop_grids
from rollmark.records.marks import count_marks
from rollmark.reports.grids import LEFT_TO_THE_PAGE
from rollmark.web.app import create_app
from tests.factories import operator
from tests.web.site import administrator, logged_in

REPEATS = 3
OURS = ("-m", "rollmark", "report", "department")
PEER = ("-m", "benchmarks.department_peer")
PAGES = (
    *("/department", "/department?tag=visa", "/department?from=2025-02-03&until=2025-02-28"),
    *("/department?search=zoe", "/department/not-taken", "/", "/student?student=0012345"),
    "/api/v1/department",
)


@dataclass
class Program:
    """A command that is run several times. It keeps its last output, and its most memory."""

    home: Path
    arguments: tuple[str, ...]
    before: Callable[[], None] = lambda: None
    peak_mb: int = 0
    lines: list[bytes] = field(default_factory=list)

    def __call__(self, _: object) -> None:
        self.before()
        environment = os.environ | {"ROLLMARK_HOME": str(self.home)}
        command = [sys.executable, *self.arguments]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as running:
            assert running.stdout
            self.lines = running.stdout.readlines()
            _, status, usage = os.wait4(running.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed.")
        self.peak_mb = max(self.peak_mb, usage.ru_maxrss // 1024)

    def figures(self) -> dict[str, tuple[float, int, str]]:
        rows = map(json.loads, self.lines)
        return {
            row["id"]: (round(row["rate"], 6), row["missed_in_a_row"], str(row["last_seen"])[:19])
            for row in rows
        }


def _commands(records: Records, size: str) -> Iterator[dict[str, object]]:
    home, file = records.settings.home, str(records.settings.home / "department.xlsx")
    peer = (*PEER, str(records.path))
    for name, ours, theirs in (
        (
            "the report, with every course still to be worked out",
            Program(home, (*OURS, "--json"), lambda: drop_grids(records)),
            Program(home, peer),
        ),
        ("the report", Program(home, (*OURS, "--json")), Program(home, peer)),
        ("the workbook", Program(home, (*OURS, "--export", file)), Program(home, (*peer, file))),
    ):
        result = race(f"{size}: {name}", ours, "pandas", theirs, range(REPEATS), processor_s)
        if theirs.lines and ours.figures() != theirs.figures():
            raise RuntimeError("Rollmark and pandas disagree.")
        yield result | {"mb": ours.peak_mb, "peer_mb": theirs.peak_mb}


def _pages(records: Records, size: str) -> dict[str, object]:
    """Each with as many changed courses as a running Rollmark ever leaves to a page."""
    admin = next(iter(all_accounts(records)), None) or administrator(records)
    client = logged_in(create_app(records), admin)
    client.headers["Authorization"] = f"Bearer {create_token(operator(records), admin.name, 'A')}"

    def page_ms(address: str) -> int:
        times = []
        for _ in range(REPEATS):
            with records.writing() as sql:
                sql.execute("DELETE FROM grids WHERE course < ?", [f"C{LEFT_TO_THE_PAGE:03}"])
            started = time.process_time()
            client.get(address).raise_for_status()
            times.append(time.process_time() - started)
        return round(1000 * statistics.median(times))

    with client:
        times_ms = {address: page_ms(address) for address in PAGES}
    return {"name": f"{size}: the pages", "ms": times_ms["/department"], "pages_ms": times_ms}


def measure(records: Records) -> Iterator[dict[str, object]]:
    size = f"department, {count_marks(records):,} marks"
    yield from _commands(records, size)
    yield _pages(records, size)


def run(data: Path) -> Iterator[dict[str, object]]:
    for share in (0.1, 1):
        with tempfile.TemporaryDirectory() as scratch:
            # In a process of its own: a command's peak memory counts that of whoever started it.
            build = [sys.executable, "-m", department_site.__name__, scratch, str(share)]
            subprocess.run(build, check=True)
            yield from measure(department_site.build(Path(scratch)))
