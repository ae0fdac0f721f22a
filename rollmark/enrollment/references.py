"""Showing a student's reference signatures beside a doubtful one."""

import cv2

from rollmark.accounts.actor import Actor
from rollmark.enrollment.gallery import Galleries
from rollmark.teaching.reviews import own_review

REFERENCES_SHOWN = 5


def reference_pictures(actor: Actor, galleries: Galleries, review: str) -> list[bytes]:
    """As PNG. They would teach a forger, so they are shown only beside a waiting attempt."""
    template = galleries.signature(own_review(actor, review).student)
    samples = template.references[:REFERENCES_SHOWN] if template else []
    return [cv2.imencode(".png", sample.picture())[1].tobytes() for sample in samples]
