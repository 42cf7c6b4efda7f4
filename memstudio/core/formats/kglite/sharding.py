"""Splitting a payload into parts, and hashing the whole again without holding it."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from memstudio.core.formats.kglite.layout import ARRAYS, PART_CHARACTERS
from memstudio.core.model.canonical import canonical_bytes, canonical_json

Payload = dict[str, Any]

END_OF_PART: Any = object()

_FIRST_FILLING = PART_CHARACTERS * 3 // 4
_FULL = PART_CHARACTERS - len('{"signals":[]}')
_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]+")


class Part(NamedTuple):
    payload: Payload
    canonical: bytes


class Digests(NamedTuple):
    """The hashes of a payload's canonical form, and of that form with `\\u` escapes."""

    canonical: str
    escaped: str


def shard(arrays: Mapping[str, Iterable[Any]], repeated: Payload) -> Iterator[Part]:
    """Fills each part in turn, so that appending items leaves the earlier parts as they were.

    `END_OF_PART` among the items closes one early.
    """
    empty = len(canonical_json({**repeated, **{key: [] for key in arrays}}))
    frame = {key: canonical_bytes(value) for key, value in repeated.items()}
    items: dict[str, list[Any]] = {key: [] for key in arrays}
    texts: dict[str, list[bytes]] = {key: [] for key in arrays}
    size = empty

    def close_part() -> Part:
        members = frame | {key: b"[%b]" % b",".join(texts[key]) for key in arrays}
        text = b",".join(b"%b:%b" % (canonical_bytes(key), members[key]) for key in sorted(members))
        return Part({**repeated, **items}, b"{%b}" % text)

    for key, array in arrays.items():
        for item in array:
            text = b"" if item is END_OF_PART else canonical_bytes(item)
            length = len(text.decode())
            if size > empty and (not text or size + length + bool(texts[key]) > PART_CHARACTERS):
                yield close_part()
                items, texts, size = {name: [] for name in arrays}, {name: [] for name in arrays}, empty
            if text:
                size += length + bool(texts[key])
                items[key].append(item)
                texts[key].append(text)
    yield close_part()


def group_with_room(sizes: Mapping[int, int], growth: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The items of each part, such that one more step of `growth` changes two parts at most.

    `sizes` are the items' first ones, and leave a quarter of each part free. An item that outgrows
    its part moves to the last, since pushing its neighbours along would change every later part.
    """
    sizes = dict(sizes)
    groups: list[list[int]] = []
    filled: list[int] = []
    homes: dict[int, int] = {}

    def place(item: int) -> None:
        if not groups or filled[-1] + sizes[item] > _FIRST_FILLING:
            groups.append([])
            filled.append(0)
        groups[-1].append(item)
        filled[-1] += sizes[item]
        homes[item] = len(groups) - 1

    for item in sizes:
        place(item)
    for item, more in growth:
        home = homes[item]
        sizes[item] += more
        filled[home] += more
        if filled[home] > _FULL and len(groups[home]) > 1:
            groups[home].remove(item)
            filled[home] -= sizes[item]
            place(item)
    return groups


class RunningHash:
    """Hashes the whole as its parts go by in order, if they differ in one array only, as most do."""

    def __init__(self, chunk_type: str) -> None:
        self._key = next(iter(ARRAYS[chunk_type]), "")
        self._hash = hashlib.sha256()
        self._frame: bytes | None = None
        self._opening = 0
        self._parts = 0
        self._has_items = False
        self._lost = False

    def add(self, number: int, part: Part) -> None:
        self._parts += 1
        self._lost |= number != self._parts or not isinstance(part.payload.get(self._key), list)
        if self._lost:
            return
        frame = canonical_bytes({**part.payload, self._key: []})
        if self._frame is None:
            up_to_array = {key: value for key, value in part.payload.items() if key < self._key}
            self._opening = len(canonical_bytes({**up_to_array, self._key: []})) - len("]}")
            self._frame = frame
            self._hash.update(frame[: self._opening])
        self._lost = frame != self._frame
        if items := part.canonical[self._opening : self._opening - len(frame)]:
            self._hash.update(b"," + items if self._has_items else items)
            self._has_items = True

    def result(self) -> str | None:
        """None if the parts were not of that kind: then `reassemble` them."""
        if self._lost or self._frame is None:
            return None
        whole = self._hash.copy()
        whole.update(self._frame[self._opening :])
        return whole.hexdigest()


class UnequalPartsError(ValueError):
    """Parts give different values for the key that is the message, and it is no array."""


def reassemble(chunk_type: str, read_parts: Callable[[], Iterable[Payload]]) -> Iterator[str]:
    """The whole's canonical text, in pieces. It reads the parts once, and again for each split array."""
    first: dict[str, str] = {}
    split = set()
    for payload in read_parts():
        for key, value in payload.items():
            if key in ARRAYS[chunk_type] and isinstance(value, list):
                first.setdefault(key, "[]")
                split.add(key)
            elif first.setdefault(key, text := canonical_json(value)) != text:
                if not (isinstance(value, list) and first[key].startswith("[")):
                    raise UnequalPartsError(key)
                split.add(key)
    yield "{"
    for position, key in enumerate(sorted(first)):
        yield f"{',' if position else ''}{canonical_json(key)}:"
        if key in split:
            yield from _join_arrays(payload.get(key) for payload in read_parts())
        else:
            yield first[key]
    yield "}"


def _join_arrays(arrays: Iterable[Any]) -> Iterator[str]:
    yield "["
    for position, array in enumerate(filter(None, arrays)):
        yield ("," if position else "") + canonical_json(array)[1:-1]
    yield "]"


def hash_text(pieces: Iterable[str]) -> Digests:
    canonical, escaped = hashlib.sha256(), hashlib.sha256()
    for piece in pieces:
        canonical.update(piece.encode())
        escaped.update(_BEYOND_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], piece).encode())
    return Digests(canonical.hexdigest(), escaped.hexdigest())
