"""One file for many courses."""

import json
from datetime import UTC, date

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rollmark
from rollmark.accounts.actor import Actor
from rollmark.accounts.management import add_account
from rollmark.enrollment.ways_in import set_card
from rollmark.errors import ForbiddenError, InputError
from rollmark.importing.courses import Catalogue, site_catalogue
from rollmark.importing.questions import Question
from rollmark.importing.rosters import import_rosters, preview_rosters, read_roster
from rollmark.importing.timetables import import_timetables, read_timetable
from rollmark.records.accounts import given_courses
from rollmark.records.courses import get_student, list_courses, list_students
from rollmark.records.given_names import given_name
from rollmark.records.lectures import list_lectures
from rollmark.records.tags import tags_of
from rollmark.records.ways_in import card_holder, portable_parts
from tests.factories import operator
from tests.files.builders import calendar, xlsx, zipped
from tests.web.site import PASSWORD, lecturer

LONG = "ID,Name,{}\n101,Ada Obi,CS101\n102,Ben Wu,CS101\n101,Ada Obi,MA201\n103,Cy Fox,MA201"
CLASSES = {"CS101": ["101", "102"], "MA201": ["101", "103"]}
TIMES = "{},Date,Start,End\nCS101,2026-10-05,9,10\nMA201,2026-10-05,9,10\nCS101,2026-10-12,9,10"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def bring(actor, content, course=None, tags=(), action=import_rosters, **answers):
    answers = {key.replace("_", "-"): value for key, value in answers.items()}
    wanted, today = site_catalogue(actor, course), date(2026, 10, 5)
    roster = read_roster(as_bytes(content), course=wanted, answers=answers, tags=tags, today=today)
    return action(actor, roster, answers=answers)


def plan(actor, content, course=None, **answers):
    answers = {key.replace("_", "-"): value for key, value in answers.items()}
    wanted = site_catalogue(actor, course)
    return import_timetables(
        actor, read_timetable(as_bytes(content), UTC, course=wanted, answers=answers)
    )


def classes(records, group=""):
    courses = (each.id for each in list_courses(records))
    return {code: [s.id for s in list_students(records, code, group)] for code in courses}


def lectures(records):
    return {each.id: len(list_lectures(records, each.id)) for each in list_courses(records)}


def read_classes(content, **answers):
    roster = read_roster(as_bytes(content), course=Catalogue(), answers=answers)
    return {code: [each.id for each in some.entries] for code, some in roster.classes.items()}


@pytest.fixture
def me(records):
    return operator(records)


@pytest.mark.parametrize(
    "heading",
    [
        *("Course", "course_id", "Course Code", "MODULE", "Module code (required)", "Unit Code"),
        *("Subject", "Class", "Paper", "Kurs", "Code cours", "Asignatura", "Course name", "课程"),
    ],
)
def test_a_column_of_courses_is_known_under_its_usual_headings(heading):
    assert read_classes(LONG.format(heading)) == CLASSES
    slots = read_timetable(TIMES.format(heading).encode(), UTC, course="ma201")
    assert len(slots) == 1


@pytest.mark.parametrize(
    "content",
    [
        "ID,Name,Courses\n101,Ada Obi,CS101; MA201\n102,Ben Wu,cs 101\n103,Cy Fox,MA201",
        'ID,Name,Modules\n101,Ada Obi,"CS101, MA201"\n102,Ben Wu,CS101\n103,Cy Fox,MA-201',
        "ID,Name,course1,course2\n101,Ada Obi,CS101,MA201\n102,Ben Wu,CS101,\n103,Cy Fox,,MA201",
        "ID,Name,Course\n101,Ada Obi,CS101 - Logic | Algebra (MA201)\n102,Ben Wu,CS101: Logic\n"
        "103,Cy Fox,MA201 Algebra",
        "Subject,Catalog Nbr,ID,Name\nCS,101,101,Ada Obi\nCS,101,102,Ben Wu\nMA,201,101,Ada Obi\n"
        "MA,201,103,Cy Fox",
        "ID,Name,Course,Module\n101,Ada Obi,BSc Physics,CS101\n102,Ben Wu,BA Music,CS101\n"
        "101,Ada Obi,BSc Physics,MA201\n103,Cy Fox,BA Music,MA201",
        "Autumn lists\nID,Name,Course,Status\n101,Ada Obi,CS101,\n102,Ben Wu,CS101,\nTotal,2,,\n"
        "ID,Name,Course,Status\n101,Ada Obi,MA201,\n102,Ben Wu,MA201,Dropped\n103,Cy Fox,MA201,",
    ],
    ids=lambda content: content[:28],
)
def test_one_department_is_read_alike_however_its_courses_are_laid_out(content):
    assert read_classes(content) == CLASSES


@given(st.lists(st.tuples(st.integers(1001, 1009), st.integers(101, 104)), min_size=1))
def test_every_row_reaches_its_own_course_and_no_other(pairs):
    rows = (f"{student},Name {chr(student - 900)},CS{course}" for student, course in pairs)
    found = read_classes("\n".join(["Student ID,Name,Course", *rows]))
    assert {(int(s), int(c[2:])) for c, some in found.items() for s in some} == set(pairs)


def test_the_commands_and_python_import_every_course_or_only_one(cli, records, home, tmp_path):
    (roster := tmp_path / "all.csv").write_text(LONG.format("Course"))
    (times := tmp_path / "times.csv").write_text(TIMES.format("Course"))
    assert "MA201 joined: 103 Cy Fox" in cli("roster", "import", roster, "--dry-run").out
    assert classes(records) == {}
    assert "are not MA201: CS101" in cli("roster", "import", roster, "--course", "MA201").out
    cli("timetable", "import", times, "--course", "ma201")
    assert (classes(records), lectures(records)) == ({"MA201": ["101", "103"]}, {"MA201": 1})
    lines = map(json.loads, cli("roster", "import", roster, "--json").out.splitlines())
    assert [(n["course"], n["joined"]) for n in lines] == [("CS101", ["101", "102"]), ("MA201", [])]
    assert cli("timetable", "import", times).out.endswith("CS101: 2 added.\nMA201: 1 unchanged.\n")
    with rollmark.Site(home) as site:
        assert site.import_rosters(roster) == dict.fromkeys(CLASSES, "2 unchanged")
        assert site.import_timetables(times, dry_run=True)["CS101"] == "2 unchanged"
        assert site.import_roster("CS101", roster) == "2 unchanged"


def test_a_file_that_does_not_say_whose_rows_are_whose_changes_nothing(me, records):
    with pytest.raises(InputError, match="no column of courses"):
        bring(me, "ID,Name\n101,Ada Obi")
    with pytest.raises(InputError, match="no column of courses"):
        plan(me, "Date,Start,End\n2026-10-05,9,10")
    for content in (LONG.format("Course"), "ID,Name,Course\n101,Ada Obi,MA201"):
        with pytest.raises(Question, match="no row for PH1"):
            bring(me, content, "PH1")
    with pytest.raises(Question, match="row 6 has no course"):
        bring(me, LONG.format("Course") + "\n104,Di Ng,")
    with pytest.raises(Question, match="which column holds the courses"):
        bring(me, "ID,Name,Course,Module\n101,Ada Obi,G400,CS101\n102,Ben Wu,G400,MA201")
    assert classes(records) == {}


def test_those_questions_take_their_answers(me, records):
    bring(me, LONG.format("Course"), "Algebra", listed_as="ma201")
    bring(me, LONG.format("Course"), "Everyone", listed_as="*")
    bring(me, LONG.format("Course") + "\n104,Di Ng,", "MA201", blank_courses="above")
    taken = bring(me, "ID,Name,Course\n101,Ada Obi,BSc Physics", "PH1")
    assert taken.notes == ['The file\'s course, "BSc Physics", is taken for PH1.']
    sizes = {code: len(some) for code, some in classes(records).items()}
    assert sizes == {"Algebra": 2, "Everyone": 3, "MA201": 3, "PH1": 1}


def test_a_course_that_is_written_once_above_its_rows_is_asked_about(me, records):
    content = "Course,ID,Name\nCS101,,\n,101,Ada Obi\nMA201,,\n,103,Cy Fox"
    with pytest.raises(Question, match="row 3 has no course"):
        bring(me, content, "CS101")
    bring(me, content, blank_courses="above")
    assert classes(records) == {"CS101": ["101"], "MA201": ["103"]}


def test_one_bad_row_stops_every_course_but_not_another_course_s_own_import(me, records):
    with pytest.raises(InputError, match="rows 2 and 6: student 101 appears twice"):
        bring(me, LONG.format("Course") + "\n101,Di Ng,PH301")
    with pytest.raises(InputError, match="row 5"):
        plan(me, TIMES.format("Course") + "\nPH301,2026-13-45,9,10")
    assert classes(records) == {}
    bring(me, LONG.format("Course") + "\n101,Di Ng,PH301", "CS101")
    plan(me, TIMES.format("Course") + "\nPH301,2026-13-45,9,10", "CS101")
    assert (classes(records), lectures(records)) == ({"CS101": ["101", "102"]}, {"CS101": 2})


def test_courses_that_the_file_lacks_stay_and_ids_that_lost_their_zeros_are_known(me, records):
    bring(me, LONG.format("Course").replace("\n1", "\n001") + "\n00104,Di Ng,PH301")
    again = bring(me, LONG.format("Course").replace("102,Ben Wu,CS101", "103,Cy Fox,CS101"))
    assert again.lines == ["CS101: 1 joined, 1 left, 1 unchanged.", "MA201: 2 unchanged."]
    assert classes(records)["PH301"] == ["00104"]


def test_a_title_is_taken_once_and_then_names_its_course(me, records):
    bring(me, "ID,Name,Module code,Module title\n101,Ada Obi,CS101,Logic")
    bring(me, "ID,Name,Module code,Module title\n101,Ada Obi,CS101,LOGIC I")
    plan(me, "Module name,Date,Start,End\nlogic,2026-10-05,9,10")
    assert [(each.id, each.title) for each in list_courses(records)] == [("CS101", "Logic")]
    assert lectures(records) == {"CS101": 1}


def test_groups_belong_to_their_own_course(me, records):
    bring(me, "ID,Name,course1,group1,course2,group2\n101,Ada Obi,CS101,A,MA201,B")
    bring(me, "ID,Name,Course,Group\n102,Ben Wu,PH1,B\n102,Ben Wu,PH2,A")
    assert classes(records, "A") == {"CS101": ["101"], "MA201": [], "PH1": [], "PH2": ["102"]}
    times = "Course,Section,Date,Start,End\nCS101,A,2026-10-05,9,10\nMA201,7,2026-10-05,9,10\n"
    with pytest.raises(Question, match="MA201: The roster has no group 7"):
        plan(me, times + "CS101,Z,2026-10-06,9,10")
    plan(me, times + "CS101,Z,2026-10-06,9,10", section="*")
    groups = [each.group for code in CLASSES for each in list_lectures(records, code)]
    assert groups == ["A", "Z", ""]


def test_a_workbook_may_have_a_sheet_for_each_course(me, records):
    ada, ben = ["101", "Ada Obi"], ["102", "Ben Wu"]
    book = xlsx(CS101=[["ID", "Name"], ada], MA201=[["ID", "Name"], ada, ben])
    with pytest.raises(Question, match="which sheet"):
        bring(me, book)
    bring(me, book, sheet="*")
    assert bring(me, book).lines == ["CS101: 1 unchanged.", "MA201: 2 unchanged."]
    times = [["Date", "Start", "End"], ["2026-10-05", "9:00", "10:00"]]
    plan(me, xlsx(CS101=times, MA201=times))
    assert lectures(records) == {"CS101": 1, "MA201": 1}
    assert plan(me, xlsx(CS101=times, MA201=times), "MA201").lines == ["MA201: 1 unchanged."]
    labs = xlsx(**{"CS101 Lab A": [["ID", "Name"], ada], "Lab B": [["ID", "Name"], ben]})
    with pytest.raises(Question, match="which sheet"):
        bring(me, labs, "CS101")


def test_a_calendar_s_events_go_to_the_courses_in_their_titles(me, records):
    bring(me, LONG.format("Course"))
    titles = enumerate(["CS101/LEC/01", "Tutorial for cs 101", "MA201 Algebra", "Staff lunch"], 1)
    events = calendar(
        *(f"UID:{n}|DTSTART:2026110{n}T090000Z|DURATION:PT1H|SUMMARY:{t}" for n, t in titles)
    )
    assert plan(me, events).notes == ["Left out, as their titles name no course: Staff lunch."]
    assert lectures(records) == {"CS101": 2, "MA201": 1}
    assert plan(me, events, "MA201").lines == ["MA201: 1 added, 1 unchanged."]


def test_a_day_that_is_written_once_serves_the_next_course_too(me, records):
    content = "Date,Course,Start,End\n2026-10-05,CS101,9,10\n,MA201,10,11"
    plan(me, content, "MA201", blank_dates="above")
    assert lectures(records) == {"MA201": 1}


BUNDLE = zipped(
    {
        "users.csv": "sourcedId,givenName,familyName,identifier,username,userIds,metadata.visa\n"
        "a,Ada Mae,Obi,101,,{card:04A1B2C3},Yes\nb,Ben,Wu,102,,,\nc,Cy,Fox,103,,,\n"
        "t,Ngozi,Okafor,,okafor,,",
        "academicSessions.csv": "sourcedId,startDate,endDate\nold,2025-09-01,2025-12-20\n"
        "now,2026-09-01,2026-12-20",
        "courses.csv": "sourcedId,courseCode,title\nc1,CS101,Logic\nc2,MA201,Algebra",
        "classes.csv": "sourcedId,courseSourcedId,classCode,termSourcedIds\n"
        "k1,c1,A,now\nk2,c1,B,now\nk3,c2,M26,now\nk4,c2,M25,old",
        "enrollments.csv": "classSourcedId,userSourcedId,role\nk1,a,student\nk2,b,student\n"
        "k3,a,student\nk3,c,student\nk4,b,student\nk3,t,teacher",
    }
)


def test_a_oneroster_bundle_gives_this_term_s_classes_teachers_cards_and_tags(me, records):
    lecturer(records, "okafor")
    bring(me, BUNDLE, tags=["metadata.visa"])
    assert classes(records) == CLASSES
    assert classes(records, "B") == {"CS101": ["102"], "MA201": []}
    assert [(each.id, each.title) for each in given_courses(records, "okafor")] == [
        ("MA201", "Algebra")
    ]
    assert (card_holder(records, "04a1b2c3"), tags_of(records)) == ("101", {"101": {"visa": "Yes"}})
    assert given_name(records, get_student(records, "101")) == "Ada Mae"


@pytest.mark.parametrize(
    ("cell", "given_it"),
    [
        *[
            (cell, True)
            for cell in ("RIN.VALE", "Dr Rin Vale", "Vale, Rin", "rin.vale@example.edu")
        ],
        *[("Jo Kim, Rin Vale", True), ("Jo Kim; Vale, Rin", True)],
        *[(cell, False) for cell in ("Dr Vale", "Ron Vale", "TBA", "grace")],
    ],
)
def test_a_course_is_given_only_to_the_account_that_the_file_surely_names(
    me, records, monkeypatch, cell, given_it
):
    monkeypatch.setattr("rollmark.accounts.management.hash_new_password", lambda *_: "no login")
    lecturer(records, "rin.vale")
    plan(me, f'Course,Date,Start,End,Lecturer\nCS101,2026-10-05,9,10,"{cell}"')
    assert bool(given_courses(records, "rin.vale")) == given_it


def test_a_lecturer_with_no_account_is_named_and_nobody_loses_a_course(me, records):
    bring(me, LONG.format("Course"))
    lecturer(records, "okafor", "MA201")
    content = "ID,Name,Course,Role\n101,Ada Obi,CS101,Student\n9,Jo Kim,MA201,Teacher\n"
    content += "103,Cy Fox,MA201,Student\n8,Okafor,CS101,Teacher"
    assert "no account: Jo Kim" in bring(me, content).notes[-1]
    assert [each.id for each in given_courses(records, "okafor")] == ["CS101", "MA201"]


def test_a_lecturer_s_import_reaches_only_their_own_courses_and_students(me, records):
    bring(me, LONG.format("Course"))
    theirs = Actor.of(records, lecturer(records, "okafor", "CS101"))
    lecturer(records, "kim")
    content = "ID,Name,Course,Card,Lecturer,Visa\n101,Ada Obi,CS101,04A1,kim,x\n"
    content += "102,Ben Wu,CS101,04B2,kim,\n"
    content += "104,Di Ng,MA201,04D4,okafor,\n104,Di Ng,PH301,04D4,okafor,"
    assert "not among your courses: MA201, PH301" in bring(theirs, content).notes[0]
    plan(theirs, TIMES.format("Course"))
    assert (classes(records), lectures(records)) == (CLASSES, {"CS101": 2, "MA201": 0})
    assert [card_holder(records, card) for card in ("04A1", "04B2", "04D4")] == [None, "102", None]
    assert given_courses(records, "kim") == []
    with pytest.raises(InputError, match="You have no course MA201"):
        bring(theirs, content, "MA201")
    with pytest.raises(ForbiddenError):
        bring(theirs, content, tags=["Visa"], action=preview_rosters)
    office = Actor.of(records, add_account(me, "olu", PASSWORD, "office"))
    with pytest.raises(ForbiddenError):
        bring(office, content)


def cards(me, *cells):
    rows = (f"{1001 + n},Name {'ABC'[n]},{cell}" for n, cell in enumerate(cells))
    return bring(me, "\n".join(["ID,Name,Card number", *rows]), "CS101")


def test_cards_are_given_swapped_and_never_taken_away_by_a_blank(me, records):
    assert cards(me, "04:A1:B2:C3", "0012345678", "n/a").besides == "2 given a card"
    assert cards(me, "", "12345678").besides == ""  # a spreadsheet took its zeros
    cards(me, "0012345678", "04a1b2c3")
    assert [card_holder(records, card) for card in ("0012345678", "04A1B2C3")] == ["1001", "1002"]


def test_a_card_that_only_this_door_could_check_becomes_one_to_share(me, records):
    cards(me, "04A1")
    with records.writing() as sql:
        sql.execute("UPDATE ways_in SET sealed_card = NULL")  # as 0.1.0 stored it
    assert cards(me, "04A1").besides == ""
    assert portable_parts(records, "card", ["1001"]) == {"1001": "04a1"}


def test_an_old_list_revives_no_lost_card(me, records):
    cards(me, "04A1", "04B2")
    set_card(me, "1001", None)
    set_card(me, "1002", "04FF")
    assert "taken back or replaced" in cards(me, "04A1", "04B2").notes[0]
    assert [card_holder(records, card) for card in ("04A1", "04B2", "04FF")] == [None, None, "1002"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("04B2", "04b2"), "1001 and 1002 have one card"),
        (("", "04A1"), "already belongs to student 1001"),
        (("", "1001"), "a student's number"),
        (("", "1.23E+11"), "row 3: a spreadsheet has rounded"),
        (("", "ordered"), "row 3: .* is no card number"),
    ],
)
def test_a_card_that_could_mark_the_wrong_student_stops_the_import(me, records, cells, cause):
    cards(me, "04A1")
    with pytest.raises(InputError, match=cause):
        cards(me, *cells)
    assert classes(records) == {"CS101": ["1001"]}


def test_a_student_s_own_number_is_no_card(me, records):
    assert "own number" in cards(me, "1001").notes[0]
    assert bring(me, "Card number,Name\n5005,Ed Ng", "MA201").lines == ["MA201: 1 joined."]
    assert (card_holder(records, "1001"), card_holder(records, "5005")) == (None, None)


def test_only_the_columns_that_are_picked_become_tags(me, records):
    content = "ID,Name,Course,Visa,Programme,Religion\n101,Ada Obi,CS101,{},Physics,x\n"
    content += "101,Ada Obi,MA201,,{},x"
    bring(me, content.format("Tier 4", ""))
    assert tags_of(records) == {}
    bring(me, content.format("Tier 4", ""), tags=["visa", "Programme"])
    assert tags_of(records) == {"101": {"programme": "Physics", "visa": "Tier 4"}}
    assert bring(me, content.format("", ""), tags=["Visa"]).besides == "1 with changed tags"
    assert tags_of(records) == {"101": {"programme": "Physics"}}
    with pytest.raises(InputError, match="row 3: student 101 has both"):
        bring(me, content.format("", "Music"), tags=["Programme"])
    with pytest.raises(InputError, match='no column "Year"'):
        bring(me, content, tags=["Year"])
