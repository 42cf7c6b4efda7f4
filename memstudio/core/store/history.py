"""Reading the events: their sentences, what each touched, and which can be taken back."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from memstudio.core.model.chain import Event
from memstudio.core.model.errors import StorageError
from memstudio.core.model.results import Head, HistoryEntry
from memstudio.core.model.strings import counted
from memstudio.core.model.times import DAY, to_datetime
from memstudio.core.store.event_sentences import describe_event, describe_reversal
from memstudio.core.store.session import Session, literal
from memstudio.core.store.view import View

EVENT_COLUMNS = 'seq, "at", actor, kind, target, detail, contents_root, versions_root'

UNDONE = """(
    SELECT target, max(seq) AS undone_by FROM events WHERE kind IN ('undo', 'redo')
    GROUP BY target HAVING arg_max(kind, seq) = 'undo'
)"""
"""SQL for the events that stand undone, each with the event that undid it."""
IS_A_WRITE = "kind NOT IN ('export', 'refusal', 'snapshot', 'backup', 'case', 'reinforce')"
# A sync is saved as the person's import, but what it brings is an agent's work.
_IS_A_CHANGE = f"""{IS_A_WRITE} AND kind NOT IN ('undo', 'redo', 'erase', 'recovery')
    AND NOT contains(detail, '"sync":')"""


def read_events(view: View, seqs: Sequence[int]) -> dict[int, Event]:
    if not seqs:
        return {}
    found = view.session.rows(f"SELECT {EVENT_COLUMNS} FROM events WHERE {view.session.among('seq', seqs)}")
    try:
        return {row[0]: event_from(row) for row in found}
    except (ValueError, TypeError) as error:
        raise StorageError(
            "An event of the history is damaged. `memstudio audit verify` says which."
        ) from error


def event_from(row: Sequence[Any]) -> Event:
    seq, at, actor, kind, target, detail, contents_root, versions_root = row
    return Event(seq, at, actor, kind, target, json.loads(detail), contents_root, versions_root)


def describe(view: View, events: Sequence[Event], counts: dict[int, int] | None = None) -> list[str]:
    """A sentence for each event. `counts` narrows a bulk event to the claims that the reader asked about."""
    originals = read_events(view, [event.target for event in events if event.target])
    described = [originals[event.target] if event.target else event for event in events]
    names = view.contents([event.detail["about"] for event in described if "about" in event.detail])
    sentences = []
    for event, original in zip(events, described, strict=True):
        detail, about = original.detail, names.get(original.detail.get("about", 0))
        if counts and (about is None or original.kind == "import"):
            detail = detail | {"claims": counts[event.seq], "implied": 0, "held_back": 0}
        sentence = describe_event(original.kind, detail, about.text if about else None)
        if ruled := detail.get("ruled"):
            sentence += f"; a rule put {counted(ruled, 'entity')} in a compartment"
        sentences.append(describe_reversal(event.kind, sentence) if event.target else sentence)
    return sentences


def history_of(view: View, key: int, limit: int) -> list[HistoryEntry]:
    """The newest events that touched an entity, its observations or its relations. For curators only."""
    if view.audience:
        return []
    sides = (
        f"SELECT seq, key FROM versions WHERE {column} = {key}" for column in ("key", "subject", "object")
    )
    counts = dict(
        view.session.rows(
            f"""SELECT seq, count(*) FROM ({" UNION ".join(sides)}) WHERE seq <= {view.seq}
            GROUP BY seq ORDER BY seq DESC LIMIT {limit}"""
        )
    )
    by_seq = read_events(view, list(counts))
    events = [by_seq[seq] for seq in counts]
    return [
        HistoryEntry(event.seq, to_datetime(event.at), event.actor, event.kind, sentence, event.known_by)
        for event, sentence in zip(events, describe(view, events, counts), strict=True)
    ]


def next_undo(view: View) -> tuple[int, int] | None:
    """The actor's last change that stands, and the event that last applied it: itself, or a redo."""
    seq = view.session.value(
        f"""SELECT max(seq) FROM events
        WHERE actor = {literal(view.actor)} AND {_IS_A_CHANGE} AND seq NOT IN (SELECT target FROM {UNDONE})"""
    )
    if seq is None:
        return None
    return seq, view.session.value(f"SELECT max(seq) FROM events WHERE target = {seq}") or seq


def next_redo(view: View) -> tuple[int, int] | None:
    """The change that the actor undid last, and the event that undid it, unless a new change followed."""
    own_changes = f"SELECT seq FROM events WHERE actor = {literal(view.actor)} AND {_IS_A_CHANGE}"
    found = view.session.rows(
        f"""SELECT target, undone_by FROM {UNDONE}
        WHERE target IN ({own_changes}) AND undone_by > (SELECT max(seq) FROM ({own_changes}))
        ORDER BY undone_by DESC LIMIT 1"""
    )
    return (found[0][0], found[0][1]) if found else None


def footprint(view: View, seq: int) -> tuple[pa.Table, pa.Table, pa.Table]:
    """The records that an event wrote: as they were before it, as it left them, and as they are now.

    Each is in order of key. The first lacks the records that the event created.
    """
    session = view.session
    written = session.table(f"FROM versions WHERE seq = {seq} ORDER BY key")
    among = session.among("key", written["key"].to_numpy())
    earlier = session.table(
        f"""FROM versions WHERE seq < {seq} AND {among}
        QUALIFY row_number() OVER (PARTITION BY key ORDER BY seq DESC) = 1 ORDER BY key"""
    )
    return earlier, written, session.table(f"FROM {view.records} WHERE {among} ORDER BY key")


def sentence_of(view: View, seq: int) -> str:
    return describe(view, [read_events(view, [seq])[seq]])[0]


def count_events_of_day(view: View, moment: int) -> int:
    """The actor's own on that day in UTC."""
    counts, day = view.session.cache.events_of_day, moment // DAY
    if (view.actor, day) not in counts:
        counts[view.actor, day] = view.session.value(
            f"""SELECT count(*) FROM events WHERE "at" >= {day * DAY} AND "at" < {(day + 1) * DAY}
            AND actor = {literal(view.actor)}"""
        )
    return counts[view.actor, day]


def is_in_history(view: View, head: Head) -> bool:
    return bool(view.session.value("SELECT 1 FROM events WHERE seq = ? AND hash = ?", [head.seq, head.hash]))


def only_appended_since(view: View, head: Head) -> bool:
    """False if another file has taken this one's place, or an erasure has changed words where they lay."""
    if recent := view.session.cache.events_after(head.seq):
        return recent[0] == head.hash and "erase" not in recent[1].events["kind"].to_pylist()
    since = f"""SELECT arg_min(hash, seq), bool_or(kind = 'erase' AND seq > {head.seq})
        FROM events WHERE seq >= {head.seq}"""
    return view.session.rows(since) == [(head.hash, False)]


def has_changed_since(view: View, event_hash: str) -> bool:
    """True too if that event is not of this history."""
    seq = view.session.value("SELECT seq FROM events WHERE hash = ?", [event_hash])
    later = f"SELECT 1 FROM events WHERE seq > {seq} AND {IS_A_WRITE} LIMIT 1"
    return seq is None or bool(view.session.value(later))


def vouched_digests(session: Session) -> dict[int, tuple[int, bytes]]:
    """For each content that was erased, the newest erasure, and the digest that it gave the new words."""
    vouched: dict[int, tuple[int, bytes]] = {}
    for seq, detail in session.rows("SELECT seq, detail FROM events WHERE kind = 'erase' ORDER BY seq"):
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # its own hash fails, which says more
            vouched |= {int(n): (seq, bytes.fromhex(d)) for n, d in json.loads(detail)["contents"].items()}
    return vouched
