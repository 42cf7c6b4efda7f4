"""Reads cards and counts from the workspace into a `ReviewQueue`, and keeps them current."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from memstudio.core.features.review.model import Card
from memstudio.core.lookups import Lookups
from memstudio.core.model.errors import NotFoundError, StorageError
from memstudio.core.model.filters import ANY_FLAG, CODE_FLAG, ClaimFilter, ReviewOrder
from memstudio.core.model.records import Proposal
from memstudio.core.model.results import Change
from memstudio.core.model.rows import Keys
from memstudio.core.model.vocabulary import REVIEW_STATES, ReviewState
from memstudio.ui.context import Context
from memstudio.ui.pages.review.card_state import CardState, Decision, count_changes
from memstudio.ui.pages.review.queue import PAGE, SEEN_DELAY, ReviewQueue

_PAUSE = 700
"""Milliseconds without a decision, after which what can wait is read again."""
_CARDS_IN_A_MILLISECOND = 200
"""A long queue takes long to read again, and so waits for a longer pause."""
_OUTSIDE_CHANGES = 200
_BETWEEN_PROBES = 1000
_MOST_READ_FOR_FLAGS = 50_000
"""Counting flags reads every waiting claim, and decisions would wait for that."""


@dataclass(frozen=True)
class SelectionCounts:
    """What the cards held when they were selected. Claims that have come or changed since go on waiting."""

    where: ClaimFilter
    claims: int
    flagged: int


class QueueLoader(QObject):
    changed = Signal()
    """The queue, its counts or those of the selection have changed."""
    rows_expired = Signal()
    cards_decided = Signal(object)
    """The keys of a selection that was decided. Later claims may bring those cards back."""
    authors_read = Signal(list)
    failed = Signal(object)
    recovered = Signal()
    """The file can be read again."""

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self.queue = ReviewQueue()
        self.where = ClaimFilter()
        self._counted = ClaimFilter()
        """The filter without what the current chip adds to it."""
        self.order: ReviewOrder = "oldest"
        self.selection_counts: SelectionCounts | None = None
        self.busy = False
        """A write is under way whose outcome decides what shows next."""
        self._context = context
        self._counts: Counter[str] | None = None
        self._ranked: Keys | None = None
        self._places: dict[int, tuple[int, str | None]] = {}
        self._reading = self._show_latest = False
        self._broken = False
        """A read has failed. Asking for the same card at once would fail without end."""
        self._failed_read: Callable[[], Any] = context.present.status
        self._next_probe = QTimer(self, singleShot=True, interval=_BETWEEN_PROBES)
        self._next_probe.timeout.connect(self._probe)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._catch_up)
        self._soon = QTimer(self, singleShot=True, interval=_OUTSIDE_CHANGES)
        self._soon.timeout.connect(self._read_queue)
        # While an agent keeps writing, cards read far ahead would be out of date before they were reached.
        self._unsettled = QTimer(self, singleShot=True, interval=_PAUSE)
        self._unsettled.timeout.connect(self.prefetch)

    @property
    def counts(self) -> dict[str, int]:
        """By the name of each view. Empty until they have been read."""
        if self._counts is None:
            return {}
        counts = self._counts.copy()
        for decision in self.queue.pending:
            _adjust(counts, decision)
        return {name: max(count, 0) for name, count in counts.items()}

    @property
    def awaits_ranking(self) -> bool:
        return self.order == "suspicion" and self._ranked is None

    @property
    def _lookups(self) -> Lookups:
        return self._context.lookups

    # Reading

    def begin(self, where: ClaimFilter, order: ReviewOrder, chosen_flag: str | None) -> None:
        self.where, self.order, self.queue.is_opening = where, order, True
        self._counted = replace(where, state=None, flag=chosen_flag)
        self._read_queue()

    def start_over(self) -> None:
        """At another moment, nothing that was read holds."""
        self._counts = None
        self.show(self.where, self.order, self._counted.flag)

    def show(self, where: ClaimFilter, order: ReviewOrder, chosen_flag: str | None) -> None:
        if (counted := replace(where, state=None, flag=chosen_flag)) != self._counted:
            self._counts, self._counted = None, counted
            self._context.tasks.drop(self, "counts")
        self.where, self.order, self.selection_counts, self._ranked = where, order, None, None
        self._places.clear()
        self.queue.clear()
        for channel in ("emptied", "keys"):
            self._context.tasks.drop(self, channel)
        self.stop_reading()
        self._read_queue()
        self.changed.emit()

    def rank(self, cards: Keys) -> None:
        """Takes in a new order by suspicion. A selection stays as it lies."""
        if self.order == "suspicion" and not self.queue.selected:
            self._ranked = cards
            self._read_queue()

    def do_without_ranking(self) -> None:
        self.rank(np.empty(0, np.int64))

    def refresh(self) -> None:
        """After a change from elsewhere. A busy agent makes many, so the queue is not read for each."""
        self._broken, is_one_of_many = False, self._unsettled.isActive()
        if self.queue.loaded:
            self._unsettled.start()
        self.queue.expire()
        if self.queue.loaded and self._context.rights.is_shared and not is_one_of_many:
            self._read_waiting_count()  # A team's news comes first: it takes less time than one card does.
            self._read_queue()
            self.prefetch()
            return
        self.prefetch()
        if not self.queue.loaded:
            self._read_queue()
        elif not self._soon.isActive():
            self._soon.start()

    def retry(self) -> None:
        self.stop_reading()
        self.refresh()

    def reread_current(self) -> None:
        """Shows the current claim as it now is."""
        self._show_latest = True
        self.retry()

    def prefetch(self) -> None:
        """One card at a time, so that a write never waits for more than one."""
        if not (self._reading or self._broken) and (wanted := self.queue.wanted(self._unsettled.isActive())):
            self._read_card(*wanted)

    def follow_undo(self) -> None:
        """Goes to the claim that the undo just queued restores. Until then, nothing can be decided."""

        def arrive(undone: int | None) -> None:
            self.busy = False
            if place := self._places.get(undone or 0):
                self.stop_reading()
                self.queue.return_to(*place)
            else:
                self.reread_current()
            self._move_on()

        self.busy = True
        self._read("undo", self._lookups.queue.just_undone, arrive)

    def read_selection_counts(self) -> None:
        """After the selection has changed."""
        self.selection_counts = None
        self._recount_selection()

    def _recount_selection(self) -> None:
        lookups, workspace, keys = self._lookups, self._context.workspace, [*self.queue.selected]
        where = self.selection_counts.where if self.selection_counts else self.where

        def read() -> SelectionCounts:
            until = where.until or workspace.status().head.seq
            chosen = replace(where, entities=tuple(lookups.table.ids_of(keys)), until=until)
            flagged = lookups.queue.count(replace(chosen, flag=where.flag or ANY_FLAG))
            return SelectionCounts(chosen, lookups.queue.count(chosen), flagged)

        def arrive(selection_counts: SelectionCounts) -> None:
            self.selection_counts = selection_counts
            self.changed.emit()

        if keys:
            self._read("selection_counts", read, arrive)
        else:
            self.selection_counts = None
            self._context.tasks.drop(self, "selection_counts")

    def _read(self, channel: str, read: Callable[[], Any], arrive: Callable[[Any], object]) -> None:
        self._context.tasks.read(self, read, arrive, partial(self._fail, read), channel=channel)

    def _fail(self, read: Callable[[], Any], error: Exception) -> None:
        self.stop_reading()
        self._broken, self.busy = True, False
        self._probe_later(read, error)
        self.failed.emit(error)

    def _probe_later(self, read: Callable[[], Any], error: Exception) -> None:
        """A file that is put back makes no event, so the read that failed is tried until it works."""
        if isinstance(error, StorageError):
            self._failed_read = read
            self._next_probe.start()

    def _probe(self) -> None:
        def recover(_: object) -> None:
            self.recovered.emit()
            self.retry()

        read = self._failed_read
        self._context.tasks.read(self, read, recover, partial(self._probe_later, read), channel="probe")

    def stop_reading(self) -> None:
        self._context.tasks.drop(self, "card")
        self._reading = self._broken = False

    def _read_queue(self) -> None:
        def read() -> tuple[Keys, Card | None]:
            keys = lookups.queue.card_keys(where, order)
            if is_first and len(keys):
                with suppress(Exception):  # The card is then read by itself, which reports the error.
                    return keys, lookups.queue.card(int(keys[0]), where, PAGE)
            return keys, None

        def arrive(answer: tuple[Keys, Card | None]) -> None:
            keys, first = answer
            if self._ranked is not None:
                reached = self.queue.keys[: self.queue.position + 1]
                keys = in_order(keys, reranked(reached, self._ranked))
            self.queue.set_keys(keys)
            if first:
                self.queue.put_card(first)
            self.rows_expired.emit()
            self._move_on()
            self._recount_selection()
            self._read_counts()
            self._read("authors", lookups.queue.authors, self.authors_read.emit)

        lookups, where = self._lookups, self.where
        order = "oldest" if self.order == "suspicion" else self.order  # Ranking is a job's work.
        is_first = not self.queue.loaded and self._ranked is None
        if not self.awaits_ranking:
            self._read("keys", read, arrive)

    def _read_card(self, key: int, limit: int) -> None:
        lookups, where = self._lookups, self.where

        def read() -> Card | None:
            try:
                return lookups.queue.card(key, where, limit)
            except NotFoundError:
                return None

        def arrive(card: Card | None) -> None:
            self._reading = False
            if card:
                self.queue.put_card(card)
                if self._show_latest and key == self.queue.key:
                    self._show_latest = False
                    self.queue.show_latest()
                    self.queue.hold(SEEN_DELAY)
            else:
                self.queue.hold(SEEN_DELAY if key == self.queue.key else 0)
                self.queue.drop_card(key)
            self._move_on()

        self._reading = True
        self._read("card", read, arrive)

    def waiting_counter(self) -> Callable[[], int | None]:
        """For another thread to call."""
        lookups, where = self._lookups, self._counted
        return lambda: _count_states(lookups, where, ["unreviewed"]).get("unreviewed")

    def _read_waiting_count(self) -> None:
        def arrive(count: int | None) -> None:
            if self._counts is not None and count is not None:
                self._counts["unreviewed"] = count
                self.changed.emit()

        self._read("counts", self.waiting_counter(), arrive)

    def _read_counts(self) -> None:
        lookups, where = self._lookups, self._counted

        def read() -> Counter[str]:
            counts = Counter(_count_states(lookups, where, REVIEW_STATES))
            if counts and counts["unreviewed"] <= _MOST_READ_FOR_FLAGS:
                flagged = replace(where, state="unreviewed", flag=ANY_FLAG)
                counts["flagged"] = counts["unreviewed"] if where.flag else lookups.queue.count(flagged)
                if counts["flagged"] or where.flag:
                    counts["diary"] = lookups.queue.count(replace(where, state="unreviewed", flag="diary"))
            counts["recheck"] = lookups.queue.count(replace(where, state="approved", flag=CODE_FLAG))
            counts["stale"] = lookups.queue.count(replace(where, state=None, flag="stale_evidence"))
            return counts

        def arrive(counts: Counter[str]) -> None:
            self._counts = counts
            self.changed.emit()

        self._read("counts", read, arrive)

    def _catch_up(self) -> None:
        """Makes exact what decisions only estimated, and gives the inspector the newest approvals."""

        def drop_emptied(keys: Keys) -> None:
            self.queue.set_keys(self.queue.keys[np.isin(self.queue.keys, keys)])
            self.rows_expired.emit()
            self._move_on()

        if not self.queue.loaded:
            return
        self._read("emptied", partial(self._lookups.queue.card_keys, self.where, "oldest"), drop_emptied)
        card_state = self.queue.card_state
        if card_state and not self._reading:
            self._read_card(card_state.card.key, max(PAGE, len(card_state.open_claims)))
        self._read_counts()

    def _move_on(self) -> None:
        self.prefetch()
        self.changed.emit()

    # After a write

    def note_place(self, change: Change, card: int, claim_id: str | None) -> None:
        """Where undoing that change leads."""
        if change.seq:
            self._places[change.seq] = (card, claim_id)

    def note_saved(self, decision: Decision, change: Change) -> None:
        self.note_place(change, decision.card, decision.claims[0].id)
        if change.seq and self._counts is not None:
            _adjust(self._counts, decision)
        self._pause.start(max(_PAUSE, len(self.queue.keys) // _CARDS_IN_A_MILLISECOND))
        self._move_on()

    def follow_edit(self, card_state: CardState) -> None:
        self.stop_reading()
        if self.queue.key == card_state.card.key:
            # A proposal that comes next may list the old words, and the reviewer knows the new.
            self._show_latest = isinstance(self.queue.claim, Proposal)
            self._read_card(card_state.card.key, max(PAGE, len(card_state.open_claims)))


def _count_states(lookups: Lookups, where: ClaimFilter, states: Sequence[ReviewState]) -> dict[str, int]:
    """Empty if there are too many claims to read for a flag."""

    def count(flag: str | None) -> dict[str, int]:
        return {state: lookups.queue.count(replace(where, state=state, flag=flag)) for state in states}

    counts = count(None)
    if where.flag:
        return count(where.flag) if max(counts.values()) <= _MOST_READ_FOR_FLAGS else {}
    return counts


def _adjust(counts: Counter[str], decision: Decision) -> None:
    counts.update({name: change for name, change in count_changes(decision).items() if name in counts})


def in_order(keys: Keys, order: Keys) -> Keys:
    """Cards that the order does not know yet come last."""
    return np.concatenate([order[np.isin(order, keys)], keys[~np.isin(keys, order)]])


def reranked(reached: Keys, ranked: Keys) -> Keys:
    """The cards that the reviewer has `reached` keep their places."""
    return np.concatenate([reached, ranked[~np.isin(ranked, reached)]])
