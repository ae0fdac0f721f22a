"""A photographed page, as far as it can be read without a roster."""

from dataclasses import dataclass, field
from functools import cached_property

from rollmark.paper.cells.contents import Chances, Content, State, states
from rollmark.paper.form import PageCode
from rollmark.paper.table.finding import Table
from rollmark.samples import Image

Place = tuple[int, int]  # of a signature column among the sheet's, and of a body row
ROLL_CALL = 3  # a column with this many times more "P"s than signatures is the lecturer's own


@dataclass(frozen=True)
class SignatureColumn:
    place: int  # among all the table's columns
    held: Chances  # for each body row; the last of several lists may have fewer
    names: tuple[int, ...]  # the columns that say whose its rows are; several dates share them
    span: int = 1  # in the table's columns: more where each letter has a box
    filled_in: bool = False  # the form asks for no signature, so "signed" is a row filled in

    @cached_property
    def states(self) -> list[State]:
        return states(self.held)


@dataclass(frozen=True, slots=True)
class Sheet:
    table: Table  # upright
    rows: list[int]  # the body's, without headings and totals
    columns: list[SignatureColumn]  # from the left
    code: PageCode | None = None  # if Rollmark printed it
    unlisted: int = 0  # signatures in its spare rows, which name nobody
    inks: dict[Place, Image] = field(default_factory=dict)  # of the cells that are not blank

    def holds_signatures(self, column: int) -> bool:
        """A filled row or a roll call shows who came, but has nothing to compare."""
        counts = self.columns[column].held.sum(axis=0)
        called = counts[Content.PRESENT] > ROLL_CALL * (counts[Content.SIGNATURE] + 0.5)
        return bool(self.code) or not (called or self.columns[column].filled_in)
