"""Invented sheets, signed by held-out writers, set in held-out fonts, and photographed badly."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from benchmarks.sheet_site import Site, scratch_site
from rollmark.errors import InputError, SampleError
from rollmark.paper.cells.inspection import inspect_page
from rollmark.paper.cells.sheet import Sheet
from rollmark.paper.rows.ocr import read_rows
from rollmark.paper.rows.reading import Directions, Reader
from rollmark.paper.rows.roster_matching import match_rows
from rollmark.records.courses import Student
from tests.factories import operator
from training.image.writers import Writer, read_ink, split
from training.sheets import filling, fonts, layouts
from training.sheets.camera import photographed
from training.sheets.hands import Hands
from training.sheets.invented import Invented
from training.sheets.own_pages import sign, sign_in_cell
from training.sheets.page import Pen
from training.sheets.scrawls import Scrawl
from training.sheets.words import pick
from training.sheets.writers import real_hands

SEED = 2026
SHEETS_EACH = 12
CLASS, CLASSES, LECTURES = 30, 3, 12
REFERENCES, PROBES = 6, 6
ACTS = {
    "genuine": 0.62,
    "classmate": 0.12,
    "stranger": 0.04,
    "forged": 0.04,
    "blank": 0.11,
    "absence": 0.07,
}
FULLY_PRINTED = (
    layouts.six_rows, layouts.mirrored, layouts.register, layouts.in_and_out, layouts.two_lists,
    layouts.weekly, layouts.exam_hall, layouts.signature_first,
)  # fmt: skip


def run(data: Path) -> Iterator[dict]:
    hands = real_hands(data, "held out")
    for name, chosen in (("tuned on", layouts.TUNED_ON), ("held out", layouts.HELD_OUT)):
        total: Counter[str] = Counter()
        for layout in chosen:
            count = other_sheets(layout, hands)
            total += count
            yield _figures(layout.__name__.replace("_", " "), count)
        yield _figures(f"all layouts {name}", total)
    yield own_sheets(split(data, "held out"), hands)


def other_sheets(layout: layouts.Layout, hands: Hands) -> Counter[str]:
    """Cells of a refused or misaligned table count as wrong. A note is right as unsure."""
    count: Counter[str] = Counter()
    for n in range(SHEETS_EACH):
        invented = layouts.drawn(layout, hands, fonts.PRINTED_HELD_OUT, SEED, n)
        photo, found = np.rot90(photographed(invented.picture, invented.rng), n % 4).copy(), []
        with suppress(SampleError):
            sheet = inspect_page(photo)
            found = [column.states for column in sheet.columns]
        truths = invented.states
        shaped = list(map(len, found)) == list(map(len, truths))
        all_blank = set(chain(*found)) == {"blank"} and "signed" in chain(*truths)
        count.update(sheets=1, shaped=shaped, refused=not found, all_blank=all_blank)
        for column in zip_longest(found, truths, fillvalue=[]):
            for state, truth in zip_longest(*column):
                count.update(cells=1, right=state == truth, unsure=state == "unsure")
                count.update(unsigned=truth != "signed", wrongly=state == "signed" != truth)
        if shaped and n < SHEETS_EACH // 2 and layout in FULLY_PRINTED:
            count += _tied(sheet, invented)
    return count


def _figures(name: str, count: Counter[str]) -> dict:
    return {
        "name": f"sheets of others, {name}",
        "sheets": count["sheets"],
        "rows_and_columns_right": count["shaped"],
        "refused": count["refused"],
        "wrongly_all_blank": count["all_blank"],
        "cells": count["cells"],
        "cells_right": _share(count["right"], count["cells"]),
        "unsure": _share(count["unsure"], count["cells"]),
        "wrongly_signed": _share(count["wrongly"], count["cells"]),
        "wrongly_signed_of_unsigned": _share(count["wrongly"], count["unsigned"]),
        "rows_read_by_ocr": count["rows"],
        "rows_tied_rightly": count["tied"],
        "rows_tied_wrongly": count["mistied"],
    }


def _tied(sheet: Sheet, invented: Invented) -> Counter[str]:
    roster = [Student(*pair) for pair in zip(invented.ids, invented.names, strict=True)]
    lists = dict.fromkeys(column.names for column in sheet.columns)
    tied = match_rows([row for names in lists for row in read_rows(sheet, names)], roster)
    right = sum(found == truth for found, truth in zip(tied, invented.ids, strict=False))
    return Counter(rows=invented.listed, tied=right, mistied=sum(map(bool, tied)) - right)


def own_sheets(writers: Sequence[Writer], hands: Hands, classes: int = CLASSES) -> dict:
    """Each class enrols on paper. A student whose enrolment was refused has no genuine accepted."""
    rng = np.random.default_rng(SEED)
    usable = [writer for writer in writers if len(writer.genuine) >= REFERENCES + PROBES]
    shuffled = [usable[n] for n in rng.permutation(len(usable))]
    count: Counter[str] = Counter()
    for start in range(0, classes * CLASS, CLASS):
        members = shuffled[start : start + CLASS]
        own = [
            [_scrawl(path) for path in w.genuine[:REFERENCES] + w.genuine[-PROBES:]]
            for w in members
        ]
        with scratch_site(CLASS, rng) as site:
            enrolled = site.enrol_on_paper([signatures[:REFERENCES] for signatures in own])
            count.update(students=CLASS, enrolled=len(enrolled))
            strangers = [writer for writer in shuffled if writer not in members]
            for _ in range(LECTURES):
                count += _lecture(
                    site, members, [each[REFERENCES:] for each in own], strangers, hands
                )
    return {
        "name": "own sheets",
        **{key: count[key] for key in ("students", "enrolled", "cells", "pages_refused")},
        "cells_right": _share(count["right"], count["cells"]),
        "cells_unsure": count["unsure"],
        "wrongly_signed": count["wrongly"],
        **{act: count[act] for act in ("genuine", "classmate", "stranger", "forged")},
        "genuine_accepted": _share(count["genuine verified"], count["genuine"]),
        **{
            f"{act}_flagged": _share(count[f"{act} doubtful"], count[act])
            for act in ("classmate", "stranger", "forged")
        },
        "classmate_named": _share(count["named"], count["classmate"]),
    }


def _lecture(
    site: Site,
    members: Sequence[Writer],
    probes: Sequence[list[Scrawl]],
    strangers: Sequence[Writer],
    hands: Hands,
) -> Counter[str]:
    rng, page = site.rng, site.sign_in_page()
    acts = rng.choice(list(ACTS), CLASS, p=list(ACTS.values())).tolist()
    friends = (np.arange(CLASS) + rng.integers(1, CLASS, CLASS)) % CLASS
    for n, writer in enumerate(members):
        cell = sign_in_cell(n)
        acts[n] = "blank" if acts[n] == "forged" and not writer.forged else acts[n]
        if acts[n] in ("genuine", "classmate"):
            sign(page, cell, pick(rng, probes[n if acts[n] == "genuine" else friends[n]]))
        elif acts[n] in ("stranger", "forged"):
            paths = writer.forged if acts[n] == "forged" else pick(rng, strangers).genuine
            sign(page, cell, _scrawl(pick(rng, paths)))
        elif acts[n] == "absence":
            page.write(filling.absence(rng, hands, cell), Pen.any(rng, red=0.5))
    count = Counter(acts, cells=CLASS)
    try:
        sheet = inspect_page(np.rot90(photographed(page.pixels, rng), rng.integers(4)).copy())
        reader = Reader(operator(site.galleries.records), site.galleries, Directions())
        entries = reader.read(sheet).cells
    except InputError:
        return count + Counter(pages_refused=1)
    for entry, act, friend in zip(entries, acts, friends, strict=True):
        signed = act not in ("blank", "absence")
        count[f"{act} {entry.verdict}"] += 1
        count.update(right=entry.state != "unsure" and signed == (entry.state == "signed"))
        count.update(unsure=entry.state == "unsure", wrongly=entry.state == "signed" and not signed)
        count.update(
            named=act == "classmate" and f"({site.students[friend].id})" in str(entry.doubt)
        )
    return count


def _scrawl(path: Path) -> Scrawl:
    return Scrawl.traced(read_ink(path).lines)


def _share(part: int, whole: int) -> float:
    return round(part / whole, 4)
