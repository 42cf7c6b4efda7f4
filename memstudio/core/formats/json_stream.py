"""The records in JSON text, however they are laid out: lines, glued, indented, an array or a document.

A damaged record is reported and reading resumes at the next. No byte is scanned more often than
there are levels of nesting, so the time is linear in the input.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from memstudio.core.formats.lenient_json import STRING, LenientParser
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Limits, Problem
from memstudio.core.model.progress import Progress
from memstudio.core.model.strings import printable

_PROGRESS_BYTES = 512 * 1024
EXCERPT_BYTES = 240
_LONGEST_SECTION_KEY = 80

# Joining files leaves byte order marks between records, and crashes leave zeros.
_SEPARATORS = re.compile(
    rb"(?:[\s,\x00\x1a\x1e]++|\xef\xbb\xbf|\xc2[\xa0\x85]|\xe2\x80[\xa8\xa9\x8b]|(?!))*+"
)
_COMMENT = re.compile(rb"(?://|#|```)[^\n]*")
_CONFLICT_MARKER = re.compile(rb"^(?:[<>|]{7}(?: [^\n]*)?|={7})\r?$", re.MULTILINE)
# It stops at a stray backslash, which could hide each record inside a string of the one before.
_UP_TO_BRACKET = re.compile(rb'(?:[^"\\\[\]{}]++|%s|(?!))*+' % STRING)
_BARE_VALUE = rb"-?\d[\d.eE+-]*+|true|false|null|NaN|-?Infinity"
_SCALAR = re.compile(rb"(?:%s|%s)(?=\s*+(?:[,\]}]|\Z)|[ \t\r]*+\n)" % (STRING, _BARE_VALUE))
_KEY = re.compile(rb"(%s)\s*+:\s*+" % STRING)
_LAST_KEY = re.compile(rb'"([\w -]++)"\s*+:\s*+\Z')
_INDENT = re.compile(rb"[ \t]{0,200}")
_OBJECT_LINE = rb"\n(?P<indent>[ \t]*+)(?:[,}][ \t,]*+)?(?=\{)"
_OPENERS = b"[{"
_CLOSERS = b"]}"


class Found(NamedTuple):
    value: Any
    line: int
    text: str
    """The start of the value as the file spells it."""
    section: str = ""
    """The document's member that lists it, such as "entities"."""
    key: str | None = None
    """Its key, in a section that is a map. Outside any section, it is a member of the document itself."""


class Dialect(Protocol):
    """What the stream needs to know of a format."""

    record_start: bytes
    """A pattern that marks a record's start even in the middle of a damaged line."""
    take_plain_line: Callable[[bytes, int], bool]
    """The fast path. Given a line and its number, it consumes a flawless record and declines the rest."""

    def is_section(self, key: str) -> bool:
        """Whether a document lists records under `key`."""

    def is_record(self, members: dict[str, Any], section: str) -> bool:
        """Whether an object that begins with `members` is a record, although it goes on to `section`."""


class _DamageError(Exception):
    """The value at the current position cannot be read. `end` is where it stops, if that is known."""

    def __init__(self, cause: str, end: int | None = None) -> None:
        super().__init__(cause)
        self.end = end


class JsonStream:
    """Iterate once. Whatever cannot be read is appended to `problems`."""

    def __init__(
        self,
        path: Path,
        data: bytes,
        dialect: Dialect,
        *,
        limits: Limits,
        problems: list[Problem],
        progress: Progress,
    ) -> None:
        self._path, self._file = path, printable(path.name)
        self._dialect = dialect
        self._limits = limits
        self._problems = problems
        self._progress = progress
        self._parser = LenientParser()
        self._next_record = re.compile(rb"%s|(?=%s)" % (_OBJECT_LINE, dialect.record_start))
        self._position = self._line_start = self._reported = 0
        self._line = 1
        self._end_reported = False
        self.documents = 0
        """How many have begun so far."""
        self._data = self._without_conflict_markers(data)

    def __iter__(self) -> Iterator[Found]:
        self._progress("Reading", 0, len(self._data))
        while first := self._peek():
            if self._position == self._line_start and self._take_plain_lines():
                continue
            if first in _CLOSERS:
                self._advance(self._position + 1)
            elif first == b"[":
                yield from self._read_array("")
            else:
                yield from self._read_value(may_be_document=True)
        self._progress("Reading", len(self._data), len(self._data))

    def _take_plain_lines(self) -> bool:
        data, take, longest = self._data, self._dialect.take_plain_line, self._limits.record_bytes
        start, line = self._position, self._line
        pause = start + _PROGRESS_BYTES
        while start < pause:
            end = data.find(b"\n", start)
            if end < 0 or end - start > longest or not take(data[start:end], line):
                break
            start = end + 1
            line += 1
        taken = line > self._line
        self._position = self._line_start = start
        self._line = line
        return taken

    def _read_array(self, section: str) -> Iterator[Found]:
        self._advance(self._position + 1)
        while self._continues():
            yield from self._read_value(section, may_be_document=not section)

    def _read_members(self, section: str = "") -> Iterator[Found]:
        """The members of a document, or of one of its sections that is a map."""
        self._advance(self._position + 1)
        while self._continues():
            member = _KEY.match(self._data, self._position)
            if member is None:
                yield from self._read_value(section)
                continue
            try:
                key = self._parser.parse(member[1])
            except json.JSONDecodeError:
                key = member[1][1:-1].decode()
            self._advance(member.end())
            opener = self._data[self._position : self._position + 1]
            may_list = section in ("", "elements")  # Cytoscape keeps its nodes and edges one level down
            if may_list and opener in (b"[", b"{") and self._dialect.is_section(key):
                yield from self._read_array(key) if opener == b"[" else self._read_members(key)
            elif opener:
                yield from self._read_value(section, key)

    def _continues(self) -> bool:
        """Whether the open array or object has more in it. Steps over its closing bracket."""
        first = self._peek()
        if not first:
            if not self._end_reported:
                self._end_reported = True
                self._report("The file ends before its closing bracket. It may have been cut short.", "error")
            return False
        if first in _CLOSERS:
            self._advance(self._position + 1)
            return False
        return True

    def _read_value(
        self, section: str = "", key: str | None = None, *, may_be_document: bool = False
    ) -> Iterator[Found]:
        try:
            end = self._find_end(may_be_document)
            if end is None:
                self.documents += 1
                yield from self._read_members()
                return
            value = self._parse(end)
        except _DamageError as damage:
            self._skip(damage)
            return
        for message in dict.fromkeys(self._parser.mended):
            self._report(message, "warning", end)
        for message in self._parser.lost:
            self._report(message, "error", end)
        yield Found(value, self._line, self._excerpt(end), section, key)
        self._advance(end)

    def _check_size(self, end: int) -> None:
        if end - self._position > self._limits.record_bytes:
            raise self._over_limit(f"is over {self._limits.record_bytes:,} bytes", "record_bytes", end)

    def _parse(self, end: int) -> Any:
        self._check_size(end)
        try:
            return self._parser.parse(self._data[self._position : end])
        except json.JSONDecodeError as error:
            place = (
                f"line {self._line + error.lineno - 1}" if error.lineno > 1 else f"character {error.colno}"
            )
            cause = error.msg.removesuffix(" at")
            raise _DamageError(f"This is not valid JSON ({cause} at {place}).", end) from None
        except RecursionError:
            raise _DamageError("This is nested too deeply to be read.", end) from None

    def _find_end(self, may_be_document: bool) -> int | None:
        """Where the value at the position ends, going by its brackets; None if it is a document."""
        data, position = self._data, self._position
        if data[position] not in _OPENERS:
            if scalar := _SCALAR.match(data, position):
                return scalar.end()
            raise _DamageError("This is not JSON.")
        opened = bytearray(data[position : position + 1])
        may_be_document = may_be_document and opened == b"{"
        position += 1
        while opened:
            self._check_size(position)
            previous, position = position, _end_of(_UP_TO_BRACKET, data, position)
            bracket = data[position : position + 1]
            if bracket in (b"", b'"', b"\\"):
                raise _DamageError("This record is cut short, or a quote or bracket is missing.")
            if bracket in _CLOSERS:
                opened.pop()
            else:
                lead = data[previous - 1 : position].rstrip()[-1:]
                if lead not in (b":" if opened.endswith(b"{") else b"[,"):
                    raise _DamageError("This record is cut short, or a comma or bracket is missing.")
                if may_be_document and len(opened) == 1 and (section := self._section_at(previous, position)):
                    if not self._is_record_before(*section):
                        return None
                    may_be_document = False
                opened += bracket
                if len(opened) > self._limits.json_depth:
                    cause = f"is nested more than {self._limits.json_depth} levels deep"
                    raise self._over_limit(cause, "json_depth", position + 1)
            position += 1
        return position

    def _section_at(self, earliest: int, bracket: int) -> tuple[str, int] | None:
        """The key of the member that `bracket` opens, and its position, if it names a section."""
        key = _LAST_KEY.search(self._data, max(earliest, bracket - _LONGEST_SECTION_KEY), bracket)
        return (key[1].decode(), key.start()) if key and self._dialect.is_section(key[1].decode()) else None

    def _is_record_before(self, section: str, end: int) -> bool:
        try:
            members = self._parser.parse(self._data[self._position : end] + b"}")
        except (json.JSONDecodeError, RecursionError):
            return False
        return self._dialect.is_record(members, section)

    def _over_limit(self, cause: str, setting: str, end: int) -> Exception:
        # Records that were cut short swallow those after them, and then only look deep or long.
        if self._find_next_record(end, lines_only=True) < end:
            return _DamageError("This record is cut short, or a bracket is missing.")
        return InputError(
            f"{self._path}, line {self._line}: this record {cause}. "
            f"Mend it, or raise the setting limits.{setting}."
        )

    def _skip(self, damage: _DamageError) -> None:
        end = self._find_next_record(damage.end or len(self._data))
        last_line = self._line + self._data[self._position : end].rstrip().count(b"\n")
        extent = "It was" if last_line == self._line else f"Lines {self._line} to {last_line} were"
        self._report(f"{damage} {extent} left out.", "error", end)
        self._end_reported = end == len(self._data)
        self._advance(end)

    def _find_next_record(self, limit: int, *, lines_only: bool = False) -> int:
        """The start of the next object that is not a part of the value at the position, else `limit`."""
        has_parts = self._data[self._position] in _OPENERS
        indent = _end_of(_INDENT, self._data, self._line_start) - self._line_start
        for start in self._next_record.finditer(self._data, self._position + 1, limit):
            if start["indent"] is None:
                if not lines_only:
                    return start.end()
            elif not has_parts or len(start["indent"]) <= indent:
                return start.end()
        return limit

    def _peek(self) -> bytes:
        """Moves to the next byte that means something, and returns it; empty at the end."""
        while True:
            self._advance(_end_of(_SEPARATORS, self._data, self._position))
            if self._position - self._reported >= _PROGRESS_BYTES:
                self._reported = self._position
                self._progress("Reading", self._position, len(self._data))
            comment = _COMMENT.match(self._data, self._position)
            if comment is None:
                return self._data[self._position : self._position + 1]
            self._report("A comment was skipped.", "warning", comment.end())
            self._advance(comment.end())

    def _advance(self, position: int) -> None:
        if lines := self._data.count(b"\n", self._position, position):
            self._line += lines
            self._line_start = self._data.rfind(b"\n", self._position, position) + 1
        self._position = position

    def _without_conflict_markers(self, data: bytes) -> bytes:
        if b"<<<<<<<" not in data and b">>>>>>>" not in data:
            return data
        message = "A merge conflict was never resolved. All of its sides were read."
        line, counted, last = 1, 0, b">"
        for marker in _CONFLICT_MARKER.finditer(data):
            line += data.count(b"\n", counted, marker.start())
            counted = marker.start()
            if last == b">":
                text = marker[0][:EXCERPT_BYTES].decode(errors="ignore").strip()
                self._problems.append(Problem(line, message, self._file, text=text))
            last = marker[0][:1]
        return _CONFLICT_MARKER.sub(b"", data)

    def _excerpt(self, end: int) -> str:
        text = self._data[self._position : min(end, self._position + EXCERPT_BYTES)]
        return text.decode(errors="ignore").strip()

    def _report(self, message: str, severity: Literal["error", "warning"], end: int = 0) -> None:
        self._problems.append(Problem(self._line, message, self._file, severity, self._excerpt(end)))


def _end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start
