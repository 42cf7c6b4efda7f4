"""Saves the queue's decisions, and rolls the queue back when the workspace refuses one."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from memstudio.core.model.filters import ClaimFilter
from memstudio.core.model.flags import describe_flagged
from memstudio.core.model.pins import Evidence
from memstudio.core.model.records import Claim, Proposal
from memstudio.core.model.results import Change
from memstudio.core.model.strings import counted
from memstudio.core.model.vocabulary import Approval
from memstudio.ui.context import Context
from memstudio.ui.pages.review.card_state import Decision
from memstudio.ui.pages.review.queue import AFTER_REFUSAL
from memstudio.ui.pages.review.queue_loader import QueueLoader, SelectionCounts
from memstudio.ui.plain_text import one_line, without_secrets

if TYPE_CHECKING:
    from memstudio.core.features.similar.model import SimilarClaim


class DecisionWriter:
    def __init__(self, context: Context, loader: QueueLoader) -> None:
        self._context, self._loader, self._queue = context, loader, loader.queue
        # A quick reviewer is several decisions ahead when the first of them fails.
        self._made_before_refusal: list[Decision] = []
        self._refusals: list[Exception] = []

    def decide(
        self, claims: list[Claim], approval: Approval, reason: str = "", flagged: int = 0,
        pin: Sequence[Evidence] = (), replacing: "SimilarClaim | None" = None,
    ) -> bool:  # fmt: skip
        """False if the queue would not have it. `flagged` counts the claims that were left out for a flag."""
        card_state = self._queue.card_state
        decision = None if self._loader.busy else self._queue.decide(claims, approval, reason)
        if decision is None:
            return False
        where, verb = self._loader.where, self._verb(approval)
        review, pins = self._context.workspace.review, {"pin": pin} if approval == "approved" else {}
        may_empty = approval == "quarantined" and card_state is not None and not card_state.remaining

        def write() -> Change:
            if replacing:
                change = review.replace(claims[0], replacing.claim, pin=pin)
                return replace(change, description=_replaced(replacing))
            change = verb(claims, reason=reason, **pins)
            if not change.seq:
                return replace(change, description=_already(claims, approval))
            if not flagged:
                return change
            return replace(change, description=f"{change.description}; left out {describe_flagged(flagged)}")

        def done(change: Change) -> None:
            self._queue.confirm(decision)
            self._loader.note_saved(decision, change)
            if replacing or (approval == "approved" and any(isinstance(claim, Proposal) for claim in claims)):
                self._loader.refresh()  # It has changed other claims.
            elif may_empty and card_state and card_state.state_of(card_state.entity.id) == "approved":
                self._loader.refresh()  # An entity that is left empty waits again.

        def refused(error: Exception) -> None:
            if is_first := decision not in self._made_before_refusal:
                self._made_before_refusal, self._refusals = [*self._queue.pending], []
            self._refusals.append(error)
            if where is self._loader.where:
                self._loader.stop_reading()
                self._queue.refuse(decision, go_back=is_first)
            else:
                self._queue.pending.remove(decision)
            self._loader.refresh()
            self._loader.failed.emit(_summed_up(self._refusals))
            self._loader.changed.emit()

        self._loader.changed.emit()  # before the database thread wakes and competes for the interpreter
        self._context.write(self._loader, write, done, refused)
        self._loader.prefetch()
        return True

    def revise(
        self,
        claim: Claim,
        fields: dict[str, str],
        on_end: Callable[[Exception | None], object],
        pin: Sequence[Evidence],
    ) -> None:
        """The core may turn the words down, so the queue waits for its answer."""
        card_state, where = self._queue.card_state, self._loader.where
        if card_state is None:
            return
        decision = Decision(
            card_state.card.key, [claim], "approved", "", card_state.implied_by([claim]), saved=True
        )

        def done(change: Change) -> None:
            self._loader.busy = False
            on_end(None)
            if where is self._loader.where:
                self._queue.revised(decision, claim.model_copy(update=fields))
                self._loader.follow_edit(card_state)
            self._loader.note_saved(decision, change)

        def refused(error: Exception) -> None:
            self._loader.busy = False
            on_end(error)

        self._loader.busy = True
        self._context.write(
            self._loader,
            lambda: self._context.workspace.review.revise(claim, pin=pin, **fields),
            done,
            refused,
        )

    def amend(self, claims: list[Claim], verb: Callable[[list[Claim]], Change]) -> None:
        """Re-bases or revives them, and then shows the card as it has become."""
        key, where = self._queue.key, self._loader.where
        if key is None:
            return

        def show_again() -> None:
            self._loader.busy = False
            if where is self._loader.where:
                self._loader.stop_reading()
                self._queue.return_to(key, claims[0].id)
            self._loader.refresh()

        def done(change: Change) -> None:
            self._loader.note_place(change, key, claims[0].id)
            show_again()

        def refused(error: Exception) -> None:
            show_again()
            self._queue.hold(AFTER_REFUSAL)
            self._loader.failed.emit(error)

        self._loader.busy = True
        self._context.write(self._loader, partial(verb, claims), done, refused)

    def decide_selection(
        self, selection_counts: SelectionCounts, approval: Approval, reason: str = ""
    ) -> None:
        careful = {"except_flagged": True} if approval == "approved" else {}
        self.change_selection(selection_counts, partial(self._verb(approval), reason=reason, **careful))

    def change_selection(
        self, selection_counts: SelectionCounts, verb: Callable[[ClaimFilter], Change]
    ) -> None:
        (first,), keys, where = self._queue.first_selected(1), self._queue.selected, self._loader.where

        def done(change: Change) -> None:
            self._loader.busy, self._loader.selection_counts = False, None
            if where is self._loader.where:
                self._loader.note_place(change, first, None)
                self._loader.stop_reading()
                self._loader.cards_decided.emit(keys)
                self._queue.drop_cards(keys)
            self._loader.refresh()
            self._loader.changed.emit()

        def refused(error: Exception) -> None:
            self._loader.busy = False
            self._loader.read_selection_counts()
            self._loader.failed.emit(error)
            self._loader.changed.emit()

        self._loader.busy = True
        self._context.write(self._loader, partial(verb, selection_counts.where), done, refused)
        self._loader.changed.emit()

    def _verb(self, approval: Approval) -> Callable[..., Change]:
        review = self._context.workspace.review
        return {"approved": review.approve, "quarantined": review.quarantine, "unreviewed": review.reopen}[
            approval
        ]


def _replaced(old: "SimilarClaim") -> str:
    """For the screen only. The history must not quote a claim, which may have to be erased."""
    text, entity = (one_line(without_secrets(each), 80) for each in (old.claim.text, old.entity))
    if old.claim.kind == "entity":
        return f"Approved 1 entity, and quarantined “{text}”"
    return f"Approved 1 claim, and retired {'' if old.same_entity else f'from {entity}: '}“{text}”"


def _already(claims: list[Claim], approval: Approval) -> str:
    """The same decision by someone else is no conflict, but this one is not in the history."""
    what = "That claim was" if len(claims) == 1 else "Those claims were"
    return f"{what} already {'reopened' if approval == 'unreviewed' else approval} elsewhere"


def _summed_up(errors: list[Exception]) -> Exception:
    """The first gives the cause, and may be the only one to say that its decision could yet be saved."""
    first, *later = errors
    if not later:
        return first
    summed_up = copy(first)
    summed_up.args = (f"{first} {counted(len(later), 'later decision')} could not be saved either.",)
    return summed_up
