"""Invented names and numbers, and the headings of sign-in sheets."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

ONSETS = "b c ch d dh f g h j k l m n p r s sh t th v w y z br gr kr st".split()  # noqa: SIM905
VOWELS = "a a a e e i i o u ee ai ou an ar el in us".split()  # noqa: SIM905
SIGNATURE_HEADINGS = 8 * ["Signature"] + [
    "Signature", "Signatures", "Sign", "Sign", "Signed", "Sign here", "Sign in", "Sign out",
    "Student Signature", "Student's Signature", "Signature of Student", "Signature:",
    "Émargement", "Emargement", "Firma", "Firma", "Assinatura", "Unterschrift", "Handtekening",
    "Podpis", "İmza", "Tanda Tangan", "Tandatangan", "Paraf", "TTD", "Semnătura", "Initials",
    "Sign.", "Signature de l'étudiant", "Candidate's Signature", "Firma del alumno", "Rubrica",
    "Lagda", "Sahihi", "Underskrift", "Allekirjoitus", "Aláírás", "Potpis", "T. Tangan",
]  # fmt: skip
HEADINGS = [
    "No", "No.", "S.No", "#", "Name", "Name", "Full Name", "Student Name", "Student No", "Surname",
    "Name with Initials", "First name", "Last name", "Print name", "Index No", "Reg. No", "Roll No",
    "Student ID", "ID", "Title", "Date", "Time", "Time in", "Time out", "Email", "E-mail address",
    "Phone", "Contact Number", "Department", "Designation", "Organization", "Institution", "Group",
    "Section", "Seat", "Subject", "Semester", "Status", "Student", "School", "Serial", "Remarks",
    "Comments", "Total", "Course", "Lecturer", "Position", "Address", "Nom", "Prénom", "Nombre",
    "Nome", "Matrícula", "Nama", "NIM", "Vorname", "Adı Soyadı", "Company", "Class", "Present",
    "Sex", "Year", "Programme", "Registration Number", "%", "Sum", "Day",
    "Lecture", "Week", "Sl. No.",
]  # fmt: skip
CAPTIONS = ["Course", "Lecturer", "Date", "Room", "Subject", "Time", "Class", "Topic", "Semester"]
NOTES = ["medical leave", "came late", "left at 10.30", "on leave", "sick today", "see me", "9.45"]


def pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[rng.integers(len(items))]


def word(rng: np.random.Generator) -> str:
    syllables = (pick(rng, ONSETS) + pick(rng, VOWELS) for _ in range(rng.integers(2, 4)))
    return "".join(syllables).capitalize()


def initials(rng: np.random.Generator) -> str:
    return word(rng)[0] + pick(rng, ["", "."]) + word(rng)[: rng.integers(1, 5)]


def name(rng: np.random.Generator) -> str:
    given, family = word(rng), word(rng)
    styles = [
        f"{given} {family}",
        f"{family.upper()} {given}",
        f"{given[0]}.{word(rng)[0]}. {family}",
    ]
    return pick(rng, [*styles, styles[0], styles[0].upper(), f"{given} {word(rng)} {family}"])


def index_numbers(rng: np.random.Generator, count: int) -> list[str]:
    prefix = pick(rng, ["100", "2021", "2019/E/", "EG/20/", "CS", "21B0", "S"])
    return [
        f"{prefix}{n}"
        for n in rng.integers(100, 8000) + 1000 + np.cumsum(rng.integers(1, 9, count))
    ]


def date(rng: np.random.Generator) -> str:
    mark = pick(rng, "//.-")
    return f"{rng.integers(1, 29):02}{mark}{rng.integers(1, 13):02}{pick(rng, ['', f'{mark}26'])}"


def number(rng: np.random.Generator) -> str:
    count = rng.integers(1, 31)
    month = pick(rng, ["Jan", "Feb", "Mar", "Apr", "May", "Sep", "Oct", "Nov", "Dec"])
    named = f"{pick(rng, ['Week ', 'Lecture ', 'Day ', 'L', 'W'])}{count // 2 + 1}"
    counts = [str(count), str(count % 10), f"{count:02}", f"{count}.", *index_numbers(rng, 3)]
    return pick(rng, [*counts, date(rng), date(rng), named, f"{count}{pick(rng, ' -')}{month}"])


def detail(rng: np.random.Generator, kind: int) -> str:
    """What a write-in column asks for, other than a name. There are four kinds."""
    if kind == 0:
        return f"{word(rng).lower()}@{word(rng).lower()}.org"
    if kind == 1:
        return str(rng.integers(10**5, 10**9))
    return date(rng) if kind == 2 else f"{word(rng)[:3].upper()} {rng.integers(1, 300)}"
