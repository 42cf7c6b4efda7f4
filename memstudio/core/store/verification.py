"""Recomputing the chain, the digests and the current state, to see whether the file was tampered with."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from memstudio.core.model.chain import GENESIS, content_digests, content_leaves, root_of, version_digests
from memstudio.core.model.errors import MissingEventsError, StorageError
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Head, Verification
from memstudio.core.model.rows import CONTENT, VERSION, WITHHELD
from memstudio.core.model.strings import counted
from memstudio.core.store.event_sentences import describe_event
from memstudio.core.store.history import EVENT_COLUMNS, event_from, vouched_digests
from memstudio.core.store.schema import id_code, newest_versions
from memstudio.core.store.store import Store
from memstudio.core.store.view import View

_EVENTS_AT_ONCE = 5_000
_WITHHELD = "contents WHERE salt IS NULL"
_NO_LEAF = bytes(32)
_ROWS_AT_ONCE = 200_000
_RECORDS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Fault:
    seq: int | None
    message: str


def verify(store: Store, known_head: str | None, progress: Progress) -> Verification:
    try:
        return _verify(store, known_head, progress)
    except MissingEventsError as loss:
        rest = Verification(0, Head(0, GENESIS), [], None, [])
        with suppress(StorageError), closing(Store(store.path, store.actor, inspecting=True)) as remains:
            rest = _verify(remains, known_head, progress)
        return replace(rest, faults=[str(loss), *rest.faults])


def _verify(store: Store, known_head: str | None, progress: Progress) -> Verification:
    with store.read() as view:
        head, vouched = view.head, vouched_digests(view.session)
        faults = list(_structural_faults(view))
        kept = view.session.value("SELECT seq FROM events WHERE hash = ?", [(known_head or "").lower()])
        if known_head and not kept:
            faults.append(
                _Fault(None, "No event has the given head: the history was cut short or rewritten.")
            )
        notes = [*_erasure_notes(view, vouched, kept), *_recovery_notes(view)]
        if withheld := _is_limited(store) and view.session.value(f"SELECT count(*) FROM {_WITHHELD}"):
            notes.append(f"{counted(withheld, 'text')} outside your compartments are here only as digests.")
    # The events come first, because an erasure that was tampered with would cast doubt on earlier texts.
    digests = {number: digest for number, (_, digest) in vouched.items()}
    if broken := next(
        chain(_event_faults(store, head.seq, progress), _row_faults(store, head.seq, digests, progress)), None
    ):
        faults.insert(0, broken)
        with store.read() as view:
            is_erased_meanwhile = vouched_digests(view.session) != vouched
        if is_erased_meanwhile:
            return _verify(store, known_head, progress)
    seqs = [fault.seq for fault in faults if fault.seq is not None]
    return Verification(head.seq, head, [fault.message for fault in faults], min(seqs, default=None), notes)


def _erasure_notes(view: View, vouched: dict[int, tuple[int, bytes]], kept: int | None) -> list[str]:
    """An erasure is the one way to change old words, so a sound chain must not pass over it in silence."""
    counts = Counter(seq for seq, _ in vouched.values())
    actors = dict(view.session.rows("SELECT seq, actor FROM events WHERE kind = 'erase'"))
    return [
        f"Event {seq}, an erasure by {actors[seq]}, replaced {counted(count, 'earlier text')}."
        + " It came after the given head, which does not vouch for the new words." * bool(kept and seq > kept)
        for seq, count in counts.items()
    ]


def _recovery_notes(view: View) -> Iterator[str]:
    for row in view.session.rows(f"SELECT {EVENT_COLUMNS} FROM events WHERE kind = 'recovery' ORDER BY seq"):
        with suppress(ValueError, TypeError, AttributeError):  # its own hash fails, which says more
            event = event_from(row)
            yield f"Event {event.seq}, by {event.actor}: {describe_event(event.kind, event.detail, None)}."


def _pages(
    store: Store, last: int, stage: str, progress: Progress
) -> Iterator[tuple[str, list[tuple[Any, ...]]]]:
    """The events that exist, a span at a time, each with its stored hash."""
    with store.read() as view:
        seqs = view.session.keys(
            f"SELECT DISTINCT seq FROM events WHERE seq BETWEEN 1 AND {last} ORDER BY seq"
        )
    for start in range(0, len(seqs), _EVENTS_AT_ONCE):
        progress(stage, start, len(seqs))
        span = f"seq BETWEEN {seqs[start]} AND {seqs[start : start + _EVENTS_AT_ONCE][-1]}"
        with store.read() as view:
            events = view.session.rows(f"SELECT {EVENT_COLUMNS}, hash FROM events WHERE {span} ORDER BY seq")
        yield span, events


def _event_faults(store: Store, last: int, progress: Progress) -> Iterator[_Fault]:
    previous, expected = GENESIS, 1
    for _, events in _pages(store, last, "Checking the events", progress):
        for *fields, stored_hash in events:
            if fields[0] != expected:
                first = min(fields[0], expected)
                yield _Fault(first, f"Event {first} is missing or doubled.")
            try:
                is_intact = event_from(fields).hash(previous) == stored_hash
            except (ValueError, TypeError):
                is_intact = False
            if not is_intact:
                yield _Fault(expected, f"Event {expected} does not match its hash.")
            previous, expected = stored_hash, expected + 1


def _row_faults(store: Store, last: int, vouched: dict[int, bytes], progress: Progress) -> Iterator[_Fault]:
    for span, events in _pages(store, last, "Checking what they wrote", progress):
        contents = _digests_by_event(store, "contents", "content", span, vouched, progress)
        versions = _digests_by_event(store, "versions", "key", span, vouched, progress)
        for seq, *_, contents_root, versions_root, _ in events:
            if root_of(contents.get(seq, [])) != contents_root:
                yield _Fault(seq, f"Text that event {seq} wrote was changed, added or removed.")
            elif root_of(versions.get(seq, [])) != versions_root:
                yield _Fault(seq, f"A version that event {seq} wrote was changed, added or removed.")


def _digests_by_event(
    store: Store, table: str, number: str, span: str, vouched: dict[int, bytes], progress: Progress
) -> dict[int, list[bytes]]:
    """Recomputed from the rows, a slice at a time, so that other processes get their turn."""
    with store.read() as view:
        numbers = view.session.keys(
            f"SELECT {number} FROM {table} WHERE {span} AND {number} NOTNULL ORDER BY 1"
        )
    digests: dict[int, list[bytes]] = {}
    bounds = np.unique(numbers[::_ROWS_AT_ONCE]).tolist()
    for index, low in enumerate(bounds):
        if len(bounds) > 1:
            progress(f"Checking the {table}", index, len(bounds))
        below = f"AND {number} < {bounds[index + 1]}" if index + 1 < len(bounds) else ""
        with store.read() as view:
            rows = view.session.table(
                f"FROM {table} WHERE {span} AND {number} >= {low} {below} ORDER BY {number}"
            )
        for seq, digest in zip(
            rows["seq"].to_pylist(), _recompute(table, rows, vouched, _is_limited(store)), strict=True
        ):
            digests.setdefault(seq, []).append(digest)
    return digests


def _recompute(table: str, rows: pa.Table, vouched: dict[int, bytes], is_limited: bool) -> list[bytes]:
    """Erased words must match the digest that their erasure vouched for, instead of their first one."""
    if table == "versions":
        return version_digests(rows)
    expected = [*map(vouched.get, rows["content"].to_pylist(), rows["digest"].to_pylist())]
    if is_limited:
        (blank,) = content_digests(pa.Table.from_pylist([WITHHELD._asdict()], CONTENT))
        for place in np.flatnonzero(rows["salt"].is_null()):
            expected[place] = blank
    # A stored digest that differs from its text must break the root, whichever of the two was edited.
    triples = zip(content_digests(rows), expected, content_leaves(rows), strict=True)
    return [leaf if computed == stored else _NO_LEAF for computed, stored, leaf in triples]


def _is_limited(store: Store) -> bool:
    return bool((member := store.member) and member.compartments)


def _structural_faults(view: View) -> Iterator[_Fault]:
    """What the hashes do not cover: rows outside any event, look-up columns, and the current state."""
    value = view.session.value
    for table, number in (("events", "seq"), ("contents", "content"), ("versions", "key")):
        belongs = f"coalesce(seq BETWEEN 1 AND {view.seq} AND {number} > 0, false)"
        strays, first = view.session.rows(f"SELECT count(*), min(seq) FROM {table} WHERE NOT {belongs}")[0]
        if strays:
            place = f", first one that names event {first}" if first else ""
            yield _Fault(first or None, f"The {table} table has rows that belong to no event{place}.")
    # The digest of a version cannot tell an empty text from none, so none is ever written empty.
    emptied = " OR ".join(f"{field.name} = ''" for field in VERSION if field.type == pa.string())
    altered = value(
        f"""SELECT min(seq) FROM (
            SELECT seq FROM contents WHERE id_code IS DISTINCT FROM {id_code("id")}
            UNION ALL SELECT seq FROM versions WHERE {emptied}
        )"""
    )
    if altered:
        yield _Fault(altered, f"A row that event {altered} wrote was changed.")
    differing = [*_differing_records(view)]
    if count := sum(count for count, _ in differing):
        key = min(key for _, key in differing if key is not None)
        name = value("SELECT any_value(id) FROM contents WHERE key = ?", [key]) or f"record {key}"
        yield _Fault(
            None,
            f"The current state differs from the history in {count:,} of its records, first {name}. "
            "If the history is sound, `memstudio rebuild` mends this.",
        )


def _differing_records(view: View) -> Iterator[tuple[Any, ...]]:
    """How many differ from the history, and the first, a part at a time: comparing takes much memory."""
    parts = view.session.value("SELECT count(*) FROM records") // _RECORDS_AT_ONCE + 1
    for part in range(parts):
        among = f"hash(key) % {parts} = {part}"
        current, rebuilt = f"records WHERE {among}", newest_versions(view.seq, among)
        yield view.session.rows(
            f"""SELECT count(DISTINCT key), min(key) FROM (
                (FROM {current} EXCEPT ALL FROM {rebuilt})
                UNION ALL (FROM {rebuilt} EXCEPT ALL FROM {current})
            )"""
        )[0]
