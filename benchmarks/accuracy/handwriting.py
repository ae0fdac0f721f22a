"""Handwriting, cross-validated over writers. About 20 minutes."""

from collections.abc import Iterator
from pathlib import Path

from rollmark.models.handwriting.model import shipped_model
from training.handwriting.pages import read_pages
from training.handwriting.results import page_results
from training.handwriting.trials import unseen_alphabets, unseen_writers


def run(data: Path) -> Iterator[dict]:
    model = shipped_model()  # only for its vocabularies, which saw no tested writer
    pages = read_pages(data, model.vocabularies)
    known, strange = unseen_writers(pages), unseen_alphabets(pages)
    yield from page_results(known, strange)
