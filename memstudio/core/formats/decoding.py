"""A text file as UTF-8 bytes, whatever it was saved as."""

import codecs
import hashlib
import json
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Limits, Problem
from memstudio.core.model.texts import printable

_SNIFFED_BYTES = 4096
_HEAD_BYTES = 1024 * 1024
_SAMPLED_BYTES = 64 * 1024
_CONTROL_BYTES = bytes([*range(9), *range(14, 26), *range(27, 32)])
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]+")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_STRAY_AS_WESTERN = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


class NoGraphError(InputError):
    """A file holds something else. Among the files of a folder, that is only worth a note."""


class Decoded(NamedTuple):
    data: bytes
    """Valid UTF-8 without a byte order mark. Lines end in LF or CRLF."""
    sha256: str
    """Of the file as it is on disk."""
    problems: list[Problem]


def read_as_utf8(path: Path, limits: Limits) -> Decoded:
    """Every guess and every replaced byte is among the problems."""
    with _open_file(path, limits) as file:
        raw = file.read()
    encoding = json.detect_encoding(raw)
    if encoding.startswith("utf-8"):
        data, remark = raw.removeprefix(codecs.BOM_UTF8), None
    else:
        data, remark = _from_wide(raw, encoding)
    _refuse_binary(path, data)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError as error:
            data, remark = _from_legacy(data, error.start)
    problems = [Problem(*remark, file=printable(path.name))] if remark else []
    return Decoded(data, hashlib.sha256(raw).hexdigest(), problems)


def read_head(path: Path) -> bytes:
    """Enough of a file, of whatever size, to tell its format."""
    with _open_file(path, None) as file:
        return file.read(_HEAD_BYTES)


def decode_roughly(head: bytes) -> str:
    """Right in its ASCII, which is all that tells formats apart."""
    return head.decode(json.detect_encoding(head), "replace")


def hash_file(path: Path, limits: Limits) -> str:
    digest = hashlib.sha256()
    with _open_file(path, limits) as file:
        while block := file.read(_HEAD_BYTES):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def _open_file(path: Path, limits: Limits | None) -> Iterator[BinaryIO]:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is a pipe or a device. Save its content to a file and name that.")
        if limits and status.st_size > limits.file_bytes:
            raise InputError(
                f"{path} has {status.st_size:,} bytes, over the limit of {limits.file_bytes:,}. "
                "Split it, or raise the setting limits.file_bytes."
            )
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {cause}. Check the path and its permissions.") from None


def _refuse_binary(path: Path, data: bytes) -> None:
    # A crash can pad a text file with zeros, so those at the end prove nothing.
    head = data[:_SNIFFED_BYTES]
    head = head.rstrip(b"\0") or head
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    if controls * 50 > len(head) and not head.lstrip().startswith((b'{"', b"[{")):
        raise NoGraphError(
            f"{path}, line 1: this is binary data, not text. If it is an archive, unpack it; "
            "if it is a spreadsheet, save it as CSV."
        )


def _from_wide(raw: bytes, encoding: str) -> tuple[bytes, tuple[int, str] | None]:
    try:
        return raw.decode(encoding).encode(), None
    except UnicodeDecodeError as error:
        line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
        message = f"Bytes that are not valid {encoding.upper()} were replaced with U+FFFD, from here on."
        return raw.decode(encoding, "replace").encode(), (line, message)


def _from_legacy(data: bytes, first_fault: int) -> tuple[bytes, tuple[int, str]]:
    line = data.count(b"\n", 0, first_fault) + 1
    advice = "If letters look wrong, save the file as UTF-8 and import it again."
    text = data.decode(errors="surrogateescape")
    stray = len(_STRAY_BYTE.findall(text))
    sound = len(text) - len(text.encode("ascii", "ignore")) - stray
    # Legacy text forms valid UTF-8 only by rare accident, so this is UTF-8 with some damage.
    if sound >= stray:
        message = f"Bytes that are not UTF-8 were read as Windows-1252, from here on. {advice}"
        return text.translate(_STRAY_AS_WESTERN).encode(), (line, message)
    encoding = _guess_encoding(data[data.rfind(b"\n", 0, first_fault) + 1 :][:_SAMPLED_BYTES])
    message = f"The file is not UTF-8. It was read as {encoding}, which is a guess. {advice}"
    return data.decode(encoding, "replace").encode(errors="replace"), (line, message)


def _guess_encoding(sample: bytes) -> str:
    # Detectors misjudge a few accents in ASCII; other scripts come in long runs.
    runs = _NON_ASCII_RUN.findall(sample)
    if sum(map(len, runs)) < 1.5 * len(runs):
        return "cp1252"
    from charset_normalizer import from_bytes  # slow to import, and seldom needed

    best = from_bytes(sample.rpartition(b"\n")[0] or sample, cp_exclusion=["utf_16_le", "utf_16_be"]).best()
    return best.encoding if best else "cp1252"
