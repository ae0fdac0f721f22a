"""A signature, and a student's signatures, as both verifiers see them.

Each is stored with its source, the ink and the pen's path, so that new weights can rebuild it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rollmark.models.packing import Arrays, as_array, pack_template, under, unpack_template, within
from rollmark.models.signature.image import ImageSample, ImageTemplate, Ink, stored_ink
from rollmark.models.signature.trace.sample import (
    OUTLINE_POINTS,
    Halves,
    TraceSample,
    from_arrays,
    to_arrays,
)
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.models.versions import image_model, signature_model, trace_model
from rollmark.samples import Image, Trace

# The only weights that ever wrote format 1, which does not name them and keeps no pen's path.
_FIRST_TRACE_MODEL, _FIRST_IMAGE_MODEL = "signature-trace-fbe062c5", "signature-image-639e3e7d"

PenPath = NDArray[np.float32]  # (points, 5): milliseconds, x, y, pen down, pressure or NaN
Embed = Callable[[Ink], ImageSample]


def path_of(trace: Trace) -> PenPath:
    """From its own start and corner, at unit size, so that single precision is ample."""
    inked = trace.xy[trace.pen_down]
    xy = np.clip((trace.xy - inked.min(axis=0)) / np.ptp(inked, axis=0).max(), -1e3, 1e3)
    pressure = np.full(len(xy), np.nan) if trace.pressure is None else trace.pressure
    columns = [trace.t_ms - trace.t_ms[0], xy, trace.pen_down, pressure]
    return np.column_stack(columns).astype(np.float32)


def trace_of(path: PenPath) -> Trace:
    rows = path.astype(np.float64)
    pressure = None if np.isnan(rows[0, 4]) else rows[:, 4]
    return Trace(rows[:, 0], rows[:, 1:3], rows[:, 3] > 0, pressure)


@dataclass(frozen=True, slots=True)
class SignatureSample:
    image: ImageSample
    trace: TraceSample | None = None  # None for a signature on paper
    path: PenPath | None = None  # None on paper, and in what format 1 stored

    def picture(self) -> Image:
        """Grey, for showing to a lecturer."""
        return self.image.ink.picture()

    def to_bytes(self) -> bytes:
        arrays = {"image_model": as_array(image_model()), **under("image.", self.image.arrays())}
        arrays |= under("trace.", to_arrays([self.trace]) if self.trace else {})
        return pack_template("signature", arrays | _paths([self]))

    @classmethod
    def from_bytes(cls, blob: bytes, embed: Embed | None = None) -> "SignatureSample":
        """With `embed`, an image that other weights made is made again from its ink."""
        arrays = unpack_template("signature", blob)
        looks, trace = within("image.", arrays), within("trace.", arrays)
        if embed and _models(arrays)[1] != image_model():
            image = embed(stored_ink(looks))
        else:
            image = ImageSample.from_arrays(looks)
        return cls(image, from_arrays(trace)[0] if trace else None, arrays.get("path.0"))


@dataclass(frozen=True, slots=True)
class SignatureTemplate:
    references: tuple[SignatureSample, ...]  # the enrolled ones, then recent ones, oldest first
    enrolled: int
    images: ImageTemplate
    traces: TraceTemplate | None  # None if every reference is on paper
    remembered: Halves  # (attempts, OUTLINE_POINTS, 2) outlines of accepted traces, oldest first
    trace_model: str = field(default_factory=trace_model)
    image_model: str = field(default_factory=image_model)

    @property
    def model_id(self) -> str:
        return signature_model(self.trace_model, self.image_model)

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
        return pack_template(
            "signature",
            {
                "trace_model": as_array(self.trace_model),
                "image_model": as_array(self.image_model),
                "enrolled": self.enrolled,
                "on_pad": [sample.trace is not None for sample in self.references],
                "remembered": self.remembered,
                **under("image.", self.images.arrays()),
                **under("trace.", traces or {}),
                **_paths(self.references),
            },
        )

    @classmethod
    def from_bytes(cls, blob: bytes, embed: Embed | None = None) -> "SignatureTemplate":
        """With `embed`, images that other weights made are made again from their ink."""
        arrays = unpack_template("signature", blob)
        (traced_by, seen_by), looks = _models(arrays), within("image.", arrays)
        if embed and seen_by != image_model():
            inks = (stored_ink(within(f"{n}.", looks)) for n in range(len(arrays["on_pad"])))
            images, seen_by = ImageTemplate.of(list(map(embed, inks))), image_model()
        else:
            images = ImageTemplate.from_arrays(looks)
        stored = within("trace.", arrays)
        traces = TraceTemplate(from_arrays(stored), stored["spread"]) if stored else None
        unpaired = iter(traces.references if traces else ())
        references = tuple(
            SignatureSample(
                image, next(unpaired) if arrays["on_pad"][n] else None, arrays.get(f"path.{n}")
            )
            for n, image in enumerate(images.references)
        )
        enrolled = int(arrays["enrolled"])
        return cls(references, enrolled, images, traces, arrays["remembered"], traced_by, seen_by)


def _paths(samples: Sequence[SignatureSample]) -> Arrays:
    return {f"path.{n}": each.path for n, each in enumerate(samples) if each.path is not None}


def _models(arrays: Arrays) -> tuple[str, str]:
    """The ids of the trace weights and of the image weights that made these arrays."""
    trace = arrays.get("trace_model", as_array(_FIRST_TRACE_MODEL))
    image = arrays.get("image_model", as_array(_FIRST_IMAGE_MODEL))
    return trace.tobytes().decode(), image.tobytes().decode()
