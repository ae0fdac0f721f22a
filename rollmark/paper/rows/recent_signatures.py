"""The recent signatures of students who agreed to checks but have not enrolled."""

from rollmark.enrollment.notice import SHEET_SIGNATURE_DAYS
from rollmark.models.signature import SignatureEngine, SignatureSample
from rollmark.records.consents import consented
from rollmark.records.database import Records
from rollmark.records.sheets import store_signature, stored_signatures

MOST_KEPT = 5


def save_recent_signature(
    records: Records, student: str, lecture: str, model: str, sample: SignatureSample
) -> None:
    with records.writing():
        if "signature" in consented(records, student):
            packed, days = sample.to_bytes(), SHEET_SIGNATURE_DAYS
            store_signature(records, student, lecture, model, packed, days=days, most=MOST_KEPT)


def recent_signatures(
    records: Records, student: str, engine: SignatureEngine
) -> dict[str, SignatureSample]:
    """By lecture."""
    stored = stored_signatures(records, student)
    return {lecture: engine.open_sample(sample) for lecture, sample in stored.items()}
