"""A whole department's roster and timetable, each from one file: by command, page and Python."""

import csv
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path

import rollmark
from benchmarks import big_site
from benchmarks.timing import processor_s
from rollmark.records.database import Records
from rollmark.settings import load_settings

SIZES = ((400, 8), (2_000, 50), (20_000, 500))
COURSES_EACH = 5
FIRST_DAY = date(2026, 10, 5)
Import = Callable[[str, Path], object]


def write_files(folder: Path, students: int, courses: int) -> dict[str, Path]:
    """Each student has a card, a tag and five courses, and each course 24 lectures."""
    rng = random.Random(students)
    roster = [["Student ID", "Name", "Email", "Card", "Visa", "Module code", "Module name"]]
    for student in big_site.students(students):
        about = [*student[:3], f"04{rng.getrandbits(48):012X}", rng.choice(["Yes", "No"])]
        theirs = rng.sample(range(courses), COURSES_EACH)
        roster += [[*about, f"CS{100 + n}", f"Subject {n}"] for n in theirs]
    timetable = [["Module code", "Date", "Start", "End", "Room", "Lecturer"]]
    for n in range(courses):
        days = (FIRST_DAY + timedelta(7 * week + n % 3 + d) for week in range(12) for d in (0, 2))
        times = f"{9 + n % 8:02}:00", f"{10 + n % 8:02}:00"
        timetable += [
            [f"CS{100 + n}", str(day), *times, f"LT{n % 40}", f"staff{n}"] for day in days
        ]
    files = {"roster": folder / "roster.csv", "timetable": folder / "timetable.csv"}
    for file, rows in zip(files.values(), (roster, timetable), strict=True):
        with file.open("w", newline="", encoding="utf-8") as text:
            csv.writer(text).writerows(rows)
    return files


def _command(home: Path) -> Import:
    def run(kind: str, file: Path) -> None:
        command = [sys.executable, "-m", "rollmark", kind, "import", str(file)]
        command += ["--tag", "Visa"] * (kind == "roster")
        environment = os.environ | {"ROLLMARK_HOME": str(home)}
        subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)

    return run


def _python(home: Path) -> Import:
    def run(kind: str, file: Path) -> object:
        with rollmark.Site(home) as site:
            if kind == "roster":
                return site.import_rosters(file, tags=["Visa"])
            return site.import_timetables(file)

    return run


def _page(home: Path) -> Import:
    """The upload, its preview and the confirmation."""
    from rollmark.web.app import create_app
    from tests.web.site import administrator, logged_in

    records = Records(load_settings(home))
    client = logged_in(create_app(records), administrator(records))

    def run(kind: str, file: Path) -> None:
        shown = client.post(f"/import?kind={kind}", files={"file": file.read_bytes()})
        confirm = shown.url.copy_with(path="/import/confirm").copy_add_param("answer-tag-1", "Visa")
        if (done := client.post(confirm, follow_redirects=False)).status_code != 303:
            raise RuntimeError(done.text)

    return run


def run(_: Path) -> Iterator[dict[str, object]]:
    # The commands go first: a child's peak memory starts from that of this process.
    for through in (_command, _python, _page):
        for students, courses in SIZES:
            with tempfile.TemporaryDirectory() as scratch:
                files = write_files(Path(scratch), students, courses)
                home = Path(scratch, "home")
                Records(load_settings(home)).close()
                bring_in, result = through(home), dict[str, object]()
                for turn in ("", "_again"):
                    for kind, file in files.items():
                        started_s = processor_s()
                        bring_in(kind, file)
                        result[f"{kind}{turn}_s"] = round(processor_s() - started_s, 2)
            if through is _command:
                result["peak_mb"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
            name = f"department import by {through.__name__[1:]}"
            yield {"name": name, "students": students, "courses": courses, **result}
