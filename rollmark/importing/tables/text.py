"""Tables saved as text: separated values, or the markup that some systems name .xls."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from itertools import islice

from rollmark.errors import InputError
from rollmark.importing.tables.limits import MAX_ROWS, check_size

# What spreadsheets write. A class list is too short to tell these from the many rarer code pages.
ENCODINGS = [
    *("utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253"),
    *("cp1254", "cp1255", "cp1256", "cp1257", "gb18030", "cp932", "cp949", "cp950", "mac_roman"),
]
# What no Western name has, but Polish, Czech, Turkish and Mac text shows when read as Western.
_NOT_WESTERN = re.compile(
    "[£¥¯³¹¾¿ÝÞ‡‰][a-zà-ÿ]|[a-z][³¹¾¿ŸŽˆ‡‰þ]|ø[íá]|[^aeiou]ý[a-z]|[vdmnt]ì[a-z]"
)
_SEPARATORS = "\t;,|"
# Joiners (U+200C, U+200D) are not here: Sinhala and Persian names are spelt with them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)


def clean(cell: str) -> str:
    """One line with single spaces, and one spelling of each accent."""
    if not cell.isprintable():
        cell = _INVISIBLE.sub("", cell)
    return " ".join(unicodedata.normalize("NFC", cell).split())


def decode(
    content: bytes,
    name: str,
    encoding: str | None = None,
    is_heading: Callable[[str], object] = lambda _: False,
) -> str:
    """Names give charset-normalizer little to go on: its ties go to the code page whose headings
    make sense, then to the Western one. It would also take some valid UTF-8 for Cyrillic."""
    try:
        text = content.decode(encoding or "utf-8")
        if "\0" not in text:
            return text
    except (LookupError, UnicodeError) as error:
        if encoding:
            raise InputError(f"{name} cannot be read as {encoding}: {error}.") from error
    from charset_normalizer import CharsetMatch, from_bytes

    def sense(match: CharsetMatch) -> tuple[int, bool]:
        cells = re.split(r'[\t;,|"\r\n]', str(match)[:1000])
        western = "cp1252" in match.could_be_from_charset and match.chaos < 0.1
        return (
            sum(bool(is_heading(cell)) for cell in cells if len(cell) < 40),
            western and not _NOT_WESTERN.search(str(match)),
        )

    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
    readable = [match for match in matches if "\0" not in str(match)]
    if not readable:
        raise InputError(f"{name} is neither text nor a spreadsheet.")
    return str(max(readable, key=lambda match: (*sense(match), match.encoding != "cp1252")))


def text_rows(text: str, name: str) -> list[list[str]]:
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if text.lstrip().startswith("<") and re.search("<table", text, re.IGNORECASE):
        return _MarkupTable(name).read(text)
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text):  # Excel's own hint
        separator = declared[1]
    else:
        separator = max(_SEPARATORS, key=lambda each: _regularity(text[:20_000], each))
    rows: list[list[str]] = []
    try:
        for row in islice(_split(text, separator), MAX_ROWS + 1):
            rows.append(row)
    except csv.Error as error:
        problem = "a cell is far too long, or a quotation mark is not closed"
        raise InputError(f"{name}, row {len(rows) + 1}: {problem}.") from error
    for number, row in enumerate(rows, 1):
        for cell in row:
            # An unclosed quote swallows the rows after it, whose students would go missing.
            if "\n" in cell and cell.partition("\n")[2].count(separator) >= max(
                len(rows[0]) - 1, 1
            ):
                raise InputError(f"{name}, row {number}: a quotation mark is not closed.")
    return [[clean(cell) for cell in row] for row in rows]


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _regularity(sample: str, separator: str) -> tuple[int, int]:
    """How many rows split into one and the same number of cells, and that number.

    csv.Sniffer will not do: title rows, and decimal commas among semicolons, mislead it.
    """
    widths = Counter(len(row) for row in _split(sample, separator) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


class _MarkupTable(HTMLParser):
    """Reads an HTML table, or Excel 2003 XML, whose tags differ only in name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._rows: list[list[str]] = []
        self._cell: list[str] | None = None
        self._span = 1
        self._tall: dict[int, int] = {}  # a column, and the last row that its merged cell covers

    def read(self, text: str) -> list[list[str]]:
        self.feed(text)
        self._end_cell()
        self._continue_tall_cells()
        return self._rows

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("tr", "row"):
            self._end_cell()
            self._continue_tall_cells()
            self._rows.append([])
        elif tag in ("td", "th", "cell") and self._rows:
            self._end_cell()
            numbers = {key: int(n) for key, n in attrs if n and n.isdecimal() and len(n) < 4}
            row = self._rows[-1]
            self._continue_tall_cells()
            while len(row) < numbers.get("ss:index", 0) - 1:
                row.append("")
                self._continue_tall_cells()
            self._span = numbers.get("colspan", numbers.get("ss:mergeacross", 0) + 1)
            below = numbers.get("ss:mergedown", numbers.get("rowspan", 1) - 1)
            self._tall[len(row)] = len(self._rows) + below
            check_size(self._name, len(self._rows), len(row) + self._span)
            self._cell = []
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "cell", "table"):
            self._end_cell()

    def handle_data(self, data: str) -> None:
        if self._cell is not None:
            self._cell.append(data)

    def _continue_tall_cells(self) -> None:
        """A group or a date merged over several rows belongs to each of them."""
        row = self._rows[-1] if self._rows else []
        while self._rows and self._tall.get(len(row), 0) >= len(self._rows):
            row += self._rows[-2][len(row) : len(row) + 1] or [""]
        check_size(self._name, len(self._rows), len(row))

    def _end_cell(self) -> None:
        if self._cell is not None:
            self._rows[-1] += [clean("".join(self._cell))] + [""] * (self._span - 1)
            self._cell = None
