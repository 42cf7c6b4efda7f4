"""Keeps a `ReviewQueue` supplied from the workspace, and saves what is decided in it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from memstudio.core.model.errors import ConflictError, NotFoundError
from memstudio.core.model.filters import ANY_FLAG, ClaimFilter, ReviewOrder
from memstudio.core.model.records import Claim, Proposal
from memstudio.core.model.results import Change
from memstudio.core.model.screens import Card, Keys
from memstudio.core.model.vocabulary import REVIEW_STATES, Approval
from memstudio.core.workspace.lookups import Lookups
from memstudio.ui.pages.review.card_order import in_order, reranked
from memstudio.ui.pages.review.queue import AFTER_REFUSAL, GLANCE, PAGE, ReviewQueue
from memstudio.ui.pages.review.sheet import Decision, count_changes
from memstudio.ui.studio import Studio

_PAUSE = 700
"""Milliseconds without a decision, after which what can wait is read again."""
_OUTSIDE_CHANGES = 200


@dataclass(frozen=True)
class Tally:
    """What the selected cards held when the history ended at `seq`."""

    where: ClaimFilter
    claims: int
    flagged: int
    names: list[str]
    seq: int


class Feed(QObject):
    changed = Signal()
    """The queue, the counts or the tally is different."""
    rows_expired = Signal()
    authors_read = Signal(list)
    failed = Signal(object)

    def __init__(self, studio: Studio, parent: QObject) -> None:
        super().__init__(parent)
        self.queue = ReviewQueue()
        self.where = ClaimFilter()
        self.order: ReviewOrder = "oldest"
        self.tally: Tally | None = None
        self.busy = False
        """A write is under way whose outcome decides what shows next."""
        self._studio = studio
        self._counts: Counter[str] | None = None
        self._ranked: Keys | None = None
        self._places: dict[int, tuple[int, str | None]] = {}
        self._reading = self._broken = self._show_latest = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._catch_up)
        self._soon = QTimer(self, singleShot=True, interval=_OUTSIDE_CHANGES)
        self._soon.timeout.connect(self._read_queue)
        # While an agent keeps writing, cards read far ahead would be out of date before they were reached.
        self._unsettled = QTimer(self, singleShot=True, interval=_PAUSE)
        self._unsettled.timeout.connect(self.prefetch)

    @property
    def counts(self) -> dict[str, int]:
        """By state, "flagged" and "stale". Empty until they have been read."""
        if self._counts is None:
            return {}
        counts = self._counts.copy()
        for decision in self.queue.pending:
            counts.update(count_changes(decision))
        return {name: max(count, 0) for name, count in counts.items()}

    @property
    def awaits_ranking(self) -> bool:
        return self.order == "suspicion" and self._ranked is None

    @property
    def _lookups(self) -> Lookups:
        return self._studio.lookups

    # Reading

    def start_over(self) -> None:
        """At another moment, nothing that was read holds."""
        self._counts = None
        self.show(self.where, self.order)

    def show(self, where: ClaimFilter, order: ReviewOrder) -> None:
        if replace(where, state=None, flag=None) != replace(self.where, state=None, flag=None):
            self._counts = None
        self.where, self.order, self.tally, self._ranked = where, order, None, None
        self._places.clear()
        self.queue.clear()
        for channel in ("emptied", "keys"):
            self._studio.tasks.drop(self, channel)
        self._stop_reading()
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
        self._broken = False
        if self.queue.loaded:
            self._unsettled.start()
        self.queue.expire()
        self.prefetch()
        if not self.queue.loaded:
            self._read_queue()
        elif not self._soon.isActive():
            self._soon.start()

    def retry(self) -> None:
        self._stop_reading()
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
                self._stop_reading()
                self.queue.return_to(*place)
            else:
                self.reread_current()
            self._move_on()

        self.busy = True
        self._read("undo", self._lookups.just_undone, arrive)

    def read_tally(self) -> None:
        lookups, workspace, where = self._lookups, self._studio.workspace, self.where
        keys, first = [*self.queue.selected], self.queue.first_selected(8)

        def read() -> Tally:
            seq = workspace.status().head.seq
            chosen = replace(where, entities=tuple(lookups.ids_of(keys)))
            rows = lookups.entity_rows(first)
            flagged = lookups.count(replace(chosen, flag=ANY_FLAG))
            return Tally(
                chosen, lookups.count(chosen), flagged, [rows[k].name for k in first if k in rows], seq
            )

        def arrive(tally: Tally) -> None:
            self.tally = tally
            self.changed.emit()

        self.tally = None
        self._studio.tasks.drop(self, "tally")
        if keys:
            self._read("tally", read, arrive)

    def _read(self, channel: str, read: Callable[[], Any], arrive: Callable[[Any], object]) -> None:
        self._studio.tasks.read(self, read, arrive, self._fail, channel=channel)

    def _fail(self, error: Exception) -> None:
        self._stop_reading()
        self._broken, self.busy = True, False
        self.failed.emit(error)

    def _stop_reading(self) -> None:
        self._studio.tasks.drop(self, "card")
        self._reading = self._broken = False

    def _read_queue(self) -> None:
        def arrive(keys: Keys) -> None:
            if self._ranked is not None:
                reached = self.queue.keys[: self.queue.position + 1]
                keys = in_order(keys, reranked(reached, self._ranked))
            self.queue.set_keys(keys)
            self.rows_expired.emit()
            self._move_on()
            self.read_tally()
            self._read_counts()
            self._read("authors", lambda: self._lookups.facets().authors, self.authors_read.emit)

        if not self.awaits_ranking:
            order = "oldest" if self.order == "suspicion" else self.order  # Ranking is a job's work.
            self._read("keys", partial(self._lookups.card_keys, self.where, order), arrive)

    def _read_card(self, key: int, limit: int) -> None:
        lookups, where = self._lookups, self.where

        def read() -> Card | None:
            try:
                return lookups.card(key, where, limit)
            except NotFoundError:
                return None

        def arrive(card: Card | None) -> None:
            self._reading = False
            if card:
                self.queue.put_card(card)
                if self._show_latest and key == self.queue.key:
                    self._show_latest = False
                    self.queue.show_latest()
                    self.queue.hold(GLANCE)
            else:
                self.queue.hold(GLANCE if key == self.queue.key else 0)
                self.queue.drop_card(key)
            self._move_on()

        self._reading = True
        self._read("card", read, arrive)

    def _read_counts(self) -> None:
        lookups, where = self._lookups, replace(self.where, flag=None)

        def read() -> Counter[str]:
            counts = Counter[str](
                {state: lookups.count(replace(where, state=state)) for state in REVIEW_STATES}
            )
            counts["flagged"] = lookups.count(replace(where, state="unreviewed", flag=ANY_FLAG))
            counts["stale"] = lookups.count(replace(where, state=None, flag="stale_evidence"))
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
        self._read("emptied", partial(self._lookups.card_keys, self.where, "oldest"), drop_emptied)
        sheet = self.queue.sheet
        if sheet and not self._reading:
            self._read_card(sheet.card.key, max(PAGE, len(sheet.open_claims)))
        self._read_counts()

    def _move_on(self) -> None:
        self.prefetch()
        self.changed.emit()

    # Writing

    def decide(self, claims: list[Claim], approval: Approval, reason: str = "") -> bool:
        """False if the queue would not have it."""
        decision = None if self.busy else self.queue.decide(claims, approval, reason)
        if decision is None:
            return False
        where = self.where

        def done(change: Change) -> None:
            self.queue.confirm(decision)
            self._note(decision, change)
            if approval == "approved" and any(isinstance(claim, Proposal) for claim in claims):
                self.refresh()  # Carrying it out has changed other claims.

        def refused(error: Exception) -> None:
            if where is self.where:
                self._stop_reading()
                self.queue.refuse(decision)
            else:
                self.queue.pending.remove(decision)
            self.refresh()
            self.failed.emit(error)
            self.changed.emit()

        self.changed.emit()  # before the database thread wakes and competes for the interpreter
        self._studio.write(self, partial(self._verb(approval), claims, reason=reason), done, refused)
        self.prefetch()
        return True

    def revise(
        self, claim: Claim, fields: dict[str, str], on_end: Callable[[Exception | None], object]
    ) -> None:
        """The core may turn the words down, so the queue waits for its answer."""
        sheet, where = self.queue.sheet, self.where
        if sheet is None:
            return
        decision = Decision(sheet.card.key, [claim], "approved", "", sheet.implied_by([claim]), saved=True)

        def done(change: Change) -> None:
            self.busy = False
            on_end(None)
            if where is self.where:
                self.queue.revised(decision, claim.model_copy(update=fields))
                self._stop_reading()
                if self.queue.key == decision.card:
                    # A proposal that comes next may list the old words, and the reviewer knows the new.
                    self._show_latest = isinstance(self.queue.claim, Proposal)
                    self._read_card(decision.card, max(PAGE, len(sheet.open_claims)))
            self._note(decision, change)

        def refused(error: Exception) -> None:
            self.busy = False
            on_end(error)

        self.busy = True
        self._studio.write(self, lambda: self._studio.workspace.review.revise(claim, **fields), done, refused)

    def amend(self, claims: list[Claim], verb: Callable[[list[Claim]], Change]) -> None:
        """Re-bases or revives them, and then shows the card as it has become."""
        key, where = self.queue.key, self.where
        if key is None:
            return

        def show_again() -> None:
            self.busy = False
            if where is self.where:
                self._stop_reading()
                self.queue.return_to(key, claims[0].id)
            self.refresh()

        def done(change: Change) -> None:
            self._places[change.seq or -1] = (key, claims[0].id)
            show_again()

        def refused(error: Exception) -> None:
            show_again()
            self.queue.hold(AFTER_REFUSAL)
            self.failed.emit(error)

        self.busy = True
        self._studio.write(self, partial(verb, claims), done, refused)

    def decide_selection(self, tally: Tally, approval: Approval, reason: str = "") -> None:
        self.change_selection(tally, partial(self._verb(approval), reason=reason))

    def change_selection(self, tally: Tally, verb: Callable[[ClaimFilter], Change]) -> None:
        workspace, (first,) = self._studio.workspace, self.queue.first_selected(1)
        keys, where = self.queue.selected, self.where

        def write() -> Change:
            if workspace.status().head.seq != tally.seq:
                raise ConflictError(
                    "The workspace changed after these cards were counted. Check the count again."
                )
            return verb(tally.where)

        def done(change: Change) -> None:
            self.busy, self.tally = False, None
            if where is self.where:
                self._places[change.seq or -1] = (first, None)
                self._stop_reading()
                self.queue.drop_cards(keys)
            self.refresh()
            self.changed.emit()

        def refused(error: Exception) -> None:
            self.busy = False
            self.read_tally()
            self.failed.emit(error)
            self.changed.emit()

        self.busy = True
        self._studio.write(self, write, done, refused)
        self.changed.emit()

    def _verb(self, approval: Approval) -> Callable[..., Change]:
        review = self._studio.workspace.review
        return {"approved": review.approve, "quarantined": review.quarantine, "unreviewed": review.reopen}[
            approval
        ]

    def _note(self, decision: Decision, change: Change) -> None:
        if change.seq:
            self._places[change.seq] = (decision.card, decision.claims[0].id)
            if self._counts is not None:
                self._counts.update(count_changes(decision))
        self._pause.start()
        self._move_on()
