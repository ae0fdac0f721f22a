"""The classic method for signature images: HOG and global features, with a one-against-one SVM."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rollmark.samples import Image

NAME = "HOG with a one-against-one SVM"
SIZE = (192, 96)
_HOG = cv2.HOGDescriptor(SIZE, (32, 32), (16, 16), (16, 16), 9)

Features = NDArray[np.float32]


def features(picture: Image) -> Features:
    """Unit-length HOG of the cropped ink, then its aspect ratio, density, centre and spread."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
    _, ink = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    x, y, width, height = cv2.boundingRect(ink)
    fitted = cv2.resize(ink[y : y + height, x : x + width], SIZE, interpolation=cv2.INTER_AREA)
    hog = _HOG.compute(cv2.GaussianBlur(fitted, (0, 0), 1.5))
    points = np.argwhere(fitted) / fitted.shape
    overall = [np.log(width / height), fitted.mean() / 255, *points.mean(0), *points.std(0)]
    return np.concatenate([hog / np.linalg.norm(hog), np.float32(overall) / 2])


def classifier(students: Sequence[Sequence[Features]]) -> Any:
    """Predicts a student's place in `students`."""
    from sklearn.svm import SVC  # here, so that the peer's distance script starts quickly

    labels = [place for place, samples in enumerate(students) for _ in samples]
    return SVC(C=10).fit(np.concatenate(students), labels)
