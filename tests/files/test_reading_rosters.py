import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.errors import InputError
from rollmark.importing.questions import Question
from rollmark.importing.rosters import ListedStudent, read_roster
from tests.files.builders import ods, xlsx, zipped

PEOPLE = [
    ("0045678", "Inés", "Muñoz Lara", "ines@example.edu"),
    ("22E105", "Jörg", "van Beek", "joerg@example.edu"),
    ("EN/2024/007", "Aoife", "O'Shea", "aoife@example.edu"),
]
EXPECTED = [ListedStudent(id_, f"{given} {family}", email) for id_, given, family, email in PEOPLE]


def listing(head, row, foot=""):
    rows = (
        row.format(n=n, id=id_, given=given, family=family, email=email, login=email.split("@")[0])
        for n, (id_, given, family, email) in enumerate(PEOPLE, 1)
    )
    return "\r\n".join([head, *rows, foot]).lstrip("\r\n")


def entries(content, **answers):
    content = content.encode() if isinstance(content, str) else content
    return list(read_roster(content, "list.csv", answers=answers).entries)


PLAIN = "{id},{given},{family},{email}"
WHOLE = "{id},{given} {family},{email}"


@pytest.mark.parametrize(
    "layout",
    [
        ("id,name,email", WHOLE),
        ("Student ID,Student Name,University E-mail", WHOLE),
        ("Univ. Roll No.,First/Given Name,Last/Family Name,Email", PLAIN),
        ("Std ID,Preferred First Name,Legal Last Name,Email", PLAIN),
        ("Student Name,Student ID,Student SIS ID,Email", "{given} {family},51{n},{id},{email}"),
        (
            "sourcedId,status,orgSourcedIds,role,givenName,familyName,identifier,email",
            "u{n},,o,student,{given},{family},{id},{email}",
        ),
        ("student_id,firstName,lastName,e-mail", PLAIN),
        (
            "OrgDefinedId,Username,Last Name,First Name,Email,Role,End-of-Line Indicator",
            "#{id},#{login},{family},{given},{email},Learner,#",
            "#9,#t,Tutt,Ann,t@example.edu,Instructor,#\n#ZZDemo.7,#d,ZZStudent,ZZDemo,,Learner,#",
        ),
        (
            "Student,ID,SIS User ID,SIS Login ID\n  Points Possible,,,",
            '"{family}, {given}",90{n},{id},{email}',
            f'"Teilnehmer, Probe",99,,{"ab12" * 10}',
        ),
        ("Matr.-Nr.;Name;Vorname;E-Mail-Adresse;Note", "{id};{family};{given};{email};1,3"),
        ("N° étudiant;Nom;Prénom;Adresse de courriel", "{id};{family};{given};{email}"),
        ("Número de ID,Nombre,Apellido(s),Dirección de correo", PLAIN),
        ("Nº de estudiante;Apellidos y nombre;Correo", "{id};{family}, {given};{email}"),
        ("Studentnummer,Voornaam,Achternaam,E-mailadres", PLAIN),
        ("Öğrenci No,Adı,Soyadı,E-posta", PLAIN),
        ("序号,学号,姓名,邮箱", "{n}," + WHOLE),
        ("Matricule / Student number,Nom / Name,Courriel / Email", WHOLE),
        ("S/N,Student's Reg. No.,Name of the Student (in full),Email ID", "{n}," + WHOLE),
        (
            "No,Roll No,Father's Name,Name,Guardian email,Email",
            "{n},{id},Al,{given} {family},a@b.cd,{email}",
        ),
        ("Tunnus,Henkilö,Osoite", WHOLE),
        ("", WHOLE),
        ("", "{n}," + WHOLE),
        ("Course name:,Algorithms\nLecturer email:,x@example.edu\n\nID,Name,Email", WHOLE),
        ("Index No,Name,,Contact\n,First,Last,Email", PLAIN, ",,,\nTotal,3,,\n\nSigned: ____,,,"),
        ("Student,,Guardian\nID,Name,Name,Email", "{id},{given} {family},Al Bo,", None),
        ("sep=|\nID|Name|Email", '="{id}"|{given} {family}|{email}'),
        ("ID\tName\tEmail", "'{id}\t {given}\u00a0 {family} \t{email}\nID\tName\tEmail"),
        ("ID,Name,Email,Status", WHOLE + ",Enrolled", "55501,Gus Gone,g@example.edu,Withdrawn"),
        ("ID,Name,Email,Date dropped", WHOLE + ",", "55501,Gus Gone,g@example.edu,2026-09-20"),
        ("ID,Name,Email", WHOLE, ",Sum,3\n,Mean score,\n,Count of students,\nDate:,,"),
        ("Quiz,Essay,ID,Name,Email\n10,50,,Points Possible,", "7,41," + WHOLE),
        ("ID,Name,Email", WHOLE, "Printed 2026-10-01 by registry\nNumber of students: 3"),
        (
            "<html><table><tr><th colspan=3>Class</tr><tr><th>ID<th>Name<th>Email</tr>",
            "<tr><td>{id}</td><td><b>{given}</b><br>{family}</td><td>{email}</td></tr>",
            "</table></html>",
        ),
    ],
    ids=lambda layout: layout[0][:30],
)
def test_one_class_is_read_alike_from_every_layout(layout):
    if layout[-1] is None:  # the only email is the guardian's
        assert entries(listing(*layout[:2])) == [each._replace(email=None) for each in EXPECTED]
    else:
        assert entries(listing(*layout)) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "cp1252"])
def test_the_encoding_makes_no_difference(encoding):
    assert entries(listing("ID,Name,Email", WHOLE).encode(encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "head", "names"),
    [
        ("cp1252", "ID;Name", ["Jörg Bär"]),
        ("cp1252", "ID;Name", ["Søren Ågård", "Hélène Lefèvre", "Begoña Ibáñez"]),
        ("cp1250", "ID;Name", ["Łukasz Wałek", "Małgorzata Dąbek"]),
        ("cp1250", "ID;Name", ["Jiří Dvořák", "Věra Černá"]),
        ("cp1254", "Öğrenci No;Adı Soyadı", ["Ayşe Yılmaz", "İlker Doğan"]),
        ("cp1251", "ID;ФИО", ["Иван Петров", "Анна Ким"]),
        ("gb18030", "学号;姓名", ["王伟", "李娜"]),
        ("cp932", "学籍番号;氏名", ["山田 太郎", "佐藤 花子"]),
        ("utf-8", "ID;Name", ["Ann Lee 期末", "ශ්\u200dරියානි පෙරේරා"]),
    ],
)
def test_names_survive_their_country_s_code_page(encoding, head, names):
    text = "\n".join([head, *(f"2026{n};{name}" for n, name in enumerate(names))])
    assert [entry.name for entry in entries(text.encode(encoding))] == names


def test_an_id_keeps_the_zeros_that_its_cell_shows():
    head = ["Index No", "Name"]
    book = xlsx(List=[head, [(45678, "0000000"), "Ann"], [(7, '"S"00-00'), "Bo"], [20261, "Cy"]])
    assert [entry.id for entry in entries(book)] == ["0045678", "S00-07", "20261"]
    book = ods([head, [(45678, "0045678"), "Ann"], [(20261, "20261"), "Cy"]])
    assert [entry.id for entry in entries(book)] == ["0045678", "20261"]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Email\nAnn Lee,Ann@example.edu",
        "Name,ID number,Username,Email\nAnn Lee,,alee,Ann@example.edu",
        "Identifier,Full name,Email\nParticipant 123,Ann Lee,Ann@example.edu",
        "Name,Phone,Email\nAnn Lee,0771234567,Ann@example.edu",
    ],
)
def test_with_no_ids_the_email_is_the_id(text):
    assert entries(text) == [ListedStudent("ann@example.edu", "Ann Lee", "Ann@example.edu")]


def test_groups_come_from_columns_headings_and_repeated_rows():
    def groups(text):
        return [entry.groups for entry in entries(text)]

    assert groups('ID,Name,Groups\n101,Ann,"Lab A, Tut 2"\n102,Bo,') == [("Lab A", "Tut 2"), ()]
    assert groups("ID,Name\nGroup A,\n101,Ann\nGroup B,\n102,Bo") == [("Group A",), ("Group B",)]
    assert groups("ID,Name,Note\nLab 2,,Mondays\n101,Ann,") == [("Lab 2",)]
    assert groups("ID,Name,Group\n101,Ann,A\n101,Ann,B") == [("A", "B")]
    assert groups("ID,Name,Lab,Tutorial\n101,Ann,1,1") == [("Lab 1", "Tutorial 1")]


def test_a_group_merged_over_its_students_belongs_to_each():
    rows = [["Group", "ID", "Name"], ["A", 101, "Ann"], [None, 102, "Bo"], [None, 103, "Cy"]]
    book = openpyxl.load_workbook(io.BytesIO(xlsx(List=rows)))
    book.active.merge_cells("A2:A3")
    book.save(saved := io.BytesIO())
    assert [entry.groups for entry in entries(saved.getvalue())] == [("A",), ("A",), ()]


def test_a_list_with_only_half_of_each_name_says_so():
    assert read_roster(b"ID,Surname\n101,Lee").notes == ["The file has only family names."]


def test_a_list_printed_in_two_halves_is_read_whole():
    text = "No,ID,Name,,No,ID,Name\n1,101,Ann,,3,103,Cy\n2,102,Bo,,,,"
    assert [entry.name for entry in entries(text)] == ["Ann", "Bo", "Cy"]


def test_a_family_name_in_capitals_goes_last_only_if_the_heading_puts_it_first():
    assert entries("ID;NOM Prénom\n101;VAN BEEK Jörg")[0].name == "Jörg VAN BEEK"
    assert entries("ID;Name\n101;JJ Smith")[0].name == "JJ Smith"


def test_students_with_the_names_of_other_things_are_still_students():
    text = "ID,First name,Last name\n101,Total,Mean\n102,Mai,Test\n103,=1+1,\n104,Test,Student"
    names = [entry.name for entry in entries(text)]
    assert names == ["Total Mean", "Mai Test", "=1+1", "Test Student"]


@pytest.mark.parametrize(
    ("content", "key", "answer", "first"),
    [
        ("Index No,Reg No,Name\n1001,R77,Ann", "id-column", "Reg No", ("R77", "Ann")),
        ("ID,Rufname,Surname\n1001,Ann,Lee", "name-column", "Rufname+Surname", ("1001", "Ann Lee")),
        ("1001,Lee,Ann\n1002,Obi,Bo", "name-column", "3+2", ("1001", "Ann Lee")),
        (
            xlsx(A=[["ID", "Name"], [1001, "Ann"]], B=[["ID", "Name"], [1002, "Bo"]]),
            *("sheet", "B", ("1002", "Bo")),
        ),
    ],
    ids=["id", "half a name", "name", "sheet"],
)
def test_an_ambiguous_file_asks_and_takes_the_answer(content, key, answer, first):
    with pytest.raises(Question) as asked:
        entries(content)
    assert asked.value.key == key
    assert answer in asked.value.options
    assert entries(content, **{key: answer})[0][:2] == first


def test_sheets_are_chosen_by_the_course_or_joined_as_groups():
    book = xlsx(
        Notes=[["Hello"]], CS1=[["ID", "Name"], [11, "Ann"]], CS2=[["ID", "Name"], [12, "Bo"]]
    )
    assert read_roster(book, course="cs 2").entries == [ListedStudent("12", "Bo")]
    assert [entry.groups for entry in entries(book, sheet="*")] == [("CS1",), ("CS2",)]


def test_a_oneroster_bundle_gives_the_students_of_the_class_or_course_named():
    bundle = zipped(
        {
            "x/users.csv": "sourcedId,status,givenName,familyName,identifier,email\n"
            "a,,Ann,Lee,001,\nb,,Bo,Obi,002,\nc,,Cy,Wu,003,\nt,,Di,Fox,T1,\nd,tobedeleted,Ed,Ng,4,",
            "x/courses.csv": "sourcedId,courseCode\nc1,CS1\nc2,MA1",
            "x/classes.csv": "sourcedId,title,courseSourcedId,classCode\n"
            "k1,One,c1,CS1-A\nk2,Two,c1,CS1-B\nk3,Maths,c2,MA1-A",
            "x/enrollments.csv": "classSourcedId,userSourcedId,role\n"
            "k1,a,student\nk2,b,student\nk3,c,student\nk1,t,teacher\nk1,d,student",
        }
    )
    assert read_roster(bundle, course="CS1-B").entries == [ListedStudent("002", "Bo Obi")]
    both = read_roster(bundle, course="CS1").entries
    assert [(each.id, each.groups) for each in both] == [("001", ("CS1-A",)), ("002", ("CS1-B",))]
    with pytest.raises(Question, match="which class"):
        read_roster(bundle, course="Other")
    assert entries(bundle, **{"class": "MA1-A"}) == [ListedStudent("003", "Cy Wu")]


def far_cell():
    return xlsx(List=[["ID", "Name"], *[[]] * 90_000, [*[None] * 16_000, "x"]])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "ID,Name\n101,Ann\n102,Bo\n101,Cy", "rows 2 and 4: student 101 appears twice"),
        (lambda: "ID,Name\n101,Ann\n,Bo Obi\n103,Cy", "row 3: Bo Obi has no id"),
        (lambda: "ID,Name\n101,Ann\n,Sum Lee", "row 3: Sum Lee has no id"),
        (lambda: "ID,First name,Surname\n101,Ann,Lee\n,Mean,Sok", "row 3: Mean Sok has no id"),
        (lambda: "Name,ID\nCount Basie,\nAnn Lee,101", "row 2: Count Basie has no id"),
        (lambda: "No,ID,Name\n1,101,Ann\n\n2,,Sum", "row 4: Sum has no id"),
        (lambda: "ID,Name\n101,Ann\nTBC,Date Kaito", "row 3: Date Kaito has no id"),
        (lambda: "ID,Name,Group\n101,Ann,A\n\n,Bo Obi,B", "row 4: Bo Obi has no id"),
        (lambda: "Group,ID,Name\nLab A,101,Ann\nLab A,,Bo Obi", "row 3: Bo Obi has no id"),
        (lambda: xlsx(List=[["ID", "Name"], [22e105, "Ann"]]), "rounded the id"),
        (lambda: xlsx(List=[["ID", "Name"], [2026123456789012345, "Ann"]]), "rounded the id"),
        (lambda: "ID,Name,Email\n1,Al,a@b.cd\n2,Bo," + "x" * 100_000, "row 3: a cell is longer"),
        (lambda: "ID,Name\n101,Ann\n102,", "row 3: 102 has no name"),
        (lambda: "ID,Name\n2.02E+11,Ann", "rounded the id"),
        (lambda: 'ID,Name\n101,"Ann\n102,Bo\n', "row 2: a quotation mark"),
        (lambda: "ID,Name\n101," + "x" * 300, "longer than"),
        (lambda: "Name\nAnn Lee", "no column of student ids"),
        (lambda: "ID,Name\n", "lists no students"),
        (lambda: "", "is empty"),
        (lambda: "%PDF-1.7", "not a spreadsheet"),
        (lambda: xlsx(List=[["ID"]])[:900], "damaged"),
        (lambda: "ID,Name\n" + "1,A\n" * 250_001, "more than 250,000 rows"),
        (lambda: zipped({"xl/workbook.xml": bytes(101 * 2**20)}), "unpacks to more than"),
        (lambda: "ID,Name" + ",x" * 50_000 + "\n101,Ann", "more than 6,000 columns"),
        (far_cell, "more than 250,000 rows or"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        entries(make())


WORD = st.text("abcdeéñßøЖ雨'", min_size=2, max_size=8).map(lambda text: "K" + text)


@given(
    people=st.dictionaries(
        st.from_regex(r"[0-9]{4,9}[A-Z]?", fullmatch=True), st.tuples(WORD, WORD), min_size=1
    ),
    order=st.permutations(range(3)),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    titles=st.integers(0, 3),
)
def test_a_list_saved_any_way_gives_the_same_students(people, order, separator, encoding, titles):
    rows = [
        ("Student ID", "Given name", "Surname"),
        *((key, *name) for key, name in people.items()),
    ]
    rows = [["Faculty of Science"]] * titles + [[row[at] for at in order] for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    expected = [ListedStudent(key, " ".join(name)) for key, name in people.items()]
    assert entries(text.getvalue().encode(encoding)) == entries(xlsx(List=rows)) == expected


@given(st.binary(max_size=200) | st.text('ID,Name;"\n\t1@.', max_size=60).map(str.encode))
def test_any_bytes_give_students_or_a_message(content):
    try:
        assert all(entry.id and entry.name for entry in entries(content))
    except InputError as error:
        assert "list.csv" in str(error)
