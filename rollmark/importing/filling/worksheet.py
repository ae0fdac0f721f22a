"""Writing cells into one sheet of an XLSX file by splicing its XML.

Libraries that load a workbook and save it again drop whatever they do not model: shapes,
sparklines, controls and formulas' stored results.
"""

import io
import re
import zipfile
from bisect import bisect
from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple
from xml.etree.ElementTree import ParseError, fromstring
from xml.parsers import expat
from xml.sax.saxutils import escape

from rollmark.errors import InputError
from rollmark.importing.tables import open_zip
from rollmark.importing.tables.dates import SERIAL_ZERO
from rollmark.importing.tables.files import ZIP
from rollmark.importing.tables.parts import Position, cell_position, column_letters, sheet_paths
from rollmark.reports.workbook import MAX_COLUMNS

_SUFFIXES = {  # by the content type of the workbook's main part
    b"sheet.macroEnabled.main": ".xlsm",
    b"template.macroEnabled.main": ".xltm",
    b"spreadsheetml.template.main": ".xltx",
}
_TAG = re.compile(rb"""<([^\s>/]+)(?:\s+[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*'))*\s*(/?)>""")
_TRUE = ("1", "true")


class _Element(NamedTuple):
    start: int  # in bytes
    closing: int  # where its closing tag starts, if it has one
    attributes: dict[str, str]
    holds: str = ""  # for a cell: "f" with a formula, else "v" with a value


class Workbook:
    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        self._content = content
        self.members = open_zip(content, name) if content.startswith(ZIP) else {}
        try:
            self.paths = sheet_paths(self.members)
            settings = fromstring(self.members["xl/workbook.xml"])
            types = self.members["[Content_Types].xml"]
        except (KeyError, ParseError) as error:
            raise InputError(
                f"{name} cannot be filled in. Save it as .xlsx or .xlsm first, with no password."
            ) from error
        self.suffix = next((end for kind, end in _SUFFIXES.items() if kind in types), ".xlsx")

        def is_set(element: str, attribute: str) -> bool:
            return any(
                each.get(attribute) in _TRUE for each in settings.iterfind(f"{{*}}{element}")
            )

        self.day_zero = date(1904, 1, 1) if is_set("workbookPr", "date1904") else SERIAL_ZERO
        formulas = (
            re.search(rb"<(\w+:)?f[ >]", self.members.get(at, b"")) for at in self.paths.values()
        )
        self.has_formulas = any(formulas)
        self.recalculates = is_set("calcPr", "fullCalcOnLoad")

    def saved_with(self, path: str, xml: bytes) -> bytes:
        """Every other member keeps its bytes, its date and its place."""
        if xml == self.members[path]:
            return self._content
        saved = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self._content)) as old, zipfile.ZipFile(saved, "w") as new:
            new.comment = old.comment
            for member in old.infolist():
                data = xml if member.filename == path else self.members[member.filename]
                new.writestr(member, data)
        return saved.getvalue()


class Worksheet:
    """Knows the cells of the `rows` given, each of which has at least one. All count from 0."""

    def __init__(self, book: Workbook, sheet: str, rows: Collection[int]) -> None:
        self._book = book
        self._path = book.paths[sheet]
        self._xml = book.members[self._path]
        self._cells: dict[int, dict[int, _Element]] = {row: {} for row in rows}
        self._rows: dict[int, _Element] = {}
        self._others: dict[str, list[_Element]] = {}  # by name
        self._written: dict[int, dict[int, tuple[int | str, str]]] = {}
        self._widths: dict[int, int] = {}
        self.last_column = 0  # that has a value, a formula, a merged cell or a sparkline
        try:
            if b"\0" in self._xml[:4]:
                raise ValueError("it is in UTF-16")
            self._parse()
            self.merged = [_corners(each.attributes["ref"]) for each in self._all("mergeCell")]
            drawn = re.findall(rb":sqref>([A-Z]+\d+)</\w+:sqref></\w+:sparkline>", self._xml)
        except (expat.ExpatError, ValueError, KeyError) as error:
            raise InputError(f"{book.name} cannot be filled in: {error}. Save it again.") from error
        ends = [last for _, last in self.merged] + [cell_position(at.decode()) for at in drawn]
        self.last_column = max([self.last_column, *(column for _, column in ends)])
        self._merged_across = {
            row: [(first[1], last[1]) for first, last in self.merged if first[0] <= row <= last[0]]
            for row in (rows if self.merged else ())
        }
        self._prefix = self._name_at(self._all("sheetData")[0]).removesuffix("sheetData")

    def has_formula(self, row: int, column: int) -> bool:
        return (cell := self._cells[row].get(column)) is not None and cell.holds == "f"

    def has_number(self, row: int, column: int) -> bool:
        cell = self._cells[row].get(column)
        return cell is not None and bool(cell.holds) and cell.attributes.get("t", "n") == "n"

    def is_locked(self, row: int, column: int) -> bool:
        """Whether a cell that looks blank is in use: a formula, an error or a merged cell."""
        cell = self._cells[row].get(column)
        if cell and (cell.holds == "f" or cell.attributes.get("t") == "e"):
            return True
        merged = self._merged_across.get(row)
        return merged is not None and any(left <= column <= right for left, right in merged)

    def style(self, row: int, column: int) -> str:
        """A cell that the file does not have shows its row's style, or else its column's."""
        if cell := self._cells[row].get(column):
            return cell.attributes.get("s", "")
        if (line := self._rows[row].attributes).get("customFormat") in _TRUE:
            return line.get("s", "")
        return self._column(column).get("style", "")

    def write(self, row: int, column: int, value: int | str | date, like: int) -> None:
        """In the style of the row's cell in the column `like`."""
        if column >= MAX_COLUMNS:
            raise InputError(f"{self._book.name} has no room for another column.")
        value = (value - self._book.day_zero).days if isinstance(value, date) else value
        self._written.setdefault(row, {})[column] = value, self.style(row, like)

    def widen(self, column: int, characters: int) -> None:
        """Unless the lecturer has set its width."""
        if not self._column(column):
            self._widths[column] = characters

    def saved(self) -> bytes:
        """The whole workbook."""
        edits = [edit for row in self._written for edit in self._row_edits(row)]
        if edits:
            edits += self._width_edits() + self._dimension_edits() + self._recalculation_edits()
        pieces, at = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self._xml[at:start], text.encode("ascii", "xmlcharrefreplace")]
            at = end
        return self._book.saved_with(self._path, b"".join([*pieces, self._xml[at:]]))

    def _parse(self) -> None:
        parser = expat.ParserCreate()
        opened: list[tuple[int, dict[str, str]]] = []
        row, column, holds = -1, -1, ""

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column
            opened.append((parser.CurrentByteIndex, attributes))
            if len(opened) == 3 and tag.rpartition(":")[2] == "row":
                row, column = int(attributes.get("r", row + 2)) - 1, -1

        def end(tag: str) -> None:
            nonlocal column, holds
            at, attributes = opened.pop()
            name, depth = tag.rpartition(":")[2], len(opened)
            if depth == 4 and name in ("f", "v", "is"):
                holds = holds or ("f" if name == "f" else "v")
            elif depth == 3 and name == "c":
                column = cell_position(attributes["r"])[1] if "r" in attributes else column + 1
                if holds and column > self.last_column:
                    self.last_column = column
                if row in self._cells:
                    self._cells[row][column] = _Element(
                        at, parser.CurrentByteIndex, attributes, holds
                    )
                holds = ""
            elif depth == 2 and name == "row":
                if row in self._cells:
                    self._rows[row] = _Element(at, parser.CurrentByteIndex, attributes)
            elif depth <= 2:
                element = _Element(at, parser.CurrentByteIndex, attributes)
                self._others.setdefault(name, []).append(element)

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.Parse(self._xml, True)

    def _all(self, name: str) -> list[_Element]:
        return self._others.get(name, [])

    def _tag(self, element: _Element) -> re.Match[bytes]:
        found = _TAG.match(self._xml, element.start)
        assert found  # expat has seen a tag start there
        return found

    def _name_at(self, element: _Element) -> str:
        return self._tag(element)[1].decode()

    def _end(self, element: _Element) -> int:
        tag = self._tag(element)
        return tag.end() if tag[2] else self._xml.index(b">", element.closing) + 1

    def _column(self, column: int) -> Mapping[str, str]:
        spans = (each.attributes for each in self._all("col"))
        return next((at for at in spans if int(at["min"]) <= column + 1 <= int(at["max"])), {})

    def _row_edits(self, row: int) -> list[tuple[int, int, str]]:
        cells, x = self._cells[row], self._prefix
        columns = list(cells)
        edits = []
        for column, (value, style) in sorted(self._written[row].items()):
            if column in cells:
                start, end = cells[column].start, self._end(cells[column])
            elif before := bisect(columns, column):
                start = end = self._end(cells[columns[before - 1]])
            else:
                start = end = cells[columns[0]].start
            tag = f'<{x}c r="{column_letters(column)}{row + 1}"'
            tag += f' s="{int(style)}"' if style.isdecimal() else ""
            if isinstance(value, str):  # inline, so that the shared strings stay as they are
                body = f' t="inlineStr"><{x}is><{x}t>{escape(value)}</{x}t></{x}is>'
            else:
                body = f"><{x}v>{value}</{x}v>"
            edits.append((start, end, f"{tag}{body}</{x}c>"))
        hint = re.search(rb' spans="\d+:(\d+)"', self._tag(self._rows[row])[0])
        if hint and int(hint[1]) <= (last := max(self._written[row])):
            at = self._rows[row].start
            edits.append((at + hint.start(1), at + hint.end(1), str(last + 1)))
        return edits

    def _width_edits(self) -> list[tuple[int, int, str]]:
        x, spans = self._prefix, self._all("col")
        new = {
            at: f'<{x}col min="{at + 1}" max="{at + 1}" width="{width}" customWidth="1"/>'
            for at, width in sorted(self._widths.items())
        }
        if new and not self._all("cols"):
            at = self._all("sheetData")[0].start
            return [(at, at, f"<{x}cols>{''.join(new.values())}</{x}cols>")]
        edits = []
        for column, text in new.items() if spans else ():
            later = (each.start for each in spans if int(each.attributes["min"]) > column)
            at = next(later, self._end(spans[-1]))
            edits.append((at, at, text))
        return edits

    def _dimension_edits(self) -> list[tuple[int, int, str]]:
        """Some readers look no further than the sheet says that it reaches."""
        last = max(column for cells in self._written.values() for column in cells)
        for element in self._all("dimension"):
            found = re.search(rb":([A-Z]+)\d+", self._tag(element)[0])
            if found and cell_position(f"{found[1].decode()}1")[1] < last:
                at = element.start
                return [(at + found.start(1), at + found.end(1), column_letters(last))]
        return []

    def _recalculation_edits(self) -> list[tuple[int, int, str]]:
        """A total's stored result is now stale, so the sheet asks to be calculated when opened."""
        if self._book.recalculates or not self._book.has_formulas:
            return []
        asking = f'<{self._prefix}sheetCalcPr fullCalcOnLoad="1"/>'
        for element in self._all("sheetCalcPr"):
            return [(element.start, self._end(element), asking)]
        at = self._end(self._all("sheetData")[0])
        return [(at, at, asking)]


def _corners(reference: str) -> tuple[Position, Position]:
    first, _, last = reference.partition(":")
    return cell_position(first), cell_position(last or first)
