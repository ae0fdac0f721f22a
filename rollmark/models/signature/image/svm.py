"""One writer's RBF SVM. Its negatives are averages over crowds of other writers."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

GAMMA = 0.5
PENALTY = 10.0

Vectors = NDArray[np.float32]  # (count, 192), unit length


@dataclass(frozen=True, slots=True)
class WriterSvm:
    weights: NDArray[np.float32]  # one for each reference, then one for each of the crowd
    offset: float

    @classmethod
    def fit(cls, references: Vectors, crowd: Vectors) -> Self:
        # OpenCV's solver, because importing scikit-learn takes longer than a whole enrolment may.
        machine = cv2.ml.SVM.create()
        machine.setKernel(cv2.ml.SVM_RBF)
        machine.setGamma(GAMMA)
        machine.setC(PENALTY)
        machine.setTermCriteria((cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10_000, 1e-4))
        vectors = np.concatenate([references, crowd])
        labels = (np.arange(len(vectors)) >= len(references)).astype(np.int32)
        machine.train(vectors, cv2.ml.ROW_SAMPLE, labels)
        offset, alphas, order = machine.getDecisionFunction(0)
        supports = np.asarray(machine.getSupportVectors())[order.ravel().astype(np.intp)]
        weights = np.zeros(len(vectors), np.float32)
        np.add.at(weights, (supports @ vectors.T).argmax(axis=1), alphas.ravel())
        return cls(weights, offset)

    def margin(self, probe: Vectors, references: Vectors, crowd: Vectors) -> float:
        """About 1 at the references and -1 among the crowd."""
        cosines = np.concatenate([references @ probe, crowd @ probe])
        return float(np.exp(2 * GAMMA * (cosines - 1)) @ self.weights - self.offset)
