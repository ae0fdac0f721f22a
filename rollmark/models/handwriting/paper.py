"""From a scan or a photo to how dark each point of the paper is, without desk or shadows."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from rollmark.samples import Image

LARGEST_AREA_PX = 4_000_000  # A4 at 200 dots an inch; a pen stroke is then 3 pixels or more
SURVEY_PX = 320  # the long side at which the sheet's outline is sought
EDGE_STEP = 0.12  # the change in log brightness, over three survey pixels, at a sheet's edge
LEAST_SHEET_SHARE = 0.15  # of the picture
LEAST_PAPER = 40  # of 255; anything darker is a scanner's lid, where noise would look like ink


def darkness(page: Image) -> Image:
    """Grey, from 0 (paper) to 255 (black). A sheet whose four corners show is squared up."""
    grey = page if page.ndim == 2 else cv2.cvtColor(page, cv2.COLOR_BGR2GRAY)
    if grey.size > LARGEST_AREA_PX:
        grey = zoomed(grey, (LARGEST_AREA_PX / grey.size) ** 0.5)
    step = max(1, round(max(grey.shape) / SURVEY_PX))
    # Without a margin, a sliver of desk along the picture's edge would be closed like a stroke.
    small = np.pad(zoomed(grey, 1 / step), 9, mode="edge")
    survey = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))[9:-9, 9:-9]
    size = grey.shape[::-1]
    paper = cv2.resize(cv2.blur(survey, (3, 3)), size)
    dark = cv2.divide(cv2.subtract(paper, grey), paper, scale=255)
    outline = _outline(survey)
    inside = np.zeros(survey.shape, np.uint8)
    cv2.fillConvexPoly(inside, outline, 255)
    inside[survey < LEAST_PAPER] = 0
    within = cv2.erode(inside, np.ones((5, 5), np.uint8))
    dark = cv2.bitwise_and(dark, cv2.resize(within, size, interpolation=cv2.INTER_NEAREST))
    corners = _corners(outline, survey.shape)
    if corners is None:
        return np.asarray(dark, np.uint8)
    rim = 4 * step  # where the mask's steps would chop a rule into dashes
    return _squared_up(dark, corners * step)[rim:-rim, rim:-rim]


def zoomed(picture: MatLike, zoom: float) -> Image:
    height, width = picture.shape[:2]
    size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=how), np.uint8)


def _outline(survey: MatLike) -> NDArray[np.int32]:
    """The hull of the brightest large area that no sharp edge crosses."""
    level = np.log(survey.astype(np.float32) + 20)
    edges = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > EDGE_STEP
    _, areas = cv2.connectedComponents((~edges).view(np.uint8), connectivity=4)
    height, width = survey.shape
    central = np.outer(np.hanning(height) + 0.01, np.hanning(width) + 0.01)
    votes = np.bincount(areas.ravel(), (central * (survey / 255) ** 2 * ~edges).ravel())
    sheet = areas == votes.argmax()
    if sheet.mean() < LEAST_SHEET_SHARE:
        sheet[:] = True
    borders, _ = cv2.findContours(sheet.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.convexHull(np.concatenate(borders)), np.int32)


def _corners(outline: NDArray[np.int32], shape: tuple[int, ...]) -> NDArray[np.float32] | None:
    """Clockwise from the top left, if the outline has four and the picture cuts none off."""
    four = cv2.approxPolyDP(outline, 0.01 * cv2.arcLength(outline, True), True)[:, 0]
    if len(four) != 4 or ((four <= 0) | (four >= np.array(shape[::-1]) - 1)).any():
        return None
    away = four - four.mean(axis=0)
    clockwise = four[np.argsort(np.arctan2(away[:, 1], away[:, 0]))]
    sides = np.roll(clockwise, -1, axis=0) - clockwise
    top = (sides[:, 0] / np.hypot(*sides.T)).argmax()
    return np.roll(clockwise, -top, axis=0).astype(np.float32)


def _squared_up(dark: MatLike, corners: NDArray[np.float32]) -> Image:
    top, right, bottom, left = np.hypot(*(np.roll(corners, -1, axis=0) - corners).T)
    width, height = round((top + bottom) / 2), round((left + right) / 2)
    square = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    warp = cv2.getPerspectiveTransform(corners, square)
    flat = cv2.warpPerspective(dark, warp, (width, height), flags=cv2.INTER_CUBIC)
    return np.asarray(flat, np.uint8)
