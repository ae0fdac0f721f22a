from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import pytest

from rollmark.errors import InputError
from rollmark.importing.questions import Question
from rollmark.importing.timetables import read_timetable, weekly
from tests.files.builders import calendar, xlsx

PARIS = ZoneInfo("Europe/Paris")
SERIES = "UID:s|DTSTART;TZID=Europe/Paris:20261019T090000|DTEND;TZID=Europe/Paris:20261019T103000"


def spans(slots):
    return [
        "{:%m-%d %H:%M}-{:%H:%M}".format(*(datetime.fromtimestamp(at, UTC) for at in slot[1:3]))
        for slot in slots
    ]


def read(content, **answers):
    content = content.encode() if isinstance(content, str) else content
    return read_timetable(content, PARIS, "times", answers=answers)


def test_a_series_follows_the_clock_change_its_exceptions_and_its_moves():
    moved = "UID:s|RECURRENCE-ID;TZID=Europe/Paris:20261109T090000|DTSTART:20261110T130000Z"
    slots = read(
        calendar(
            f"{SERIES}|RRULE:FREQ=WEEKLY;COUNT=5|EXDATE;TZID=Europe/Paris:20261102T090000",
            f"{moved}|DURATION:PT1H|SUMMARY:Logic\\, moved|LOCATION:B 2",
            "UID:s|RECURRENCE-ID:20261116T080000Z|STATUS:CANCELLED",
            "UID:h|DTSTART;VALUE=DATE:20261026|RRULE:FREQ=YEARLY|SUMMARY:Holiday",
            "UID:d|DTSTART:20261026T120000Z|SUMMARY:Essay due",
            "UID:c|DTSTART:20261027T120000Z|DURATION:PT1H|SUMMARY:Canceled: Lab",
        )
    )
    assert spans(slots) == ["10-19 07:00-08:30", "10-26 08:00-09:30", "11-10 13:00-14:00"]
    assert slots[2][3:5] == ("Logic, moved", "B 2")


def test_zones_may_be_windows_custom_absent_or_unknown():
    def first(tzid, head="", **answers):
        event = f"UID:a|DTSTART{tzid}:20261019T090000|DURATION:PT1H"
        return spans(read(calendar(event, head=head), **answers))[0][6:11]

    def custom(offset):
        rule = f"DTSTART:16010101T000000|TZOFFSETFROM:{offset}|TZOFFSETTO:{offset}"
        return f"BEGIN:VTIMEZONE|TZID:Custom|BEGIN:STANDARD|{rule}|END:STANDARD|END:VTIMEZONE|"

    assert first(";TZID=Sri Lanka Standard Time") == "03:30"
    assert first(";TZID=Custom", custom("+0300")) == "06:00"
    assert first(";TZID=Custom", custom("-0100")) == "10:00"
    assert first("") == "07:00"
    with pytest.raises(Question, match="Campus"):
        first(";TZID=Campus")
    assert first(";TZID=Campus", zone="Asia/Tokyo") == "00:00"


def test_an_exception_as_outlook_writes_it_replaces_its_lecture_and_keeps_its_title():
    moved = "UID:s|RECURRENCE-ID;TZID=Europe/Paris:20261026T000000|DTSTART:20261027T130000Z"
    series = f"{SERIES}|SUMMARY:Logic|LOCATION:B 2|RRULE:FREQ=WEEKLY;UNTIL=20261102"
    slots = read(calendar(series, f"{moved}|DURATION:PT1H"))
    assert spans(slots) == ["10-19 07:00-08:30", "10-27 13:00-14:00", "11-02 08:00-09:30"]
    assert {slot[3:5] for slot in slots} == {("Logic", "B 2")}


def test_events_that_share_an_id_are_all_lectures_unless_one_is_a_newer_version():
    later = SERIES.replace("1019", "1020")
    assert len(read(calendar(SERIES, later))) == 2
    assert spans(read(calendar(SERIES, f"{later}|SEQUENCE:1"))) == ["10-20 07:00-08:30"]


def test_the_calendar_s_zone_is_only_for_times_that_name_none():
    series = "UID:a|DTSTART:20261019T120000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=2"
    floating = "UID:b|DTSTART:20261027T120000|DURATION:PT1H"
    slots = read(calendar(series, floating, head="X-WR-TIMEZONE:Europe/Athens|"))
    assert spans(slots) == ["10-19 12:00-13:00", "10-26 12:00-13:00", "10-27 10:00-11:00"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r", b"  \r\n", b"\r\r\n"])
def test_a_calendar_s_line_ends_make_no_difference(line_end):
    assert spans(read(calendar(SERIES).replace(b"\r\n", line_end))) == ["10-19 07:00-08:30"]


WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"
ALL_THREE = ["10-19 07:00-08:30", "10-26 08:00-09:30", "11-02 08:00-09:30"]


@pytest.mark.parametrize(
    "lines",
    [
        f"{WEEKLY}|RDATE:|EXDATE;TZID=Europe/Paris:",
        f"{WEEKLY};|RECURRENCE-ID:|DURATION:",
        "RRULE:FREQ=WEEKLY;COUNT=4|EXDATE:20261109T090000,",
        "RRULE:FREQ=WEEKLY;COUNT=4|EXDATE;VALUE=DATE:20261109",
        "RRULE:FREQ=WEEKLY;COUNT=4|EXDATE;TZID=Europe/Paris:20261109T000000",
        "RRULE:FREQ=WEEKLY; COUNT=3;BYDAY=;UNTIL=",
        "RRULE:|RDATE;VALUE=DATE:20261026,20261102",
        "RDATE:20261026T090000|RDATE;VALUE=PERIOD:20261102T080000Z/PT90M",
        "RRULE:FREQ=WEEKLY;UNTIL=20261109T083000",
        "RRULE:FREQ=WEEKLY;UNTIL=20261102T090000|DESCRIPTION:Broken|in two lines",
    ],
)
def test_a_series_is_read_alike_however_loosely_it_is_written(lines):
    assert spans(read(calendar(f"{SERIES}|{lines}"))) == ALL_THREE


def test_a_time_with_no_zone_is_in_that_of_its_event_s_start():
    west = "UID:w|DTSTART;TZID=America/Denver:20261019T130000|DTEND:20261019T140000"
    moved = "UID:w|RECURRENCE-ID:20261019T130000|DTSTART;TZID=America/Denver:20261020T130000"
    slots = read(calendar(f"{west}|RRULE:FREQ=WEEKLY;UNTIL=20261026T140000", moved))
    assert spans(slots) == ["10-20 19:00-20:00", "10-26 19:00-20:00"]


def test_a_series_with_no_zone_meets_exceptions_in_utc():
    floating = "UID:f|DTSTART:20261019T090000|DURATION:PT90M"
    rule = "RRULE:FREQ=WEEKLY;UNTIL=20261109T080000Z|EXDATE:20261109T080000Z"
    assert spans(read(calendar(f"{floating}|{rule}"))) == ALL_THREE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_line_may_be_folded_anywhere_even_inside_a_letter(encoding):
    whole = calendar(f"{SERIES}|SUMMARY:Révision générale|LOCATION:Amphi Curie, étage 2").decode()
    content = whole.encode(encoding)
    if encoding == "utf-16":
        folded = [whole.replace("étage", "é\r\n tage").encode(encoding)]
    else:
        cuts = range(content.index(b"SUMMARY") + 1, content.index(b"tage"))
        cuts = [at for at in cuts if content[at - 1] not in b"\r\n"]
        folded = [content[:at] + b"\r\n " + content[at:] for at in cuts]
    assert {read(each)[0][3:5] for each in folded} == {
        ("Révision générale", "Amphi Curie, étage 2")
    }


def test_events_that_are_no_lectures_are_named():
    timetable = read(calendar(SERIES, "UID:d|DTSTART:20261026T120000Z|SUMMARY:Essay due"))
    assert timetable.notes == ['"Essay due" was left out: it has no length.']


def test_an_endless_series_asks_for_its_last_day():
    endless = calendar(f"{SERIES}|RRULE:FREQ=WEEKLY")
    with pytest.raises(Question, match="--until"):
        read(endless)
    assert len(read(endless, until="2026-11-02")) == 3


def test_one_course_is_picked_from_a_whole_calendar():
    other = "UID:o|DTSTART:20261019T120000Z|DURATION:PT1H|RRULE:FREQ=DAILY|SUMMARY:Lunch"
    slots = read(calendar(f"{SERIES}|SUMMARY:CS101 Logic", other), match="cs101")
    assert [slot.title for slot in slots] == ["CS101 Logic"]


@pytest.mark.parametrize(
    "content",
    [
        "Date,Start,End\n2026-11-03,14:00,15:30",
        "Autumn term\n\nDatum;Von;Bis;Raum\n03.11.2026;14.00;15.30 Uhr;\n;;;\nStand: 1.10.2026",
        "Date;Horaire\nmardi 3 novembre 2026;14h00 - 15h30",
        "Day,Date,Time\nTue,03/11/2026,2-3:30 pm",
        "Subject,Start Date,Start Time,End Date,End Time,All Day Event\n"
        "A,11/3/2026,2:00 PM,11/3/2026,3:30 PM,False\nB,11/26/2026,12:00 AM,11/27/2026,,True",
        "Start,End\n2026-11-03 14:00:00,2026-11-03T15:30",
        "Start,End\n2026-11-03T13:00:00Z,2026-11-03T15:30+01:00",
        'Date,Start,Duration,Status\n"Nov 3, 2026",1400,90 min,\n3-Nov-26,9:00,1:00,Cancelled',
        "Date,Start,End,Title\n2026-10-27,,,Reading week\n46329,0.583333333,0.645833333,",
        xlsx(
            Notes=[["Ask the office"]],
            Times=[
                ["Date", "From", "To"],
                [(date(2026, 11, 3), "d/m/yy"), (time(14), "h:mm"), 15.3],
            ],
        ),
    ],
    ids=lambda content: content[:25] if isinstance(content, str) else "xlsx",
)
def test_one_lecture_is_read_alike_however_it_is_typed(content):
    assert spans(read(content)) == ["11-03 13:00-14:30"]


def test_day_and_month_are_settled_by_other_rows_or_asked_about():
    text = "Date,Start,End\n03/11/2026,9:00,10:00"
    with pytest.raises(Question) as asked:
        read(text)
    assert asked.value.options == {"day-first": "03 November 2026", "month-first": "11 March 2026"}
    assert spans(read(text, dates="month-first")) == ["03-11 08:00-09:00"]
    assert spans(read(text + "\n17/11/2026,9:00,10:00"))[0] == "11-03 08:00-09:00"


def test_a_row_may_be_a_weekly_pattern_or_cross_midnight():
    pattern = "Days,Start date,End date,Start,End\nMW,2026-10-19,2026-10-26,9:00,10:00"
    assert spans(read(pattern)) == ["10-19 07:00-08:00", "10-21 07:00-08:00", "10-26 08:00-09:00"]
    assert spans(read("Date,Start,End\n2026-10-24,23:00,04:00")) == ["10-24 21:00-03:00"]


def test_a_weekly_pattern_skips_holidays_and_alternate_weeks():
    days = date(2026, 10, 7), date(2026, 11, 23)
    slots = weekly([0], time(9), time(10), *days, PARIS, every=2, skip=[date(2026, 11, 9)])
    assert spans(slots) == ["10-12 07:00-08:00", "10-26 08:00-09:00", "11-23 08:00-09:00"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Date,Start,End\n2026-02-30,9:00,10:00", 'row 2: "2026-02-30" is not a date'),
        ("Date,Start,End\n2026-02-03,25:00,10:00", "not a time"),
        ("Date,Start,End\n2026-02-03,11:00,1:00", "before it starts"),
        ("Date,Start\n2026-02-03,9:00", "no end time"),
        ("Date,Start,End\n13/01/2026,9,10\n01/14/2026,9,10", "some dates with the day first"),
        ("ID,Name\n1,Ann", "has no timetable"),
        (calendar(), "has no lectures"),
        (calendar(SERIES)[:-30], "times"),
        (calendar("UID:a|DTSTART:tomorrow"), "not a calendar that can be read"),
        (calendar(f"{SERIES}|{WEEKLY}|EXDATE:26 October"), "cannot be read"),
        (calendar(f"{SERIES}|RRULE FREQ WEEKLY"), "cannot be read"),
        (calendar(f"{SERIES}|RRULE:FREQ=WEEKLY;COUNT=3;BYDAY=XX"), "cannot be read"),
        (calendar(f"{SERIES}|{WEEKLY}|EXRULE:FREQ=MONTHLY"), "EXRULE"),
        (calendar(f"{SERIES}|SUMMARY;ENCODING=QUOTED-PRINTABLE:H=F6r"), "vCalendar"),
        (calendar(SERIES.replace("T103000", "T080000")), "ends before it starts"),
        (calendar(f"{SERIES}|RRULE:FREQ=SECONDLY;COUNT=9"), "in a way that lectures do not"),
        (
            calendar(f"{SERIES}|RRULE:FREQ=DAILY;INTERVAL=0;COUNT=9"),
            "in a way that lectures do not",
        ),
        (calendar(f"{SERIES}|RRULE:FREQ=DAILY;COUNT=999999999"), "more than 5 years"),
        (calendar(*[f"{SERIES}|RRULE:FREQ=DAILY;COUNT=1500"] * 50), "too many repeating"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_timetable_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
