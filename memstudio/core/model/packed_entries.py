"""Entries held as Arrow columns, in a fifth of the memory that objects take.

The functions at the end take a plain list as well, so a writer need not know which it has.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any, cast

import pyarrow as pa

from memstudio.core.model.bodies import EMPTY, decode_body, source_of
from memstudio.core.model.graph import Entry

_BATCH = 1000
_NO_ORIGIN = -1
"""In the column `origin`, for a body to which no source is to be added."""


class PackedEntries:
    """Stands in for a list that does not change. Each read makes new entries, and one by one it is slow."""

    def __init__(self, columns: Mapping[str, pa.Array], origins: Mapping[int, dict[str, Any]]) -> None:
        """The columns are the fields of `Entry`, with `body` as it is stored, and `origin`."""
        self._columns = pa.record_batch(dict(columns))
        self._origins = origins

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, place: int) -> Entry:
        return next(self.at([range(len(self))[place]]))

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(map(self._unpack, self._batches()))

    def at(self, places: Iterable[int]) -> Iterator[Entry]:
        left = iter(places)
        batches = iter(lambda: list(islice(left, _BATCH)), [])
        taken = (self._columns.take(pa.array(batch, pa.int64())) for batch in batches)
        return chain.from_iterable(map(self._unpack, taken))

    def fields(self, *names: str) -> Iterator[tuple[Any, ...]]:
        return chain.from_iterable(
            zip(*(self._values(batch, name) for name in names), strict=True) for batch in self._batches()
        )

    def changed_by(self, change: Callable[[Entry], Entry]) -> "PackedEntries":
        """The copy shares each column in which nothing changes."""
        columns = dict(zip(self._columns.column_names, self._columns.columns, strict=True))
        batches, changed = [], set[str]()
        for batch in self._batches():
            old = list(self._unpack(batch))
            both = zip(
                Entry._fields, zip(*old, strict=True), zip(*map(change, old), strict=True), strict=True
            )
            new = {name: after for name, before, after in both if after != before}
            if "body" in new:
                new |= {"body": tuple(map(json.dumps, new["body"])), "origin": (_NO_ORIGIN,) * len(old)}
            changed.update(new)
            batches.append((batch, {name: pa.array(new[name], columns[name].type) for name in new}))
        for name in changed:
            columns[name] = pa.concat_arrays([own.get(name, batch[name]) for batch, own in batches])
        return PackedEntries(columns, self._origins)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        return (self._columns.slice(start, _BATCH) for start in range(0, len(self), _BATCH))

    def _unpack(self, batch: pa.RecordBatch) -> Iterator[Entry]:
        rows = zip(*(self._values(batch, name) for name in Entry._fields), strict=True)
        return map(tuple.__new__, repeat(Entry), rows)

    def _values(self, batch: pa.RecordBatch, name: str) -> Iterable[Any]:
        values: list[Any] = batch[name].to_pylist()
        if name == "body":
            return map(self._body, values, batch["origin"].to_pylist(), batch["line"].to_pylist())
        return values

    def _body(self, stored: str, origin: int, line: int | None) -> dict[str, Any]:
        if stored == EMPTY and line is not None and (file := self._origins.get(origin)):
            return {"source": {**file, "line": line}}  # as below, for most imported claims
        body = decode_body(stored)
        if origin != _NO_ORIGIN:
            body["source"] = source_of(body, self._origins.get(origin), line)
        return body


def entries_at(entries: list[Entry] | PackedEntries, places: Iterable[int]) -> Iterator[Entry]:
    return entries.at(places) if isinstance(entries, PackedEntries) else map(entries.__getitem__, places)


def fields_of(entries: list[Entry] | PackedEntries, *names: str) -> Iterator[tuple[Any, ...]]:
    """Far quicker than whole entries."""
    if isinstance(entries, PackedEntries):
        return entries.fields(*names)
    return zip(*(map(attrgetter(name), entries) for name in names), strict=True)


def texts_of(entries: list[Entry] | PackedEntries) -> list[str]:
    return [text for (text,) in fields_of(entries, "text")]


def changed_by(entries: list[Entry] | PackedEntries, change: Callable[[Entry], Entry]) -> list[Entry]:
    if isinstance(entries, PackedEntries):
        return cast(list[Entry], entries.changed_by(change))
    return list(map(change, entries))
