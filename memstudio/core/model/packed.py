"""Entries kept as bytes, for a graph so large that its objects would not fit in memory."""

import marshal
from collections.abc import Iterable, Iterator

from memstudio.core.model.graph import Entry


class PackedEntries:
    """Stands in for a list that is filled once. It takes a fifth of the room, and each read makes a copy."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._packed = [marshal.dumps(entry[:]) for entry in entries]

    def append(self, entry: Entry) -> None:
        self._packed.append(marshal.dumps(entry[:]))

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int) -> Entry:
        return _unpack(self._packed[index])

    def __iter__(self) -> Iterator[Entry]:
        return map(_unpack, self._packed)


def _unpack(packed: bytes) -> Entry:
    return tuple.__new__(Entry, marshal.loads(packed))
