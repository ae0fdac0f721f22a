"""Says in plain words what the numbers show."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from rollmark.models.handwriting.traits import TRAITS
from rollmark.models.handwriting.weighing import Evidence
from rollmark.models.handwriting.writing import Floats

NOTABLE_SIGMAS = 2.0
LARGEST_RATIO = 10_000


def _lean(degrees: float) -> str:
    return f"{abs(degrees):.0f}° {'right' if degrees >= 0 else 'left'}"


def _degrees(value: float) -> str:
    return f"{value:.0f}°"


def _sizes(value: float) -> str:
    return f"{value:.2f} letter sizes"


def _share(value: float) -> str:
    return f"{value:.0%}"


def _rate(value: float) -> str:
    return f"{100 * value:.0f} in 100 letter sizes of ink"


# For each trait: how a value reads, then the script's trait if it is higher, and if it is lower.
_WORDS: dict[str, tuple[Callable[[float], str], str, str]] = {
    "slant": (_lean, "leans further right", "leans further left"),
    "slant spread": (_degrees, "varies more in slant", "is steadier in slant"),
    "word spacing": (_sizes, "has wider spaces between words", "has narrower spaces between words"),
    "letter spacing": (_share, "spreads its letters more", "packs its letters closer"),
    "baseline": (_sizes, "wanders more about the baseline", "keeps closer to the baseline"),
    "letter height": (_sizes, "has taller letters for their width", "has flatter letters"),
    "reach up": (_sizes, "has longer strokes above the line", "has shorter strokes above the line"),
    "reach down": (_sizes, "has longer tails below the line", "has shorter tails below the line"),
    "stroke width": (_sizes, "has broader strokes for its size", "has finer strokes for its size"),
    "pen lifts": (_rate, "lifts the pen more often", "joins more of its letters"),
    "loops": (_rate, "has more closed loops", "has fewer closed loops"),
    "roundness": (_share, "is rounder", "is straighter or more angular"),
    "level strokes": (_share, "has more level strokes", "has fewer level strokes"),
    "rise of strokes": (_degrees, "has level strokes that climb more", "has flatter level strokes"),
}

MEANINGS = {
    "slant": "how far upright strokes lean",
    "slant spread": "how much that lean varies",
    "word spacing": "the gap between words",
    "letter spacing": "how loosely letters are set within a word",
    "baseline": "how far letters stray from the line that they stand on",
    "letter height": "how tall small letters are for their width",
    "reach up": "how far letters such as h and l rise",
    "reach down": "how far letters such as g and y hang",
    "stroke width": "how thick the pen's line is",
    "pen lifts": "how often the pen leaves the paper",
    "loops": "how often a stroke closes on itself",
    "roundness": "how much of the writing is curved",
    "level strokes": "how much of the writing runs sideways",
    "rise of strokes": "how steeply sideways strokes climb",
}


@dataclass(frozen=True, slots=True)
class TraitComparison:
    trait: str
    script: str  # the value, in words
    reference: str
    sigmas: float
    share: float  # of the whole difference in traits; they add up to one
    sentence: str

    @property
    def notable(self) -> bool:
        return self.sigmas >= NOTABLE_SIGMAS


def compare_traits(evidence: Evidence, script: Floats, reference: Floats) -> list[TraitComparison]:
    """Every trait, the one that differs most first."""
    differences, found = evidence.differences, []
    shares = differences.shares / (differences.trait_error or 1)
    for place, trait in enumerate(TRAITS):
        show, higher, lower = _WORDS[trait]
        ours, theirs, sigmas = (
            show(script[place]),
            show(reference[place]),
            differences.sigmas[place],
        )
        sentence = (
            f"The script {higher if sigmas > 0 else lower}: {ours} against {theirs}. That is "
            f"{abs(sigmas):.1f} times the change that is usual between two pages by one writer."
            if abs(sigmas) >= NOTABLE_SIGMAS
            else f"The two agree in {trait}: {ours} against {theirs}."
        )
        found.append(TraitComparison(trait, ours, theirs, abs(sigmas), shares[place], sentence))
    return sorted(found, key=lambda reason: -reason.sigmas)


def odds(llr: float) -> str:
    """Such as "300 to 1 for a different writer"."""
    ratio = math.exp(min(abs(llr), 20))
    side = "the same writer" if llr > 0 else "a different writer"
    if ratio < 1.5:
        return "about even"
    if ratio > LARGEST_RATIO:
        return f"over {LARGEST_RATIO:,} to 1 for {side}"
    return f"{float(f'{ratio:.1g}'):,.0f} to 1 for {side}"
