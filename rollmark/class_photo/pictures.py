"""The pictures from which a lecturer confirms a class photo, as JPEG."""

from collections.abc import Iterator

import cv2
import numpy as np

from rollmark.class_photo.search import ClassPhoto, SeenFace, Sightings
from rollmark.models.face.geometry import View, clipped
from rollmark.samples import Box, Image

_MATCHED, _UNMATCHED, _WHITE = (74, 138, 22), (110, 110, 110), (255, 255, 255)  # BGR
_BLOCKS = 4  # across a hidden face
_THUMBNAIL_PX, _THUMBNAIL_FACE_PX = 144, 100


def annotated(sightings: Sightings) -> Iterator[bytes]:
    """Each photo, its faces numbered as in `matched` and `unnamed`, and the unnamed hidden."""
    numbers = {student: number for number, student in enumerate(sightings.matched, 1)}
    unnamed = sightings.unnamed
    for index, photo in enumerate(sightings.photos):
        picture = photo.preview.copy()
        hidden = {n: _in_preview(photo, face) for n, (at, face) in unnamed.items() if at == index}
        for box in hidden.values():
            _hide(picture, box)
        for number, box in hidden.items():
            _label(picture, box, number, _UNMATCHED)
        for face in photo.faces:
            if face.candidate and (face.accepted or face.repeat):
                _label(picture, _in_preview(photo, face), numbers[face.candidate], _MATCHED)
        yield _jpeg(picture)


def thumbnails(sightings: Sightings) -> dict[str, bytes]:
    """The face that matched each student."""
    return {
        face.candidate: _jpeg(
            View(photo.preview, _in_preview(photo, face), _THUMBNAIL_PX, _THUMBNAIL_FACE_PX).pixels
        )
        for photo in sightings.photos
        for face in photo.faces
        if face.accepted and face.candidate
    }


def _in_preview(photo: ClassPhoto, face: SeenFace) -> Box:
    x, y, width, height = (round(length * photo.preview_scale) for length in face.box)
    return clipped((x, y, width, height), photo.preview)


def _hide(picture: Image, box: Box) -> None:
    x, y, width, height = box
    face = picture[y : y + height, x : x + width]
    if not face.size:
        return
    blocks = cv2.resize(face, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA)
    face[:] = np.asarray(cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST))


def _label(picture: Image, box: Box, number: int, colour: tuple[int, int, int]) -> None:
    text, line_px = str(number), max(round(int(max(picture.shape)) / 650), 1)
    font = cv2.FONT_HERSHEY_SIMPLEX
    size = cv2.getFontScaleFromHeight(font, 7 * line_px + 4, line_px)
    (width, height), _ = cv2.getTextSize(text, font, size, line_px)
    tab_width, tab_height = width + 4 * line_px, height + 4 * line_px
    x, y = box[0], max(box[1] - tab_height, 0)
    cv2.rectangle(picture, box, colour, line_px)
    cv2.rectangle(picture, (x, y, tab_width, tab_height), colour, cv2.FILLED)
    corner = x + 2 * line_px, y + 2 * line_px + height
    cv2.putText(picture, text, corner, font, size, _WHITE, line_px, cv2.LINE_AA)


def _jpeg(picture: Image) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
