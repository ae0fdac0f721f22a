"""Measures one script: its hand, any change of hand between its pages, and its signature."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from rollmark.errors import SampleError
from rollmark.exams.files import File, pages_of
from rollmark.importing.documents import read_pages
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.handwriting.hand import Hand
from rollmark.models.handwriting.weighing import DIFFERENT_LLR
from rollmark.models.packing import pack, unpack
from rollmark.models.signature import SignatureEngine, SignatureTemplate


@dataclass(frozen=True, slots=True)
class Change:
    pages: list[int]  # those in the hand that is less like the reference
    llr: float  # that they and the other pages are by one writer
    hand: Hand


@dataclass(frozen=True, slots=True)
class Signed:
    llr: float  # against the student's enrolled signatures
    picture: bytes  # PNG


@dataclass(frozen=True, slots=True)
class Script:
    hand: Hand
    pages: list[int]  # those with enough writing
    change: Change | None
    signed: Signed | None
    notes: list[str]
    doubted_before: bool = False  # against handwriting that has since been replaced
    # The names of the files that were read. Release 0.1.0 kept none.
    files: list[str] = field(default_factory=list)
    reference_files: list[str] = field(default_factory=list)

    def to_bytes(self) -> bytes:
        change, signed = self.change, self.signed
        facts = {
            "pages": self.pages,
            "notes": self.notes,
            "doubted_before": self.doubted_before,
            "files": self.files,
            "reference_files": self.reference_files,
            "change": change and [change.pages, change.llr],
            "signed": signed and [signed.llr],
        }
        blobs = {
            "facts": json.dumps(facts).encode(),
            "hand": self.hand.to_bytes(),
            "other": change.hand.to_bytes() if change else b"",
            "signature": signed.picture if signed else b"",
        }
        return pack({name: np.frombuffer(blob, np.uint8) for name, blob in blobs.items()})

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Script":
        blobs = {name: array.tobytes() for name, array in unpack(blob).items()}
        facts = json.loads(blobs["facts"])
        # Before the ratio, 0.1.0 listed a score that needed no enrolled signature. It is worthless.
        change, llr = facts["change"], (facts["signed"] or [None])[-1]
        return cls(
            Hand.from_bytes(blobs["hand"]),
            facts["pages"],
            change and Change(change[0], change[1], Hand.from_bytes(blobs["other"])),
            None if llr is None else Signed(llr, blobs["signature"]),
            facts["notes"],
            facts.get("doubted_before", False),
            facts.get("files", []),
            facts.get("reference_files", []),
        )


def read_script(engine: HandwritingEngine, files: Sequence[File], reference: Hand) -> Script:
    pages = engine.read_all(pages_of(file for file in files if not file.is_signature), reference)
    hand = Hand.together(list(pages.values()))
    return Script(hand, list(pages), change_of_hand(engine, pages, reference), None, [])


def change_of_hand(
    engine: HandwritingEngine, pages: Mapping[int, Hand], reference: Hand
) -> Change | None:
    """Sets the pages least like the reference against the rest, and each page against the rest."""
    if len(pages) < 2:
        return None
    fit = engine.textures(list(pages.values()), [reference]).llrs[:, 0]
    ranked = [number for _, number in sorted(zip(fit, pages, strict=True))]
    parts = {frozenset(ranked[:count]) for count in range(1, len(ranked))}
    parts |= {frozenset([number]) for number in ranked[:-1]}
    found = []
    for part in parts:
        odd, rest = (
            Hand.together([hand for number, hand in pages.items() if (number in part) == inside])
            for inside in (True, False)
        )
        alike = engine.textures([odd], [rest])
        # The more ways the pages can be split, the likelier that one looks odd by chance.
        if alike.usable[0, 0] and alike.llrs[0, 0] <= DIFFERENT_LLR - np.log(len(parts)) / 2:
            found.append(Change(sorted(part), float(alike.llrs[0, 0]), odd))
    return min(found, key=lambda change: change.llr, default=None)


def read_signature(verifier: SignatureEngine, file: File, enrolled: SignatureTemplate) -> Signed:
    picture = next(read_pages(file.content, file.name))
    try:
        sample = verifier.sample(picture)
    except SampleError as error:
        raise SampleError(f"{file.name}: {error}") from error
    return Signed(
        float(verifier.verify(sample, enrolled).llr),
        cv2.imencode(".png", sample.picture())[1].tobytes(),
    )
