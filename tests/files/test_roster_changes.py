"""Lists that would replace or empty a class if they were taken at their word."""

from datetime import UTC, date

import pytest

from rollmark.accounts.actor import Actor
from rollmark.errors import InputError
from rollmark.importing.questions import Question
from rollmark.importing.rosters import import_roster, read_roster
from rollmark.importing.timetables import import_timetable, read_timetable
from rollmark.records.audit import audit_trail
from rollmark.records.courses import list_students
from rollmark.records.lectures import list_lectures
from rollmark.records.students import groups_by_student
from tests.factories import operator
from tests.files.builders import enrol, xlsx, zipped
from tests.web.site import lecturer

ADA, BEN, CY = ("0041001", "Ada Obi"), ("0000052", "Ben Wu"), ("19410E", "Cy Fox")
IDS = [ADA[0], BEN[0], CY[0]]


def bring(records, content, course="CS101", actor=None, **answers):
    content = content.encode() if isinstance(content, str) else content
    roster = read_roster(content, course=course, answers=answers, today=date(2026, 10, 5))
    return import_roster(actor or operator(records), course, roster)


def ids(records, course="CS101"):
    return [student.id for student in list_students(records, course)]


@pytest.mark.parametrize(
    "content",
    [
        "ID,Name\n41001,Ada Obi\n52,Ben Wu\n19410E,Cy Fox",
        'ID,Name\n"41,001",Ada Obi\n52.0,Ben Wu\n19410e,Cy Fox',
        xlsx(List=[["ID", "Name"], [41001, "Ada Obi"], [52, "Ben Wu"], ["19410E", "Cy Fox"]]),
        "ID,Name\n000041001,Ada Obi\n000000052,Ben Wu\n19410E,Cy Fox",
    ],
    ids=["no zeros", "separators and case", "number cells", "more zeros"],
)
def test_ids_that_a_spreadsheet_has_rewritten_are_still_the_class(records, content):
    enrol(records, ADA, BEN, CY)
    assert bring(records, content).summary == "3 unchanged"
    assert ids(records) == IDS


def test_a_student_of_another_course_is_known_without_their_zeros(records):
    enrol(records, ADA, BEN)
    bring(records, "ID,Name\n41001,Ada Obi", "MA1")
    assert ids(records, "MA1") == [ADA[0]]


def test_a_lecturer_s_guess_at_an_id_without_its_zeros_is_refused_and_audited(records):
    enrol(records, ADA)
    theirs = lecturer(records, "kim")
    changes = bring(records, "ID,Name\n41001,Al Guess", "MA1", Actor(records, "kim", theirs))
    assert (len(changes.refused), ids(records, "MA1")) == (1, [])
    assert "listed a known id under another name" in {
        each.action for each in audit_trail(records, limit=9)
    }


def test_someone_else_is_never_taken_for_the_student_with_the_zeros(records):
    enrol(records, ADA, BEN)
    bring(records, "ID,Name\n0041001,Ada Obi\n41001,Ada Obi\n52,Dara Quinn")
    assert ids(records) == [ADA[0], "41001", "52"]


@pytest.mark.parametrize(("answer", "newcomer"), [("known", "0000777"), ("listed", "777")])
def test_whether_a_newcomer_has_lost_zeros_too_is_asked(records, answer, newcomer):
    enrol(records, ADA, BEN)
    content = "ID,Name\n41001,Ada Obi\n52,Ben Wu\n777,Dara Quinn"
    with pytest.raises(Question, match="Dara Quinn is new"):
        bring(records, content)
    bring(records, content, ids=answer)
    assert ids(records) == [ADA[0], BEN[0], newcomer]
    assert bring(records, content, ids=answer).summary == "3 unchanged"


def test_the_same_people_under_another_system_s_numbers_are_asked_about(records):
    enrol(records, ADA, BEN)
    content = "ID,Name\n9001,Ada Obi\n9002,Ben Wu"
    with pytest.raises(Question, match="Ada Obi is 0041001 in the course and 9001 in the list"):
        bring(records, content)
    assert bring(records, content, ids="known").summary == "2 unchanged"
    assert bring(records, content, ids="listed").summary == "2 joined, 2 left"


USERS = {"a": ADA, "b": BEN, "c": CY}


def bundle(mode, *enrolments, users="abc", deleted=""):
    """Each enrolment is "user,class,status,end date"."""
    people = (
        ",".join([key, "tobedeleted" * (key in deleted), USERS[key][0], *USERS[key][1].split()])
        for key in users
    )
    return zipped(
        {
            "manifest.csv": f"propertyName,value\nfile.users,{mode}\nfile.enrollments,{mode}",
            "users.csv": "\n".join(["sourcedId,status,identifier,givenName,familyName", *people]),
            "courses.csv": "sourcedId,courseCode\nc,CS101",
            "classes.csv": "sourcedId,courseSourcedId,classCode\nk1,c,A\nk2,c,B\nk3,m,Maths",
            "enrollments.csv": "role,userSourcedId,classSourcedId,status,endDate\n"
            + "\n".join(f"student,{each}" for each in enrolments),
        }
    )


def test_an_enrolment_that_has_ended_is_left_out(records):
    content = bundle("bulk", "a,k1,,2026-10-05", "b,k1,,2026-10-06", "c,k1,,")
    bring(records, content)
    assert ids(records) == IDS[1:]
    with pytest.raises(InputError, match="Ada Obi ended on 2026-06-30"):
        bring(records, bundle("bulk", "a,k1,,2026-06-30"))
    with pytest.raises(InputError, match='row 2: the end date "03/04/26"'):
        bring(records, bundle("bulk", "a,k1,,03/04/26"))
    assert ids(records) == IDS[1:]


def test_a_delta_changes_only_whom_it_names(records):
    enrol(records, ADA, BEN)
    assert bring(records, bundle("delta", "c,k1,active,", users="c")).summary == "1 joined"
    assert groups_by_student(records, "CS101") == {}
    leaving = bundle("delta", "a,k1,tobedeleted,", "b,k3,tobedeleted,", users="ab")
    assert bring(records, leaving).summary == "1 left"
    assert bring(records, leaving).left == []
    bring(records, bundle("delta", "a,k1,active,", users="ab", deleted="b"))
    assert sorted(ids(records)) == [ADA[0], CY[0]]


def test_a_delta_moves_students_between_a_course_s_classes(records):
    bring(records, bundle("bulk", "a,k1,,", "b,k1,,", "b,k2,,", "c,k2,,"))
    changes = ["a,k1,tobedeleted,", "a,k2,active,", "b,k1,active,2026-10-01", "c,k1,tobedeleted,"]
    assert bring(records, bundle("delta", *changes)).summary == "2 changed group"
    assert groups_by_student(records, "CS101") == {student: ["B"] for student in IDS}


def test_a_delta_that_does_not_say_whom_or_which_class_changes_nothing(records):
    enrol(records, ADA, BEN)
    with pytest.raises(InputError, match='does not say who "a" is'):
        bring(records, bundle("delta", "a,k1,tobedeleted,", users="b"))
    with pytest.raises(Question, match="which class"):
        bring(records, bundle("delta", "a,k3,tobedeleted,"))
    assert ids(records) == IDS[:2]


def sections(records, *names, **answers):
    rows = (f'2026-10-{5 + at:02},9:00-10:00,"{name}"' for at, name in enumerate(names))
    content = "\n".join(["Date,Time,Section", *rows]).encode()
    import_timetable(operator(records), "CS101", read_timetable(content, UTC, answers=answers))
    return sorted(each.group for each in list_lectures(records, "CS101") if not each.cancelled)


def test_a_timetable_s_only_section_is_the_whole_of_a_class_with_no_groups(records):
    enrol(records, ADA)
    assert sections(records, "001", "001") == ["", ""]


def test_that_holds_when_the_timetable_comes_before_the_roster(records):
    assert sections(records, "001", "001") == ["001", "001"]
    assert "2 of the timetable's lectures" in enrol(records, ADA).summary
    assert [each.group for each in list_lectures(records, "CS101")] == ["", ""]


@pytest.mark.parametrize(
    ("answer", "groups"), [("002", [""]), ("*", ["", ""]), ("as-named", ["001", "002"])]
)
def test_which_of_several_sections_is_the_class_is_asked(records, answer, groups):
    enrol(records, ADA)
    with pytest.raises(Question, match="no group 001, 002"):
        sections(records, "001", "002")
    assert sections(records, "001", "002", section=answer) == groups


def test_a_group_is_known_by_its_number_and_a_cell_may_name_several(records):
    enrol(records, (*ADA, None, ("CS101-001",)), (*BEN, None, ("CS101-002",)))
    assert sections(records, "1", "001 & 002") == ["CS101-001", "CS101-001", "CS101-002"]


def test_a_registrar_s_section_is_not_taken_for_a_tutorial_with_its_number(records):
    enrol(records, (*ADA, None, ("Tutorial 1",)))
    with pytest.raises(Question, match="no group 001"):
        sections(records, "001")
