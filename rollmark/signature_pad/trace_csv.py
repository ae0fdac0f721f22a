"""Pen traces as CSV: `t_ms,x,y,pressure,pen_down`, with y growing downward."""

import csv
import io
import math
import re
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from rollmark.errors import SampleError
from rollmark.samples import MAX_TRACE_POINTS, Trace

COLUMNS = ("t_ms", "x", "y", "pressure", "pen_down")
REQUIRED = ("t_ms", "x", "y", "pen_down")
MAX_FILE_BYTES = MAX_TRACE_POINTS * 200
PEN_DOWN = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
CLOCK_WRAP_MS = 2**32 / 1000  # some tablets' 32-bit microsecond clocks leap by this much at a lift
GROUPED_DIGITS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
NO_PRESSURE = ("", "nan", "na", "n/a", "null", "none")


def read_trace(source: Path | bytes, name: str | None = None) -> Trace:
    """Reads a trace from a file or its bytes. Errors call the file `name`."""
    try:
        return _parse(_text(source))
    except (SampleError, csv.Error) as error:
        name = name or (source.name if isinstance(source, Path) else "The pen trace")
        raise SampleError(f"{name}: {error}") from error


def write_trace(trace: Trace) -> str:
    pressures = [None] * len(trace.t_ms) if trace.pressure is None else trace.pressure.tolist()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    pen_down = trace.pen_down.astype(int).tolist()
    writer.writerows(
        zip(trace.t_ms.tolist(), *trace.xy.T.tolist(), pressures, pen_down, strict=True)
    )
    return text.getvalue()


def _text(source: Path | bytes) -> str:
    if isinstance(source, Path):
        try:
            with source.open("rb") as file:
                source = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise SampleError(f"cannot be read ({error.strerror}).") from error
    if len(source) > MAX_FILE_BYTES:
        raise SampleError(f"over {MAX_FILE_BYTES // 10**6} MB is too large for a pen trace.")
    return str(from_bytes(source).best() or "")


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's index, the delimiter and the column names. A title may stand above it."""
    for index, line in enumerate(lines[:20]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            missing = [column for column in REQUIRED if column not in names]
            if len(missing) == 1:
                raise SampleError(f"the column {missing[0]} is missing.")
            if not missing:
                if twice := [column for column in COLUMNS if names.count(column) > 1]:
                    raise SampleError(f"the column {twice[0]} appears twice.")
                return index, delimiter, names
    raise SampleError(f"not a pen trace, which starts with the header {','.join(COLUMNS)}.")


def _rows(text: str) -> dict[int, dict[str, str]]:
    """Each point's cells by column, under its line number."""
    lines = text.splitlines()
    start, delimiter, names = _header(lines)
    rows = {}
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    for line, row in enumerate(reader, start + 2):
        cells = [cell.strip() for cell in row]
        if any(cells[len(names) :]):
            raise SampleError(f"line {line} has more cells than the header.")
        if any(cells):
            rows[line] = dict(zip(names, cells, strict=False))
        if len(rows) > MAX_TRACE_POINTS:
            break  # Trace names the limit
    if not rows:
        raise SampleError("there are no points below the header.")
    return rows


def _parse(text: str) -> Trace:
    rows = _rows(text)
    with_comma = [cell for row in rows.values() for cell in row.values() if "," in cell]
    # One number such as 0,5 shows what the comma in 1,250 means.
    decimal = any(
        DECIMAL_COMMA.fullmatch(c) and not GROUPED_DIGITS.fullmatch(c) for c in with_comma
    )
    points = []
    for line, cells in rows.items():
        try:
            points.append(_point(cells, decimal))
        except SampleError as error:
            raise SampleError(f"line {line} {error}") from error
    table = np.array(points, dtype=np.float64)
    pressure = None if np.isnan(table[:, 3]).all() else np.nan_to_num(table[:, 3])
    t_ms = table[:, 0]
    wraps = np.diff(t_ms, prepend=t_ms[:1]).clip(0) // CLOCK_WRAP_MS
    return Trace(t_ms - CLOCK_WRAP_MS * np.cumsum(wraps), table[:, 1:3], table[:, 4] > 0, pressure)


def _point(cells: dict[str, str], decimal_comma: bool) -> tuple[float, ...]:
    pen_down = PEN_DOWN.get(re.sub(r"[.,]0+$", "", cells.get("pen_down", "").lower()))
    if pen_down is None:
        raise SampleError(f"has {cells.get('pen_down', '')[:20]!r} for pen_down, not 1 or 0.")
    t_ms, x, y = (_number(cells, column, decimal_comma) for column in COLUMNS[:3])
    unmeasured = cells.get("pressure", "").lower() in NO_PRESSURE
    pressure = math.nan if unmeasured else _number(cells, "pressure", decimal_comma)
    return t_ms, x, y, pressure, pen_down


def _number(cells: dict[str, str], column: str, decimal_comma: bool) -> float:
    cell = cells.get(column, "")
    if not decimal_comma and GROUPED_DIGITS.fullmatch(cell):
        raise SampleError(
            f"has {cell!r} for {column}, where the comma could mark thousands or decimals. "
            "Save numbers as 1234.5."
        )
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise SampleError(f"has {cell[:20]!r} for {column}, which is not a number.")
    return number
