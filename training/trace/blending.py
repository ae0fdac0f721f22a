"""Fits how much a trace's image adds to the trace, on writers whom neither network learnt from."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from rollmark.models.signature import image
from rollmark.models.signature.trace.motion import Floats
from training.image.writers import KEPT_FROM_NETWORK
from training.trace.unseen import unseen_engine
from training.trace.writers import ENROLLED, Writer

Both = tuple[Floats, Floats]  # genuine and forged: (trials, the trace's ratio and the image's)


def blend_trials(writers: Sequence[Writer]) -> list[tuple[Writer, Both]]:
    return [(w, _ratios(w)) for w in writers if all(w.probes) and not _taught_images(w)]


def fit_blend(by_writer: Sequence[Both]) -> dict[str, float]:
    genuine, forged = map(np.concatenate, zip(*by_writer, strict=True))
    truth = np.repeat([True, False], [len(genuine), len(forged)])
    model = LogisticRegression(fit_intercept=False, class_weight="balanced")
    trace, picture = model.fit(np.r_[genuine, forged], truth).coef_[0].round(3).tolist()
    return {"trace": trace, "image": picture}


def _taught_images(writer: Writer) -> bool:
    """By their traces or by their scans."""
    return any(
        source.endswith(f".{writer.collection}") and all(int(writer.name) % d for d in divisors)
        for source, divisors in KEPT_FROM_NETWORK.items()
    )


def _ratios(writer: Writer) -> Both:
    engine = unseen_engine(writer)
    references = [engine.sample(trace) for trace in writer.genuine[:ENROLLED]]
    templates = [engine.template(references[:count]) for count in (ENROLLED, 1)]
    genuine, forged = (
        np.array(
            [
                (engine.verify(probe, template).llr, image.verify(probe.image, template.images).llr)
                for probe in map(engine.sample, traces)
                for template in templates
            ]
        )
        for traces in writer.probes
    )
    return genuine, forged
