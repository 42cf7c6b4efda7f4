"""Keeps totals in memory, and brings them up to date from the records that have changed.

What has changed is read from the history, so it does not matter which process wrote it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from memstudio.core.model import times
from memstudio.core.model.status import Head

if TYPE_CHECKING:
    from memstudio.core.store.view import View

T = TypeVar("T")

_MOST_FOLLOWED = 5_000
"""After more changed records than this, everything is counted again."""


class Part(NamedTuple):
    """The records to count, and SQL for contents among which are their words and their origins."""

    view: View
    contents: str = "contents"


@dataclass(frozen=True)
class Total(Generic[T]):
    count: Callable[[Part], T]
    follow: Callable[[T, T, T], T | None] | None
    """Given the total, and the counts of the changed records as they were and are, it gives the new total.

    For that, a record must count by itself, or a claim with its co-authors. None asks for a full count.
    """
    columns: tuple[str, ...]
    """Those that it depends on, beside `kind`, `role` and `status`."""

    def of(self, view: View) -> T:
        """The caller must not change it."""
        return view.kept.read(view, self) if view.kept and view.is_whole else self.count(Part(view))


def add_difference(kept: Counter[T], before: Counter[T], after: Counter[T]) -> Counter[T]:
    return kept + after - before


class KeptTotals:
    """Of the present, as a curator sees it. Use it only under the lease."""

    def __init__(self) -> None:
        self._totals: dict[Total[Any], Any] = {}
        self._head, self._time = Head(0, ""), 0
        self._edition: str | None = None

    def read(self, view: View, total: Total[T]) -> T:
        now = times.now()
        self._totals = self._followed(view, now) if self._totals else {}
        self._head, self._time, self._edition = view.head, now, view.session.edition
        if total not in self._totals:
            with times.stopped_at(now):
                self._totals[total] = total.count(Part(view))
        found: T = self._totals[total]
        return found

    def _followed(self, view: View, now: int) -> dict[Total[Any], Any]:
        keys = self._changed_keys(view, now)
        if not keys:
            return {} if keys is None else self._totals
        change, followed = _Change(view, keys, self._head.seq), {}
        for total, kept in self._totals.items():
            if not change.bears_on(total):
                followed[total] = kept
            elif total.follow:
                with times.stopped_at(self._time):
                    before = total.count(change.part(change.before, total))
                with times.stopped_at(now):
                    after = total.count(change.part(change.after, total))
                followed[total] = total.follow(kept, before, after)
        return {total: value for total, value in followed.items() if value is not None}

    def _changed_keys(self, view: View, now: int) -> list[int] | None:
        """Those that were written or have lapsed. None if they are many, or do not tell all."""
        session, (first, last) = view.session, sorted((self._time, now))
        changed = f"SELECT key FROM records WHERE lapses > {first} AND lapses <= {last}"
        if session.edition != self._edition:
            return None
        if view.head != self._head:
            from memstudio.core.store.history import only_appended_since  # a short command never gets here

            if not only_appended_since(view, self._head):
                return None
            changed += f" UNION ALL SELECT key FROM versions WHERE seq > {self._head.seq}"
        keys = [key for (key,) in session.rows(f"{changed} LIMIT {_MOST_FOLLOWED + 1}")]
        if not keys or len(keys) > _MOST_FOLLOWED:
            return None if keys else []
        either = " OR ".join(session.among(column, keys) for column in ("key", "subject"))
        signed = f"SELECT unnest([key, subject]) FROM versions WHERE kind = 'authorship' AND ({either})"
        return sorted({*keys, *(key for (key,) in session.rows(signed))})


class _Change:
    """Some records as they were after an event, and as they are now."""

    def __init__(self, view: View, keys: list[int], seq: int) -> None:
        self._view, session = view, view.session
        self.after = session.copy_of(f"records WHERE {session.among('key', keys)}")
        # By way of `after`, since a limited member's copy has versions of records that it lacks.
        self.before = session.copy_of(
            f"""versions WHERE seq <= {seq} AND key IN (SELECT key FROM {self.after})
            QUALIFY row_number() OVER (PARTITION BY key ORDER BY seq DESC) = 1"""
        )
        self._rows = [session.named_rows(f"FROM {side} ORDER BY key") for side in (self.before, self.after)]

    def bears_on(self, total: Total[Any]) -> bool:
        """A draft lapses without any change to its row."""
        columns = ("kind", "role", "status", *total.columns)
        before, after = ([[row[name] for name in columns] for row in rows] for rows in self._rows)
        return before != after or "lapses" in columns

    def part(self, records: str, total: Total[Any]) -> Part:
        view = self._view.of_records(records)
        return Part(view) if {"content", "origin"}.isdisjoint(total.columns) else Part(view, self._contents)

    @cached_property
    def _contents(self) -> str:
        numbers = {row[name] for rows in self._rows for row in rows for name in ("content", "origin")}
        session = self._view.session
        return session.copy_of(f"contents WHERE {session.among('content', [*numbers - {None}])}")
