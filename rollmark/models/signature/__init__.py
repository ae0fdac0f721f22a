"""Signature verification, by how it was written (trace/) and by how it looks (image/)."""

from rollmark.models.signature.engine import (
    EnrolmentReview,
    SignatureEngine,
    SignatureEvidence,
    SignatureGallery,
)
from rollmark.models.signature.template import SignatureSample, SignatureTemplate

__all__ = [
    "EnrolmentReview",
    "SignatureEngine",
    "SignatureEvidence",
    "SignatureGallery",
    "SignatureSample",
    "SignatureTemplate",
]
