"""A stretch of the history as rows: reading it from the record, and checking it into a copy."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.canonical import canonical_json
from memstudio.core.model.chain import (
    GENESIS,
    content_digests,
    content_leaves,
    in_slices,
    root_of,
    version_digests,
)
from memstudio.core.model.rows import (
    CONTENT,
    EVENT,
    STATE_COLUMNS,
    VERSION,
    WITHHELD,
    Content,
    EventRows,
    Keys,
)
from memstudio.core.model.team import AlteredHistoryError, Member
from memstudio.core.store.appending import append
from memstudio.core.store.history import event_from
from memstudio.core.store.schema import is_not_withheld
from memstudio.core.store.session import Session, Tip
from memstudio.core.store.team import wire

SAVED_CONTENT = CONTENT.append(pa.field("seq", pa.int64()))
TABLES = {"events": EVENT, "contents": SAVED_CONTENT, "versions": VERSION}
ORDER = {"events": "seq", "contents": "content", "versions": "seq, key"}
EVENTS_IN_A_PAGE = 2_000
_FEW = 4
_ROWS_AT_ONCE = 20_000
_LARGE_EVENT, _ROWS_IN_A_PIECE = 1_000, 200_000
NO_ROWS = EventRows(*(schema.empty_table() for schema in TABLES.values()))

Blank = Callable[[pa.Table], pa.Table]
"""Takes out of the contents the words that the reader may not have."""


@dataclass(frozen=True)
class Page:
    """The events after the one that was asked for, whole, with the rows that they wrote."""

    events: pa.Table
    contents: pa.Table
    versions: pa.Table
    previous: str
    """The record's hash for the event that was asked for. Empty if it has no such event."""
    head: int
    erasure: int
    """The newest erasure, if it is one of the events that were asked for. Else 0."""
    withheld: str = ""
    """A digest of which earlier texts the reader may not have. Empty if there are none."""
    member: Member | None = None
    tenant: str = ""
    saved: int = 0
    """In answer to an edit, the event that it became."""
    confirm: Callable[[], None] = lambda: None
    """That answer comes while the server is still saving the event. This waits, and raises if it fails."""

    @property
    def tables(self) -> dict[str, pa.Table]:
        return {name: getattr(self, name) for name in TABLES}

    def followed_by(self, event: EventRows) -> Self:
        """Call it on a page that reaches the head."""
        tables = {name: pa.concat_tables([self.tables[name], rows]) for name, rows in event._asdict().items()}
        return replace(self, **tables, head=self.head + 1, saved=self.head + 1)

    def write(self, message: IO[bytes]) -> None:
        header = {name: value for name, value in vars(self).items() if name not in (*TABLES, "confirm")}
        header["member"] = self.member and self.member.as_json()
        wire.write(message, header, [*self.tables.values()])

    def packed(self) -> bytes:
        self.write(message := io.BytesIO())
        return message.getvalue()

    @classmethod
    def unpacked(cls, message: bytes) -> Self:
        header, (events, contents, versions) = wire.unpack(
            message, [*TABLES.values()], may_be_compressed=True
        )
        kinds = {"previous": str, "head": int, "erasure": int, "withheld": str, "tenant": str, "saved": int}
        fields = {name: wire.field(header, name, kind) for name, kind in kinds.items()}
        member = Member.from_json(wire.field(header, "member", dict))
        return cls(events, contents, versions, member=member, **fields)


def read_page(session: Session, since: int, blank: Blank | None = None, *, lazily: bool = False) -> Page:
    """One event can be gigabytes. `lazily` leaves its rows to be read by `Page.write`, in the same hold."""
    head, blank = session.tip, blank or (lambda contents: contents)
    if since >= head.seq:
        return Page(*NO_ROWS, head.hash * (since == head.seq), head.seq, 0)
    if recent := session.cache.events_after(since):
        previous, rows = recent
        if "erase" not in rows.events["kind"].to_pylist():
            return Page(rows.events, blank(rows.contents), rows.versions, previous, head.seq, 0)
    last = min(since + EVENTS_IN_A_PAGE, head.seq)
    events = _read(session, "events", f"seq BETWEEN {since} AND {last}")
    previous, events = (events["hash"][0].as_py(), events.slice(1)) if since else (GENESIS, events)
    erasure = 0
    if last < head.seq or "erase" in events["kind"].to_pylist():
        erasure = session.value(f"SELECT max(seq) FROM events WHERE kind = 'erase' AND seq > {since}") or 0
    contents = _reader(SAVED_CONTENT, map(blank, _pieces(session, "contents", since + 1, last)))
    versions = _reader(VERSION, _pieces(session, "versions", since + 1, last))
    if not lazily:
        contents, versions = contents.read_all(), versions.read_all()
    return Page(events, contents, versions, previous, head.seq, erasure)


def _pieces(session: Session, table: str, first: int, last: int) -> Iterator[pa.Table]:
    """The rows of those events, in order. DuckDB would hold them all at once to sort them."""
    number = ORDER[table].removeprefix("seq, ")
    for seq, low, high, count in session.rows(
        f"""SELECT seq, min({number}), max({number}), count(*) FROM {table}
        WHERE seq BETWEEN {first} AND {last} GROUP BY seq HAVING count(*) > {_LARGE_EVENT} ORDER BY seq"""
    ):
        yield _read(session, table, f"seq BETWEEN {first} AND {seq - 1}")
        step = (high - low + 1) * _ROWS_IN_A_PIECE // count
        for start in range(low, high + 1, step):
            yield _read(session, table, f"seq = {seq} AND {number} BETWEEN {start} AND {start + step - 1}")
        first = seq + 1
    yield _read(session, table, f"seq BETWEEN {first} AND {last}")


def _reader(schema: pa.Schema, pieces: Iterator[pa.Table]) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(schema, (each for rows in pieces for each in rows.to_batches()))


def present_rows(session: Session, keys: Keys) -> pa.Table:
    """The current versions, in order of key."""
    if len(keys) <= _FEW:
        return pa.Table.from_struct_array(pa.array(session.current_rows(np.sort(keys)), pa.struct(VERSION)))
    return session.table(f"FROM records WHERE {session.among('key', keys)}").cast(VERSION).sort_by("key")


def read_contents(session: Session, numbers: list[int]) -> pa.Table:
    return _read(session, "contents", session.among("content", numbers))


def _read(session: Session, table: str, condition: str) -> pa.Table:
    schema = TABLES[table]
    rows = session.table(f"FROM {table} WHERE {condition}").select(schema.names).cast(schema)
    order = pc.sort_indices(rows, [(name, "ascending") for name in ORDER[table].split(", ")])
    return rows if np.array_equal(order, np.arange(len(rows))) else rows.take(order)


def append_page(session: Session, page: Page, *, has_erased: bool = False) -> dict[int, bytes]:
    """Checks the page against the chain, and saves it.

    With `has_erased`, words may differ from their digests. It then gives the digests that those words do
    have, for the caller to hold against the erasures.
    """
    tip = session.tip
    if page.previous != tip.hash:
        raise altered(f"Its event {tip.seq:,} is " + ("another one." if page.previous else "missing."))
    if not page.events:
        return {}
    new_tip = _checked_tip(tip, page)
    differing = dict(_differing_words(page))
    if differing and not has_erased:
        raise altered(f"A text written after event {tip.seq:,} does not match its digest.")
    newest = _newest(page.versions)
    first_new = int(np.searchsorted(newest["key"], tip.key, "right"))
    created, changed = newest.slice(first_new), newest.slice(0, first_new)
    if page.member and page.member.compartments:
        created = _without_withheld(session, created, page.contents)
    old = present_rows(session, changed["key"].to_numpy())
    if len(old) < len(changed):
        changed = changed.filter(pc.is_in(changed["key"], old["key"]))
    columns = ["seq", *(name for name in STATE_COLUMNS if old[name] != changed[name])]
    append(session, EventRows(**page.tables), created, changed, columns, new_tip, page.confirm)
    return differing


def altered(fault: str) -> AlteredHistoryError:
    return AlteredHistoryError(
        f"The team's history was altered. {fault} This copy was left as it is: keep it as evidence, and tell "
        "the admin. If the admin has restored a backup, `memstudio join --replace` starts again from that."
    )


def _checked_tip(tip: Tip, page: Page) -> Tip:
    if any(rows[name].null_count for rows, name in ((page.contents, "digest"), (page.versions, "key"))):
        raise altered("Some of its rows are incomplete.")
    leaves = in_slices(content_leaves, page.contents), in_slices(version_digests, page.versions)
    seqs = [np.asarray(rows["seq"].fill_null(0)) for rows in (page.contents, page.versions)]
    seq, previous, at = tip.seq, tip.hash, tip.at
    if any(len(each) and ((np.diff(each) < 0).any() or each[0] <= seq) for each in seqs):
        raise altered("It has rows that belong to no event.")
    for row in page.events.to_pylist():
        seq += 1
        *fields, stored_hash = row.values()
        try:
            event = event_from(fields)
            is_sound = event.seq == seq and event.hash(previous) == stored_hash
        except (ValueError, TypeError):
            is_sound = False
        if not is_sound or canonical_json(event.detail) != row["detail"]:
            raise altered(f"Event {seq:,} does not match its hash.")
        counts = (int(np.ptp(each.searchsorted([seq, seq + 1]))) for each in seqs)
        roots = [root_of(islice(digests, count)) for digests, count in zip(leaves, counts, strict=True)]
        if roots != [event.contents_root, event.versions_root]:
            raise altered(f"What event {seq:,} wrote was changed, added to or removed.")
        previous, at = stored_hash, event.at
    if any(len(each) and each[-1] > seq for each in seqs):
        raise altered("It has rows that belong to no event.")
    key = max(tip.key, pc.max(page.versions["key"]).as_py() or 0)
    return Tip(seq, previous, at, key, tip.content + len(page.contents))


def _differing_words(page: Page) -> Iterator[tuple[int, bytes]]:
    contents = page.contents
    if contents["salt"].null_count:
        withheld = contents.filter(contents["salt"].is_null())
        words = [withheld[name].unique().to_pylist() for name in Content._fields]
        if not (page.member and page.member.compartments) or words != [[each] for each in WITHHELD]:
            raise altered("It lacks some of its texts.")
        contents = contents.filter(contents["salt"].is_valid())
    for batch in contents.to_batches(_ROWS_AT_ONCE):
        computed = pa.array(content_digests(pa.table(batch)), pa.binary())
        differs = pc.not_equal(computed, batch["digest"])
        yield from zip(
            batch["content"].filter(differs).to_pylist(), computed.filter(differs).to_pylist(), strict=True
        )


def _newest(versions: pa.Table) -> pa.Table:
    """The last version of each record, in order of key."""
    if (np.diff(versions["key"]) > 0).all():
        return versions
    _, from_the_end = np.unique(np.asarray(versions["key"])[::-1], return_index=True)
    return versions.take(len(versions) - 1 - from_the_end)


def _without_withheld(session: Session, created: pa.Table, contents: pa.Table) -> pa.Table:
    both = f"(SELECT key, salt FROM contents UNION ALL SELECT key, salt FROM {session.bind(contents)})"
    return session.table(f"FROM {session.bind(created)} WHERE {is_not_withheld(both)} ORDER BY key")
