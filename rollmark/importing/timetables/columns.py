"""Which columns of a timetable hold the dates, the times and the rest."""

import re
from collections.abc import Callable
from functools import lru_cache

from rollmark.errors import InputError
from rollmark.importing.questions import NO_COLUMN, Answers, Question
from rollmark.importing.rosters.meanings import GROUPS
from rollmark.importing.tables import Layout, fold, vocabulary, words
from rollmark.importing.tables.dates import looks_like_dates
from rollmark.importing.tables.times import time_range, without_times
from rollmark.importing.tables.weekdays import NAMES, weekdays

# Each is chosen by the answer "<meaning>-column".
CHOICES = ("date", "last-date", "days", "start", "end", "duration", "title", "room", "group")

_MEANINGS = vocabulary(
    {
        "date": """date, dates, day and date, date range, datum, daten, termin, termine, zeitraum,
            fecha, fechas, data, datas, dato, päivämäärä, tarih, tanggal, ngày, дата, التاريخ, 日期,
            日付, 날짜""",
        "first-date": """start date, first date, from date, begin date, date from, date start,
            first day, startdatum, begindatum, beginnt am, erster termin, date de début,
            date début, fecha de inicio, fecha inicio, data inizio, data de início""",
        "last-date": """end date, last date, to date, date to, date end, last day, until date,
            finish date, repeat until, enddatum, einddatum, endet am, letzter termin, date de fin,
            date fin, fecha de fin, fecha fin, fecha de finalización, data fine, data de fim""",
        "week-of": "week commencing, week beginning, week starting, week of, wc, wb, semaine du",
        "weeks": """weeks, week, wk, week no, week number, week numbers, week pattern, week range,
            woche, wochen, semaine, semaines, semana, semanas""",
        "repeat": "repeat, repeats, frequency, recurrence, rhythmus, turnus, fréquence, frecuencia",
        "except": """except, exceptions, exception dates, excluded dates, excluding, skip,
            skip dates, cancelled dates, no class dates, no class on, fällt aus am, außer, sauf""",
        "days": """day, days, weekday, weekdays, day of week, days of week, day of the week,
            days of the week, start day, tag, tage, wochentag, jour, jours, día, días, giorno, dag,
            dzień, gün, hari, день, 星期, 曜日""",
        "start": """start, starts, start time, starts at, starting time, time start, begin, begins,
            begin time, from, time from, from time, beginn, von, anfang, startzeit, beginnt um,
            début, heure de début, heure début, de, inicio, hora de inicio, hora inicio, desde,
            inizio, ora inizio, dalle, van, begintijd, starttijd, starttid, od, początek, başlangıç,
            mulai, начало, 开始, 开始时间, 開始, 開始時刻, 開始時間, 시작, start date time""",
        "time": """time, times, hours, time slot, when, date time, date and time, day time,
            days times, day and time, days and times, pattern, patterns, schedule, zeit, uhrzeit,
            heure, horaire, horaires, hora, horario, orario, ora, tijd, tid, godzina, saat, время,
            时间, 時間""",
        "end": """end, ends, end time, ends at, ending time, time end, finish, finish time, to,
            time to, to time, until, ende, bis, endzeit, endet um, fin, heure de fin, heure fin, à,
            hora de fin, hora fin, hasta, fim, término, hora de término, fine, ora fine, alle, tot,
            einde, eind, eindtijd, slut, sluttid, do, koniec, bitiş, selesai, конец, окончание,
            结束, 结束时间, 終了, 終了時刻, 終了時間, 종료, end date time""",
        "duration": "duration, length, minutes, mins, dauer, durée, duración, durata, duur",
        "zone": "time zone, tz, zeitzone, fuseau horaire, zona horaria",
        "title": """title, summary, topic, event, event name, activity, activity name,
            titel, thema, betreff, veranstaltung, titre, intitulé, objet, sujet, título, tema,
            asunto, titolo, argomento, onderwerp, temat, konu, тема, название, 主题, 标题, 件名""",
        "subject": "subject",
        "other title": """name, lecture, session, class, module, module name, course,
            course name, course title, type, fach, kurs, cours, matière, asignatura, materia,
            disciplina, insegnamento, vak, przedmiot, ders, дисциплина, предмет,
            课程, 课程名称, 科目""",
        "description": "description",
        "room": """room, rooms, room no, room number, room code, building room, bldg room, hall,
            lecture hall, classroom, raum, räume, hörsaal, salle, salles, aula, sala, salón, zaal,
            lokaal, sal, lokal, derslik, ruang, аудитория, 教室""",
        "place": """location, locations, venue, venues, place, where, ort, lieu, lugar, ubicación,
            local, luogo, locatie, 地点, 場所""",
        "group": GROUPS + ", groups, sec, sect",
        "all day": "all day, all day event, ganztägiges ereignis, journée entière, todo el día",
        "status": "status, statut, estado",
        "cancelled": "cancelled, canceled",
        "remark": "note, notes, remark, remarks, comment, comments, bemerkung, remarque",
    }
    | {
        name: f"{name}, {name[:3]}, {name} ind, {letters}"
        for name, letters in zip(NAMES, ["m", "t, tu", "w", "r, th", "f", "s", "u"], strict=True)
    }
)
# What timetabling systems put around a heading: "Allocated Location Name", "Scheduled Start Time".
_QUALIFIERS = re.compile(
    r"^((scheduled|allocated|activity|meeting|class|lecture|session|event|teaching|course) )+"
    r"|( (names?|as \w+ \w+|individual))+$"
)
_STAND_INS = {
    "start": ["time"],
    "room": ["place"],
    "title": ["subject", "other title", "description"],
}
_WHAT = {
    "date": "lectures' dates",
    "last-date": "last date of each row's lectures",
    "days": "days of the week",
    "start": "start times",
    "end": "end times",
}
_SAMPLE = 50


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> str | None:
    return _MEANINGS.get(fold(heading)) or _MEANINGS.get(
        fold(_QUALIFIERS.sub("", " ".join(words(heading))))
    )


def is_lecture_row(row: list[str]) -> bool:
    return any(len(cell) > 3 and (_is_time(cell) or _is_date(cell)) for cell in row)


def may_be_timetable(layout: Layout) -> bool:
    dated = _holding(layout, _is_date) or _holding(layout, weekdays)
    return bool(dated and _holding(layout, _is_time))


def find_columns(layout: Layout, answers: Answers) -> dict[str, int]:
    """Each meaning's column. Asks where none has the heading, or two have."""
    picked = {key: answers[f"{key}-column"] for key in CHOICES if f"{key}-column" in answers}
    columns = {key: layout.named(label) for key, label in picked.items() if label != NO_COLUMN}
    for meaning, found in _by_heading(layout, set(columns.values())).items():
        if meaning in picked:
            continue
        distinct = list({tuple(layout.values(at)): at for at in found}.values())
        if len(distinct) > 1 and meaning in ("date", "start", "end"):
            raise _which(layout, meaning, distinct)
        columns[meaning] = found[0]

    def ask(meaning: str, test: Callable[[str], object], optional: bool = False) -> None:
        spare = [at for at in _holding(layout, test) if at not in columns.values()]
        if spare and meaning not in columns and meaning not in picked:
            raise _which(layout, meaning, spare, optional)

    def holds(test: Callable[[str], object], *meanings: str) -> bool:
        return any(_mostly(layout, columns[each], test) for each in meanings if each in columns)

    if not ("week-of" in columns or holds(_is_date, "start", "days")):
        ask("date", _is_date, optional="days" in columns)
    if "date" in columns and layout.meanings[columns["date"]] in (None, "first-date"):
        ask("last-date", _is_date_alone, optional=True)
    if "date" not in columns or "last-date" in columns:
        ask("days", weekdays, optional=True)
    if not holds(lambda cell: without_times(cell)[1], "date", "days"):
        ask("start", _is_time)
        if "start" not in columns:
            raise InputError(f"{layout.table.place} has no column of start times.")
    if "duration" not in columns and not holds(_has_end, "start", "date", "days"):
        ask("end", _is_time, optional=True)
    return columns


def _by_heading(layout: Layout, taken: set[int]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for at, meaning in enumerate(layout.meanings):
        if meaning and at not in taken and layout.values(at):
            # "From" and "To" head dates as often as times.
            if meaning in ("start", "end") and _mostly(layout, at, _is_date_alone):
                meaning = "first-date" if meaning == "start" else "last-date"
            elif meaning == "weeks" and _mostly(layout, at, _is_date_alone):
                meaning = "week-of"
            elif meaning in NAMES and len(set(NAMES) & set(layout.meanings)) < 3:
                continue
            found.setdefault(meaning, []).append(at)
    if "start" in found and "end" not in found:
        hours = [at for at in found.get("time", []) if fold(layout.headings[at]) == "hours"]
        found |= {"duration": hours} if hours and "duration" not in found else {}
    if "date" in found and "first-date" in found:  # the term's, beside each lecture's
        found.pop("last-date", None)
    for meaning, others in (_STAND_INS | {"date": ["first-date"]}).items():
        ranked = [found.pop(each) for each in (meaning, *others) if each in found]
        found |= {meaning: ranked[0]} if ranked else {}
        if meaning == "title" and len(ranked) > 1:
            found["other title"] = ranked[1]
    return found


def _is_date(cell: str) -> bool:
    return not time_range(cell) and looks_like_dates(without_times(cell)[0])


def _is_date_alone(cell: str) -> bool:
    return not time_range(cell) and looks_like_dates(cell)


def _is_time(cell: str) -> bool:
    return bool(time_range(cell) or without_times(cell)[1])


def _has_end(cell: str) -> bool:
    return len(time_range(cell) or time_range(without_times(cell)[1])) == 2


def _mostly(layout: Layout, column: int, test: Callable[[str], object]) -> bool:
    cells = layout.values(column)[:_SAMPLE]
    return sum(map(bool, map(test, cells))) > len(cells) / 2


def _holding(layout: Layout, test: Callable[[str], object]) -> list[int]:
    return [at for at in range(len(layout.headings)) if _mostly(layout, at, test)]


def _which(layout: Layout, meaning: str, columns: list[int], optional: bool = False) -> Question:
    options = {layout.label(at): layout.example(at) for at in columns}
    options |= {NO_COLUMN: "None of these"} if optional else {}
    question = f"{layout.table.place}: which column holds the {_WHAT[meaning]}?"
    return Question(f"{meaning}-column", question, options)
