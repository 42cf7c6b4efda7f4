"""The rows that this session has lately read.

A claim is read before it is decided, and a DuckDB query costs as much as the commit itself. Nobody else
can write while a session is open, so what it remembers stays true until its own next commit.
"""

from __future__ import annotations

from collections import deque
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from memstudio.core.model.row_values import Content
from memstudio.core.model.times import DAY

if TYPE_CHECKING:
    import pyarrow as pa

    from memstudio.core.model.boundaries import Boundaries
    from memstudio.core.model.rows import EventRows, Keys
    from memstudio.core.text.rewordings import Correction

Row = dict[str, Any]

_CAPACITY = 20_000
_WRITES_KEPT, _MOST_ROWS_KEPT = 64, 100
_MOST_BYTES_KEPT = 512 * 1024
"""A larger edit's words may lie in the file that brought it, which they would keep open."""
_WORDS = itemgetter(*Content._fields)


class RowCache:
    def __init__(self) -> None:
        self.rows: dict[int, Row] = {}
        """Current versions, by key. A row may carry more than a version's columns."""
        self.contents: dict[int, Content] = {}
        self.keys: dict[str, int] = {}
        """By id, as it is spelled in the record."""
        self.corrections: tuple[Keys, list[Correction]] | None = None
        """With the keys of the claims that they rest on."""
        self.events_of_day: dict[tuple[str, int], int] = {}
        """How many an actor has made, by the number of the day."""
        self.has_citations: bool | None = None
        self.boundaries: Boundaries | None = None
        self.settings: dict[str, Any] | None = None
        self.withheld: str | None = None
        """A digest of which texts a limited member's copy lacks."""
        self._events: deque[tuple[int, str, EventRows]] = deque(maxlen=_WRITES_KEPT)

    def note_events(self, previous: int, previous_hash: str, rows: EventRows) -> None:
        for event in rows.events.select(["actor", "at"]).to_pylist() if self.events_of_day else ():
            if (day := (event["actor"], event["at"] // DAY)) in self.events_of_day:
                self.events_of_day[day] += 1
        # A team's copies all ask for the newest events, so a server keeps them at hand.
        is_long = rows.contents and rows.contents.get_total_buffer_size() > _MOST_BYTES_KEPT
        if is_long or sum(map(len, rows)) > _MOST_ROWS_KEPT:
            self._events.clear()
        else:
            self._events.append((previous, previous_hash, rows))

    def events_after(self, seq: int) -> tuple[str, EventRows] | None:
        """With the hash of that event."""
        import pyarrow as pa

        from memstudio.core.model.rows import EventRows

        later = [each for each in self._events if each[0] >= seq]
        if not later or later[0][0] != seq:
            return None
        return later[0][1], EventRows(*map(pa.concat_tables, zip(*(each[2] for each in later), strict=True)))

    def note_claims(self, claims: list[Row], ends: list[Row]) -> None:
        """`claims` come with their words."""
        if len(claims) < _CAPACITY:
            self._make_room()
            self.rows.update((row["key"], row) for row in (*ends, *claims))
            self.keys.update((row["id"], row["key"]) for row in claims)
            self.contents.update((row["content"], Content._make(_WORDS(row))) for row in claims)

    def note_rows(self, rows: list[Row]) -> None:
        self._make_room()
        self.rows.update((row["key"], row) for row in rows)

    def note_contents(self, contents: dict[int, Content]) -> None:
        if len(contents) < _CAPACITY:
            self._make_room()
            self.contents |= contents

    def forget(self, keys: pa.ChunkedArray) -> None:
        if len(keys) > len(self.rows):
            self.rows.clear()
        else:
            for key in keys.to_pylist():
                self.rows.pop(key, None)

    def _make_room(self) -> None:
        for remembered in (self.rows, self.contents, self.keys):
            if len(remembered) > _CAPACITY:
                remembered.clear()
