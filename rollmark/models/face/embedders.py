"""The three ways to turn an aligned face into a vector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from rollmark.errors import ModelError
from rollmark.messages import Message
from rollmark.models.face.alignment import chip
from rollmark.models.face.dlib_files import converted, network_input
from rollmark.models.face.geometry import Face, View, grey, square
from rollmark.models.face.templates import Vector
from rollmark.models.versions import FACE_NETWORK
from rollmark.models.weights import SHIPPED, open_network
from rollmark.samples import Image

EIGHT_BIT_NETWORK = SHIPPED / FACE_NETWORK


class Embedder(Protocol):
    def embed(self, bgr: Image, face: Face, mirror: bool) -> Vector:
        """With `mirror`, the mean for the face and its mirror image."""


class DlibEmbedder:
    """face_recognition's network: `exact`, or in eight bits and three times as fast."""

    def __init__(self, threads: int, exact: bool, folder: Path = SHIPPED) -> None:
        file = converted("embedder") if exact else folder / FACE_NETWORK
        self._network = open_network(file, threads)

    def embed(self, bgr: Image, face: Face, mirror: bool) -> Vector:
        return np.asarray(self.vectors(_views(chip(bgr, face), mirror)).mean(axis=0))

    def vectors(self, chips: Sequence[Image]) -> Vector:
        """(chips, 128)"""
        return np.asarray(self._network.run(None, {"rgb": network_input(chips)})[0])


class LbphEmbedder:
    """Histograms of local binary patterns. It needs no network, and steady light."""

    _SIDE_PX, _PADDING, _GRID = 72, 0.35, 5

    def __init__(self) -> None:
        codes = np.arange(256, dtype=np.uint8)
        changes = np.bitwise_count(codes ^ (codes << 1 | codes >> 7))
        # The 58 patterns that are one edge or spot have a bin each; the noisy rest share one.
        _, bins = np.unique(np.where(changes <= 2, codes, 0b01010101), return_inverse=True)
        self._bins = np.eye(bins.max() + 1, dtype=np.float32)[bins]

    def embed(self, bgr: Image, face: Face, mirror: bool) -> Vector:
        even = cv2.equalizeHist(grey(chip(bgr, face, self._SIDE_PX, self._PADDING)))
        smooth = np.asarray(cv2.GaussianBlur(even, (0, 0), 0.8), np.uint8)
        chips = _views(smooth, mirror)
        patterns = cv2.face.LBPHFaceRecognizer.create(2, 8, self._GRID, self._GRID)
        patterns.train(chips, np.zeros(len(chips), np.int32))
        histograms = np.mean(patterns.getHistograms(), axis=0).reshape(-1, 256) @ self._bins
        return np.asarray(np.sqrt(histograms).ravel(), np.float32)


class OnnxEmbedder:
    """An ArcFace-style network: a 112-pixel RGB chip in, one vector out."""

    # Where ArcFace expects the eyes (the picture's right one first) and the base of the nose.
    _ANCHORS = np.array([[73.53, 51.5], [38.29, 51.7], [56.03, 77.5]]) @ (1, 1j)

    def __init__(self, path: Path, threads: int, centred: bool) -> None:
        """`centred` networks take pixels from -1 to 1, the others from 0 to 255."""
        try:
            self._network = open_network(path, threads)
        except Exception as error:  # onnxruntime's errors have no base class of their own
            raise ModelError(Message("embedder-unusable", path=str(path))) from error
        self._input = self._network.get_inputs()[0]
        self._centred = centred
        shape = self._input.shape[1:]
        if shape not in ([3, 112, 112], [112, 112, 3]) or self._input.type != "tensor(float)":
            raise ModelError(Message("embedder-wrong-input", path=str(path), shape=str(shape)))
        self._channels_first = shape[0] == 3

    def embed(self, bgr: Image, face: Face, mirror: bool) -> Vector:
        vectors = [self._vector(view) for view in _views(self._chip(bgr, face), mirror)]
        return np.asarray(np.mean(vectors, axis=0), np.float32)

    def _chip(self, bgr: Image, face: Face) -> Image:
        points = face.landmarks @ (1, 1j)
        seen = np.array([points[:2].mean(), points[2:4].mean(), points[4]])
        turn, shift = np.polyfit(self._ANCHORS, seen, 1)
        middle = turn * (56 + 56j) + shift
        box = square(middle.real, middle.imag, max(112 * abs(turn), 1))
        return View(bgr, box, 112, 112, float(np.angle(turn, deg=True))).pixels

    def _vector(self, bgr: Image) -> Vector:
        rgb = bgr[..., ::-1].astype(np.float32)
        if self._centred:
            rgb = rgb / 127.5 - 1
        batch = (rgb.transpose(2, 0, 1) if self._channels_first else rgb)[None]
        vector = self._network.run(None, {self._input.name: batch})[0].ravel()
        return np.asarray(vector / (np.linalg.norm(vector) or 1))


def _views(aligned: Image, mirror: bool) -> list[Image]:
    return [aligned, np.asarray(cv2.flip(aligned, 1), np.uint8)] if mirror else [aligned]
