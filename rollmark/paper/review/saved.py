"""Finding and opening one's own saved reviews, and their pictures."""

from collections.abc import Mapping

import cv2
import numpy as np

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.errors import NotFoundError
from rollmark.models.packing import as_array, pack, unpack, within
from rollmark.paper.cells.sheet import Place
from rollmark.paper.review.state import Review
from rollmark.records import sheet_reviews
from rollmark.records.sheet_reviews import GONE, SavedReview, reviews_of
from rollmark.samples import Image

JPEG_QUALITY = 75


def own_review(actor: Actor, review: str) -> SavedReview:
    """Only whoever uploaded it may open it, and only while the course is theirs."""
    for saved in reviews_of(actor.records, actor.name):
        if saved.id == review:
            own_course(actor, saved.course)
            return saved
    raise NotFoundError(GONE)


def open_review(actor: Actor, review: str) -> tuple[SavedReview, Review]:
    saved = own_review(actor, review)
    return saved, Review.model_validate_json(sheet_reviews.open_state(actor.records, saved))


def as_jpeg(picture: Image) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def packed_pictures(jpeg: bytes, inks: Mapping[Place, Image]) -> bytes:
    pngs = {"ink.{}.{}".format(*place): cv2.imencode(".png", ink)[1] for place, ink in inks.items()}
    return pack({"page": as_array(jpeg), **pngs})


def page_picture(actor: Actor, review: str, page: int) -> bytes:
    """A JPEG of the flattened page."""
    packed = sheet_reviews.open_page(actor.records, own_review(actor, review), page)
    return unpack(packed)["page"].tobytes()


def unpacked_inks(packed: bytes) -> dict[Place, Image]:
    inks = {}
    for name, png in within("ink.", unpack(packed)).items():
        column, row = map(int, name.split("."))
        inks[column, row] = np.asarray(cv2.imdecode(png, cv2.IMREAD_UNCHANGED), np.uint8)
    return inks
