"""Whose signature is in each row. It raises doubts for the lecturer, and never accuses."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from rollmark.enrollment.choices import declined
from rollmark.enrollment.gallery import Galleries
from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.signature import SignatureSample
from rollmark.paper.rows.owners import student_name
from rollmark.paper.rows.recent_signatures import recent_signatures
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.consents import consenting
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.lectures import get_lecture
from rollmark.records.times import local

# Log-likelihood ratios of "this student" to "another person". The sheets benchmark measures what
# they accept and flag.
OWN_LLR = 0.0
RECOGNISED_LLR = 1.0  # settles whether ink is a signature at all
BEYOND_DOUBT_LLR = 7.0  # no classmate is looked for above this
NAMED_LLR = 4.0  # to say whose it is instead; about the log of a class's size
SAME_HAND_LLR = 7.0  # higher, since a page has some four hundred pairs of rows
ODD_LLR = -2.0
FORGED_LLR = -6.0  # against a practised forger, whom a picture alone seldom gives away
FEWEST_OTHERS, MOST_COMPARED = 2, 5

UNSURE = Message("cell-unsure")
TOO_LITTLE = Message("cell-too-little-ink")
UNLIKE = Message("cell-unlike-references")
ODD = Message("cell-unlike-other-sheets")


def to_be_checked(records: Records, course: str, consent_given: bool) -> set[str]:
    """Those of the course whose signatures may be compared. `consent_given` is for the class."""
    if not records.settings.door.uses_signature:
        return set()
    members = [student.id for student in list_students(records, course)]
    if not consent_given:
        return consenting(records, "signature").intersection(members)
    refused = declined(records, members)
    return {student for student in members if "signature" not in refused[student]}


def doubt_repeats(
    records: Records, cells: Sequence[SignatureCell], earlier: Sequence[SignatureCell] = ()
) -> None:
    """Raises a student who has two rows for one lecture, unless Rollmark printed both."""
    every = [*earlier, *cells]
    rows = Counter((cell.lecture, cell.student) for cell in every)
    unprinted = {(cell.lecture, cell.student) for cell in every if not cell.printed}
    for cell in cells:
        whose = cell.lecture, cell.student
        if cell.student and cell.may_be_signed and rows[whose] > 1 and whose in unprinted:
            cell.doubt = Message("student-on-two-rows", name=student_name(records, cell.student))


def check(
    galleries: Galleries,
    cells: Sequence[SignatureCell],
    classmates: Collection[str],
    agreed: Collection[str],
) -> list[str]:
    """Fills in each cell's evidence and doubt. Returns warnings about earlier sheets."""
    checker = _Checker(galleries, cells, classmates)
    for cell in cells:
        if cell.comparable and cell.state != "blank" and cell.student in agreed:
            checker.against_references(cell)
        if cell.state == "unsure" and cell.student:
            cell.doubt = UNSURE
    for lecture in dict.fromkeys(cell.lecture for cell in cells):
        column = [cell for cell in cells if cell.lecture == lecture]
        checker.against_classmates(column)
        checker.against_other_rows(column)
    unenrolled = dict.fromkeys(e.student for e in cells if e.sample and not e.enrolled)
    return [
        warning
        for student in unenrolled
        if student
        for warning in checker.against_other_lectures(student)
    ]


class _Checker:
    def __init__(
        self, galleries: Galleries, cells: Sequence[SignatureCell], classmates: Collection[str]
    ) -> None:
        self._galleries, self._cells, self._classmates = galleries, cells, classmates
        self._records, self._engine = galleries.records, galleries.matchers.signature

    def against_references(self, cell: SignatureCell) -> None:
        template = self._galleries.signature(str(cell.student), keep=True)
        cell.enrolled = template is not None
        sample = None
        with suppress(SampleError):
            sample = None if cell.ink is None else self._engine.sample(cell.ink)
        evidence = self._engine.verify(sample, template) if sample and template else None
        # Ink that was in doubt is a signature if it is the student's. Where it also looks like a
        # mark of absence, only the lecturer can tell.
        if evidence and evidence.identity_llr > RECOGNISED_LLR and not cell.struck:
            cell.state = "unsure" if cell.state == "absent-mark" else "signed"
        if cell.state == "absent-mark":
            return
        cell.sample, cell.llr = sample, evidence.identity_llr if evidence else None
        if sample is None:
            cell.doubt = TOO_LITTLE
        elif evidence and (evidence.identity_llr < OWN_LLR or evidence.llr < FORGED_LLR):
            cell.doubt = UNLIKE

    def against_classmates(self, column: list[SignatureCell]) -> None:
        """Names the classmate whose signature is in a row, and whether they signed twice."""
        open_to_doubt = [e for e in column if e.sample and (e.llr or 0) < BEYOND_DOUBT_LLR]
        students, gallery = (
            self._galleries.signatures(self._classmates) if open_to_doubt else ([], None)
        )
        signers = []
        for cell in open_to_doubt:
            if gallery and cell.sample:
                llrs = self._engine.identify(cell.sample, gallery)
                signer = students[int(llrs.argmax())]
                if signer != cell.student and llrs.max() > max(NAMED_LLR, cell.llr or 0):
                    signers.append((cell, signer))
        rows = {cell.student: cell for cell in column}
        misplaced = {cell.student for cell, _ in signers}
        counts = Counter(signer for _, signer in signers)
        for cell, signer in signers:
            own, name = rows.get(signer), self._name(signer)
            signed_own = own is not None and own.state == "signed" and signer not in misplaced
            if (times := counts[signer] + signed_own) > 1:
                cell.doubt = Message("signer-in-rows", name=name, rows=times)
            elif own:
                cell.doubt = Message("signer-in-wrong-row", name=name)
            else:
                cell.doubt = Message("signer-is-another", name=name)
            if own and own.state == "blank":
                other = self._name(cell.student)
                own.doubt = Message("signed-elsewhere", name=other)

    def against_other_rows(self, column: list[SignatureCell]) -> None:
        """Finds one signature in two rows, even if its writer never enrolled."""
        sampled = [(cell, cell.sample) for cell in column if cell.sample]
        for cell, sample in sampled:
            others = [pair for pair in sampled if pair[0] is not cell]
            if (
                not others
                or cell.doubt not in (None, UNLIKE)
                or (cell.llr is not None and not cell.doubt)
            ):
                continue
            twin, nearest = max(others, key=lambda pair: pair[1].image.vector @ sample.image.vector)
            if self._llr(sample, [nearest]) > SAME_HAND_LLR:
                other = self._name(twin.student)
                cell.doubt = Message("one-hand-two-rows", name=other)

    def against_other_lectures(self, student: str) -> list[str]:
        mine = {
            e.lecture: e for e in self._cells if e.student == student and e.sample and not e.doubt
        }
        samples = recent_signatures(self._records, student, self._engine)
        samples |= {lecture: cell.sample for lecture, cell in mine.items() if cell.sample}
        if len(samples) <= FEWEST_OTHERS:
            return []
        vectors = np.stack([sample.image.vector for sample in samples.values()])
        oddest = list(samples)[int((vectors @ vectors.sum(axis=0)).argmin())]
        warnings = []
        for lecture in dict.fromkeys([oddest, *mine]):
            others = [sample for other, sample in samples.items() if other != lecture]
            llr = self._llr(samples[lecture], others)
            # With three signatures that all differ, none of them is the odd one.
            odd = llr < ODD_LLR and (
                len(others) > FEWEST_OTHERS or self._llr(others[0], others[1:]) > OWN_LLR
            )
            if lecture in mine:
                mine[lecture].llr = llr if odd or llr >= OWN_LLR else None
                mine[lecture].doubt = ODD if odd else None
            elif odd:
                day = local(self._records, get_lecture(self._records, lecture).starts_at)
                warnings.append(
                    f"The signature of {self._name(student)} on {day:%Y-%m-%d} is the odd one out."
                )
        return warnings

    def _llr(self, sample: SignatureSample, references: Sequence[SignatureSample]) -> float:
        return self._engine.verify(
            sample, self._engine.template(references[-MOST_COMPARED:])
        ).identity_llr

    def _name(self, student: str | None) -> Message:
        return student_name(self._records, student)
