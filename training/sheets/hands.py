"""What people write on a sheet: signatures, marks of absence, names and notes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from rollmark.models.signature.image.thinning import centre_lines
from training.sheets import words
from training.sheets.fonts import open_font
from training.sheets.scrawls import Scrawl, curve, line
from training.sheets.words import pick

# The ways to form the letters that mark an absence: strokes of x,y aims, with a capital 9 high
# and y upward. A "!" makes a corner.
FORMS = {
    "A": ["0,0 3,9! 6,0|1,3 5,4", "0,0 2,9 4,9 5,0|-1,4 7,4", "0,0 4,9! 5,0! 0,4! 7,4",
          "3,9 0,0|3,9 6,0|0,3 7,3", "0,6 0,0! 1,8 4,10 5,0|0,4 6,5", "0,0 4,10! 5,0 2,2 1,4 7,4",
          "-1,1 0,-1 5,9! 5,0|1,3 8,4", "0,0 3,9! 5,0! 1,3! 9,6", "1,7 0,0! 3,10! 6,1|0,3 9,5",
          "0,0 1,7 3,10 5,7 5,0! 4,4 1,4 3,3 8,5", "0,-1 5,9! 4,0|0,4 9,4",
          "5,8 2,10 -1,3 1,-1 5,6! 5,0 8,1", "0,0 3,9! 4,2! -1,5! 8,4"],
    "B": ["0,9 0,0|0,9 5,9 5,6 1,5! 6,5 6,0 0,0", "1,8 0,0! 1,9 6,9 2,5! 7,4 5,0 1,0",
          "1,9 1,0|-1,7 3,10 6,8 2,5! 7,3 4,-1 1,1", "0,8 0,0|1,8 5,10 5,6 2,5! 6,4 6,0 2,0",
          "0,0 0,9! 5,8 0,5! 6,2 0,0", "0,7 0,1|1,8 4,10 6,8 3,5! 6,4 6,1 2,-1",
          "1,8 1,1! 0,7 3,11 6,8 1,4 3,6 7,3 3,-1 0,1 8,2", "0,9 0,-1|-2,8 6,10! 2,5! 7,4 5,1 -1,0",
          "0,8 1,0! 1,9 4,9 3,5! 5,4 5,1 3,0", "-2,4 1,9! 0,0! 2,10 6,8 2,5! 6,3 2,-1 -2,0"],
    "a": ["4,4 2,6 -1,2 1,-1 4,3 4,5! 4,0 6,0", "4,5 0,5 0,0 3,0 4,5! 5,0",
          "0,4 3,6 4,3 4,0|4,3 0,3 0,0 4,1", "3,5 -1,3 0,-1 3,2 4,5! 3,0 5,0 7,3"],
    "b": ["0,10 0,0! 1,5 5,5 5,0 0,0", "0,10 0,0|0,4 4,6 6,1 0,-1",
          "-1,2 3,8 2,11 0,8 0,0 4,0 4,5! 3,3 6,4", "1,10 -1,2 2,-1 6,2 3,6 0,2"],
    "s": ["4,5 0,5 0,3 4,2 4,0 0,0", "0,1 2,5! 4,1 2,-1 0,1"],
    "S": ["5,8 2,10 -1,6 6,4 4,-1 0,1"],
    "e": ["0,2 4,3 3,6 -1,4 0,-1 4,1"],
    "n": ["0,5 0,0! 2,6 4,5 4,0"],
    "t": ["1,9 1,0 3,0 4,1|-1,5 4,5"],
    "P": ["0,9 0,0|0,9 6,9 6,5 0,4", "1,8 0,0! 1,9 6,10 6,5 1,5", "1,9 0,0|-2,7 3,11 7,7 0,4",
          "0,0 1,9 5,10 5,6 0,5", "1,7 0,-2! 0,8 4,11 5,6 -1,5"],
    "R": ["0,9 0,0|0,9 6,9 5,5 1,5! 6,0", "1,8 0,0! 1,9 6,9 1,4! 7,0"],
    "K": ["0,9 0,0|5,9 0,4! 6,0", "1,9 0,0! 1,4 6,9! 1,5! 6,0"],
    "M": ["0,0 1,9! 4,3! 7,9! 8,0", "0,8 0,0! 2,10 4,2! 6,10 8,0"],
    "N": ["0,0 1,9! 5,0! 6,10"],
    "D": ["1,9 1,0|-1,8 6,10 7,2 0,-1", "1,8 0,0! 1,10 7,7 5,0 -1,0"],
    "H": ["0,9 0,0|5,9 5,0|-1,4 7,5"],
    "V": ["0,9 3,0! 7,10"],
    "J": ["0,9 7,9|4,9 4,0 1,-1 0,2"],
    "G": ["6,8 2,10 -1,3 3,-1 6,4! 3,4! 6,4! 6,-2"],
    "-": ["0,4 5,4", "0,3 8,4"],
    ".": ["0,0 0.5,0.5"],
}  # fmt: skip
ABSENCES = 7 * ["AB"] + 4 * ["A", "ab"] + 3 * ["Ab", "-ab-"]
ABSENCES += ["a", "-AB-", "-Ab-", "-A-", "abs", "Abs", "ABS", "Absent", "absent", "ab.", "A.B"]
INITIALS = "AAABSSPRKMNDHVJG"  # those most like a mark of absence are the commonest
GLYPH_PX = 56


@dataclass(frozen=True, slots=True)
class Hands:
    signatures: Sequence[Scrawl]
    words: Sequence[Scrawl]  # cut from real pages; may be empty
    fonts: Sequence[str]  # that look handwritten
    signers: Sequence[int] = ()  # who wrote each signature, in order; by default all differ

    def signature(self, rng: np.random.Generator, person: int | None = None) -> Scrawl:
        """Students sign shorter and plainer than the writers of research sets do."""
        habit = _habit(rng, person)
        style = habit.random()
        if style < 0.09:
            scrawl = _scribble(habit)
        elif style < 0.58:
            scrawl = self._real_signature(rng, habit)
        elif style < 0.71 and self.words:
            scrawl = pick(habit, self.words)
        elif style < 0.85:
            text = pick(habit, [words.word(habit), words.initials(habit)])
            text = f"A{text.lower()}" if habit.random() < 0.25 else text
            scrawl = self.text(rng, text, habit.uniform(0.65, 1), pick(habit, self.fonts))
        else:
            scrawl = self._initials(rng, habit)
        if habit.random() < (0.15 if style < 0.58 else 0.5):
            scrawl += _flourish(habit, scrawl).wobbled(rng, 0.05)
        return scrawl.wobbled(rng, 0.04)

    def _real_signature(self, rng: np.random.Generator, habit: np.random.Generator) -> Scrawl:
        first = habit.integers(len(self.signatures))
        usual = scrawl = self.signatures[first]
        if self.signers:
            span = (find(self.signers, self.signers[first]) for find in (bisect_left, bisect_right))
            scrawl = self.signatures[rng.integers(*span)]
        scrawl = scrawl.moved(scale=-1) if habit.random() < 0.2 else scrawl
        if habit.random() < 0.45 and usual.size[0] > 2.5 * usual.size[1]:
            scrawl = _start_of(scrawl, habit.uniform(0.3, 0.7))
        return scrawl

    def _initials(self, rng: np.random.Generator, habit: np.random.Generator) -> Scrawl:
        """Any but those that spell an absence."""
        text = "AB"
        while text.upper() in ("AB", "ABS", "AA"):
            text = "".join(habit.choice(list(INITIALS), pick(habit, [2, 2, 2, 3])))
            text = text[0] + pick(habit, [text[1:], text[1:], text[1:], *"abset"])
        text = ".".join(text) if habit.random() < 0.15 else text
        return self.letters(rng, habit, text)

    def letters(self, rng: np.random.Generator, habit: np.random.Generator, text: str) -> Scrawl:
        """A few letters, as someone with this habit forms them."""
        if habit.random() < 0.5:
            scrawl = self.text(rng, text, habit.uniform(0.7, 1.05), pick(habit, self.fonts))
        else:
            scrawl = formed(rng, text, habit)
        return scrawl.wobbled(habit, 0.035).turned(0, habit.normal(0.05, 0.15))

    def absence(self, rng: np.random.Generator, person: int | None = None) -> Scrawl:
        habit = _habit(rng, person)
        mark = self.letters(rng, habit, pick(habit, ABSENCES))
        extra = habit.random()
        if extra < 0.07:
            ring = np.linspace(0, 6.5, 20) + rng.uniform(0, 6)
            around = Scrawl.of([np.c_[np.cos(ring), np.sin(ring)]])
            mark += around.fitted(mark.points.mean(axis=0), mark.size * 1.5)
        elif extra < 0.17:
            mark += _underline(rng, mark)
        return mark.wobbled(rng, 0.04)

    def name(self, rng: np.random.Generator) -> Scrawl:
        if not self.words or rng.random() < 0.45:
            return self.text(rng, words.name(rng))
        return _in_a_row([pick(rng, self.words) for _ in range(rng.integers(2, 4))], gap=22)

    def text(
        self, rng: np.random.Generator, text: str, crowding: float = 1, font: str = ""
    ) -> Scrawl:
        font, left, strokes = font or pick(rng, self.fonts), 0.0, []
        for character in text:
            glyph, advance = _glyph(font, character)
            if glyph:
                shift = (left, rng.normal(0, 1.5))
                strokes += glyph.moved(shift, rng.uniform(0.85, 1.15, 2)).strokes
            left += advance * crowding * rng.uniform(0.9, 1.15)
        return Scrawl.of(strokes).wobbled(rng, 0.03)


def _habit(rng: np.random.Generator, person: int | None) -> np.random.Generator:
    """Makes the choices that a person makes the same way every time."""
    return np.random.default_rng(rng.integers(2**62) if person is None else person)


def formed(rng: np.random.Generator, text: str, habit: np.random.Generator | None = None) -> Scrawl:
    """Written stroke by stroke, from `FORMS`."""
    habit, letters = habit or rng, []
    for character in text:
        strokes = []
        for stroke in pick(habit, FORMS[character]).split("|"):
            aims = []
            for aim in stroke.split():
                point = np.array(aim.rstrip("!").split(","), float)
                point += habit.normal(0, 0.35, 2) + rng.normal(0, 0.33, 2)
                aims += [point * (1, -1)] * (2 if aim.endswith("!") else 1)
            strokes.append(curve(aims))
        letters.append(Scrawl.of(strokes).moved(scale=rng.uniform(0.85, 1.15, 2)))
    written = _in_a_row(letters, gap=habit.uniform(-1.5, 2) + rng.normal(0, 0.4))
    if habit.random() < 0.3 and "-" not in text:  # in haste, the pen does not lift between strokes
        return Scrawl(written.points, written.starts[rng.random(len(written.starts)) < 0.5])
    return written


def _scribble(rng: np.random.Generator) -> Scrawl:
    """A large first letter and a run of loops that dies away."""
    count = rng.integers(6, 18)
    heights = rng.uniform(1, 4, count) * np.where(rng.random(count) < 0.2, 2.5, 1)
    loops = np.c_[np.cumsum(rng.normal(0.9, 1.3, count)), -heights * (np.arange(count) % 2)]
    tail = loops[-1] + rng.uniform((-12, -4), (12, 4), (rng.integers(1, 3), 2))
    if rng.random() < 0.3:
        return _in_a_row(
            [formed(rng, pick(rng, "ABSP")), Scrawl.of([curve(np.r_[loops, tail])])], -1
        )
    return Scrawl.of(
        [curve(np.r_[rng.uniform((-7, -11), (4, 4), (rng.integers(4, 9), 2)), loops, tail])]
    )


def _in_a_row(parts: Sequence[Scrawl], gap: float) -> Scrawl:
    row = parts[0]
    for part in parts[1:]:
        row += part.moved((row.points[:, 0].max() + gap - part.points[:, 0].min(), 0))
    return row


def _start_of(scrawl: Scrawl, share: float) -> Scrawl:
    edge = scrawl.points[:, 0].min() + share * scrawl.size[0]
    pieces = []
    for stroke in scrawl.strokes:
        runs = np.split(stroke, np.flatnonzero(np.diff(stroke[:, 0] < edge)) + 1)
        pieces += [run for run in runs if run[0, 0] < edge]
    return Scrawl.of(pieces)


def _flourish(rng: np.random.Generator, scrawl: Scrawl) -> Scrawl:
    if rng.random() < 0.7:
        return _underline(rng, scrawl)
    aims = rng.uniform((-0.2, -0.2), (1.2, 1.3), (rng.integers(4, 7), 2))
    return Scrawl.of([curve(aims * scrawl.size + scrawl.points.min(axis=0))])


def _underline(rng: np.random.Generator, scrawl: Scrawl) -> Scrawl:
    ends = rng.uniform([(-0.1, 0.85), (0.9, 0.7)], [(0.2, 1.3), (1.4, 1.15)])
    return line(rng, *ends * scrawl.size + scrawl.points.min(axis=0))


@cache
def _glyph(font: str, character: str) -> tuple[Scrawl | None, float]:
    face = open_font(font, GLYPH_PX)
    canvas = Image.new("L", (3 * GLYPH_PX, 3 * GLYPH_PX))
    ImageDraw.Draw(canvas).text((GLYPH_PX, 2 * GLYPH_PX), character, 255, face, anchor="ls")
    lines = centre_lines(np.asarray(canvas) > 60)
    if character.isalnum() and not lines.any():  # some fonts have no figures
        return _glyph("DejaVuSans.ttf", character)
    glyph = Scrawl.traced(lines).moved((-GLYPH_PX, -2 * GLYPH_PX)) if lines.any() else None
    return glyph, face.getlength(character)
