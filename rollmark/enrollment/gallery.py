"""Opened templates, held in memory only while the database still holds that edition."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from rollmark.enrollment.matchers import Matchers
from rollmark.enrollment.readiness import model_state
from rollmark.errors import StorageError
from rollmark.models.face import FaceGallery, FaceTemplate
from rollmark.models.signature import SignatureGallery, SignatureTemplate
from rollmark.records.database import Records
from rollmark.records.templates import (
    Kind,
    Stored,
    models_in_use,
    open_template,
    refresh_template,
    stored_templates,
)

Template = TypeVar("Template", FaceTemplate, SignatureTemplate)
Gallery = TypeVar("Gallery")


class _Shelf(Generic[Template, Gallery]):
    """One kind of template, and the gallery that was last made of them."""

    def __init__(
        self,
        records: Records,
        kind: Kind,
        parse: Callable[[bytes], Template],
        build: Callable[[Sequence[Template]], Gallery],
    ) -> None:
        self._records = records
        self._kind: Kind = kind
        self._parse: Callable[[bytes], Template] = parse
        self._build: Callable[[Sequence[Template]], Gallery] = build
        self._lock = threading.RLock()
        self._opened: dict[str, tuple[str, Template]] = {}
        self._gallery: tuple[dict[str, str], Gallery] | None = None

    def template(self, student: str, keep: bool = True) -> tuple[str, Template] | None:
        """The edition and the template."""
        with self._lock:
            current = self._open([student])
            found = self._opened[student] if current else None
            if not keep and not (self._gallery and student in self._gallery[0]):
                self._opened.pop(student, None)
            return found

    def gallery(self, students: Iterable[str] | None) -> tuple[list[str], Gallery | None]:
        with self._lock:
            current = self._open(students)
            if not current:
                return [], None
            if self._gallery is None or self._gallery[0] != current:
                templates = [self._opened[student][1] for student in current]
                self._gallery = current, self._build(templates)
            return list(self._gallery[0]), self._gallery[1]

    def refresh(self, student: str, change: Callable[[Template], Template]) -> None:
        if found := self.template(student, keep=False):
            edition, template = found
            self._store(student, edition, change(template))

    def drop_stale(self, wanted: Iterable[str] | None) -> None:
        with self._lock:
            if not self._opened and not self._gallery:
                return
            stored = {s: t.edition for s, t in self._usable(wanted).items()}
            self._opened = {s: held for s, held in self._opened.items() if stored.get(s) == held[0]}
            if self._gallery and not self._gallery[0].items() <= stored.items():
                self._gallery = None

    def held(self) -> set[str]:
        with self._lock:
            return {*self._opened, *(self._gallery[0] if self._gallery else ())}

    def _usable(self, students: Iterable[str] | None) -> dict[str, Stored]:
        stored = stored_templates(self._records, self._kind, students)
        settings, models = self._records.settings, {each.model for each in stored.values()}
        lost = {m for m in models if model_state(settings, self._kind, m) == "must enrol again"}
        return {student: each for student, each in stored.items() if each.model not in lost}

    def _open(self, students: Iterable[str] | None) -> dict[str, str]:
        """The edition of each that is now open. One that opening has rebuilt is stored so."""
        editions = {}
        for student, (_, edition, model) in self._usable(students).items():
            if student not in self._opened or self._opened[student][0] != edition:
                blob = open_template(self._records, student, self._kind)
                if blob is None:  # erased this instant
                    continue
                template = self._parse(blob)
                if template.model_id != model:
                    with suppress(StorageError):  # then it is rebuilt again next time
                        edition = self._store(student, edition, template)
                self._opened[student] = edition, template
            editions[student] = edition
        return editions

    def _store(self, student: str, edition: str, template: Template) -> str:
        model, blob = template.model_id, template.to_bytes()
        return refresh_template(self._records, student, self._kind, edition, model, blob)


class Galleries:
    """Safe to share between threads. Students who must enrol again are left out."""

    def __init__(self, records: Records, matchers: Matchers | None = None) -> None:
        self.records = records
        self.matchers = matchers = matchers or Matchers(records.settings)
        self._faces: _Shelf[FaceTemplate, FaceGallery] = _Shelf(
            records,
            "face",
            FaceTemplate.from_bytes,
            lambda templates: matchers.face.gallery(templates),
        )
        self._signatures: _Shelf[SignatureTemplate, SignatureGallery] = _Shelf(
            records,
            "signature",
            lambda blob: matchers.signature.open_template(blob),
            lambda templates: matchers.signature.gallery(templates),
        )
        self._rebuilt: set[str] = set()  # editions that have gone as far as they can
        self._follow_face_models()

    def faces(self, students: Iterable[str] | None) -> tuple[list[str], FaceGallery | None]:
        """The ids in the gallery's order, and the gallery unless it is empty. None: everyone."""
        self._follow_face_models()
        return self._faces.gallery(students)

    def signatures(self, students: Iterable[str]) -> tuple[list[str], SignatureGallery | None]:
        return self._signatures.gallery(students)

    def face(self, student: str) -> FaceTemplate | None:
        found = self._faces.template(student)
        return found[1] if found else None

    def signature(self, student: str, *, keep: bool = False) -> SignatureTemplate | None:
        """These are large and a door needs each once a lecture, so by default none is kept."""
        found = self._signatures.template(student, keep)
        return found[1] if found else None

    def refresh_face(self, student: str, change: Callable[[FaceTemplate], FaceTemplate]) -> None:
        self._faces.refresh(student, change)

    def refresh_signature(
        self, student: str, change: Callable[[SignatureTemplate], SignatureTemplate]
    ) -> None:
        self._signatures.refresh(student, change)

    def rebuild_a_signature(self, students: Iterable[str] | None = None) -> bool:
        """Brings one template of other weights up to date. False once none is left."""
        current = self.matchers.signature.model_id
        if models_in_use(self.records, "signature") <= {current}:
            return False
        for student, stored in stored_templates(self.records, "signature", students).items():
            if stored.model != current and stored.edition not in self._rebuilt:
                self._rebuilt.add(stored.edition)
                self.signature(student)
                return True
        return False

    def drop_stale(self, wanted: Iterable[str] | None = None) -> None:
        """Lets go of whatever any program has erased or changed, and of students not wanted."""
        students = None if wanted is None else list(wanted)
        self._follow_face_models()
        self._faces.drop_stale(students)
        self._signatures.drop_stale(students)

    def held(self) -> set[str]:
        """The students of whom anything is in memory."""
        return self._faces.held() | self._signatures.held()

    def _follow_face_models(self) -> None:
        self.matchers.expect_faces_by(models_in_use(self.records, "face"))
