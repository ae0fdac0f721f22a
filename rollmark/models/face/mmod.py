"""dlib's convolutional detector: slower than Haar, but it sees tilted, turned and dim faces."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.models.face.dlib_files import converted, network_input
from rollmark.models.face.geometry import Detection, View, bordered, distinct, grey, scaled, square
from rollmark.models.weights import SHIPPED, open_network
from rollmark.samples import Box, Image

EIGHT_BIT_DETECTOR = SHIPPED / "face-detector-int8.onnx"

# Scores are near +1 on a face and -1 elsewhere; dlib accepts from 0.
FACE_SCORE = 0.0

_FACE_PX = 90  # the width of Haar's box around a face of the size that the network likes best
_CELL_PX, _FIRST_CELL_PX = 8, 14  # score (row, column) is for the pixel 8 * index + 14
_LEVEL_STEP = 1.33  # the network forgives about a seventh in size either way
_MARGIN_PX = 24  # lets it see a face that the picture's edge cuts
_TILE_PX, _TILE_RIM_PX = 640, 64  # tiles bound the memory that a large picture takes
_VIEW_PX = 125
_USUAL_LEVEL, _USUAL_SPREAD, _MOST_GAIN = 125, 40, 4  # grey levels of a well-lit face


class MmodDetector:
    def __init__(self, threads: int, exact: bool = True) -> None:
        """Unless `exact`, it works in eight bits: scores move by about 0.03, in half the time."""
        self._network = open_network(
            converted("detector") if exact else EIGHT_BIT_DETECTOR, threads
        )

    def scan(
        self, bgr: Image, smallest_px: float, least_score: float = FACE_SCORE
    ) -> list[Detection]:
        """Every face from about `smallest_px` wide to the whole picture, best first."""
        found = []
        side = smallest_px
        while side < 1.2 * min(bgr.shape[:2]):
            level = bordered(scaled(bgr, _FACE_PX / side), _MARGIN_PX)
            scores = self._tiled_scores(level)
            peaks = (scores > least_score) & (scores == cv2.dilate(scores, np.ones((3, 3))))
            for row, column in np.argwhere(peaks):
                x, y = (_pixel(column, row) - _MARGIN_PX) * side / _FACE_PX
                found.append(Detection(square(x, y, side), float(scores[row, column])))
            side *= _LEVEL_STEP
        return distinct(found)

    def check(self, bgr: Image, box: Box, cleaned: bool = False) -> Detection:
        """The best place for a face of this size close to the box, however poor its score.

        A dim or grainy face does better `cleaned`.
        """
        view = View(bgr, box, _VIEW_PX, _FACE_PX)
        near = self._scores(_cleaned(view.pixels) if cleaned else view.pixels)[4:-4, 4:-4]
        # Scores are flat across a face, so the middle of the best ones is steadier than the peak.
        rows, columns = np.nonzero(near > near.max() - 0.15)
        x, y = view.in_picture(_pixel(columns.mean() + 4, rows.mean() + 4))
        return Detection(square(x, y, box[2]), float(near.max()))

    def _scores(self, bgr: Image) -> NDArray[np.float32]:
        return np.asarray(self._network.run(None, {"rgb": network_input([bgr])})[0][0, 0])

    def _tiled_scores(self, bgr: Image) -> NDArray[np.float32]:
        def spans(length: int) -> list[tuple[slice, slice]]:
            """Each tile's pixels, and which of its scores are not merely rim."""
            starts = range(0, max(length - _TILE_RIM_PX, 1), _TILE_PX)
            return [
                (
                    slice(max(start - _TILE_RIM_PX, 0), start + _TILE_PX + _TILE_RIM_PX),
                    slice(
                        (rim := min(start, _TILE_RIM_PX) // _CELL_PX),
                        None if start == starts[-1] else rim + _TILE_PX // _CELL_PX,
                    ),
                )
                for start in starts
            ]

        return np.block(
            [
                [self._scores(bgr[ys, xs])[rows, columns] for xs, columns in spans(bgr.shape[1])]
                for ys, rows in spans(bgr.shape[0])
            ]
        )


def _cleaned(view: Image) -> Image:
    smooth = np.asarray(cv2.GaussianBlur(view, (0, 0), 2), np.uint8)
    rim = _VIEW_PX // 2 - _FACE_PX // 3
    features = grey(smooth)[rim:-rim, rim:-rim]
    gain = _USUAL_SPREAD / max(features.std(), _USUAL_SPREAD / _MOST_GAIN)
    return np.asarray(((smooth - features.mean()) * gain + _USUAL_LEVEL).clip(0, 255), np.uint8)


def _pixel(column: float, row: float) -> NDArray[np.float64]:
    return np.array([column, row], np.float64) * _CELL_PX + _FIRST_CELL_PX
