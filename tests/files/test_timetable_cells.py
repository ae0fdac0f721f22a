"""Spreadsheets as timetabling systems and lecturers write them. 5 October 2026 is a Monday."""

import io
from datetime import UTC, date, datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.errors import InputError
from rollmark.importing.questions import Question
from rollmark.importing.tables.dates import Span, read_dates
from rollmark.importing.timetables import read_timetable
from tests.files.builders import ods, xlsx


def read(content, **answers):
    content = content.encode() if isinstance(content, str) else content
    answers = {key.strip("_").replace("_", "-"): value for key, value in answers.items()}
    return read_timetable(content, UTC, "times", answers=answers)


def days(content, **answers):
    """Of the month."""
    return [datetime.fromtimestamp(slot.starts_at, UTC).day for slot in read(content, **answers)]


def hours(content, **answers):
    return [
        "{:%H:%M}-{:%H:%M}".format(*(datetime.fromtimestamp(at, UTC) for at in slot[1:3]))
        for slot in read(content, **answers)
    ]


def asked(content, **answers):
    with pytest.raises(Question) as question:
        read(content, **answers)
    return question.value


def first_week(weekdays):
    return f'Days,Start,End,Start date,End date\n"{weekdays}",9:00,10:00,2026-10-05,2026-10-11'


WEEKDAYS = {
    (
        5,
        6,
        7,
        8,
        9,
    ): "Mon-Fri|Mon--Fri|Mon..Fri|"
    "Mo–Fr|Monday to Friday|M-F|MTWTF|MTWRF|weekdays|lundi au vendredi|"
    "Mo. bis Fr.|lunes a viernes|ma t/m vr|segunda-feira a sexta-feira|пн-пт|Mon through Fri",
    (5, 7, 9): "MWF|mwf|M W F|M-W-F|-M-W-F-|M_W_F|MoWeFr|Mon/Wed/Fri|Mon, Wed & Fri|Mo, Mi und Fr|"
    "Mondays, Wednesdays and Fridays|MonWedFri|周一、周三、周五",
    (6, 8): "TR|TTh|TTH|TuTh|T/Th|Tues & Thurs|-T-R-|mar. et jeu.|every Tuesday and Thursday",
    (5, 6, 7, 9): "Mon-Wed, Fri",
    (5, 6, 7, 8, 11): "Sun-Thu|UMTWR",
    (5, 6, 7, 8, 9, 10, 11): "Daily",
}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [(cell, key) for key, some in WEEKDAYS.items() for cell in some.split("|")],
)
def test_weekdays_may_be_listed_spanned_or_run_together(cell, expected):
    assert days(first_week(cell), repeat="daily") == list(expected)


@pytest.mark.parametrize(
    "cell",
    [
        "Mon (odd weeks)",
        "alternate Mondays",
        "1st Monday",
        "Mon or Tue",
        "Mon, Wde",
        "M-W",
        "L,M",
        "Mon-",
        "MTu-Fri",
    ],
)
def test_weekdays_that_are_only_partly_understood_are_refused(cell):
    with pytest.raises(InputError, match=r"row 2: .* is not a clear list of weekdays"):
        read(first_week(cell), repeat="weekly")


@pytest.mark.parametrize(
    "cell",
    [
        *("05/10/2026; 12/10/2026; 19/10/2026", "10/5/26, 10/12/26, 10/19/26"),
        *("2026-10-05\n2026-10-12\n2026-10-19", "5, 12 and 19 October 2026", "Oct 5, 12, 19, 2026"),
        *("05.10., 12.10., 19.10.2026", "5 Oct 26 | 12 Oct 26 | 19 Oct 26"),
        *("05/10/2026 - 19/10/2026", "05/10/2026-23/10/2026", "2026-10-01 to 2026-10-19"),
        *("5 Oct – 19 Oct 2026", "5-19 Oct 2026", "Oct 5 - Oct 19, 2026", "October 5th-19th, 2026"),
        *("05.10.-19.10.2026", "vom 5. bis 19. Oktober 2026", "du 5 au 19 octobre 2026"),
        *("05-10-2026 - 19-10-2026", "5-Oct-26 - 19-Oct-26", "2026年10月5日～2026年10月19日"),
        *("5/10/26-12/10/26, 19/10/26", "Mon 5 Oct 2026 - Mon 19 Oct 2026"),
    ],
)
def test_a_cell_may_list_or_span_dates(cell):
    assert days(f'Day,Dates,Start,End\nMonday,"{cell}",9:00,10:00') == [5, 12, 19]


@pytest.mark.parametrize(
    "cell",
    [
        *("Tuesday 3rd November 2026", "mar. 3 nov. 2026", "martes, 3 de noviembre de 2026"),
        *("3. 11. 2026", "2026. 11. 3.", "20261103", "3 listopada 2026 r.", "3 ноября 2026 г."),
        *(
            "2026年11月3日(火)",
            "2026년 11월 3일",
            "03/11/2026 (Tue)",
            "11/03/2026 Tue",
            "03NOV2026",
        ),
        *(
            "Week 5: 3 Nov 2026",
            "Nov. 3 2026",
            "2026-Nov-03",
            "３ Ｎｏｖ ２０２６",
            "3 Kasım 2026 Salı",
        ),
    ],
)
def test_one_date_is_read_in_many_spellings(cell):
    (slot,) = read(f'Date,Start,End\n"{cell}",0:00,0:30')
    assert datetime.fromtimestamp(slot.starts_at, UTC).date() == date(2026, 11, 3)


@pytest.mark.parametrize(
    "cell",
    [
        "from 2026-10-05",
        "every Monday 2026-10-05",
        *("2026-10-05 or 2026-10-06", "2026-10-05 onwards", "2026-10-05 -", "2026-10-05 (x10)"),
        *("5 Oct - 19 Oct 2026 except 12 Oct", "2026-10-19 - 2026-10-05", "Tue 5 Oct 2026"),
        *("2026-10-05; 2026-10-32", "October 2026", "2026-10-05/2026-10-19", "5 Oct 2026, ..."),
    ],
)
def test_dates_that_are_only_partly_understood_are_refused(cell):
    with pytest.raises(InputError, match=r"row 2: .* is not a date"):
        read(f'Day,Date,Start,End\nMon,"{cell}",9:00,10:00', from_="2026-10-01")


def test_a_span_may_cross_the_new_year():
    assert days("Day,Dates,Time\nMon,21 Dec - 4 Jan 2027,9-10") == [21, 28, 4]
    assert days("Date,Time\n21 Dec,9-10\n4 Jan,9-10", from_="2026-10-01") == [21, 4]


@pytest.mark.parametrize(
    "content",
    [
        "Name,Activity Dates (Individual),Scheduled Days,Scheduled Start Time,Scheduled End Time,"
        "Allocated Location Name,Allocated Staff Name\n"
        'Logic,"5/10/2026,7/10/2026","Monday, Wednesday",14:00:00,15:30:00,"LT1, LT2",Kim',
        "Subject,Title,Days & Times,Room,Meeting Dates\n"
        'PHI,Logic,MoWe 2:00PM - 3:30PM,"LT1, LT2",10/05/2026 - 10/09/2026\n'
        "PHI,Reading,TBA,TBA,10/05/2026 - 12/18/2026",
        "Title,Meeting Patterns,Start Date,End Date\n"
        'Logic,"Mon/Wed | 2:00 PM - 3:30 PM | LT1, LT2",2026-10-05,2026-10-09',
        "Title,Meeting Patterns\n"
        'Logic,"2026-10-05 - 2026-10-09 | Mon Wed | 2:00 p.m. - 3:30 p.m. | LT1, LT2"',
        "Title,Mon,Tue,Wed,Begin Time,End Time,Start Date,End Date,Location,Room\n"
        'Logic,Y,N,Y,1400,1530,05-OCT-26,09-OCT-26,Main campus,"LT1, LT2"',
        "Titel;Tag;Zeit;Rhythmus;von;bis;Raum\n"
        "Logic;Mo, Mi;14:00 bis 15:30;wöchentlich;05.10.2026;09.10.2026;LT1, LT2",
        "Topic,Week commencing,Day,Start,Hours,Venue\n"
        'Logic,2026-10-05,Mon,14:00,1.5,"LT1, LT2"\nLogic,2026-10-05,Wed,14:00,1.5,"LT1, LT2"',
        'Title,When,Where\nLogic,"Mon 5 Oct 2026, 2-3:30pm","LT1, LT2"\n'
        'Logic,2026-10-07 14:00 - 2026-10-07 15:30,"LT1, LT2"',
        "Title,Dates,Day,Time,Except,Room\n"
        'Logic,5-12 Oct 2026,Mon-Wed,14h-15h30,"6 Oct, 12 Oct","LT1, LT2"',
        "Description,Name,M,T,W,R,F,Time,From,To,Room\n"
        'Proofs,Logic,M,,W,,,2-3:30pm,5 Oct 2026,9 Oct 2026,"LT1, LT2"',
        "Title,Date,Start,End,Room\n"
        'Logic,2026-10-05T00:00:00+09:00,1899-12-30 14:00,1899-12-30 15:30,"LT1, LT2"\n'
        'Logic,2026-10-07T00:00:00+09:00,1899-12-30 14:00,1899-12-30 15:30,"LT1, LT2"',
        "Title,Date,Start Date,End Date,Start,Length,Room\n"
        'Logic,"5, 7 Oct 2026",2026-09-01,2026-12-18,14:00,1 hour 30 minutes,"LT1, LT2"',
    ],
    ids=lambda content: content[:30],
)
def test_one_timetable_is_read_alike_from_every_system(content):
    assert (days(content), hours(content)) == ([5, 7], ["14:00-15:30"] * 2)
    assert {(slot.title, slot.room) for slot in read(content)} == {("Logic", "LT1, LT2")}


def test_a_pattern_may_skip_weeks():
    head = "Day,Time,Start date,End date,{}\nMon,9-10,2026-10-05,2026-10-26,{}"
    assert days(head.format("Frequency", "Fortnightly")) == [5, 19]
    assert days(head.format("Weeks", '"3-4, 6"')) == [5, 12, 26]
    assert days(head.format("Weeks", "4")) == [5, 12, 19, 26]
    assert days('Day,Time,Start date,Weeks\nMon,9-10,2026-10-05,"3, 5-6"') == [5, 19, 26]
    moved = "Date,Time,Weeks\n2026-10-05,9-10,1-3\n2026-10-12,11-12,1-3\n2026-10-19,9-10,1-3"
    assert days(moved) == [5, 12, 19]
    assert asked(head.format("Except", "10/12")).key == "dates"
    for column, cell in [("Repeats", "Monthly"), ("Weeks", "1-9"), ("Notes", "odd weeks only")]:
        with pytest.raises(InputError, match=f'row 2: .*"{cell}"'):
            read(head.format(column, cell))


def test_two_days_in_a_row_are_two_lectures_unless_one_runs_past_midnight():
    head = "Days,Start date,End date,Start,End\n"
    assert days(head + "Mon-Tue,2026-10-05,2026-10-06,9:00,10:00") == [5, 6]
    assert days(head + ",2026-10-05,2026-10-06,23:00,00:30") == [5]


@pytest.mark.parametrize(
    ("content", "answers", "expected"),
    [
        ("Date,Time\n5-13 Oct 2026,9-10", {"repeat": "weekly"}, [5, 12]),
        ("Date,Time\n8-13 Oct 2026,9-10", {"repeat": "weekdays"}, [8, 9, 12, 13]),
        ("Start,End\n2026-10-05 09:00,2026-10-06 10:00", {"repeat": "daily"}, [5, 6]),
        ("Date,Time\n5 Oct,9-10", {"from": "2026-10-07"}, [5]),
        ("Day,Time\nMon,9-10", {"from": "2026-10-01", "until": "2026-10-12"}, [5, 12]),
        ('Day,Time,Weeks\nTue,9-10,"1-2, 4"', {"from": "2026-10-05"}, [6, 13, 27]),
        (
            "Week,Day,Time\n2,Mon,9-10\n,Tue,9-10",
            {"blank-dates": "above", "from": "2026-10-05"},
            [12, 13],
        ),
        ("Day,Time,Start date\nMon,9-10,2026-10-05", {"repeat": "once"}, [5]),
        (
            "Day,Time,Start date\nMon,9-10,2026-10-05",
            {"repeat": "weekly", "until": "2026-10-12"},
            [5, 12],
        ),
        (
            "Day,Time,Start date,Over\nMon,9-10,2026-10-05,2026-10-12",
            {"last-date-column": "Over"},
            [5, 12],
        ),
        ("Days,Time,Start date\nMW,9-10,2026-10-05", {"until": "2026-10-12"}, [5, 7, 12]),
        ("Date,Time,Repeat\n2026-10-05,9-10,weekly", {"until": "2026-10-12"}, [5, 12]),
        ("Date,Start,End\n2026-10-05,9,10\n,11,12", {"blank-dates": "above"}, [5, 5]),
        ("Date,Start,End\n2026-10-05,9,10\n,11,12", {"blank-dates": "skip"}, [5]),
        ('Date,Start,End\n2026-10-05,9,10\n"""",11,12', {"blank-dates": "above"}, [5, 5]),
        ("Date,Time\n5 Oct 2026\n,9-10\n6 Oct 2026\n,9-10", {"blank-dates": "above"}, [5, 6]),
        ("Date,Time,Room\n2026-10-05,9-10,B2\n2026-10-06,,B2", {"blank-times": "above"}, [5, 6]),
        ("Date,Fecha,Time\n2026-10-05,2026-10-06,9-10", {"date-column": "Fecha"}, [6]),
        (
            "Pvm,Alkaa,Päättyy\n5.10.2026,9:00,10:00",
            {"date-column": "Pvm", "start-column": "Alkaa", "end-column": "Päättyy"},
            [5],
        ),
        (
            "Logic,Mon,2026-10-05,2026-10-12,9:00-10:00",
            {"date-column": "3", "last-date-column": "4", "days-column": "2", "start-column": "5"},
            [5, 12],
        ),
    ],
)
def test_what_a_file_leaves_open_is_asked_one_thing_at_a_time(content, answers, expected):
    given = {}
    for key, answer in answers.items():
        question = asked(content, **given)
        assert question.key == key
        assert not question.options or answer in question.options
        given[key] = answer
    assert days(content, **given) == expected


def test_a_date_merged_over_its_lectures_needs_no_question():
    rows = [["Date", "Time"], ["2026-10-05", "9-10"], [None, "11-12"]]
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Times=rows)))
    book.active.merge_cells("A2:A3")
    book.save(saved := io.BytesIO())
    page = "<table><tr><td>Time<td>Date<tr><td>9-10<td rowspan=2>2026-10-05<tr><td>11-12</table>"
    calc = ods([["Date", "Time"], [["2026-10-05", 2], "9-10"], ["", "11-12"]])
    assert days(saved.getvalue()) == days(page) == days(calc) == [5, 5]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        *(("2:00,4:00", "14:00-16:00"), ("2,4", "14:00-16:00"), ("02:00,04:00", "14:00-16:00")),
        *(("11:30,1:00", "11:30-13:00"), ("12:00,1:00", "12:00-13:00"), ("6-8,", "18:00-20:00")),
        ("2:00,16:00", "14:00-16:00"),
    ],
)
def test_an_hour_that_may_be_the_afternoon_s_is_asked_about(cells, expected):
    content = f"Date,Start,End\n2026-10-05,9:00,10:00\n2026-10-06,{cells}"
    assert asked(content).key == "hours"
    assert hours(content, hours="12-hour") == ["09:00-10:00", expected]


def test_the_night_is_believed_where_a_file_or_a_person_says_so():
    book = xlsx(
        Times=[["Date", "From", "To"], ["2026-10-05", *[(time(n), "h:mm") for n in (2, 4)]]]
    )
    assert asked(book).key == "hours"
    assert hours(book, hours="24-hour") == ["02:00-04:00"]
    assert hours("Date,Time\n2026-10-05,06:00-08:00\n2026-10-05,14:00-15:00")[0] == "06:00-08:00"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *(("2-4pm", "14:00-16:00"), ("2pm-4", "14:00-16:00"), ("11-1pm", "11:00-13:00")),
        *(("11am-1", "11:00-13:00"), ("12-1pm", "12:00-13:00"), ("10am to noon", "10:00-12:00")),
        *(
            ("2am-4am", "02:00-04:00"),
            ("9.5-10.4", "09:50-10:40"),
            ("10pm-midnight", "22:00-00:00"),
        ),
        *(
            ("0900-1030", "09:00-10:30"),
            ("Mon 9-11", "09:00-11:00"),
            ("1:00p-2:15p", "13:00-14:15"),
        ),
    ],
)
def test_times_that_are_clear_need_no_question(cell, expected):
    assert hours(f"Date,Time\n2026-10-05,{cell}") == [expected]


@pytest.mark.parametrize(
    "content",
    [
        'Date,Time\n2026-10-05,"9:00-10:00, 14:00-15:00"',
        "Date,Time\n2026-10-05,9:00-10:00 EST",
        "Date,Time\n2026-10-05,9:00 or 10:00",
        "Date,Time\n2026-10-05,9.5-11",
        "Date,Time\n2026-10-05,14:00 am-15:00",
        "Time,Monday,Tuesday,Wednesday\n9:00-10:00,Logic,,Lunch",
        "Date,Time\n2026-10-05,11am-10",
        "Date,Time\n2026-10-05,10-12am",
        "Date,Time,End\n2026-10-05,9-10,11",
        "Date,Time\n2026-10-05,2026-10-06 9:00-10:00",
        "Date,Time\n2026-10-05,Tue 9:00-10:00",
        "Day,Date,Time\nTue,2026-10-05,9-10",
        "Day,Start date,End date,Time\nMon,2026-10-12,2026-10-05,9-10",
        *(f"Date,Start,Duration\n2026-10-05,9:00,{n}" for n in ("2 weeks", "2 periods", "1.30")),
    ],
)
def test_a_row_that_is_unclear_or_contradicts_itself_is_refused(content):
    with pytest.raises(InputError, match="row 2"):
        read(content)


def test_a_zone_that_the_sheet_names_is_used_or_asked_about():
    assert hours("Date,Time,Time zone\n2026-10-05,9-10,Asia/Tokyo") == ["00:00-01:00"]
    assert hours("Date,Time (Asia/Tokyo)\n2026-10-05,9-10") == ["00:00-01:00"]
    assert asked("Date,Time (IST)\n2026-10-05,9-10").key == "zone"


def test_rows_that_are_no_lectures_are_named():
    timetable = read(
        "Date,Time,Title,Status\n2026-10-05,9-10,Cancelled cheques,Not cancelled\n"
        "2026-10-06,9-10,No lecture (holiday),\n2026-10-07,9-10,Logic - CANCELLED,\n"
        "2026-10-08,TBA,Exam,\n2026-10-09,,Reading day,\nPrinted by the office"
    )
    assert [slot.title for slot in timetable] == ["Cancelled cheques"]
    assert [note.split()[1] for note in timetable.notes] == ["3", "4", "5", "6"]


@given(
    first=st.dates(date(2000, 1, 1), date(2090, 1, 1)),
    gaps=st.lists(st.integers(1, 60), min_size=1, max_size=4),
    form=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%a %d %b %Y", "%B %d, %Y"]),
    joint=st.sampled_from(["; ", ", ", " ", " and "]),
)
def test_any_dates_that_are_written_in_a_cell_are_read_back(first, gaps, form, joint):
    dates = [first + timedelta(days=sum(gaps[:n])) for n in range(len(gaps) + 1)]
    written = [day.strftime(form) for day in dates]
    assert read_dates(joint.join(written), True) == [Span(day, day) for day in dates]
    assert read_dates(f"{written[0]} - {written[-1]}", True) == [Span(dates[0], dates[-1])]


PIECES = "5|12|30|2026|2026-10-05|5/10/26|Oct|Mon|MWF|9:00|2|pm|-|/|.|,| |to|(|0|99|月|日|²|٣"
CELL = st.lists(st.sampled_from(PIECES.split("|")), max_size=6).map("".join)


@given(st.lists(CELL, min_size=6, max_size=6))
def test_any_cells_give_lectures_or_a_message(cells):
    content = "Date\tDay\tStart\tEnd\tEnd date\tWeeks\n" + "\t".join(cells)
    try:
        assert all(slot.starts_at < slot.ends_at for slot in read(content, from_="2026-10-01"))
    except InputError as error:
        assert "times" in str(error)
