"""What the headings of class lists mean, across systems and languages."""

import re
from functools import lru_cache

from rollmark.importing.courses.columns import kind_of
from rollmark.importing.tables import fold, vocabulary, words
from rollmark.importing.tables.headings import OTHER

GROUPS = """group, grp, tutorial grp, lab grp, team name, course section, course group,
    group name, group code, group no, section, section name, section no, lab,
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
            register number, roll, roll no, roll number, roll id, matric, matric no, matric number,
            matriculation, matriculation no, matriculation number, enrolment no, enrollment no,
            enrolment number, enrollment number, enrolment id, enrollment id, admission no,
            admission number, adm no, university id, university number, campus id, school id,
            student ref, student reference, urn, uln, upn, lrn, pid, scn, hall ticket no, exam no,
            exam number, college id, institution id, academic id, academic number, mat no,
            no mecanográfico, número mecanográfico,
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
            código, identificador, codice, dni, rut, cédula, personnummer, kennung, ид""",
        "login": """username, user name, login, login id, sis login id, netid, benutzername,
            anmeldename, nom utilisateur, nombre usuario, usuario, nome utente, gebruikersnaam,
            логин, 用户名""",
        "serial": "no, nr, s no, sl no, sr no, s n, sn, serial, serial no, lfd nr, lp, stt, 序号",
        "name": """name, names, full name, name in full, name with initials, display name,
            name initials, surname initials, initials surname, surname with initials,
            last name with initials, full name with initials,
            legal name, sortable name, complete name, vollständiger name, nom, nom complet,
            nombre, nombre completo, nome, nome completo, nominativo, naam, volledige naam,
            namn, navn, nimi, név, nume, nama, nama lengkap, họ tên, ad soyad, adı soyadı,
            фио, піб, ονοματεπώνυμο, الاسم, اسم, الاسم الكامل, שם, שם מלא, 姓名, 氏名, 名前, 이름,
            성명, नाम, නම, பெயர், ชื่อ สกุล""",
        "given": """first name, first names, first, fname, given name, given names, given,
            first middle name, first middle names,
            forename, forenames, christian name, other names, legal first name, vorname,
            vornamen, prénom, prénoms, nombres, primer nombre, primeiro nome, nome próprio,
            voornaam, voornamen, roepnaam, förnamn, fornavn, etunimi, imię, imiona, jméno,
            keresztnév, prenume, ad, adı, nama depan, tên, имя, ім'я, όνομα, الاسم الأول,
            שם פרטי, نام, 名, 名字, ชื่อ""",
        "family": """last name, last, lname, surname, family name, family, legal last name,
            nachname, familienname, zuname, nom famille, nom usuel, nom usage, nom patronymique,
            apellido, apellidos,
            sobrenome, apelido, último nome, cognome, achternaam, efternamn, etternavn,
            efternavn, sukunimi, nazwisko, příjmení, priezvisko, vezetéknév, soyad, soyadı,
            nama belakang, họ, họ đệm, họ lót, фамилия, прізвище, επώνυμο, اسم العائلة,
            الاسم الأخير, שם משפחה, نام خانوادگی, 姓, 姓氏, 성, นามสกุล, primer apellido,
            apellido 1, apellido paterno""",
        "second family": "segundo apellido, apellido 2, apellido materno",
        "particle": "tussenvoegsel, tussenvoegsels, voorvoegsel, voorvoegsels",
        "short name": """preferred name, preferred first name, known as, nickname, middle name,
            initials, отчество""",
        "email": """mail, mailadresse, e post, e postadress, adresse électronique,
            correo institucional, courriel, mél, adresse courriel, correo, correo electrónico,
            dirección correo, e posta, sähköposti, почта, эл почта, электронная почта,
            адрес электронной почты, البريد الإلكتروني, 邮箱, 电子邮件, 電子郵件, メール,
            メールアドレス, 이메일""",
        "card": """card, card no, card number, card num, card id, card uid, card serial,
            card serial number, card code, card csn, csn, id card uid, campus card, campus card no,
            campus card number, access card, access card number, smart card, smart card number,
            swipe card, prox card, rfid, rfid no, rfid number, rfid card, rfid card number,
            rfid tag, rfid uid, nfc, nfc id, nfc uid, mifare, mifare id, mifare uid, badge no,
            badge number, badge id, chip id, chip number, kartennummer, karten nr, karten id,
            chipkarte, chipnummer, numéro carte, no carte, tarjeta, número tarjeta, número cartão,
            numero tessera, pasnummer, kaartnummer, kortnummer, numer karty, kart no, номер карты,
            卡号, カード番号""",
        "group": GROUPS,
        "groups": """groups, sections, gruppen, groupes, grupos, gruppi, groepen, grupper, grupy,
            группы""",
        "role": "role, roles, role name, user role, course role, rolle, rollen, rol, ruolo",
        "status": """status, enrolment status, enrollment status, registration status, statut,
            estado, stato, situação""",
        "gone": """withdrawn, dropped, drop date, date dropped, withdrawal date, date withdrawn,
            withdrawn on, dropped on, abgemeldet, abgemeldet am""",
    }
)
_STUDENT_WORDS = """students, student, studenten, studenti, studente, studenta, studierende,
    studierender, studie, stud, std, stu,
    learner, pupil, candidate, participant, teilnehmer, teilnehmerin,
    schüler, étudiant, étudiante, élève, estudiante, estudante, alumno, alumna, aluno, leerling,
    opiskelija, öğrenci, mahasiswa, siswa, sinh viên, студент, студента, الطالب, 学生, ශිෂ්‍ය"""
_STUDENT = [fold(word) for word in _STUDENT_WORDS.split(",")]
_NUMBER = vocabulary(
    {"id": "n, num, number, nummer, numer, numéro, numarası, mã, mã số, номер, رقم, 番号, අංකය"}
)
_FILLER = set(words("s of the de del do da di d l des du and und y e et i va"))
_OTHER = re.compile(
    r"\b(parent|guardian|father|mother|emergency|advis[eo]r|supervisor|teacher|lecturer|tutor"
    r"|instructor|course|module|subject|program\w*|phone|mobile|passport|national|room)s?\b"
)
_QUALIFIERS = set(words("university univ uni institutional college official legal primary"))
_NAME_PARTS = ("name", "given", "family")


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> str | None:
    parts = words(heading)
    short = "".join(part for part in parts if part not in _FILLER)
    if found := _MEANINGS.get("".join(parts)) or _MEANINGS.get(short):
        return found
    if _OTHER.search(" ".join(parts)) or kind_of(heading):
        return OTHER
    if _QUALIFIERS & set(parts):
        return meaning_of(" ".join(part for part in parts if part not in _QUALIFIERS))
    if "email" in "".join(parts) or "mail" in parts:
        return "email"
    if short in _STUDENT:
        return "student"
    for word in _STUDENT:  # each in turn: "studentid" also starts with the Italian "studenti"
        for rest in (short.removeprefix(word), short.removesuffix(word)):
            if rest != short and (found := _MEANINGS.get(rest) or _NUMBER.get(rest)):
                return "id" if found in ("key", "serial") else found
    halves = ((short[:cut], short[cut:]) for cut in range(1, len(short)))
    for left, right in halves:
        pair = _MEANINGS.get(left), _MEANINGS.get(right)
        if pair[0] and pair[0] == pair[1] and pair[0] in ("id", *_NAME_PARTS):  # "First/Given name"
            return pair[0]
        if pair[0] in _NAME_PARTS and pair[1] in _NAME_PARTS:  # "Last name, First name"
            return "name"
    return None
