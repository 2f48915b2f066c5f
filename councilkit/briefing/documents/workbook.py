"""An Excel file: each sheet as a table, with the values that its cells show."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.formula import ArrayFormula
from xlfmt import format_value

from councilkit.briefing.documents import Reading
from councilkit.briefing.documents.archive import unpacked
from councilkit.briefing.documents.layout import Cell, line_of, table
from councilkit.briefing.limits import MAX_MERGED_CELLS
from councilkit.support.errors import TooLarge
from councilkit.support.text import count, one_line

# Excel shows these two in the order of the reader's own country, which the file does not say.
_LOCAL_DATES = {BUILTIN_FORMATS[14]: "yyyy-mm-dd", BUILTIN_FORMATS[22]: "yyyy-mm-dd hh:mm"}
_SPREAD = re.compile(rb"""<(?:\w+:)?(?:mergeCell|hyperlink|comment)\s[^<>]*?ref\s*=\s*["']([^"':<>]+:[^"'<>]+)""")
_NO_RESULT = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^<>]*/>)(?!\s*<(?:\w+:)?v>[^<])")
_NOT_TEXT = {
    "picture": rb"<(?:\w+:)?pic[ >]",
    "chart": rb"<(?:\w+:)?chartSpace[ >]",
    "text box": rb"<(?:xdr:)?txBody[ >]",
    "embedded file": rb"<(?:\w+:)?oleObjects[ >]",
}


def read(data: bytes, name: str) -> Reading:
    file = unpacked(data, name)
    left_out, lacks_results = _survey(file, name)
    with warnings.catch_warnings(action="ignore"):  # of features that would be lost on saving
        book = load_workbook(file, data_only=True, rich_text=True, keep_links=False)
        formulas = load_workbook(file, keep_links=False) if lacks_results else None
    lines, hidden, unworked = [], [], 0
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            hidden.append(sheet.title)
            continue
        cells = _visible(sheet, left_out)
        texts = {place: _shown(cell, book.epoch == CALENDAR_MAC_1904) for place, cell in cells.items()}
        for place, cell in formulas[sheet.title]._cells.items() if formulas else ():
            if cell.data_type == "f" and place in cells and (cells[place].value, cells[place].data_type) == (None, "n"):
                texts[place] = str(cell.value.text if isinstance(cell.value, ArrayFormula) else cell.value)
                unworked += 1
        for merged in sheet.merged_cells.ranges:
            first = texts.get((merged.min_row, merged.min_col), "")
            texts |= {place: first for place in merged.cells if place in cells}
        notes = [f"{cell.coordinate}: {one_line(cell.comment.text)}" for cell in cells.values() if cell.comment]
        if body := [*table(_rows(texts)), *(["[comments]", *notes] if notes else [])]:
            lines += [f"[sheet {sheet.title}]", *body]
    gaps = [f"{count(len(hidden), 'hidden sheet')} ({one_line(', '.join(hidden), 100)})"] if hidden else []
    gaps += [f"the result of {count(unworked, 'formula')}, which the file does not hold"] if unworked else []
    return Reading("\n".join(lines), left_out, gaps)


def _survey(file: BytesIO, name: str) -> tuple[Counter[str], bool]:
    """Count a workbook's parts that are not text, and say whether a formula lacks its result.

    It reads the raw XML first, since openpyxl makes an object of each merged cell.
    """
    left_out: Counter[str] = Counter()
    spread, lacks_results = 0, False
    with ZipFile(file) as archive:
        for part in (archive.read(entry) for entry in archive.namelist() if entry.endswith(".xml")):
            left_out.update({noun: len(re.findall(mark, part)) for noun, mark in _NOT_TEXT.items()})
            lacks_results = lacks_results or bool(_NO_RESULT.search(part))
            for area in _SPREAD.findall(part):
                left, top, right, bottom = range_boundaries(area.decode())
                spread += (abs((right or 2**14) - (left or 1)) + 1) * (abs((bottom or 2**20) - (top or 1)) + 1)
    if spread > MAX_MERGED_CELLS:
        raise TooLarge(f"{name} has more than the limit of {MAX_MERGED_CELLS:,} merged cells.")
    return left_out, lacks_results


def _visible(sheet: Any, left_out: Counter[str]) -> dict[tuple[int, int], Any]:
    """The cells that are not hidden. `iter_rows` would make every empty cell up to the farthest with a style."""
    rows = {number for number, row in sheet.row_dimensions.items() if row.hidden}
    groups = [group for group in sheet.column_dimensions.values() if group.hidden]
    columns = {number for group in groups for number in range(group.min, min(group.max, 2**14) + 1)}
    filled = [place for place, cell in sheet._cells.items() if cell.value is not None]
    left_out["hidden row"] += len(rows & {row for row, _ in filled})
    left_out["hidden column"] += len(columns & {column for _, column in filled})
    return {place: cell for place, cell in sheet._cells.items() if place[0] not in rows and place[1] not in columns}


def _shown(cell: Any, date1904: bool) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, CellRichText):
        return line_of((_look(cell.font if isinstance(run, str) else run.font), str(run)) for run in cell.value)
    text = cell.value
    if not isinstance(text, str):
        text = format_value(text, _LOCAL_DATES.get(cell.number_format, cell.number_format), date1904=date1904)
    return line_of([(_look(cell.font), str(text))])


def _look(font: Any) -> str:
    if font is None:
        return ""
    return "struck" if font.strike else font.vertAlign if font.vertAlign in ("superscript", "subscript") else ""


def _rows(texts: dict[tuple[int, int], str]) -> Iterator[list[Cell]]:
    """The sheet's rows, without the rows and columns that are empty throughout."""
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), text in texts.items():
        if text.strip():
            rows[row][column] = text
    columns = sorted({column for row in rows.values() for column in row})
    for number in sorted(rows):
        yield [Cell(rows[number].get(column, "")) for column in columns]
