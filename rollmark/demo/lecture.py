"""A sample class, and what happens at its door one morning."""

from collections.abc import Iterator
from dataclasses import dataclass

from rollmark.accounts.actor import Actor
from rollmark.enrollment.consent import Consent
from rollmark.enrollment.enrol import enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.kiosk.screen import Result
from rollmark.records.consents import PURPOSES
from rollmark.records.lectures import Lecture, end_lecture
from rollmark.records.reviews import MAX_TRIES
from rollmark.samples import Image, Trace
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.portraits import portraits
from rollmark.simulation.scenes import Head, Picture, Scene
from rollmark.simulation.signatures import forged_signature, invented_signature

COURSE = "DEMO101"
NAMES = (
    "Amir Haddad", "Ben Okafor", "Carla Reyes", "Dev Raman", "Elin Strand",
    "Felix Moreau", "Goran Petrov", "Hugo Lindqvist", "Ines Duarte", "Jonas Weber",
)  # fmt: skip
FRIEND, LATECOMER, AWAY, STRANGER = 6, 7, 8, 10  # student 9 stays away too
ENROLLED = 5  # photos and signatures; the door sees later ones
LATE_MINUTES = 15


def student_id(person: int) -> str:
    return f"{2701 + person:07}"


def enrol_class(galleries: Galleries, people: int = len(NAMES)) -> None:
    entries = [
        ListedStudent(student_id(person), name) for person, name in enumerate(NAMES[:people])
    ]
    demo = Actor(galleries.records, "demo")
    import_roster(demo, COURSE, Roster(entries))
    matchers, photos = galleries.matchers, portraits()
    for person in range(people):
        faces = [matchers.face.photo_sample(photo) for photo in photos[person][:ENROLLED]]
        traces = [invented_signature(person, attempt) for attempt in range(ENROLLED)]
        signatures = [matchers.signature.sample(trace) for trace in traces]
        enrol(demo, galleries, student_id(person), Consent(PURPOSES), faces, signatures)


@dataclass(frozen=True, slots=True)
class Visit:
    story: str
    result: Result


def play(doorway: Doorway, lecture: Lecture, pause_s: float = 0) -> Iterator[Visit]:
    """`pause_s` is how long each result is left on the screen."""
    photos = portraits()

    def later_photo(person: int, tries: int = 0) -> Image:
        return photos[person][ENROLLED + tries]

    def visit(story: str, scene: Scene, signature: Trace) -> Iterator[Visit]:
        yield Visit(story, doorway.attempt(scene, signature))
        doorway.wait(pause_s)
        doorway.show(None, 0.5)

    def check_in(person: int, story: str = "checks in", first: int = 0) -> Iterator[Visit]:
        for tries in range(first, first + MAX_TRIES):
            head = Head(later_photo(person, tries), seed=10 * person + tries)
            signature = invented_signature(person, ENROLLED + tries)
            yield from visit(f"{NAMES[person]} {story}", head, signature)
            if doorway.results[-1].marked:
                return

    friend, absentee = NAMES[FRIEND], NAMES[AWAY].split()[0]
    for person in range(3):
        yield from check_in(person)
    stranger = Head(later_photo(STRANGER), seed=1)
    yield from visit("A stranger tries the door", stranger, invented_signature(STRANGER, 0))
    for person in range(3, FRIEND + 1):
        yield from check_in(person)
    own_face = Head(later_photo(FRIEND), seed=2)
    yield from visit(f"{friend} signs for {absentee}", own_face, forged_signature(AWAY, 0))
    photo = Picture(later_photo(AWAY), seed=3)
    yield from visit(
        f"{friend} holds up {absentee}'s photo and forges", photo, forged_signature(AWAY, 1)
    )
    perfect = invented_signature(AWAY, ENROLLED)
    yield from visit("The photo again, with a perfect signature", photo, perfect)
    yield from check_in(0, "signs a second time", first=1)
    doorway.clock.at = max(doorway.clock.at, lecture.starts_at + LATE_MINUTES * 60)
    yield from check_in(LATECOMER, f"arrives {LATE_MINUTES} minutes late")
    doorway.clock.at = lecture.ends_at - 1
    end_lecture(doorway.kiosk.records, lecture.id)
    doorway.wait(0.6)
