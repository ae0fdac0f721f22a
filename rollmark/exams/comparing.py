"""Compares files of handwriting directly, for a site that measures the method. Nothing is kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rollmark.errors import SampleError
from rollmark.exams.files import File, pages_of
from rollmark.models.handwriting.cleaning import TooLittleWritingError
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.handwriting.habits import Habits
from rollmark.models.handwriting.hand import Hand


class FileComparer:
    def __init__(self) -> None:
        self._engine = HandwritingEngine()

    def read(self, path: Path) -> Habits:
        try:
            pages = self._engine.read_all(pages_of([File(path.name, 0, 0, path)]))
        except TooLittleWritingError as error:
            raise SampleError(f"{path.name}: {error}") from error
        return self._engine.habits(Hand.together(list(pages.values())))

    def template(self, references: Sequence[Habits]) -> Habits:
        return self._engine.habits(Hand.together([reference.hand for reference in references]))

    def answer(self, probe: Habits, template: Habits) -> dict[str, Any]:
        evidence = self._engine.compare(probe, template)
        answer = evidence.answer
        line = {"score": evidence.llr, "accepted": answer == "same writer", "answer": answer}
        return line | ({"doubt": str(evidence.doubt)} if evidence.doubt else {})
