"""Selecting events, and counting them over time."""

from collections.abc import Sequence
from datetime import timedelta

from memstudio.core.features.audit.model import (
    EVENT_GROUPS,
    GROUP_OF,
    Activity,
    EventFilter,
    When,
    instant,
)
from memstudio.core.features.audit.reads.event_times import corrected_times
from memstudio.core.features.audit.reads.record_summaries import find_record
from memstudio.core.model import times
from memstudio.core.model.errors import InputError
from memstudio.core.model.results import HistoryEntry, Moment
from memstudio.core.model.rows import Keys
from memstudio.core.model.times import event_number
from memstudio.core.store.history import describe, read_events
from memstudio.core.store.selection import author_is
from memstudio.core.store.session import literal
from memstudio.core.store.view import View

_SECOND = 1_000_000
_STEPS = [
    *(_SECOND * seconds for seconds in (1, 5, 15, 60, 300, 900, 3_600, 10_800, 21_600)),
    *(times.DAY * days for days in (1, 7, 28, 364, 3_640, 36_400)),
]


def moment_of(view: View, when: When) -> Moment:
    """A time that is still to come means now."""
    corrected = corrected_times(view)
    if (seq := event_number(when)) is not None:
        last = view.session.tip.seq
        if not 0 <= seq <= last:
            raise InputError(f"There is no event {seq:,}. The history has {last:,}.")
        at = view.session.value(f'SELECT "at" FROM events WHERE seq = {max(seq, 1)}')
        if corrected:
            at = int(corrected[1][corrected[0].searchsorted(seq)])
        return Moment(seq, times.to_datetime(at or times.now()))
    at = min(instant(when, is_end=True), max(times.now(), view.session.tip.at))
    if corrected:
        return Moment(_last_until(corrected, at), times.to_datetime(at))
    seq = view.session.value(f'SELECT coalesce(max(seq), 0) FROM events WHERE "at" <= {at}')
    return Moment(seq, times.to_datetime(at))


def _last_until(corrected: tuple[Keys, Keys], at: int) -> int:
    seqs, stamps = corrected
    return int(seqs[stamps <= at].max(initial=0))


def within(view: View, since: When | None, until: When | None) -> str:
    """SQL that holds for the events of that span."""
    conditions = ["true"]
    for when, comparison in ((since, ">="), (until, "<=")):
        if when is not None:
            seq = event_number(when)
            bound = instant(when, is_end=comparison == "<=") if seq is None else seq
            if seq is None and (corrected := corrected_times(view)):
                is_end = comparison == "<="
                seq = bound = (
                    _last_until(corrected, bound) if is_end else _last_until(corrected, bound - 1) + 1
                )
            conditions.append(f"""{'"at"' if seq is None else "seq"} {comparison} {bound}""")
    return " AND ".join(conditions)


def event_seqs(view: View, wanted: EventFilter) -> Keys:
    """Newest first."""
    return view.session.keys(f"SELECT seq FROM events WHERE {_where(view, wanted)} ORDER BY seq DESC")


def entries_of(view: View, seqs: Sequence[int]) -> dict[int, HistoryEntry]:
    events = list(read_events(view, seqs).values())
    return {
        event.seq: HistoryEntry(
            event.seq, times.to_datetime(event.at), event.actor, event.kind, sentence, event.known_by
        )
        for event, sentence in zip(events, describe(view, events), strict=True)
    }


def hash_of_event(view: View, seq: int) -> str:
    return str(view.session.value(f"SELECT hash FROM events WHERE seq = {seq}"))


def actors(view: View) -> list[str]:
    """The busiest first."""
    found = f"SELECT actor FROM events WHERE seq <= {view.seq} GROUP BY actor ORDER BY count(*) DESC, actor"
    return [actor for (actor,) in view.session.rows(found)]


def activity(view: View, wanted: EventFilter, most_steps: int) -> Activity:
    """In steps of a round length, no more of them than asked for."""
    selected = f"FROM events WHERE {_where(view, wanted)}"
    first, last = view.session.rows(f'SELECT min("at"), max("at") {selected}')[0]
    if first is None:
        return Activity(times.to_datetime(times.now()), timedelta(days=1), {})
    step = next((step for step in _STEPS if last // step - first // step < most_steps), _STEPS[-1])
    start = first - first % step
    counts: dict[str, list[int]] = {}
    for kind, place, count in view.session.rows(
        f'SELECT kind, ("at" - {start}) // {step}, count(*) {selected} GROUP BY ALL'
    ):
        counts.setdefault(GROUP_OF.get(kind, "edits"), [0] * ((last - start) // step + 1))[place] += count
    ordered = {group: counts[group] for group in EVENT_GROUPS if group in counts}
    return Activity(times.to_datetime(start), timedelta(microseconds=step), ordered)


def _where(view: View, wanted: EventFilter) -> str:
    conditions = [f"seq <= {view.seq}", within(view, wanted.since, wanted.until)]
    if wanted.actor:
        conditions.append(author_is(wanted.actor, "actor"))
    if wanted.kind:
        kinds = EVENT_GROUPS.get(wanted.kind, (wanted.kind,))
        conditions.append(f"kind IN ({', '.join(map(literal, kinds))})")
    if wanted.entity:
        key = find_record(view, wanted.entity)
        sides = [
            f"SELECT seq FROM versions WHERE {column} = {key}" for column in ("key", "subject", "object")
        ]
        named = f"""SELECT seq FROM events WHERE kind IN ('refusal', 'erase')
            AND list_contains((detail->'keys')::BIGINT[], {key})"""
        conditions.append(f"seq IN ({' UNION '.join([*sides, named])})")
    return " AND ".join(conditions)
