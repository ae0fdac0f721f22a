"""Recognises a page that Rollmark printed, by its corner markers and its QR code."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.paper import form
from rollmark.paper.cells.contents import contents, states
from rollmark.paper.cells.sheet import Sheet, SignatureColumn
from rollmark.paper.form import FORMS, PageCode
from rollmark.paper.table.darkness import darkness, grey
from rollmark.paper.table.finding import FLAT_RUN_PX, Table
from rollmark.paper.table.flattening import Flattening
from rollmark.paper.table.ruled_lines import FAINTEST, RuledLines, brush
from rollmark.samples import Image

PX_PER_MM = 7
SEARCH_SIDE_PX = 1400
FEWEST_MARKERS = 3
REACH_MM = 6  # that curl may have moved a rule; well under half a row
CODE_PX_PER_MM = (10, 7, 14)  # OpenCV reads at one size what it misses at another


class NoticeError(SampleError):
    """The page came with the enrolment sheets, and nothing is wrong with it."""

    def __init__(self) -> None:
        super().__init__("This is the enrolment notice, which has nothing to read.")


@cache
def markers() -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50)


def own_sheet(photo: Image) -> Sheet | None:
    """Reads a page that Rollmark printed. None for any other page."""
    whole = grey(photo)
    to_mm = _millimetres(whole)
    if to_mm is None:
        return None
    code = _code(whole, to_mm)
    table = _table(_cut(photo, to_mm, (0, 0), (form.WIDTH, form.HEIGHT), PX_PER_MM), code)
    held = contents(darkness(table.picture), table.xs, table.ys)
    columns = [
        SignatureColumn(place, held[: code.rows_used(n), place], (names,))
        for n, (place, names) in enumerate(FORMS[code.kind].signed.items())
        if code.rows_used(n)
    ]
    spare = (held[code.rows_used(n) :, place] for n, place in enumerate(FORMS[code.kind].signed))
    unlisted = sum(states(cells).count("signed") for cells in spare)
    return Sheet(table, list(range(code.rows_used(0))), columns, code, unlisted)


def _millimetres(photo: Image) -> NDArray[np.float64] | None:
    """The homography from the photo's pixels to the page."""
    zoom = min(1, SEARCH_SIDE_PX / max(photo.shape))
    small = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    settings = cv2.aruco.DetectorParameters()
    settings.adaptiveThreshWinSizeMin, settings.adaptiveThreshWinSizeMax = 13, 33
    settings.adaptiveThreshWinSizeStep = 20
    # Reads each square of a marker at its middle, since a scanning app thickens the ink.
    settings.perspectiveRemovePixelPerCell = 8
    settings.perspectiveRemoveIgnoredMarginPerCell = 0.25
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, ids, _ = cv2.aruco.ArucoDetector(markers(), settings).detectMarkers(small)
    seen = [
        (int(n), c[0])
        for n, c in zip(np.ravel(ids).tolist(), corners, strict=False)
        if n in form.MARKERS
    ]
    found = dict(seen)
    if len(found) < 2:
        if form.NOTICE_MARKERS.keys() <= set(np.ravel(ids).tolist()):
            raise NoticeError
        return None
    if len(found) < FEWEST_MARKERS:
        raise SampleError(
            "Two corners of the page are missing. Photograph it with all four corner squares."
        )
    if len(seen) > len(found) + 1:
        raise SampleError("The photo shows more than one page. Photograph each by itself.")
    square = form.MARKER_SIDE * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    on_page = np.concatenate([square + form.MARKERS[n] for n in found]).astype(np.float32)
    homography, _ = cv2.findHomography((np.concatenate(list(found.values())) + 0.5) / zoom, on_page)
    return np.asarray(homography, float)


def _cut(
    photo: Image,
    to_mm: NDArray[np.float64],
    corner: tuple[float, float],
    size: tuple[float, float],
    px_per_mm: float,
) -> Image:
    """This part of the page, seen from straight above."""
    to_part = np.array([[1, 0, -corner[0]], [0, 1, -corner[1]], [0, 0, 1 / px_per_mm]]) @ to_mm
    outline = np.array(
        [[(0, 0), (form.WIDTH, 0), (form.WIDTH, form.HEIGHT), (0, form.HEIGHT)]], np.float32
    )
    area_px = cv2.contourArea(cv2.perspectiveTransform(outline, np.linalg.inv(to_mm)))
    # Warping only samples, and would drop thin strokes from a much finer photo.
    finer = round((area_px / (form.WIDTH * form.HEIGHT)) ** 0.5 / px_per_mm)
    source = cv2.blur(photo, (finer, finer)) if finer > 1 else photo
    pixels = round(size[0] * px_per_mm), round(size[1] * px_per_mm)
    return np.asarray(
        cv2.warpPerspective(source, to_part, pixels, borderMode=cv2.BORDER_REPLICATE), np.uint8
    )


def _code(photo: Image, to_mm: NDArray[np.float64]) -> PageCode:
    side = form.CODE_SIDE + 8
    for px_per_mm in CODE_PX_PER_MM:
        for x, y in form.CODES:
            part = _cut(photo, to_mm, (x - 4, y - 4), (side, side), px_per_mm)
            paper = cv2.morphologyEx(part, cv2.MORPH_CLOSE, brush(7 * px_per_mm, 7 * px_per_mm))
            even = cv2.normalize(cv2.divide(part, paper, scale=255), part, 0, 255, cv2.NORM_MINMAX)
            for reader in (cv2.QRCodeDetector(), cv2.QRCodeDetectorAruco()):
                if code := PageCode.parse(reader.detectAndDecode(even)[0]):
                    return code
    raise SampleError(
        "The page's QR code cannot be read. Photograph it again, closer and in focus."
    )


def _table(page: Image, code: PageCode) -> Table:
    layout = FORMS[code.kind]
    nodes = np.stack(np.meshgrid(layout.xs, layout.ys(code.rows)), axis=-1) * float(PX_PER_MM)
    reach = REACH_MM * PX_PER_MM
    (left, top), (right, bottom) = (
        (nodes[0, 0] - reach).astype(int),
        (nodes[-1, -1] + reach).astype(int),
    )
    within = np.zeros(page.shape[:2], bool)
    within[top:bottom, left:right] = True
    flattening = Flattening.fit(RuledLines.of(grey(page)), within)
    flat, moved = flattening.apply(page), flattening.move(nodes)
    rules = RuledLines.of(grey(flat), FLAT_RUN_PX)
    xs = _snapped(rules.down[:, top:bottom], moved[..., 0].mean(axis=0), reach)
    ys = _snapped(rules.across[:, left:right], moved[..., 1].mean(axis=1), reach)
    return Table(
        flat, xs, ys, np.ones((code.rows, len(xs)), bool), np.ones((len(ys), len(xs) - 1), bool)
    )


def _snapped(strength: Image, expected: NDArray[np.float64], reach: int) -> list[int]:
    """The rule nearest to each place where one was printed."""
    profile = cv2.blur(np.sqrt(strength, dtype=np.float32).mean(axis=1)[:, None], (1, 3))[:, 0]
    away = np.abs(np.arange(len(profile)) - expected[:, None]) / reach
    found = (profile * np.maximum(1 - away**2, 0)).argmax(axis=1)
    if profile[found].min() < FAINTEST**0.5 / 3 or np.diff(found).min() < reach:
        raise SampleError("Part of the table is hidden or folded. Photograph the page lying flat.")
    return [int(level) for level in found]
