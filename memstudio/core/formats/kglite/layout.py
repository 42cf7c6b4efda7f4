"""The chunk types of a dataset, and the names of its chunks and files."""

import re
from pathlib import PureWindowsPath
from typing import Literal, get_args

from memstudio.core.model.errors import InputError

ChunkType = Literal["index", "meta", "axes_dimensions", "subfactors", "signals", "edges", "retrieval_policy"]
CHUNK_TYPES: tuple[str, ...] = get_args(ChunkType)

ARRAYS: dict[str, tuple[str, ...]] = {
    "index": ("chunks",),
    "meta": (),
    "axes_dimensions": ("axes", "dimensions"),
    "subfactors": ("subfactors",),
    "signals": ("signals",),
    "edges": ("edges",),
    "retrieval_policy": (),
}
"""The arrays of items in each chunk's payload."""
CHUNK_OF_ARRAY = {array: chunk for chunk, arrays in ARRAYS.items() if chunk != "index" for array in arrays}
"""The arrays that hold records, which the index counts."""

CHUNKS_FOLDER = "chunks"
INDEX_SUFFIX = ".index.json"
PART_CHARACTERS = 12_000
LONGEST_NAME = 120

_LONGEST_NAME_BYTES = 200  # leaves room for the suffix in a file name of 255
_FORBIDDEN = re.compile(r'\.\.|[/\\@:<>"|?*]')
_PLAIN_PATH = re.compile(r"[\w-]++(?:[./][\w-]++)*+")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def chunk_id(set_id: str, set_version: str, chunk_type: str) -> str:
    return f"{set_id}@{set_version}:{chunk_type}"


def file_name(set_id: str, chunk_type: str, part: int, total_parts: int) -> str:
    if chunk_type == "index":
        return set_id + INDEX_SUFFIX
    number = f".p{part:04}" if total_parts > 1 else ""
    return f"{CHUNKS_FOLDER}/{chunk_type}{number}.json"


def leads_out(path: str) -> bool:
    if _PLAIN_PATH.fullmatch(path):
        return False
    spelled = PureWindowsPath(path)  # which understands the separators and roots of every system
    return bool(spelled.anchor) or ".." in spelled.parts


def check_name(what: str, name: str) -> None:
    """Refuses a set id or version that could not be part of a chunk id and, anywhere, of a file name."""
    if flaw := _find_flaw(name):
        raise InputError(
            f"The {what} {name[:LONGEST_NAME]!r} cannot be used: {flaw}. "
            "Choose one made of letters, digits, dots and hyphens."
        )


def _find_flaw(name: str) -> str | None:
    if not name:
        return "it is empty"
    if not name.isprintable():
        return "it holds a character that cannot be printed"
    if len(name) > LONGEST_NAME or len(name.encode()) > _LONGEST_NAME_BYTES:
        return f"it is longer than {LONGEST_NAME} characters or {_LONGEST_NAME_BYTES} bytes"
    if forbidden := _FORBIDDEN.search(name):
        return f"it holds '{forbidden[0]}'"
    if name != name.strip(". "):
        return "it starts or ends with a dot or a space"
    if _WINDOWS_DEVICE.fullmatch(name):
        return "Windows keeps that name for a device"
    return None
