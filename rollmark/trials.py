"""Measures the matchers on a site's own files, with the door's code. Nothing is recorded."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError, model_validator

from rollmark.accounts.actor import Actor
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers, NoFaceError, NoSignatureError
from rollmark.enrollment.reading import ReadAhead
from rollmark.errors import InputError
from rollmark.kiosk.identify import identify
from rollmark.kiosk.in_turn import Earlier, weigh_in_turn
from rollmark.models.face import FaceGallery, FaceSample
from rollmark.models.fusion import Bars, Candidate, Decision, Factor, decide
from rollmark.models.odds import comparison_confidence
from rollmark.models.signature import SignatureSample, SignatureTemplate
from rollmark.records.reviews import MAX_TRIES
from rollmark.records.templates import Kind
from rollmark.records.ways_in import ways_of
from rollmark.settings import Settings
from rollmark.settings.door import DoorSettings
from rollmark.teaching.courses import course_students

Sample = TypeVar("Sample")
Template = TypeVar("Template")
Trial = TypeVar("Trial", bound=BaseModel)
Answer = dict[str, Any]

MAX_FILES = 100  # in one trial
MAX_TRIALS_BYTES = 500_000_000
_FAILED: Answer = {"score": None, "confidence": None, "accepted": False}


class CompareTrial(BaseModel):
    references: tuple[Path, ...] = Field(min_length=1, max_length=MAX_FILES)
    probe: Path


class IdentifyTrial(BaseModel):
    face: tuple[Path, ...] | Path | None = None
    signature: tuple[Path, ...] | Path | None = None  # several: offered in turn at one lecture

    @property
    def faces(self) -> tuple[Path, ...]:
        return (self.face,) if isinstance(self.face, Path) else self.face or ()

    @property
    def signatures(self) -> tuple[Path, ...]:
        """As many as the door could ask for."""
        offered = (self.signature,) if isinstance(self.signature, Path) else self.signature or ()
        return offered[:MAX_TRIES]

    @model_validator(mode="after")
    def _has_a_sample(self) -> "IdentifyTrial":
        if len(self.faces) > MAX_FILES or not (self.faces or self.signatures):
            raise ValueError(f'give "face" (up to {MAX_FILES} files), "signature" or both')
        return self


@dataclass(frozen=True, slots=True)
class Comparer(Generic[Sample, Template]):
    """One kind of one-to-one comparison. `answer` gives at least a `score` and `accepted`."""

    read: Callable[[Path], Sample]
    template: Callable[[Sequence[Sample]], Template]
    answer: Callable[[Sample, Template], Answer]


def read_trials(file: Path, kind: type[Trial]) -> list[Trial]:
    """One JSON object a line. All are checked before any is run."""
    trials = []
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        text = lines.read(MAX_TRIALS_BYTES + 1)
    if len(text) > MAX_TRIALS_BYTES:
        raise InputError(f"{file} is over {MAX_TRIALS_BYTES // 10**6} MB. Split it.")
    for number, line in enumerate(text.split("\n"), 1):
        try:
            trials += [kind.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            where = "".join(f", {name}" for name in first["loc"][:1])
            raise InputError(f"{file}, line {number}{where}: {first['msg']}.") from None
    return trials


def face_comparer(matchers: Matchers, settings: DoorSettings) -> Comparer[FaceSample, FaceGallery]:
    engine = matchers.face

    def answer(probe: FaceSample, gallery: FaceGallery) -> Answer:
        llr = float(engine.scores([probe], gallery)[0])
        return {"score": llr, "accepted": _accepts(Candidate("", llr), "face", settings)}

    return Comparer(
        matchers.read_face, lambda samples: engine.gallery([engine.template(samples)]), answer
    )


def signature_comparer(
    matchers: Matchers, settings: DoorSettings
) -> Comparer[SignatureSample, SignatureTemplate]:
    def answer(probe: SignatureSample, template: SignatureTemplate) -> Answer:
        evidence = replace(matchers.signature.verify(probe, template), replay=False)
        accepted = _accepts(Candidate("", None, evidence), "signature", settings)
        sure = comparison_confidence(evidence.llr) >= settings.min_confidence
        return {"score": evidence.llr, "accepted": accepted and sure, "ks_p": evidence.ks_p}

    return Comparer(matchers.read_signature, matchers.signature.template, answer)


def comparer(kind: Kind, matchers: Matchers, settings: Settings) -> Comparer[Any, Any]:
    if kind == "face":
        return face_comparer(matchers, settings.door)
    if kind == "signature":
        return signature_comparer(matchers, settings.door)
    if kind == "handwriting":
        from rollmark.exams.comparing import FileComparer

        files = FileComparer()
        return Comparer(files.read, files.template, files.answer)
    raise InputError(f"There is no comparison of {kind}; choose from {', '.join(get_args(Kind))}.")


def compare_trials(
    comparer: Comparer[Sample, Template], trials: Sequence[CompareTrial]
) -> Iterator[Answer]:
    files = ReadAhead(comparer.read, (f for t in trials for f in (*t.references, t.probe)))

    @lru_cache(maxsize=512)
    def template(*references: Future[Sample]) -> Template:
        return comparer.template([reference.result() for reference in references])

    for trial in trials:
        *references, probe = files.take([*trial.references, trial.probe])
        try:
            answer = comparer.answer(probe.result(), template(*references))
        except InputError as error:
            yield _FAILED | {"error": str(error)}
        else:
            score = answer["score"]
            yield {"score": score, "confidence": comparison_confidence(score)} | answer


def identify_trials(
    actor: Actor, galleries: Galleries, course: str, trials: Sequence[IdentifyTrial]
) -> Iterator[Answer]:
    students = [student.id for student in course_students(actor, course)]
    matchers = galleries.matchers
    faces = ReadAhead(matchers.read_face, (file for trial in trials for file in trial.faces))
    signatures = ReadAhead(matchers.read_signature, (f for t in trials for f in t.signatures))
    ways = ways_of(actor.records, students)
    for trial in trials:
        frames, signed = faces.take(trial.faces), signatures.take(trial.signatures)
        try:
            decision, used = _at_the_door(galleries, students, frames, signed)
        except InputError as error:
            unread = {"signatures_used": 0, "cue_needed": False, "error": str(error)}
            yield {"candidate": None} | _FAILED | unread
            continue
        yield {
            "candidate": decision.student,
            "score": decision.score,
            "confidence": decision.confidence,
            "accepted": decision.accepted,
            "signatures_used": used,
            "cue_needed": decision.cue_needed and not ways[decision.student or ""].cue_exempt,
        } | ({} if decision.candidate else {"error": str(decision.cause)})


def _at_the_door(
    galleries: Galleries,
    students: Sequence[str],
    frames: Sequence[Future[FaceSample]],
    signed: Sequence[Future[SignatureSample]],
) -> tuple[Decision, int]:
    """As there, a frame with no face and ink that is no signature are passed over for others."""
    with_a_face = [frame for frame in frames if not isinstance(frame.exception(), NoFaceError)]
    faces = [frame.result() for frame in with_a_face or frames]
    if not signed:
        return identify(galleries, students, faces), 0
    whole = [n for n, ink in enumerate(signed) if not isinstance(ink.exception(), NoSignatureError)]

    def decide_on(signature: Future[SignatureSample], earlier: Earlier) -> Decision:
        sample = signature.result()
        return identify(galleries, students, faces, sample, earlier=earlier, check_replay=False)

    decision, weighed = weigh_in_turn((signed[n] for n in whole or [0]), decide_on)
    return decision, whole[weighed - 1] + 1


def _accepts(candidate: Candidate, factor: Factor, settings: DoorSettings) -> bool:
    bars = Bars.of_a_comparison(settings.false_accept_rate)
    return decide([candidate], [factor], 1, settings, bars).accepted
