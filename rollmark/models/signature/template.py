"""A signature, and a student's signatures, as both verifiers see them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollmark.models.packing import pack, unpack
from rollmark.models.signature.image import ImageSample, ImageTemplate
from rollmark.models.signature.trace.sample import (
    OUTLINE_POINTS,
    Arrays,
    Halves,
    TraceSample,
    from_arrays,
    to_arrays,
)
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.samples import Image


@dataclass(frozen=True, slots=True)
class SignatureSample:
    image: ImageSample
    trace: TraceSample | None = None  # None for a signature on paper

    def picture(self) -> Image:
        """Grey, for showing to a lecturer."""
        return self.image.ink.picture()

    def to_bytes(self) -> bytes:
        trace = to_arrays([self.trace]) if self.trace else {}
        return pack({**_under("image.", self.image.arrays()), **_under("trace.", trace)})

    @classmethod
    def from_bytes(cls, blob: bytes) -> "SignatureSample":
        arrays = unpack(blob)
        trace = _within("trace.", arrays)
        image = ImageSample.from_arrays(_within("image.", arrays))
        return cls(image, from_arrays(trace)[0] if trace else None)


@dataclass(frozen=True, slots=True)
class SignatureTemplate:
    references: tuple[SignatureSample, ...]  # the enrolled ones, then recent ones, oldest first
    enrolled: int
    images: ImageTemplate
    traces: TraceTemplate | None  # None if every reference is on paper
    remembered: Halves  # (attempts, OUTLINE_POINTS, 2) outlines of accepted traces, oldest first

    @classmethod
    def of(cls, samples: Sequence[SignatureSample]) -> "SignatureTemplate":
        traces = [sample.trace for sample in samples if sample.trace]
        return cls(
            tuple(samples),
            len(samples),
            ImageTemplate.of([sample.image for sample in samples]),
            TraceTemplate.of(traces) if traces else None,
            np.zeros((0, OUTLINE_POINTS, 2), np.float16),
        )

    def to_bytes(self) -> bytes:
        traces = self.traces and {**to_arrays(self.traces.references), "spread": self.traces.spread}
        return pack(
            {
                "enrolled": self.enrolled,
                "on_pad": [sample.trace is not None for sample in self.references],
                "remembered": self.remembered,
                **_under("image.", self.images.arrays()),
                **_under("trace.", traces or {}),
            }
        )

    @classmethod
    def from_bytes(cls, blob: bytes) -> "SignatureTemplate":
        arrays = unpack(blob)
        images = ImageTemplate.from_arrays(_within("image.", arrays))
        stored = _within("trace.", arrays)
        traces = TraceTemplate(from_arrays(stored), stored["spread"]) if stored else None
        unpaired = iter(traces.references if traces else ())
        references = tuple(
            SignatureSample(image, next(unpaired) if on_pad else None)
            for image, on_pad in zip(images.references, arrays["on_pad"], strict=True)
        )
        return cls(references, int(arrays["enrolled"]), images, traces, arrays["remembered"])


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def _within(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
