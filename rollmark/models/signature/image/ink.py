"""A signature reduced to its centre lines, which look alike whatever the pen and the scanner."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.signature.image.thinning import centre_lines
from rollmark.samples import Image, Trace

CANVAS = (80, 240)  # height and width of the network's input
WORKING_AREA_PX = 60_000
WORKING_SIDE_PX = 720
# Ink is spread over the canvas by its standard deviations, and far flourishes are squeezed in.
SQUEEZE_SIGMAS = np.array([2.6, 3.0])
REACH_SIGMAS = np.array([1.8, 2.15])
MOST_STRETCH = 12  # a flat signature is not pulled to the full height, which would magnify noise
LEAST_THICKNESS = 0.02  # spread across the main axis over spread along it; below this, a line

Segments = NDArray[np.float32]  # (segments, 2 ends, x and y)


@dataclass(frozen=True, slots=True)
class Ink:
    lines: NDArray[np.bool_]  # (height, width), one pixel wide
    # How much ink lies around each pixel of the lines, row by row. None where that is not known:
    # for a drawn trace, a picture of perfectly even lines, and what 0.1.0 stored.
    boldness: NDArray[np.uint8] | None = None

    def segments(self) -> Segments:
        """Every step from one ink pixel to a neighbour."""
        padded = np.pad(self.lines, 1)
        y, x = np.divmod(np.flatnonzero(padded), padded.shape[1])
        starts = np.column_stack([x, y])
        steps = []
        for step in ((1, 0), (0, 1), (1, 1), (-1, 1)):
            joined = starts[padded[y + step[1], x + step[0]]]
            steps.append(np.stack([joined, joined + step], axis=1))
        return np.concatenate(steps).astype(np.float32)

    def picture(self) -> Image:
        """Black on white, for people to look at."""
        lines = np.pad(self.lines, 8).astype(np.uint8) * 255
        bold = cv2.GaussianBlur(cv2.dilate(lines, np.ones((2, 2), np.uint8)), (3, 3), 0)
        return np.asarray(255 - bold, np.uint8)


def working_scale(width: float, height: float) -> float:
    """The zoom at which a signature of this size is thinned."""
    by_area = (WORKING_AREA_PX / max(width * height, 1e-12)) ** 0.5
    return float(min(by_area, WORKING_SIDE_PX / max(width, height)))


def thin(strokes: NDArray[np.bool_]) -> Ink:
    """The centre lines of strokes that are already at the working scale."""
    ink = Ink(centre_lines(strokes))
    points = np.column_stack(np.divmod(np.flatnonzero(ink.lines), ink.lines.shape[1]))
    if len(points) < WORKING_AREA_PX**0.5 / 2:
        raise SampleError(Message("ink-is-a-blot"))
    across, along = np.linalg.eigvalsh(np.cov(points.T))
    if across < along * LEAST_THICKNESS**2:
        raise SampleError(Message("ink-is-a-line"))
    return ink


def draw(trace: Trace) -> Ink:
    """The ink that this trace would have left on paper."""
    if not trace.pen_down.any():
        raise SampleError(Message("pen-never-down"))
    touched = trace.xy[trace.pen_down]
    size = np.ptp(touched, axis=0)
    if not size.any():
        raise SampleError(Message("ink-is-a-dot"))
    scale = working_scale(*size)
    width, height = np.ceil(size * scale).astype(int) + 5
    page = np.zeros((height, width), np.uint8)
    sixteenths = np.rint(((touched - touched.min(axis=0)) * scale + 2) * 16).astype(np.int32)
    lifts = np.flatnonzero(np.diff(np.flatnonzero(trace.pen_down)) > 1) + 1
    cv2.polylines(page, np.split(sixteenths, lifts), False, 255, 2, cv2.LINE_8, 4)
    return thin(page > 0)


def levelled(segments: Segments) -> tuple[Segments, float]:
    """The segments centred and turned level, and the slope in radians that they had.

    A round signature has no clear slope, so it is turned less than a long one.
    """
    centred = segments.reshape(-1, 2) - segments[:, 0].mean(axis=0)
    xx, xy = centred[:, 0] @ centred
    slope = float(np.arctan2(xy, xx))
    cos, sin = np.cos(slope), np.sin(slope)
    turn = np.array([[cos, -sin], [sin, cos]], np.float32)
    return (centred @ turn).reshape(-1, 2, 2), slope


def spread_out(level: Segments) -> Segments:
    """Level segments of any aspect ratio, stretched to about -1..1 both ways."""
    sigmas = level[:, 0].std(axis=0)
    sigmas = np.maximum(sigmas, sigmas.max() / MOST_STRETCH)
    squeezed = np.tanh(level / (sigmas * SQUEEZE_SIGMAS).astype(np.float32))
    return np.asarray(squeezed * (SQUEEZE_SIGMAS / REACH_SIGMAS), np.float32)


def canvas(spread: Segments) -> NDArray[np.float32]:
    """The network's input: `CANVAS` pixels from 0 (paper) to 1, always in the same pen."""
    height, width = CANVAS
    doubled = np.zeros((2 * height, 2 * width), np.uint8)
    ends = np.rint((spread + 1) * np.array([width, height], np.float32)).astype(np.int32)
    cv2.polylines(doubled, ends, False, 255)  # type: ignore[call-overload]
    bold = cv2.blur(cv2.dilate(doubled, np.ones((2, 2), np.uint8)), (2, 2), anchor=(0, 0))
    small = cv2.resize(bold, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(small / np.float32(255), np.float32)
