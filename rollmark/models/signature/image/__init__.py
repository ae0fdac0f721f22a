"""Signatures as images: scans, photos and drawn pen traces."""

from rollmark.models.signature.image.cleaning import clean
from rollmark.models.signature.image.embedding import ImageMatcher, ImageSample, stored_ink
from rollmark.models.signature.image.ink import Ink, draw
from rollmark.models.signature.image.scoring import ImageEvidence, ImageGallery, odd_ones, verify
from rollmark.models.signature.image.template import ImageTemplate

__all__ = [
    "ImageEvidence",
    "ImageGallery",
    "ImageMatcher",
    "ImageSample",
    "ImageTemplate",
    "Ink",
    "clean",
    "draw",
    "odd_ones",
    "stored_ink",
    "verify",
]
