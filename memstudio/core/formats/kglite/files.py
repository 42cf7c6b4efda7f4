"""Finding the files that hold envelopes, by their content, and parsing them."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, NoReturn

import orjson

from memstudio.core.encoding import detect_encoding
from memstudio.core.formats.kglite.layout import CHUNKS_FOLDER, INDEX_SUFFIX
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Limits
from memstudio.core.model.strings import printable

_MARKERS = ("set_id", "set_version", "chunk_type", "chunk_id", "content_sha256", "total_parts", "payload")
_MARKER_KEY = re.compile(rf'"({"|".join(_MARKERS)})"\s*:')
_ENOUGH_MARKERS = 3
_SAMPLE_BYTES = 64 * 1024
_BLANKS_AND_BYTE_ORDER_MARKS = b" \t\r\n\x00\xef\xbb\xbf\xfe\xff"
_BYTE_ORDER_MARKS = b"\x00\xef\xbb\xbf\xfe\xff"
_OBJECT = re.compile(r'\{(?=\s*+")')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_ONE_KIND_OF_BRACKET = bytes.maketrans(b"{}", b"[]")
_STRING = re.compile(rb'"[^"]*"')
_WRAPPINGS = (
    (re.compile(r"\s*+(?:```|~~~)"), "a Markdown code fence"),
    (re.compile(r"\s*+(?://|/\*|#|<!--)"), "a comment"),
)
_DIGITS = re.compile(r"(\d+)")


class Location(NamedTuple):
    path: str
    folders: tuple[str, ...]
    """From the folder that was searched down to the file."""
    name: str

    @property
    def file(self) -> str:
        return printable("/".join((*self.folders, self.name)))

    @property
    def home(self) -> tuple[str, ...]:
        """The folder in which the index of its dataset is expected."""
        return self.folders[:-1] if self.folders[-1:] == (CHUNKS_FOLDER,) else self.folders

    @property
    def is_named_like_envelope(self) -> bool:
        """Content decides what is read; the name only, whether an unreadable file is worth a report."""
        return self.name.endswith(INDEX_SUFFIX if self.home == self.folders else ".json")


class UnreadableError(Exception):
    """A file that is, or should be, an envelope cannot be parsed."""

    def __init__(self, code: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.line = line


@dataclass
class Listing:
    files: list[Location] = field(default_factory=list)
    links_out: list[Location] = field(default_factory=list)
    closed: list[tuple[Location, OSError]] = field(default_factory=list)


def list_files(root: Path, depth: int | None = None) -> Listing:
    """A folder's files before its subfolders', indexes first and parts in order. No link is followed."""
    listing = Listing()
    pending = [Location(str(root), (), "")]
    while pending:
        folder = pending.pop()
        folders = (*folder.folders, folder.name) if folder.name else ()
        try:
            with os.scandir(folder.path) as found:
                entries = sorted((entry for entry in found if entry.name[0] != "."), key=_reading_order)
        except OSError as error:
            listing.closed.append((folder, error))
            continue
        below: list[Location] = []
        for entry in entries:
            location = Location(entry.path, folders, entry.name)
            if entry.is_symlink():
                if not Path(os.path.realpath(entry.path)).is_relative_to(root.resolve()):
                    listing.links_out.append(location)
            elif entry.is_file():
                listing.files.append(location)
            elif entry.is_dir() and (depth is None or len(folders) < depth):
                # A Windows junction leads elsewhere without being a symbolic link.
                inside = Path(entry.path).resolve() == Path(folder.path).resolve() / entry.name
                (below if inside else listing.links_out).append(location)
        pending.extend(reversed(below))
    return listing


def _reading_order(entry: os.DirEntry[str]) -> tuple[bool, str, str]:
    return "index" not in entry.name, _DIGITS.sub(lambda run: run[0].zfill(12), entry.name), entry.name


def holds_envelope(path: str) -> bool:
    """Judges by the two ends of the file, where an envelope's own keys are."""
    with open(path, "rb") as file:  # noqa: PTH123
        sample = file.read(_SAMPLE_BYTES)
        return _opens_object(sample) and _starts_envelope(_with_end(sample, file))


def describe_wrapping(path: Path) -> str | None:
    """What is wrong, if the file holds an envelope but has something else before it."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
        text = _with_end(sample, file)
    if _opens_object(sample) or not (start := _OBJECT.search(text)):
        return None
    before = text[: start.start()]
    if not _starts_envelope(text[start.start() :]):
        return None
    line = before.count("\n") + 1
    if before.strip() == "[":
        return "The envelope is inside a JSON list. Save each envelope as a file of its own."
    what = _name_wrapping(before.rstrip().rpartition("\n")[2]) or "other text"
    return f"The envelope on line {line} comes after {what}, which is not JSON. Leave only the JSON object."


def _with_end(start: bytes, file: BinaryIO) -> str:
    file.seek(max(len(start), os.fstat(file.fileno()).st_size - _SAMPLE_BYTES))
    sample = start.lstrip(_BYTE_ORDER_MARKS) + file.read(_SAMPLE_BYTES)
    return sample.replace(b"\x00", b"").decode("latin-1")


def _starts_envelope(text: str) -> bool:
    try:
        first, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return len(set(_MARKER_KEY.findall(text))) >= _ENOUGH_MARKERS
    return is_envelope(first)


def _name_wrapping(text: str) -> str | None:
    return next((name for pattern, name in _WRAPPINGS if pattern.match(text)), None)


def is_envelope(document: Any) -> bool:
    return isinstance(document, dict) and sum(key in document for key in _MARKERS) >= _ENOUGH_MARKERS


def _opens_object(start: bytes) -> bool:
    return start.lstrip(_BLANKS_AND_BYTE_ORDER_MARKS).startswith(b"{")


def read_json_bytes(location: Location, limits: Limits) -> tuple[bytes, str] | None:
    """The file as UTF-8, and the encoding that it had. None if it plainly holds something else."""
    setting = "record_bytes" if limits.record_bytes <= limits.file_bytes else "file_bytes"
    limit = min(limits.record_bytes, limits.file_bytes)
    with open(location.path, "rb") as file:  # noqa: PTH123 (a Path for each file costs a tenth of the job)
        size = os.fstat(file.fileno()).st_size
        data = file.read(_SAMPLE_BYTES)
        if not _opens_object(data) and not location.is_named_like_envelope:
            return None
        if size > limit:
            raise UnreadableError(
                "limit",
                f"The file has {size:,} bytes, and the limit for an envelope is {limit:,}. "
                f"Split the chunk into parts, or raise the setting limits.{setting}.",
            )
        if size > len(data):
            data += file.read(size - len(data))
    if (encoding := _unicode_encoding(data)) != "utf-8":
        data = data.decode(encoding).encode()
    if _nests_deeper(data, limits.json_depth):
        raise UnreadableError(
            "limit",
            f"The JSON nests more than {limits.json_depth} levels deep. "
            "Flatten it, or raise the setting limits.json_depth.",
        )
    return data, encoding


def read_text(folder: Path, file: str, limits: Limits) -> str:
    """Bytes that cannot be decoded are replaced, since a broken file is the one that most needs a look."""
    shown, limit = printable(file), min(limits.record_bytes, limits.file_bytes)
    try:
        path = (folder / file).resolve()
        if not path.is_relative_to(folder):
            raise InputError(f"{shown} leads out of the dataset's folder, so it was not read.")
        if not path.is_file():
            raise InputError(f"{shown} is not a file in {printable(str(folder))}. Name one from the tree.")
        if (size := path.stat().st_size) > limit:
            raise InputError(f"{shown} has {size:,} bytes, over the {limit:,} that an envelope may have.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{shown} cannot be read: {error.strerror}.") from error
    return data.decode(_unicode_encoding(data), errors="replace")


def _unicode_encoding(data: bytes) -> str:
    """The standard allows no code page, so anything that is not Unicode counts as broken UTF-8."""
    if data[:1] == b"{" and data[1:2] != b"\0":  # so it has no byte order mark, and is not UTF-16 or UTF-32
        return "utf-8"
    encoding = detect_encoding(data)
    return encoding if encoding and encoding.startswith("utf") else "utf-8"


def _nests_deeper(data: bytes, limit: int) -> bool:
    """Peels the innermost brackets off, level by level, which is far quicker than walking the values."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = _STRING.sub(b"", data.translate(_ONE_KIND_OF_BRACKET, _NOT_STRUCTURE).replace(b'""', b""))
    for _ in range(limit):
        if b"[]" not in brackets:
            break
        brackets = brackets.replace(b"[]", b"")
    return b"[]" in brackets


def parse_quickly(data: bytes) -> Any:
    """Rounds integers of more than 64 bits, and overlooks repeated keys."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return parse_exactly(data)[0]


def parse_exactly(data: bytes) -> tuple[Any, list[str]]:
    """The value, and the keys that an object in it gives twice."""
    repeated: list[str] = []

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs):
            repeated.extend(_repeated_keys(pairs))
        return built

    try:
        value = json.loads(data.decode(), object_pairs_hook=build_object, parse_constant=_refuse)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except json.JSONDecodeError as error:
        cause = (
            error.msg.removesuffix(" at").removesuffix(" starting") if data.strip() else "The file is empty"
        )
        if wrapping := _name_wrapping(error.doc[error.pos :]):
            cause = f"This is {wrapping}, which is not JSON. Remove it"
        message = f"The JSON breaks at line {error.lineno}, column {error.colno}. {cause}."
        raise UnreadableError("invalid_json", message, error.lineno) from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"Line {line} is not valid UTF-8. Save the file as UTF-8."
        raise UnreadableError("invalid_text", message, line) from error
    except UnicodeEncodeError as error:
        half = f"\\u{ord(error.object[error.start]):04x}"
        message = f"A text holds {half}, half of a character, which has no UTF-8 form to hash. Remove it."
        raise UnreadableError("invalid_text", message) from error
    except RecursionError as error:
        raise UnreadableError("limit", "The JSON nests too deep to be read.") from error
    except ValueError as error:
        raise UnreadableError("invalid_json", "A number in the file is too large to be read.") from error
    return value, repeated


def _repeated_keys(pairs: list[tuple[str, Any]]) -> Iterator[str]:
    return (key for key, count in Counter(key for key, _ in pairs).items() if count > 1)


def _refuse(constant: str) -> NoReturn:
    raise UnreadableError(
        "invalid_json", f"The file holds {constant}, which JSON lacks. Use a number or null."
    )
