"""CSV and TSV as people save them: any separator, a title above the header, empty rows, stray quotes."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memstudio.core.formats.input_files import NoGraphError, read_as_utf8
from memstudio.core.formats.property_graph import columns
from memstudio.core.formats.property_graph.columns import EXPECTED_HEADER
from memstudio.core.formats.property_graph.raw_graph import EXCERPT_CHARACTERS, RawGraph, Row
from memstudio.core.formats.property_graph.table_rows import TableRows
from memstudio.core.formats.property_graph.typed_columns import parse_header
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import DEFAULT_LIMITS, Limits
from memstudio.core.model.progress import Progress, silent

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*[\r\n]*', re.IGNORECASE)
_MARKDOWN_ROW = re.compile(r"\|.*\|\s*")
_PART = re.compile(r"[-_.]?(?:part|data)[-_]?\d*\Z|[-_.]\d+\Z")
_END_OF_CODE_BLOCK = "```"
HEADER_LINES = 50
_HEAD_BYTES = 1024 * 1024
_PROGRESS_LINES = 8192
_MOST_REREADINGS = 20
_LONGEST_FIELD = 2**31 - 1
# Text that already looks escaped is escaped again, so that taking one apostrophe off is always right.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


class Header(NamedTuple):
    place: int
    """The number of lines above it."""
    separator: str
    names: list[str]
    table: str


def find_header(head: str) -> Header | None:
    """The first line that names the columns of a graph's table, else the widest that may."""
    separators, doubtful = _SEPARATORS, []
    lines = list(islice(io.StringIO(head, newline=""), 2 * HEADER_LINES))
    for place, line in enumerate(lines[:HEADER_LINES]):
        if declared := _SEPARATOR_LINE.fullmatch(line):
            separators = declared[1].strip('"\r ') + _SEPARATORS
        elif line.lstrip().startswith("{"):
            break
        elif _MARKDOWN_ROW.fullmatch(line):
            continue
        for separator in separators:
            names = _split(line, separator)
            table = columns.classify_table(names)
            if table is None or (place and sum(map(bool, names)) < 2):
                continue
            has_title = any(map(_is_title, lines[:place]))
            if has_title and not _are_rows(lines[place + 1 :], separator, len(names)):
                continue
            if table != columns.POSSIBLE_NODES:
                return Header(place, separator, names, table)
            doubtful.append(Header(place, separator, names, table))
    return max(doubtful, key=lambda header: sum(map(bool, header.names)), default=None)


def find_header_beside(path: Path) -> Header | None:
    """Neo4j's bulk tables may have theirs in a file of its own: people_header.csv for people-part1.csv."""
    for stem in dict.fromkeys((path.stem, _PART.sub("", path.stem))):
        for mark in "-_.":
            other = path.with_name(f"{stem}{mark}header{path.suffix}")
            if not os.path.isfile(other) or other.is_symlink():  # noqa: PTH113  # its name may be too long
                continue
            if other.stat().st_size > _HEAD_BYTES:
                continue
            text = read_as_utf8(other, DEFAULT_LIMITS).data.decode().strip()
            header = find_header(text) if "\n" not in text else None
            if header and any(column.role for column in parse_header(header.names)):
                return header
    return None


def _is_title(line: str) -> bool:
    return bool(line.strip(f'{_SEPARATORS}" \r\n')) and not _SEPARATOR_LINE.fullmatch(line)


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Prose or a program can have a line like a header, but then no table follows it."""
    widths: list[int] = []
    with suppress(csv.Error, ValueError):
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            widths += [len(cells)] if any(cells) else []
    return 2 * widths.count(width) >= len(widths)


def read_delimited(path: Path, *, limits: Limits, progress: Progress = silent) -> RawGraph:
    data, sha256, problems = read_as_utf8(path, limits)
    beside = find_header_beside(path)
    header = beside or find_header(data[:_HEAD_BYTES].decode(errors="ignore"))
    if header is None:
        raise NoGraphError(f"{path}: no header row was found. {EXPECTED_HEADER}")
    raw = RawGraph(path, "csv", sha256, limits, problems=problems, table=header.table)
    lines = _Lines(raw, data.rstrip(b"\0\x1a"))
    for line in islice(lines, header.place):
        if _is_title(line):
            raw.warn(lines.number, "A line above the header was skipped.", line.strip()[:EXCERPT_CHARACTERS])
    if not beside:
        next(lines)
    names, rows = header.names, TableRows(raw, header.names)
    is_own = columns.OWN in names
    written = [name.strip() for name in header.names]
    width = max(place for place, name in enumerate(written, 1) if name)
    for cells, row in _read_rows(raw, lines, header, progress):
        if not "".join(cells).strip() or cells == [_END_OF_CODE_BLOCK]:
            continue
        if "".join(cells[len(names) :]).strip():
            advice = f"Put quotes around text that holds {header.separator!r}."
            raw.leave_out(row, f"This row has {len(cells)} cells, and the header {len(names)}. {advice}")
        elif cells[0].strip("\ufeff ") == written[0] and [cell.strip() for cell in cells[1:]] == written[1:]:
            raw.warn(row.line, "A repeat of the header was skipped.", row.excerpt)
        else:
            if len(cells) < width:
                message = "This row has fewer cells than the header. The last ones were taken to be empty."
                raw.warn(row.line, message, row.excerpt)
            rows.add(list(map(unescape_formula if is_own else str.strip, cells)), row)
    return raw


class _Lines:
    """Feeds the parser, and can go back to just after the first line of a row that it could not read."""

    def __init__(self, raw: RawGraph, data: bytes) -> None:
        self._raw, self._lines = raw, data.splitlines(keepends=True)
        self.total = len(self._lines)
        self.number = 0
        self._first = self._row_bytes = 0
        self._allowance = _MOST_REREADINGS * len(data) + _HEAD_BYTES

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if self.number == self.total:
            raise StopIteration
        line = self._lines[self.number]
        self.number += 1
        self._row_bytes += len(line)
        if self._row_bytes > self._raw.limits.record_bytes:
            raise self._raw.too_large(self._first + 1)
        return line.decode()

    def start_row(self) -> str:
        self._first, self._row_bytes = self.number, 0
        return self._lines[self.number][:EXCERPT_CHARACTERS].decode(errors="ignore")

    def of_row(self) -> list[str]:
        return [line.decode() for line in self._lines[self._first : self.number]]

    def go_back(self) -> str:
        self._allowance -= self._row_bytes
        if self._allowance < 0:
            raise InputError(
                f"{self._raw.path}, line {self._first + 1}: too many quotes are never closed to tell the "
                "rows apart. Save the table again from the program that made it."
            )
        self.number = self._first + 1
        return self._lines[self._first].decode()


def _read_rows(
    raw: RawGraph, lines: _Lines, header: Header, progress: Progress
) -> Iterator[tuple[list[str], Row]]:
    """The cells of each row, and its place, with the fields yet to be filled in."""
    csv.field_size_limit(_LONGEST_FIELD)  # the limit on a record applies instead
    parser = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    while lines.number < lines.total:
        if not lines.number % _PROGRESS_LINES:
            progress("Reading", lines.number, lines.total)
        row = Row({}, lines.number + 1, lines.start_row())
        try:
            cells = next(parser)
        except csv.Error:
            cells = _split_loosely(lines.go_back(), header.separator)
            if len(cells) != len(header.names) or any(cell.count('"') % 2 for cell in cells):
                raw.leave_out(row, "A quote in this row is never closed, or is not doubled.")
                continue
        if lines.number > row.line and _spans_several_rows(lines.of_row(), header):
            # A cell may well hold commas and line breaks, but hardly tabs laid out like the table's own.
            if header.separator == "\t":
                cells = _split_loosely(lines.go_back(), header.separator)
                outcome = "The quote was read as text, and the lines as rows."
            else:
                outcome = "They were read as one cell. If they are rows, double the quote and quote its cell."
            doubt = "A quote in this row is closed only in later lines, which look like rows."
            raw.warn(row.line, f"{doubt} {outcome}", row.excerpt)
        yield cells, row


def _spans_several_rows(lines: list[str], header: Header) -> bool:
    """Whether the lines of what parsed as one row would each do as a row. memstudio's own never do."""
    width = len(header.names)
    if width < 2 or columns.OWN in header.names:
        return False
    first, *later = (len(_split_loosely(line, header.separator)) == width for line in lines if line.strip())
    return first and 2 * sum(later) >= max(len(later), 1)


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except (csv.Error, ValueError):
        return []


def _split_loosely(line: str, separator: str) -> list[str]:
    """For a line typed by hand: spaces may follow a closing quote, and other quotes are part of the text."""
    mark = re.escape(separator)
    cell = re.compile(rf'{mark}(?: *+"([^"]*+)" *+(?={mark}|$)|([^{mark}]*+))')
    return [quoted or bare for quoted, bare in cell.findall(separator + line.rstrip("\r\n"))]


def escape_formula(text: str) -> str:
    """Keeps a spreadsheet from running the text as a formula, in a way that can be undone."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
