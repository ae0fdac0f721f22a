"""Lectures from a spreadsheet: one to a row, or a weekday and the dates it runs between."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo

from rollmark.errors import InputError
from rollmark.importing.questions import Answers, Question
from rollmark.importing.rosters.meanings import GROUPS
from rollmark.importing.tables import Layout, Table, find_layout, fold, vocabulary
from rollmark.importing.tables.dates import is_day_first, read_date, time_of_day, weekdays
from rollmark.importing.timetables.slots import Slot, check_count, slot_on, weekly

_MEANINGS = vocabulary(
    {
        "date": """date, start date, first date, from date, lecture date, class date, session date,
            begin date, datum, termin, startdatum, begindatum, beginnt am, date de début, fecha,
            fecha de inicio, data, dato, päivämäärä, tarih, tanggal, ngày, дата, التاريخ, 日期,
            日付, 날짜""",
        "last date": """end date, last date, to date, enddatum, einddatum, endet am, date de fin,
            fecha de fin, fecha de finalización""",
        "weekday": """day, days, weekday, day of week, meeting days, tag, wochentag, jour, día,
            giorno, dag, dzień, gün, hari, день, 星期, 曜日""",
        "start": """start, starts, start time, starts at, starting time, time start, begin, begins,
            begin time, from, time from, from time, beginn, von, anfang, startzeit, beginnt um,
            début, heure de début, heure début, de, inicio, hora de inicio, hora inicio, desde,
            inizio, ora inizio, dalle, van, begintijd, starttijd, starttid, od, początek, başlangıç,
            mulai, начало, 开始, 开始时间, 開始, 開始時刻, 開始時間, 시작,
            time, times, hours, time slot,
            when, zeit, uhrzeit, heure, horaire, horaires, hora, horario, orario, ora, tijd, tid,
            godzina, saat, время, 时间, 時間""",
        "end": """end, ends, end time, ends at, ending time, time end, finish, finish time, to,
            time to, to time, until, ende, bis, endzeit, endet um, fin, heure de fin, heure fin, à,
            hora de fin, hora fin, hasta, fim, término, hora de término, fine, ora fine, alle, tot,
            einde, eind, eindtijd, slut, sluttid, do, koniec, bitiş, selesai, конец, окончание,
            结束, 结束时间, 終了, 終了時刻, 終了時間, 종료""",
        "duration": "duration, length, minutes, mins, dauer, durée, duración, durata, duur",
        "title": """title, subject, summary, topic, event, event name, activity, activity name,
            lecture title, session title, titel, thema, betreff, veranstaltung, titre, intitulé,
            objet, sujet, título, tema, asunto, titolo, argomento, onderwerp, temat, konu, тема,
            название, 主题, 标题, 件名""",
        "other title": """name, description, lecture, session, class, module, module name, course,
            course name, course title, type, fach, kurs, cours, matière, asignatura, materia,
            disciplina, insegnamento, vak, przedmiot, ders, дисциплина, предмет,
            课程, 课程名称, 科目""",
        "room": """room, rooms, room no, room name, location, locations, venue, place, where, hall,
            lecture hall, classroom, raum, ort, hörsaal, salle, lieu, aula, sala, salón, lugar,
            ubicación, local, luogo, zaal, lokaal, locatie, sal, lokal, derslik, ruang, аудитория,
            教室, 地点, 場所""",
        "group": GROUPS + ", groups",
        "all day": "all day, all day event, ganztägiges ereignis, journée entière, todo el día",
        "status": "status, statut, estado",
        "cancelled": "cancelled, canceled",
    }
)
_RANGE = re.compile(r" ?(?:[-–—~]|\b(?:to|bis|à|a|tot)\b(?= \d)) ?")
_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[-+]\d\d:?\d\d)")
_YES = {"true", "yes", "y", "x", "1", "wahr", "ja", "ein", "vrai", "oui", "verdadero", "si"}
_CANCELLED = re.compile("(?i)cancel|abgesagt|entfällt|annul|no class|no lecture")


def read_sheets(tables: list[Table], name: str, zone: tzinfo, answers: Answers) -> list[Slot]:
    layouts = [find_layout(table, lambda cell: _MEANINGS.get(fold(cell))) for table in tables]
    sheets = {layout.table.sheet: layout for layout in layouts if layout.find("start", "date")}
    if not sheets:
        raise InputError(f"{name} has no timetable: it needs columns such as Date, Start and End.")
    sheet = answers.get("sheet", next(iter(sheets)) if len(sheets) == 1 else None)
    if sheet not in sheets:
        options = {each: each for each in sheets}
        raise Question("sheet", f"{name}: which sheet is this course's timetable?", options)
    return _slots(sheets[sheet], zone, answers)


def _slots(layout: Layout, zone: tzinfo, answers: Answers) -> list[Slot]:
    place = layout.table.place
    columns = {each: found[0] for each in set(_MEANINGS.values()) if (found := layout.find(each))}
    if "group-column" in answers:
        columns["group"] = layout.named(answers["group-column"])
    days = layout.values(columns["weekday"]) if "weekday" in columns else []
    if "date" not in columns and any(re.search(r"\d", cell) for cell in days):
        columns["date"] = columns.pop("weekday")
    rows = {
        number: {meaning: _on_the_wall(row[at], zone) for meaning, at in columns.items()}
        for number, row in enumerate(layout.table.rows[layout.first_row :], layout.first_row + 1)
        if row != layout.headings and sum(map(bool, row)) > 1
    }
    check_count(place, len(rows))
    dated = "date" if "date" in columns else "start"
    cells = [
        (row[dated], "" if "last date" in row else row.get("weekday", "")) for row in rows.values()
    ]
    cells += [(row["last date"], "") for row in rows.values() if "last date" in row]
    day_first = is_day_first(cells, place, answers)
    slots: list[Slot] = []
    above = ""
    for number, row in rows.items():
        if "start" not in row or not row["start"]:
            row["start"] = row["date"] if re.search(r"\d:\d\d", row.get("date", "")) else ""
        above = row["date"] = row[dated] or above  # a date merged over its day's lectures
        if _is_lecture(row):
            try:
                slots += _row_slots(row, day_first, zone)
            except InputError as error:
                raise InputError(f"{place}, row {number}: {error}") from error
            check_count(place, len(slots))
    return slots


def _on_the_wall(cell: str, zone: tzinfo) -> str:
    """A time that names its offset, such as 2026-11-03T13:00Z, as the site's clocks show it."""
    if _WITH_OFFSET.fullmatch(cell):
        with suppress(ValueError, OverflowError):
            return f"{datetime.fromisoformat(cell).astimezone(zone):%Y-%m-%d %H:%M}"
    return cell


def _is_lecture(row: dict[str, str]) -> bool:
    if fold(row.get("all day", "")) in _YES or fold(row.get("cancelled", "")) in _YES:
        return False
    if _CANCELLED.search(f"{row.get('status', '')} {row['start']}"):
        return False
    return bool(re.search(r"\d", row.get("end", ""))) or bool(re.search(r"\d", row["start"]))


def _row_slots(row: dict[str, str], day_first: bool, zone: tzinfo) -> list[Slot]:
    day = _date(row["date"], day_first)
    start, end = _times(row)
    title, room = row.get("title") or row.get("other title", ""), row.get("room", "")
    group = row.get("group", "")
    last = _date(row["last date"], day_first) if row.get("last date") else day
    if (last - day).days > 1:
        days = weekdays(row.get("weekday", ""))
        if not days:
            raise InputError(f"it runs from {day} to {last}, but names no weekday.")
        return weekly(days, start, end, day, last, zone, title=title, room=room, group=group)
    return [slot_on(day, start, end, zone, title, room, group)]


def _date(cell: str, day_first: bool) -> date:
    if day := read_date(cell, day_first):
        return day
    raise InputError(f'"{cell}" is not a date with a day, a month and a year.')


def _times(row: dict[str, str]) -> tuple[time, time]:
    first, second = row["start"], row.get("end", "")
    if not second and len(both := _RANGE.split(first)) == 2:
        first, second = both
    start = time_of_day(first)
    if not second:
        if not row.get("duration"):
            raise InputError("the lecture has no end time or duration.")
        return start, (datetime.combine(date.min, start) + _duration(row["duration"])).time()
    end = time_of_day(second)
    if re.search("(?i)p", second) and not re.search("(?i)[ap]", first):  # 2-4 pm
        afternoon = start.replace(hour=start.hour % 12 + 12)
        start = afternoon if afternoon < end else start
    return start, end


def _duration(cell: str) -> timedelta:
    """1:30, 1h30, 90 min or 1.5 hours. A bare number is hours up to 12, and minutes above."""
    minutes = 0.0
    if found := re.fullmatch(r"(?i)(\d\d?) ?[:h] ?(\d\d)(:00| ?m\w*)?", cell):
        minutes = int(found[1]) * 60 + int(found[2])
    elif found := re.fullmatch(r"(\d{1,4}(?:[.,]\d+)?) ?(\D*)", cell):
        number = float(found[1].replace(",", "."))
        minutes = number if number > 12 or found[2].lower().startswith("m") else number * 60
    if not 0 < minutes < 1440:
        raise InputError(f'"{cell}" is not a duration, such as 1:30 or 90 min.')
    return timedelta(minutes=round(minutes))
