"""The one signature verifier that the rest of Rollmark calls, for pads and for paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.signature import image
from rollmark.models.signature.replay import is_replay
from rollmark.models.signature.template import SignatureSample, SignatureTemplate
from rollmark.models.signature.trace.matcher import NAME, TraceMatcher
from rollmark.models.signature.trace.review import odd_ones, too_simple
from rollmark.models.signature.trace.shortlist import Shortlist
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.models.weights import calibration
from rollmark.samples import Image, Trace

MAX_REFERENCES = 30  # every pair of images is compared at enrolment
RECENT_REFERENCES = 3
REMEMBERED_ATTEMPTS = 400  # more than a student's lectures in a year
OFF_SHORTLIST_LLR = -6.0
# The accuracy benchmarks `signature_trace` and `signature_living` measure what these let through.
STRONG_LLR = 3.0
ANCHOR_LLR = 1.0


@dataclass(frozen=True, slots=True)
class SignatureEvidence:
    llr: float  # against a practised forger
    identity_llr: float  # against other people's own signatures
    ks_p: float | None  # that the image's distances are like the writer's own; None with too few
    replay: bool


@dataclass(frozen=True, slots=True)
class EnrolmentReview:
    odd: list[int]  # samples that disagree with the rest
    too_simple: bool


@dataclass(frozen=True, slots=True)
class SignatureGallery:
    students: int
    images: image.ImageGallery
    traces: dict[int, TraceTemplate]  # by position in the class
    shortlist: Shortlist | None


class SignatureEngine:
    """Cheap to construct, and safe to call from several threads.

    `fold` is for measuring: traces are then scored only by what never met that fold's writers.
    """

    def __init__(self, threads: int = 1, fold: int | None = None) -> None:
        self._images = image.ImageMatcher(threads)
        self._traces = TraceMatcher(threads, fold)
        self._fold = fold

    @property
    def model_id(self) -> str:
        return f"{calibration(NAME)['model_id']}+{image.model_id()}"

    def warm(self) -> None:
        """Loads every model now, so that the first student does not wait."""
        t_ms = np.arange(0.0, 1000, 10)
        loops = np.column_stack([t_ms / 100 + np.cos(t_ms / 30), np.sin(t_ms / 30)])
        sample = self.sample(Trace(t_ms, loops, np.ones(len(t_ms), bool)))
        self.verify(sample, self.template([sample]))

    def sample(self, source: Trace | Image) -> SignatureSample:
        if isinstance(source, Trace):
            trace = self._traces.sample(source)
            return SignatureSample(self._images.embed(image.draw(source)), trace)
        return SignatureSample(self._images.embed(image.clean(source)))

    def review(self, samples: Sequence[SignatureSample]) -> EnrolmentReview:
        _check_count(samples)
        traces = [sample.trace for sample in samples if sample.trace]
        if len(traces) == len(samples):
            odd = odd_ones(traces, self._traces)
        else:
            odd = image.odd_ones([sample.image for sample in samples])
        return EnrolmentReview(odd, bool(traces) and too_simple(traces))

    def template(self, samples: Sequence[SignatureSample]) -> SignatureTemplate:
        _check_count(samples)
        return SignatureTemplate.of(samples)

    def verify(self, probe: SignatureSample, template: SignatureTemplate) -> SignatureEvidence:
        looks = image.verify(probe.image, template.images)
        llr, identity_llr = looks.llr, looks.identity_llr
        if probe.trace and template.traces:
            llr, identity_llr = self._traces.llrs(probe.trace, template.traces)
            if self._fold is None:
                weights = calibration(NAME)["with_image"]
                llr = weights["trace"] * llr + weights["image"] * looks.llr
        return SignatureEvidence(llr, identity_llr, looks.ks_p, is_replay(probe, template))

    def gallery(self, templates: Sequence[SignatureTemplate]) -> SignatureGallery:
        traces = {place: t.traces for place, t in enumerate(templates) if t.traces}
        images = image.ImageGallery([template.images for template in templates])
        shortlist = Shortlist(list(traces.values())) if traces else None
        return SignatureGallery(len(templates), images, traces, shortlist)

    def identify(self, probe: SignatureSample, gallery: SignatureGallery) -> NDArray[np.float64]:
        """Each student's `identity_llr`. Only the likeliest few are worked out in full."""
        if not gallery.students:
            return np.zeros(0)
        if probe.trace is None or gallery.shortlist is None:
            return gallery.images.identify(probe.image)
        on_pad = np.array(list(gallery.traces))
        on_paper_too = len(on_pad) < gallery.students
        llrs = gallery.images.identify(probe.image) if on_paper_too else np.zeros(gallery.students)
        likeliest = on_pad[gallery.shortlist.nearest(probe.trace)]
        exact = [self._traces.llrs(probe.trace, gallery.traces[place])[1] for place in likeliest]
        llrs[on_pad] = min(OFF_SHORTLIST_LLR, *exact)
        llrs[likeliest] = exact
        return llrs

    def refreshed(
        self, template: SignatureTemplate, probe: SignatureSample, evidence: SignatureEvidence
    ) -> SignatureTemplate:
        """The template after an accepted attempt.

        The attempt becomes a reference only if the enrolled references alone also vouch for it,
        so that one lucky forgery cannot make way for a worse one.
        """
        if evidence.replay:
            return template
        remembered = template.remembered
        if probe.trace:
            remembered = np.r_[remembered, probe.trace.outline[None]][-REMEMBERED_ATTEMPTS:]
        enrolled = template.references[: template.enrolled]
        if evidence.llr >= STRONG_LLR and self._vouched_for(probe, template):
            recent = (*template.references[len(enrolled) :], probe)[-RECENT_REFERENCES:]
            template = SignatureTemplate.of(enrolled + recent)
        return replace(template, enrolled=len(enrolled), remembered=remembered)

    def _vouched_for(self, probe: SignatureSample, template: SignatureTemplate) -> bool:
        if template.enrolled == len(template.references):
            return True
        anchor = SignatureTemplate.of(template.references[: template.enrolled])
        return self.verify(probe, anchor).llr >= ANCHOR_LLR


def _check_count(samples: Sequence[SignatureSample]) -> None:
    if not 1 <= len(samples) <= MAX_REFERENCES:
        raise SampleError(Message("reference-count", most=MAX_REFERENCES, count=len(samples)))
