import io
import json
import os
import subprocess
import sys

import openpyxl
import pytest

from rollmark.messages import Message
from rollmark.records.lectures import list_lectures
from rollmark.records.reviews import ask_lecturer
from tests.files.builders import xlsx

COURSE = "--course", "CS101"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs a command on CS101, which has two students; returns its JSON lines, or its text."""

    def run(*arguments):
        ran = cli(*arguments, *COURSE)
        assert (ran.code, ran.err) == (0, "")
        return [*map(json.loads, ran.out.splitlines())] if "--json" in arguments else ran.out

    monkeypatch.chdir(tmp_path)
    (tmp_path / "class.csv").write_text("ID,Name,Email\n007,Ada Obi,ada@example.edu\n008,Ben Wu,")
    assert "CS101: 2 joined." in run("roster", "import", "class.csv")
    return run


def test_lists_print_their_fields_with_null_where_missing(run, tmp_path):
    no_way_in = {"way_in": None, "can_check_in": False, "templates": {}}
    assert run("roster", "list", "--json") == [
        {"id": "007", "name": "Ada Obi", "email": "ada@example.edu"} | no_way_in,
        {"id": "008", "name": "Ben Wu", "email": None} | no_way_in,
    ]
    (tmp_path / "times.csv").write_text("Date,Start,End,Title\n2026-10-05,9:15,10:00,Logic")
    run("timetable", "import", "times.csv", "--zone", "Europe/London")
    times = {"start": "2026-10-05T08:15:00Z", "end": "2026-10-05T09:00:00Z"}
    assert run("timetable", "list", "--json") == [{**times, "title": "Logic", "room": None}]


def test_a_question_is_one_line_that_names_its_option_or_a_prompt(run, cli, tmp_path, monkeypatch):
    (tmp_path / "two.csv").write_text("Index No,Reg No,Name\n1001,R77,Cy Fox")
    ran = cli("roster", "import", "two.csv", *COURSE)
    assert (ran.code, ran.err.count("\n")) == (1, 1)
    assert '--id-column "Index No"' in ran.err
    assert "joined: 1001" in run("roster", "import", "two.csv", "--id-column", "1", "--dry-run")
    terminal = io.StringIO("2\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    assert "joined: R77" in cli("roster", "import", "two.csv", "--add", *COURSE).out
    assert [row["id"] for row in run("roster", "list", "--json")] == ["007", "008", "R77"]


def test_a_term_runs_from_the_command_line(run, cli, records, tmp_path):
    run(
        "timetable", "weekly", "Mon,Thu", "9", "11", "--from", "2025-01-06", "--until", "2025-01-09"
    )
    run("lecture", "cancel", "--lecture", "2025-01-09")
    run("mark", "set", "008", "late", "--lecture", "2025-01-06 9:00", "--reason", "Bus")
    run("course", "set", "--required", "60")
    assert "60%" in cli("course", "list").out
    run("roster", "add", "009", "Cy Fox")
    run("lecture", "start")
    for student in ("007", "008"):
        ask_lecturer(records, list_lectures(records, "CS101")[-1].id, student, Message("too-dark"))
    ada, ben = sorted(run("review", "list", "--json"), key=lambda row: row["student"])
    assert cli("review", "decline", ada["id"][:8]).code == 0
    assert cli("review", "accept", ben["id"][:8]).out == "Ben Wu is marked.\n"
    shown = run("lecture", "show", "--json")
    assert [row["status"] for row in shown] == ["not yet", "present", "not yet"]
    run("lecture", "end")
    assert [row["id"] for row in run("report", "students", "--below", "--json")] == ["007", "009"]
    assert [row["absent"] for row in run("report", "lectures", "--json")] == [1, 2]
    assert run("mark", "history", "008", "--json")[0]["reason"] == "Bus"
    run("export", "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert [row[2:4] for row in rows[1:]] == [
        ("Absent", "Absent"),
        ("Late", "Present"),
        (None, "Absent"),
    ]


def test_a_moved_lecture_keeps_its_id_and_its_marks(run, records):
    run("timetable", "weekly", "Mon", "9", "11", "--from", "2025-01-06", "--until", "2025-01-06")
    (before,) = list_lectures(records, "CS101")
    run("mark", "set", "007", "excused", "--lecture", "2025-01-06")
    run("lecture", "move", "2025-01-08", "2pm", "15:30", "--room", "B2", "--lecture", "2025-01-06")
    (after,) = list_lectures(records, "CS101")
    assert (after.id, after.room, after.ends_at - after.starts_at) == (before.id, "B2", 5400)
    assert run("lecture", "show", "--lecture", "2025-01-08", "--json")[0]["status"] == "excused"


def test_filling_in_never_overwrites_the_lecturer_s_own_file(run, cli, tmp_path):
    own = xlsx(List=[["ID", "Name"], ["007", "Ada"]])
    (tmp_path / "own.xlsx").write_bytes(own)
    assert cli("export", "own.xlsx", "--fill", "own.xlsx", *COURSE).code == 1
    assert "008 Ben Wu is not in the workbook" in run("export", "copy.xlsx", "--fill", "own.xlsx")
    assert (tmp_path / "own.xlsx").read_bytes() == own


def test_a_timetable_s_questions_are_answered_by_its_options(run, cli, tmp_path):
    (tmp_path / "t.csv").write_text("Pvm,Klo,Ryhmä,Tila\n5.10.2026,2-4,1,B2\n,4-5,2,B2", "utf-8")
    answers = {"date-column": "Pvm", "start-column": "Klo", "blank-dates": "above"}
    given = ["--zone", "UTC", "--room-column", "Tila"]
    for option, answer in (answers | {"hours": "12-hour", "section": "2"}).items():
        ran = cli("timetable", "import", "t.csv", *given, *COURSE)
        assert (ran.code, ran.err.count("\n"), f"--{option} " in ran.err) == (1, 1, True)
        given += [f"--{option}", answer]
    assert "room from Tila" in run("timetable", "import", "t.csv", *given)
    (lecture,) = run("timetable", "list", "--json")
    assert (lecture["start"], lecture["room"]) == ("2026-10-05T16:00:00Z", "B2")


def test_a_typed_pattern_takes_a_span_of_weekdays_and_no_doubtful_hour(run, cli):
    term = "--from", "2026-10-05", "--until", "2026-10-11"
    assert "2pm or 02:00" in cli("timetable", "weekly", "Mon", "2", "4", *term, *COURSE).err
    assert "5 added" in run("timetable", "weekly", "Mon-Fri", "2", "4pm", *term)


def test_names_and_courses_outside_ascii_survive_an_ascii_locale(cli, tmp_path):
    (tmp_path / "élèves.csv").write_text("ID,Name\n101,Zoë 王", "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for arguments in (["import", tmp_path / "élèves.csv"], ["list"]):
        command = [sys.executable, "-m", "rollmark", "roster", *arguments, "--course", "Ö1"]
        assert "Zoë 王" in subprocess.check_output(command, env=ascii_only, encoding="utf-8")
    assert "Zoë 王" in cli("roster", "list", "--course", "Ö1").out


def test_importing_and_exporting_load_no_heavy_library(run):
    script = (
        "import atexit, sys; from rollmark.cli.main import main;"
        "atexit.register(lambda: print({'numpy', 'cv2', 'openpyxl'} & set(sys.modules))); main()"
    )
    for arguments in (["roster", "import", "class.csv"], ["export", "out.xlsx"]):
        out = subprocess.check_output(
            [sys.executable, "-c", script, *arguments, *COURSE], text=True
        )
        assert out.endswith("set()\n")


def test_a_mistyped_option_fails_with_one_line(cli):
    ran = cli("term", "add", "A", "--from", "5/10/2026", "--until", "2026-12-18")
    assert (ran.code, ran.err.count("\n")) == (2, 1) and "'--from': '5/10/2026'" in ran.err
