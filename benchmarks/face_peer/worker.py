"""Runs in the peer's own environment, where there is no Rollmark."""

import pickle
import sys
import time
from pathlib import Path

import dlib
import face_recognition
import numpy as np


def encodings(picture: np.ndarray | Path, shrink: int) -> np.ndarray:
    from_file = isinstance(picture, Path)
    rgb = face_recognition.load_image_file(picture) if from_file else picture[..., ::-1]
    small = np.ascontiguousarray(rgb[::shrink, ::shrink])
    return np.reshape(face_recognition.face_encodings(small), (-1, 128))


def answer(value: object) -> None:
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    blas = "with" if dlib.DLIB_USE_BLAS else "without"
    answer(f"face_recognition, dlib {dlib.__version__} {blas} BLAS")
    while sys.stdin.buffer.peek(1):
        pictures, shrink = pickle.load(sys.stdin.buffer)
        started_s = time.process_time()
        found = [encodings(picture, shrink) for picture in pictures]
        answer((found, time.process_time() - started_s))
