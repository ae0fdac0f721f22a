"""Finding sheets and cells in the XML inside XLSX and ODS files, for what calamine leaves out."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from xml.etree.ElementTree import Element, fromstring

Position = tuple[int, int]  # the row and the column, from 0
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def cell_position(reference: str) -> Position:
    """B3 is row 2 and column 1."""
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in letters:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(reference[len(letters) :]) - 1, column - 1


@cache
def column_letters(column: int) -> str:
    """Column 27 is AB."""
    rest, last = divmod(column, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)


def sheet_paths(members: Mapping[str, bytes]) -> dict[str, str]:
    """Which member of an XLSX file holds each sheet."""
    links = fromstring(members["xl/_rels/workbook.xml.rels"])
    paths = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
    return {
        sheet.attrib["name"]: posixpath.normpath(paths[link])[1:]
        for sheet in fromstring(members["xl/workbook.xml"]).iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and link in paths
    }


def ods_cells(members: Mapping[str, bytes]) -> Iterator[tuple[str, int, int, Element]]:
    """Each with its sheet, row and column."""
    for sheet in fromstring(members["content.xml"]).iter(f"{_ODS}table"):
        row = 0
        for line in sheet.iter(f"{_ODS}table-row"):
            column = 0
            for cell in line:
                yield sheet.attrib[f"{_ODS}name"], row, column, cell
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(line.get(f"{_ODS}number-rows-repeated", 1))


def merged_in_ods(members: Mapping[str, bytes]) -> dict[str, list[tuple[Position, Position]]]:
    """Each sheet's merged cells, by their first and last corners."""
    merged = defaultdict(list)
    cells = ods_cells(members) if b"rows-spanned" in members["content.xml"] else ()
    for sheet, row, column, cell in cells:
        down, across = (
            int(cell.get(f"{_ODS}number-{way}-spanned", 1)) for way in ("rows", "columns")
        )
        if down > 1:
            merged[sheet].append(((row, column), (row + down - 1, column + across - 1)))
    return merged
