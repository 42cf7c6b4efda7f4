"""Recomputing the chain, the digests and the current state, to see whether the file was tampered with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from memstudio.core.model.chain import GENESIS, content_digests, content_leaves, root_of, version_digests
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Verification
from memstudio.core.model.rows import VERSION
from memstudio.core.store.erasing import vouched_digests
from memstudio.core.store.history import EVENT_COLUMNS, event_from
from memstudio.core.store.schema import id_code, newest_versions
from memstudio.core.store.store import Store
from memstudio.core.store.view import View

_EVENTS_AT_ONCE = 5_000
_ROWS_AT_ONCE = 200_000


@dataclass(frozen=True)
class _Fault:
    seq: int | None
    message: str


def verify(store: Store, known_head: str | None, progress: Progress) -> Verification:
    with store.read() as view:
        head = view.head
        faults = list(_structural_faults(view))
        if known_head and not view.session.value("SELECT 1 FROM events WHERE hash = ?", [known_head.lower()]):
            faults.append(
                _Fault(None, "No event has the given head: the history was cut short or rewritten.")
            )
    if broken := next(_chain_faults(store, head.seq, progress), None):
        faults.insert(0, broken)
    seqs = [fault.seq for fault in faults if fault.seq is not None]
    return Verification(head.seq, head, [fault.message for fault in faults], min(seqs, default=None))


def _chain_faults(store: Store, last: int, progress: Progress) -> Iterator[_Fault]:
    previous, expected = GENESIS, 1
    with store.read() as view:
        vouched = {number: digest for number, (_, digest) in vouched_digests(view).items()}
    for first in range(1, last + 1, _EVENTS_AT_ONCE):
        progress("Checking the events", first, last)
        span = f"seq BETWEEN {first} AND {min(first + _EVENTS_AT_ONCE - 1, last)}"
        with store.read() as view:
            events = view.session.rows(f"SELECT {EVENT_COLUMNS}, hash FROM events WHERE {span} ORDER BY seq")
        contents = _digests_by_event(store, "contents", "content", span, vouched, progress)
        versions = _digests_by_event(store, "versions", "key", span, vouched, progress)
        for *fields, stored_hash in events:
            if fields[0] != expected:
                yield _Fault(
                    min(fields[0], expected), f"Event {min(fields[0], expected)} is missing or doubled."
                )
            try:
                event = event_from(fields)
                intact = event.hash(previous) == stored_hash
            except (ValueError, TypeError):
                intact = False
            if not intact:
                yield _Fault(expected, f"Event {expected} does not match its hash.")
            elif root_of(contents.get(expected, [])) != event.contents_root:
                yield _Fault(expected, f"Text that event {expected} wrote was changed, added or removed.")
            elif root_of(versions.get(expected, [])) != event.versions_root:
                yield _Fault(
                    expected, f"A version that event {expected} wrote was changed, added or removed."
                )
            previous, expected = stored_hash, expected + 1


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
        for seq, digest in zip(rows["seq"].to_pylist(), _recompute(table, rows, vouched), strict=True):
            digests.setdefault(seq, []).append(digest)
    return digests


def _recompute(table: str, rows: pa.Table, vouched: dict[int, bytes]) -> list[bytes]:
    """Erased words must match the digest that their erasure vouched for, instead of their first one."""
    if table == "versions":
        return version_digests(rows)
    expected = map(vouched.get, rows["content"].to_pylist(), rows["digest"].to_pylist())
    # A stored digest that differs from its text must break the root, whichever of the two was edited.
    triples = zip(content_digests(rows), expected, content_leaves(rows), strict=True)
    return [leaf if computed == stored else b"" for computed, stored, leaf in triples]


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
    rebuilt = newest_versions(view.seq)
    count, key = view.session.rows(
        f"""SELECT count(DISTINCT key), min(key) FROM (
            (FROM records EXCEPT ALL FROM {rebuilt}) UNION ALL (FROM {rebuilt} EXCEPT ALL FROM records)
        )"""
    )[0]
    if count:
        name = value("SELECT any_value(id) FROM contents WHERE key = ?", [key]) or f"record {key}"
        yield _Fault(
            None,
            f"The current state differs from the history in {count:,} of its records, first {name}. "
            "If the history is sound, `memstudio rebuild` mends this.",
        )
