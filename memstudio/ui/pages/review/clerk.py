"""Saves what is decided in the queue, and sets the queue right when the workspace refuses it."""

from collections.abc import Callable
from functools import partial

from memstudio.core.model.errors import ConflictError
from memstudio.core.model.filters import ClaimFilter
from memstudio.core.model.records import Claim, Proposal
from memstudio.core.model.results import Change
from memstudio.core.model.vocabulary import Approval
from memstudio.ui.pages.review.feed import Feed, Tally
from memstudio.ui.pages.review.queue import AFTER_REFUSAL
from memstudio.ui.pages.review.sheet import Decision
from memstudio.ui.studio import Studio


class Clerk:
    def __init__(self, studio: Studio, feed: Feed) -> None:
        self._studio, self._feed, self._queue = studio, feed, feed.queue

    def decide(self, claims: list[Claim], approval: Approval, reason: str = "") -> bool:
        """False if the queue would not have it."""
        decision = None if self._feed.busy else self._queue.decide(claims, approval, reason)
        if decision is None:
            return False
        where = self._feed.where

        def done(change: Change) -> None:
            self._queue.confirm(decision)
            self._feed.note_saved(decision, change)
            if approval == "approved" and any(isinstance(claim, Proposal) for claim in claims):
                self._feed.refresh()  # Carrying it out has changed other claims.

        def refused(error: Exception) -> None:
            if where is self._feed.where:
                self._feed.stop_reading()
                self._queue.refuse(decision)
            else:
                self._queue.pending.remove(decision)
            self._feed.refresh()
            self._feed.failed.emit(error)
            self._feed.changed.emit()

        self._feed.changed.emit()  # before the database thread wakes and competes for the interpreter
        self._studio.write(self._feed, partial(self._verb(approval), claims, reason=reason), done, refused)
        self._feed.prefetch()
        return True

    def revise(
        self, claim: Claim, fields: dict[str, str], on_end: Callable[[Exception | None], object]
    ) -> None:
        """The core may turn the words down, so the queue waits for its answer."""
        sheet, where = self._queue.sheet, self._feed.where
        if sheet is None:
            return
        decision = Decision(sheet.card.key, [claim], "approved", "", sheet.implied_by([claim]), saved=True)

        def done(change: Change) -> None:
            self._feed.busy = False
            on_end(None)
            if where is self._feed.where:
                self._queue.revised(decision, claim.model_copy(update=fields))
                self._feed.follow_edit(sheet)
            self._feed.note_saved(decision, change)

        def refused(error: Exception) -> None:
            self._feed.busy = False
            on_end(error)

        self._feed.busy = True
        self._studio.write(
            self._feed, lambda: self._studio.workspace.review.revise(claim, **fields), done, refused
        )

    def amend(self, claims: list[Claim], verb: Callable[[list[Claim]], Change]) -> None:
        """Re-bases or revives them, and then shows the card as it has become."""
        key, where = self._queue.key, self._feed.where
        if key is None:
            return

        def show_again() -> None:
            self._feed.busy = False
            if where is self._feed.where:
                self._feed.stop_reading()
                self._queue.return_to(key, claims[0].id)
            self._feed.refresh()

        def done(change: Change) -> None:
            self._feed.note_place(change, key, claims[0].id)
            show_again()

        def refused(error: Exception) -> None:
            show_again()
            self._queue.hold(AFTER_REFUSAL)
            self._feed.failed.emit(error)

        self._feed.busy = True
        self._studio.write(self._feed, partial(verb, claims), done, refused)

    def decide_selection(self, tally: Tally, approval: Approval, reason: str = "") -> None:
        self.change_selection(tally, partial(self._verb(approval), reason=reason))

    def change_selection(self, tally: Tally, verb: Callable[[ClaimFilter], Change]) -> None:
        workspace, (first,) = self._studio.workspace, self._queue.first_selected(1)
        keys, where = self._queue.selected, self._feed.where

        def write() -> Change:
            if workspace.status().head.seq != tally.seq:
                raise ConflictError(
                    "The workspace changed after these cards were counted. Check the count again."
                )
            return verb(tally.where)

        def done(change: Change) -> None:
            self._feed.busy, self._feed.tally = False, None
            if where is self._feed.where:
                self._feed.note_place(change, first, None)
                self._feed.stop_reading()
                self._queue.drop_cards(keys)
            self._feed.refresh()
            self._feed.changed.emit()

        def refused(error: Exception) -> None:
            self._feed.busy = False
            self._feed.read_tally()
            self._feed.failed.emit(error)
            self._feed.changed.emit()

        self._feed.busy = True
        self._studio.write(self._feed, write, done, refused)
        self._feed.changed.emit()

    def _verb(self, approval: Approval) -> Callable[..., Change]:
        review = self._studio.workspace.review
        return {"approved": review.approve, "quarantined": review.quarantine, "unreviewed": review.reopen}[
            approval
        ]
