"""Numbers that a cell's format shows with leading zeros, as 0000000 shows 12345 as 0012345.

Calamine gives only the number, and a student's id is what the registrar saw on the screen.
"""

import io
import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import fromstring

from rollmark.importing.tables.parts import cell_position, ods_cells, sheet_paths

Shown = tuple[str, int, int, str]  # sheet, row, column, text

_LITERAL = r'"[^"]*"|\\.|[-/ ]'
_PADDING = re.compile(rf"(?:(?:{_LITERAL})*0)+(?:{_LITERAL})*")


def padded_numbers(content: bytes, members: Mapping[str, bytes]) -> Iterator[Shown]:
    if "xl/styles.xml" in members:
        yield from _in_xlsx(members)
    elif "content.xml" in members:
        yield from _in_ods(members)
    elif not members:
        yield from _in_xls(content)


def _pads(code: str) -> bool:
    return "00" in code and _PADDING.fullmatch(code) is not None


def _shown(number: float, code: str) -> str:
    """Fills the code's zeros with digits from the right; its first zero takes those left over."""
    parts = re.findall(rf"{_LITERAL}|0", code)
    digits = str(int(number)).zfill(parts.count("0"))
    first = len(digits) - parts.count("0") + 1
    fillings = iter([digits[:first], *digits[first:]])
    return "".join(next(fillings) if part == "0" else part.strip('"\\') for part in parts)


def _in_xlsx(members: Mapping[str, bytes]) -> Iterator[Shown]:
    styles = fromstring(members["xl/styles.xml"])
    codes = {
        each.get("numFmtId"): each.get("formatCode", "").partition(";")[0]
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    padding = {
        str(index): code
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if _pads(code := codes.get(style.get("numFmtId"), ""))
    }
    if not padding:
        return
    for name, path in sheet_paths(members).items():
        for cell in fromstring(members[path]).iterfind("{*}sheetData/{*}row/{*}c"):
            code = padding.get(cell.get("s", ""), "")
            if code and cell.get("t", "n") == "n" and (value := cell.findtext("{*}v")):
                yield name, *cell_position(cell.attrib["r"]), _shown(float(value), code)


def _in_ods(members: Mapping[str, bytes]) -> Iterator[Shown]:
    """An ODS cell holds the text that it shows beside its value."""
    for sheet, row, column, cell in ods_cells(members):
        shown = "".join(cell.itertext()).strip()
        if "float" in cell.attrib.values() and re.fullmatch(r"0\d+", shown):
            yield sheet, row, column, shown


def _in_xls(content: bytes) -> Iterator[Shown]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError(error) from error
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for sheet in book.sheets():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_NUMBER and _pads(code := codes[cell.xf_index]):
                    yield sheet.name, row, column, _shown(cell.value, code)
