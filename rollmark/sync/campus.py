"""What this machine last heard of the other doors: how they are, and which attempts wait there."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, field_validator

from rollmark.records.courses import list_courses
from rollmark.records.database import Records
from rollmark.records.reviews import Review, list_reviews, waiting_counts

MAX_LECTURES = 200  # whose waiting attempts a door reports, the latest first
SILENT_S = 3600  # three missed turns of an installed kiosk's timer
_FACT = "campus"


class Fault(BaseModel):
    check: str
    state: str  # warning or failed
    detail: str


Faults = Callable[[], Sequence[Fault]]  # asked only when there is a centre to tell


class DoorState(BaseModel):
    door: str
    office: bool = False
    allowed: bool = True
    place: str | None = None
    version: str | None = None
    zone: str | None = None
    last_sync: float | None = None
    silent_s: float | None = None  # by the centre's clock, when this was fetched
    faults: list[Fault] = []

    @field_validator("faults", mode="wrap")
    @classmethod
    def _readable(cls, faults: object, read: ValidatorFunctionWrapHandler) -> object:
        """One door's nonsense must not stop the others' syncs."""
        try:
            return read(faults)
        except ValidationError:
            return [Fault(check="sync", state="failed", detail="Its report cannot be read.")]

    @property
    def is_silent(self) -> bool:
        return self.allowed and not self.office and (self.silent_s or 0) > SILENT_S


class WaitingElsewhere(BaseModel):
    door: str
    lecture: str
    student: str
    at: float
    cause: str


class Campus(BaseModel):
    name: str = ""  # this machine's, among the doors
    at: float | None = None
    doors: list[DoorState] = []
    reviews: list[WaitingElsewhere] = []


def load_campus(records: Records) -> Campus:
    stored = records.settings.sync.postgresql and records.fact(_FACT)
    return Campus.model_validate_json(stored or "{}")


def save_campus(records: Records, campus: Campus) -> None:
    records.set_fact(_FACT, campus.model_dump_json())


def own_reviews(records: Records) -> list[Review]:
    courses = (course.id for course in list_courses(records))
    lectures = waiting_counts(records, courses, MAX_LECTURES)
    return [review for lecture in lectures for review in list_reviews(records, lecture)]
