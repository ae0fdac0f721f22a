"""How many people a class photo shows, and whether more signed. Nobody in it is recognised."""

from collections.abc import Iterable
from pathlib import Path

from rollmark.camera.photos import read_photo
from rollmark.enrollment.matchers import Matchers
from rollmark.errors import SampleError
from rollmark.paper.rows.signature_cell import SignatureCell
from rollmark.records.database import Records
from rollmark.records.lectures import get_lecture
from rollmark.records.times import local


def count_heads(matchers: Matchers, photo: Path | bytes, name: str) -> int:
    faces = len(matchers.face.detect_all(read_photo(photo, name)))
    if not faces:
        raise SampleError(f"The class photo {name} shows no faces.")
    return faces


def head_count_warnings(records: Records, cells: Iterable[SignatureCell], heads: int) -> list[str]:
    """An unclear cell counts as signed. A student on several rows counts once."""
    signers: dict[str, dict[object, bool]] = {}  # by lecture: whether each one clearly signed
    for cell in cells:
        if cell.may_be_signed:
            clear, signer = signers.setdefault(cell.lecture, {}), cell.student or object()
            clear[signer] = clear.get(signer, False) or cell.state == "signed"
    warnings = []
    for lecture, clear in signers.items():
        if len(clear) > heads:
            when = local(records, get_lecture(records, lecture).starts_at)
            unclear = len(clear) - sum(clear.values())
            counting = f", counting {unclear} unclear cell{'s' * (unclear > 1)}" if unclear else ""
            warnings.append(
                f"{len(clear)} people signed for {when:%Y-%m-%d %H:%M}{counting}, "
                f"but the head count is {heads}."
            )
    return warnings
