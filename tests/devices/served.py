"""`rollmark serve` in a process of its own, seen as its door screen sees it."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from rollmark.accounts.management import add_account
from rollmark.enrollment.ways_in import set_card
from rollmark.records.database import Records
from rollmark.records.lectures import start_lecture
from rollmark.records.ways_in import issue_pin
from rollmark.settings import change_settings
from rollmark.web.pages.door import door_link
from tests.factories import add_students, operator

PASSWORD = "plum kettle orbit"


def card(student):
    return f"card of {student}"


def open_site(home, students, clock=None, **tables):
    """A site with a lecture under way, whose students each get in by their card."""
    records = Records(change_settings(home, tables), clock)
    add_students(records, **{student: student.title() for student in students})
    for student in students:
        issue_pin(records, student)
        set_card(operator(records), student, card(student))
    start_lecture(records, "CS101")
    return records


@dataclass
class Served:
    records: Records
    process: subprocess.Popen
    http: httpx.Client

    def send(self, **given):
        return self.http.post("/door/input", json=given)

    def screen(self, wanted, **given):
        """Sends this input, if any, and returns the first screen from then on that is wanted."""
        with self.http.stream("GET", "/door/events") as stream:
            shown = (json.loads(line[5:]) for line in stream.iter_lines() if line[:5] == "data:")
            for count, screen in enumerate(shown):
                if given and count == 0:
                    self.send(**given).raise_for_status()
                elif wanted(screen):
                    return screen
                assert count < 30, f"The door still shows {screen}."
        raise AssertionError("The server stopped.")

    def result(self, **given):
        """How the door answers this input. A new answer comes on a new wipes."""
        wipes = self.screen(lambda screen: screen["phase"] != "closed")["wipes"]
        answered = self.screen(lambda s: s["result"] and s["wipes"] != wipes, **given)["result"]
        return answered["outcome"], answered["reason"]

    def log_in(self):
        add_account(operator(self.records), "grace", PASSWORD, "administrator")
        self.http.post("/login", data={"name": "grace", "password": PASSWORD})
        token = re.search(r'name="csrf" content="(.*?)"', self.http.get("/me").text)[1]
        self.http.headers["X-CSRF-Token"] = token

    def cpu_s(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1000


@contextmanager
def serving(records, under=(), **variables):
    """`under` is a program and its arguments, such as strace's, that runs the server."""
    home, link = records.settings.home, door_link(records)
    records.close()
    command = [*map(str, under), sys.executable, "-m", "rollmark", "serve", "--port", "0"]
    environment = os.environ | {"ROLLMARK_HOME": str(home), **variables}
    with (
        (home / "journal").open("w") as journal,
        closing(records),
        subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=journal, process_group=0
        ) as process,
    ):
        try:
            address = re.search(r"http://\S+", process.stdout.readline().decode())
            assert address, (home / "journal").read_text()
            with httpx.Client(base_url=address[0], trust_env=False, timeout=60) as http:
                http.get(link)
                yield Served(records, process, http)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
