"""The one signature verifier that the rest of Rollmark calls, for pads and for paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rollmark.errors import SampleError
from rollmark.messages import Message
from rollmark.models.signature import image
from rollmark.models.signature.pauses import is_fragment, without_pauses
from rollmark.models.signature.replay import is_replay
from rollmark.models.signature.template import SignatureSample, SignatureTemplate, path_of, trace_of
from rollmark.models.signature.trace.matcher import TraceMatcher
from rollmark.models.signature.trace.review import odd_ones, too_simple, varies
from rollmark.models.signature.trace.sample import TraceSample
from rollmark.models.signature.trace.shortlist import Shortlist
from rollmark.models.signature.trace.template import TraceTemplate
from rollmark.models.versions import folder_of, signature_model, trace_model
from rollmark.samples import Image, Trace

MAX_REFERENCES = 30  # every pair of images is compared at enrolment
USUAL_REFERENCES, VARYING_REFERENCES = 8, 10  # to enrol: most writers, and one who varies
RECENT_REFERENCES = 3  # or as many as it takes to make up the usual number
PATHS_TO_REBUILD = 5
REMEMBERED_ATTEMPTS = 400  # more than a student's lectures in a year
OFF_SHORTLIST_LLR = -6.0
# The accuracy benchmarks `signature_trace` and `signature_living` measure what these let through.
STRONG_LLR = 4.0
ANCHOR_LLR = 3.0
# References from later sittings widen a template for forgers too. For none, one, two and more of
# them, this is taken off again, with a margin. The student still gains.
LIVING_DISCOUNTS = (0.0, 0.4, 0.65, 0.85)


@dataclass(frozen=True, slots=True)
class SignatureEvidence:
    llr: float  # against a practised forger
    identity_llr: float  # against other people's own signatures
    ks_p: float | None  # that the image's distances are like the writer's own; None with too few
    replay: bool
    fragment: bool = False  # it has too little ink to be the whole signature
    enrolled: int = USUAL_REFERENCES  # how many references the student gave


@dataclass(frozen=True, slots=True)
class EnrolmentReview:
    odd: list[int]  # samples that disagree with the rest
    too_simple: bool


@dataclass(frozen=True, slots=True)
class SignatureGallery:
    students: int
    images: image.ImageGallery
    # For each trace model: its students' traces, by position in the class, and their shortlist.
    traces: dict[str, tuple[dict[int, TraceTemplate], Shortlist]]


class SignatureEngine:
    """Cheap to construct, and safe to call from several threads.

    `fold` is for measuring: traces are then scored only by what never met that fold's writers.
    """

    def __init__(self, threads: int = 1, fold: int | None = None) -> None:
        self._images = image.ImageMatcher(threads)
        self._traces = TraceMatcher(threads, fold)
        self._threads, self._fold = threads, fold
        self._retired: dict[str, TraceMatcher | None] = {}

    @property
    def model_id(self) -> str:
        return signature_model()

    def warm(self) -> None:
        """Loads every model now, so that the first student does not wait."""
        t_ms = np.arange(0.0, 1000, 10)
        loops = np.column_stack([t_ms / 100 + np.cos(t_ms / 30), np.sin(t_ms / 30)])
        sample = self.sample(Trace(t_ms, loops, np.ones(len(t_ms), bool)))
        self.verify(sample, self.template([sample]))

    def sample(self, source: Trace | Image) -> SignatureSample:
        if isinstance(source, Trace):
            source = without_pauses(source)
            trace = self._traces.sample(source)
            return SignatureSample(self._images.embed(image.draw(source)), trace, path_of(source))
        return SignatureSample(self._images.embed(image.clean(source)))

    def review(self, samples: Sequence[SignatureSample]) -> EnrolmentReview:
        _check_count(samples)
        traces = [sample.trace for sample in samples if sample.trace]
        if len(traces) == len(samples):
            odd = odd_ones(traces, self._traces)
        else:
            odd = image.odd_ones([sample.image for sample in samples])
        return EnrolmentReview(odd, bool(traces) and too_simple(traces))

    def references_wanted(self, samples: Sequence[SignatureSample]) -> int:
        """How many to enrol in all, judging by these."""
        traces = [sample.trace for sample in samples if sample.trace]
        return VARYING_REFERENCES if varies(traces) else USUAL_REFERENCES

    def template(self, samples: Sequence[SignatureSample]) -> SignatureTemplate:
        _check_count(samples)
        return SignatureTemplate.of(samples)

    def made_from(self, template: SignatureTemplate, samples: Sequence[SignatureSample]) -> bool:
        """Whether the template was enrolled from these very signatures."""
        enrolled = template.references[: template.enrolled]
        return len(enrolled) == len(samples) and all(
            any(np.array_equal(old.image.ink.lines, new.image.ink.lines) for new in samples)
            for old in enrolled
        )

    def open_sample(self, blob: bytes) -> SignatureSample:
        """A stored signature from paper, by today's weights."""
        return SignatureSample.from_bytes(blob, self._images.embed)

    def open_template(self, blob: bytes) -> SignatureTemplate:
        """A stored template, rebuilt by today's weights as far as it has kept its sources."""
        return self._retraced(SignatureTemplate.from_bytes(blob, self._images.embed))

    def verify(self, probe: SignatureSample, template: SignatureTemplate) -> SignatureEvidence:
        """Traces whose weights are gone are left out, as if the student had enrolled on paper."""
        looks = image.verify(probe.image, template.images)
        llr, identity_llr, fragment = looks.llr, looks.identity_llr, False
        if template.traces and (traced := self._traced_by(template.trace_model, probe)):
            matcher, trace = traced
            llr, identity_llr = matcher.llrs(trace, template.traces)
            fragment = is_fragment(trace, template.traces.references)
            if self._fold is None:
                llr = matcher.blended(llr, looks.llr)
            recent = len(template.references) - template.enrolled
            llr -= LIVING_DISCOUNTS[min(recent, len(LIVING_DISCOUNTS) - 1)]
        return SignatureEvidence(
            llr, identity_llr, looks.ks_p, is_replay(probe, template), fragment, template.enrolled
        )

    def gallery(self, templates: Sequence[SignatureTemplate]) -> SignatureGallery:
        by_model: dict[str, dict[int, TraceTemplate]] = {}
        for place, template in enumerate(templates):
            if template.traces and self._matcher(template.trace_model):
                by_model.setdefault(template.trace_model, {})[place] = template.traces
        images = image.ImageGallery([template.images for template in templates])
        traces = {model: (t, Shortlist(list(t.values()))) for model, t in by_model.items()}
        return SignatureGallery(len(templates), images, traces)

    def identify(self, probe: SignatureSample, gallery: SignatureGallery) -> NDArray[np.float64]:
        """Each student's `identity_llr`. Only the likeliest few are worked out in full."""
        if not gallery.students:
            return np.zeros(0)
        llrs = np.full(gallery.students, np.nan)
        for model, (templates, shortlist) in gallery.traces.items():
            if traced := self._traced_by(model, probe):
                (matcher, trace), on_pad = traced, np.array(list(templates))
                likeliest = on_pad[shortlist.nearest(trace)]
                exact = [matcher.llrs(trace, templates[place])[1] for place in likeliest]
                llrs[on_pad] = min(OFF_SHORTLIST_LLR, *exact)
                llrs[likeliest] = exact
        if (untraced := np.isnan(llrs)).any():
            llrs[untraced] = gallery.images.identify(probe.image)[untraced]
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
        if probe.trace:
            remembered = np.r_[template.remembered, probe.trace.outline[None]]
            template = replace(template, remembered=remembered[-REMEMBERED_ATTEMPTS:])
        if evidence.llr < STRONG_LLR or not self._vouched_for(probe, template):
            return template
        traced = self._traced_by(template.trace_model, probe)
        recent = [*template.references[template.enrolled :]]
        recent.append(replace(probe, trace=traced[1] if traced else None))
        least = RECENT_REFERENCES if template.trace_model == trace_model() else PATHS_TO_REBUILD
        most = max(least, USUAL_REFERENCES - template.enrolled)
        references = [*template.references[: template.enrolled], *recent[-most:]]
        return self._retraced(_with_references(template, references, template.enrolled))

    def _vouched_for(self, probe: SignatureSample, template: SignatureTemplate) -> bool:
        if template.enrolled == len(template.references):
            return True
        enrolled = template.references[: template.enrolled]
        anchor = _with_references(template, enrolled, template.enrolled)
        return self.verify(probe, anchor).llr >= ANCHOR_LLR

    def _retraced(self, template: SignatureTemplate) -> SignatureTemplate:
        """Moves its traces to today's weights, once enough of them have kept their paths.

        Where the enrolled ones have not, the confirmed check-ins that have take their place.
        """
        if template.trace_model == trace_model():
            return template
        kept = [each for each in template.references if each.path is not None or not each.trace]
        enrolled = template.enrolled
        if any(each.trace and each.path is None for each in template.references[:enrolled]):
            if sum(each.path is not None for each in kept) < min(enrolled, PATHS_TO_REBUILD):
                return template
            enrolled = len(kept)
        references = [
            each
            if each.path is None
            else replace(each, trace=self._traces.sample(trace_of(each.path)))
            for each in kept
        ]
        return replace(_with_references(template, references, enrolled), trace_model=trace_model())

    def _matcher(self, model: str) -> TraceMatcher | None:
        if model == trace_model():
            return self._traces
        if model not in self._retired:
            at_hand = folder_of(model).is_dir()
            self._retired[model] = TraceMatcher(self._threads, retired=model) if at_hand else None
        return self._retired[model]

    def _traced_by(
        self, model: str, probe: SignatureSample
    ) -> tuple[TraceMatcher, TraceSample] | None:
        """The matcher with those weights, and what it makes of the probe's trace."""
        matcher = self._matcher(model)
        if matcher is self._traces:
            return (matcher, probe.trace) if probe.trace else None
        if matcher is None or probe.path is None:
            return None
        return matcher, matcher.sample(trace_of(probe.path))


def _with_references(
    template: SignatureTemplate, references: Sequence[SignatureSample], enrolled: int
) -> SignatureTemplate:
    return replace(
        SignatureTemplate.of(references),
        enrolled=enrolled,
        remembered=template.remembered,
        trace_model=template.trace_model,
    )


def _check_count(samples: Sequence[SignatureSample]) -> None:
    if not 1 <= len(samples) <= MAX_REFERENCES:
        raise SampleError(Message("reference-count", most=MAX_REFERENCES, count=len(samples)))
