"""What the headings of class lists mean, across systems and languages."""

import re
from functools import lru_cache

from rollmark.records.tables import fold, vocabulary, words

GROUPS = """group, group name, group code, group no, section, section name, section no, lab,
    lab group, lab section, tutorial, tutorial group, tutor group, seminar group, seminar,
    practical group, class group, cohort, team, gruppe, übungsgruppe, groupe, groupe td,
    groupe tp, td, tp, grupo, sección, turma, gruppo, groep, werkgroep, grupp, ryhmä, grupa,
    skupina, csoport, grup, şube, kelompok, nhóm, группа, група, τμήμα, المجموعة, الشعبة,
    班级, 班級, 小组, 分组, クラス, グループ, 분반"""

_MEANINGS = vocabulary(
    {
        # The institution's own number for a student.
        "id": """id number, id no, id num, idnumber, sis user id, sis id, org defined id, sid,
            index, index no, index number, reg no, regn no, regd no, reg number, reg id,
            registration, registration no, registration number, registration id, register no,
            register number, roll, roll no, roll number, matric, matric no, matric number,
            matriculation, matriculation no, matriculation number, enrolment no, enrollment no,
            enrolment number, enrollment number, enrolment id, enrollment id, admission no,
            admission number, adm no, university id, university number, campus id, school id,
            banner id, emplid, empl id, uin, usn, prn, spr code, matrikel, matrikelnummer,
            matrikelnr, matr nr, mat nr, mtknr, mtk nr, id nummer, matricule, no matricule,
            numéro matricule, numéro identification, no identification, code apogée, ine,
            code permanent, matrícula, número matrícula, no matrícula, número id, expediente,
            número identificación, número identificação, no control, número control,
            número cuenta, carné, carnet, legajo, nia, niu, ra, matricola, numero matricola,
            codice identificativo, nr albumu, numer albumu, nr indeksu, numer indeksu, indeks,
            učo, osobní číslo, neptun kód, neptun, numara, okul no, nim, npm, nis, no matrik,
            mssv, mã sv, номер зачетной книжки, зачетная книжка, номер зачетки,
            индивидуальный номер, αριθμός μητρώου, αμ, الرقم الجامعي, رقم القيد, شماره دانشجویی,
            学号, 學號, 学籍番号, 학번, रोल नंबर, अनुक्रमांक, විභාග අංකය, ලියාපදිංචි අංකය""",
        # A number that may be the exporting system's own.
        "key": """id, identifier, user id, uid, person id, person number, code, identifiant,
            código, identificador, codice, dni, kennung, ид""",
        "login": """username, user name, login, login id, sis login id, netid, benutzername,
            anmeldename, nom utilisateur, nombre usuario, usuario, nome utente, gebruikersnaam,
            логин, 用户名""",
        "serial": "no, nr, s no, sl no, sr no, s n, sn, serial, serial no, lfd nr, lp, stt, 序号",
        "name": """name, names, full name, name in full, name with initials, display name,
            legal name, sortable name, complete name, vollständiger name, nom, nom complet,
            nombre, nombre completo, nome, nome completo, nominativo, naam, volledige naam,
            namn, navn, nimi, név, nume, nama, nama lengkap, họ tên, ad soyad, adı soyadı,
            фио, піб, ονοματεπώνυμο, الاسم, اسم, الاسم الكامل, שם, שם מלא, 姓名, 氏名, 名前, 이름,
            성명, नाम, නම, பெயர், ชื่อ สกุล""",
        "given": """first name, first names, first, fname, given name, given names, given,
            forename, forenames, christian name, other names, legal first name, vorname,
            vornamen, prénom, prénoms, nombres, primer nombre, primeiro nome, nome próprio,
            voornaam, voornamen, roepnaam, förnamn, fornavn, etunimi, imię, imiona, jméno,
            keresztnév, prenume, ad, adı, nama depan, tên, имя, ім'я, όνομα, الاسم الأول,
            שם פרטי, نام, 名, 名字, ชื่อ""",
        "family": """last name, last, lname, surname, family name, family, legal last name,
            nachname, familienname, zuname, nom famille, nom usuel, apellido, apellidos,
            sobrenome, apelido, último nome, cognome, achternaam, efternamn, etternavn,
            efternavn, sukunimi, nazwisko, příjmení, priezvisko, vezetéknév, soyad, soyadı,
            nama belakang, họ, họ đệm, họ lót, фамилия, прізвище, επώνυμο, اسم العائلة,
            الاسم الأخير, שם משפחה, نام خانوادگی, 姓, 姓氏, 성, นามสกุล, primer apellido,
            apellido 1, apellido paterno""",
        "second family": "segundo apellido, apellido 2, apellido materno",
        "particle": "tussenvoegsel, tussenvoegsels, voorvoegsel, voorvoegsels",
        "short name": "preferred name, known as, nickname, middle name, initials, отчество",
        "email": """mail, courriel, mél, adresse courriel, correo, correo electrónico,
            dirección correo, e posta, sähköposti, почта, эл почта, электронная почта,
            адрес электронной почты, البريد الإلكتروني, 邮箱, 电子邮件, 電子郵件, メール,
            メールアドレス, 이메일""",
        "group": GROUPS,
        "groups": """groups, sections, gruppen, groupes, grupos, gruppi, groepen, grupper, grupy,
            группы""",
        "role": "role, roles, role name, user role, course role, rolle, rollen, rol, ruolo",
        "status": """status, enrolment status, enrollment status, registration status, statut,
            estado, stato, situação""",
    }
)
_STUDENT_WORDS = """students, student, studenten, studenti, studente, studenta, studierende,
    studierender, studie, stud, learner, pupil, candidate, participant, teilnehmer, teilnehmerin,
    schüler, étudiant, étudiante, élève, estudiante, estudante, alumno, alumna, aluno, leerling,
    opiskelija, öğrenci, mahasiswa, siswa, sinh viên, студент, студента, الطالب, 学生, ශිෂ්‍ය"""
_ANY_STUDENT = "|".join(sorted(map(fold, _STUDENT_WORDS.split(",")), key=len, reverse=True))
_STUDENT = re.compile(f"^(?:{_ANY_STUDENT})|(?:{_ANY_STUDENT})$")
_NUMBER = vocabulary(
    {"id": "n, num, number, nummer, numer, numéro, numarası, mã, mã số, номер, رقم, 番号, අංකය"}
)
_FILLER = {
    "s",
    "of",
    "the",
    "de",
    "del",
    "do",
    "da",
    "di",
    "d",
    "l",
    "des",
    "du",
    "and",
    "und",
    "y",
    "e",
    "et",
    "i",
    "va",
}
# Somebody or something other than the student.
_OTHER = re.compile(
    r"\b(parent|guardian|father|mother|emergency|advis[eo]r|supervisor|teacher|lecturer|tutor"
    r"|instructor|course|module|subject|program\w*|phone|mobile|passport|national|room)s?\b"
)
_NAME_PARTS = ("name", "given", "family")


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> str | None:
    parts = words(heading)
    short = "".join(part for part in parts if part not in _FILLER)
    if found := _MEANINGS.get("".join(parts)) or _MEANINGS.get(short):
        return found
    if _OTHER.search(" ".join(parts)):
        return "other"
    if "email" in "".join(parts):
        return "email"
    rest = _STUDENT.sub("", short)
    if rest != short:
        found = _MEANINGS.get(rest) or _NUMBER.get(rest) if rest else "student"
        return "id" if found in ("key", "serial") else found
    halves = ((short[:cut], short[cut:]) for cut in range(1, len(short)))
    for left, right in halves:
        pair = _MEANINGS.get(left), _MEANINGS.get(right)
        if pair[0] in _NAME_PARTS and pair[1] in _NAME_PARTS:  # "Last name, First name"
            return "name"
        if pair == ("name", "email"):
            return "email"
    return None
