"""What the reviewer has seen of the queue, and what they have decided that may not be saved yet. Free of Qt.

Reads and writes are answered in the order asked. So whatever arrives holds every saved decision and no
pending one, and only the pending ones need to be laid over it.
"""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

import numpy as np

from memstudio.core.features.review.model import Card
from memstudio.core.model.records import Claim, Proposal
from memstudio.core.model.rows import Keys
from memstudio.core.model.vocabulary import Approval
from memstudio.ui.pages.review.card_state import CardState, Decision
from memstudio.ui.pages.review.cursor import Cursor

PAGE = 50
"""How many of a card's claims are read at a time."""
SEEN_DELAY = 0.25
"""Seconds for which a claim that appeared by itself cannot be decided: a key was already on its way."""
AFTER_REFUSAL = 1.0
FRAME = 0.016
"""A key that comes this soon after a claim was painted was pressed before it."""

_NEARBY = (0, 1, 2, -1, 3, 4)
_MARGIN = 15
_CARDS_KEPT = 40


class UnseenClaims:
    """Claims that came to the open card while the reviewer was not looking at them."""

    def __init__(self, card_state: CardState) -> None:
        self.key = card_state.card.key
        self.unseen: set[str] = set()
        """Claims that were added or reworded since the card was opened, and have not been on screen."""
        self._revisions = {claim.id: claim.revision for claim in card_state.claims}
        self._is_partial = bool(card_state.unloaded)
        self._opened = datetime.now(UTC)

    def compare(self, card_state: CardState) -> None:
        """Takes in a later reading. The further pages of a long card were there all along."""
        for claim in card_state.open_claims:
            known = self._revisions.get(claim.id)
            paged_in = known is None and self._is_partial and claim.provenance.created_utc < self._opened
            if known != claim.revision and not paged_in:
                self.unseen.add(claim.id)
            self._revisions[claim.id] = claim.revision

    def see(self, claim_ids: Iterable[str]) -> bool:
        """True if any of them was unseen."""
        seen = self.unseen.intersection(claim_ids)
        self.unseen -= seen
        return bool(seen)


class ReviewQueue(Cursor):
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.pending: list[Decision] = []
        self.is_opening = False
        """The page has yet to show its first claim. Keys that were typed meanwhile may still be waiting."""
        super().__init__()

    def clear(self) -> None:
        super().clear()
        self.loaded = False
        self._seen: Claim | None = None
        self._held_until = 0.0
        self._grew_at = -SEEN_DELAY
        self._unseen: UnseenClaims | None = None

    # What there is

    @property
    def ready(self) -> bool:
        """The current claim has been on screen, so a key that decides is meant for it."""
        is_held = self.is_opening or self._clock() < self._held_until
        return self.claim is not None and self._seen is self.claim and not is_held

    @property
    def is_decided_elsewhere(self) -> bool:
        """The current claim is kept on screen, but has left this view of the queue."""
        if not (self.outdated and self.claim):
            return False
        return self._latest is None or self._latest.approval != self.claim.approval

    @property
    def card_targets(self) -> list[Claim]:
        """The open claims that the card lists. Empty for a moment after it gained unseen ones."""
        return (
            self.card_state.open_claims
            if self.card_state and self._clock() >= self._grew_at + SEEN_DELAY
            else []
        )

    @property
    def unseen(self) -> set[str]:
        """Claims that came to the current card while it was open, and have not been on screen."""
        return self._unseen.unseen if self._unseen and self._unseen.key == self.key else set()

    def without_skipped(self, claims: list[Claim]) -> list[Claim]:
        return self.card_state.without(self.skipped, claims) if self.card_state else claims

    def approvable(self, claims: list[Claim]) -> list[Claim]:
        """What approving the card takes. An edit goes only while it is on screen; a deletion, only alone."""
        if (card_state := self.card_state) is None:
            return []
        claims = card_state.without_stale(card_state.without(self.skipped | self.unseen, claims))
        alone, claims = len(claims) == 1, card_state.without_flagged(claims)
        shown = self.claim if self.claim and (self.claim.kind == "edit" or alone) else None
        return [claim for claim in claims if claim is shown or not isinstance(claim, Proposal)]

    def state_of_card(self, key: int) -> CardState | None:
        return self._card_states.get(key)

    def remaining_on(self, key: int) -> int | None:
        """None unless the card has been read lately."""
        card_state = self._card_states.get(key)
        return card_state.remaining if card_state and card_state.fresh else None

    def wanted(self, sparing: bool = False) -> tuple[int, int] | None:
        """The card to read next, and how many of its claims. If `sparing`, none beyond the next."""
        card_state = self.card_state
        if self.key is not None and card_state:
            ahead = card_state.open_beside(self.claim, 1) if self.claim else []
            if card_state.unloaded and len(ahead) < _MARGIN:
                return self.key, len(card_state.open_claims) + PAGE
        for offset in _NEARBY[: 2 if sparing else None] if len(self.keys) else ():
            key = int(self.keys[(self.position + offset) % len(self.keys)])
            if (card_state := self._card_states.get(key)) is None or not card_state.fresh:
                return key, max(PAGE, len(card_state.open_claims) if card_state else 0)
        return None

    # What arrives

    def set_keys(self, keys: Keys) -> None:
        """The current card stays, even if it is no longer among them."""
        finished = [key for decision in self.pending for key in decision.finished]
        self.loaded, self.keys = True, keys[~np.isin(keys, finished)]
        self.is_opening &= len(self.keys) > 0  # A claim that comes later appears by itself.
        if self.selected:
            self.selected = set(self.keys[np.isin(self.keys, [*self.selected])].tolist())
            self._normalise_selection()
        if self.key is None:
            self._enter(0)
            self.hold(SEEN_DELAY)
        else:
            self.position = self._admit(self.key)

    def put_card(self, card: Card) -> None:
        card_state, older = CardState(card), self._card_states.pop(card.key, None)
        self._card_states[card.key] = card_state
        if older and older.fresh:
            card_state.inherit(older)
        for decision in self.pending:
            card_state.record(decision)
        if card.key == self.key and self.claim and older:
            self._keep_current(card_state, older, self.claim)
        elif card.key == self.key:
            self._land()
            self.hold(SEEN_DELAY)
        elif not card_state.remaining:
            self.drop_card(card.key)
        for key in [key for key in self._card_states if key != self.key][:-_CARDS_KEPT]:
            del self._card_states[key]

    def drop_card(self, key: int) -> None:
        if self.pending and self.position_of(key) is not None:
            self.pending[-1].finished.add(key)
        super().drop_card(key)

    def expire(self) -> None:
        """Anything may have changed. This card and the next show until they have been read again."""
        kept = [self.key, *self.keys[self.position + 1 : self.position + 2].tolist()]
        self._card_states = {key: each for key, each in self._card_states.items() if key in kept}
        for card_state in self._card_states.values():
            card_state.fresh = False

    def mark_seen(self, claim: Claim) -> None:
        if claim is not self._seen:
            self._seen = claim
            self.hold(FRAME)

    def mark_listed(self, claim_ids: list[str]) -> bool:
        """These are on screen. True if that lets the card's approval take more."""
        if not (self.unseen and self._unseen and self._unseen.see(claim_ids)):
            return False
        self._grew_at = self._clock()
        return True

    def end_opening(self) -> None:
        """No key can have been meant for an earlier claim, so the first need not wait as later ones do."""
        self.is_opening, self._held_until = False, self._clock() + FRAME

    def hold(self, seconds: float) -> None:
        self._held_until = max(self._held_until, self._clock() + seconds)

    # Deciding

    def decide(self, claims: list[Claim], approval: Approval, reason: str = "") -> Decision | None:
        """Applies it here and moves on. None if the claims were not on screen, or are decided already."""
        card_state = self.card_state
        if not (self.ready and claims and card_state and self.key is not None):
            return None
        if any(claim.id in card_state.decisions or not card_state.find(claim.id) for claim in claims):
            return None
        implied = card_state.implied_by(claims) if approval == "approved" else {}
        decision = Decision(self.key, claims, approval, reason, implied)
        self.pending.append(decision)
        self._apply(decision)
        return decision

    def revised(self, decision: Decision, edited: Claim) -> None:
        """After an edit was saved. Other cards may hold the old name, so they are read again."""
        if card_state := self._card_states.get(decision.card):
            card_state.replace(edited.id, edited)
        self._apply(decision)
        if edited.kind == "entity":
            self._card_states = {
                key: card_state for key, card_state in self._card_states.items() if key == self.key
            }

    def confirm(self, decision: Decision) -> None:
        decision.saved = True
        self.pending.remove(decision)

    def refuse(self, decision: Decision, go_back: bool = True) -> None:
        """The workspace would not have it: its claim is shown again, as it now is."""
        self.pending.remove(decision)
        for card_state in self._card_states.values():
            card_state.forget(decision)
        self.expire()
        if go_back:
            self.return_to(decision.card, decision.claims[0].id)
        self.hold(AFTER_REFUSAL)

    def _apply(self, decision: Decision) -> None:
        for key, other in [*self._card_states.items()]:
            other.record(decision)
            if key != self.key and not other.remaining:
                self.drop_card(key)
        self.marked = set()
        card_state, claim = self.card_state, self.claim
        if card_state and claim and self.key is not None and claim.id in card_state.decisions:
            self.outdated = False
            if card_state.remaining:
                self.step(1, wrap=True)
            else:
                self.drop_card(self.key)

    def _land(self) -> None:
        if card_state := self.card_state:
            self._note_unseen(card_state)
        super()._land()

    def _leave(self) -> None:
        super()._leave()
        self._seen = None

    def _keep_current(self, card_state: CardState, older: CardState, claim: Claim) -> None:
        """What is under the reviewer's finger does not change, and neither does what they selected."""
        latest = self._latest = card_state.find(claim.id)
        self.outdated = not is_same(latest, claim) or takes_in_more(card_state, latest, claim)
        self.marked = {each for each in self.marked if is_same(card_state.find(each), older.find(each))}
        if self.outdated:
            card_state.keep(claim, older)
        elif latest:
            self._seen = latest if self._seen is claim else None
            self.claim = latest
        known = {(each.id, each.revision) for each in older.claims}
        if any((each.id, each.revision) not in known for each in card_state.open_claims):
            self._grew_at = self._clock()
        self._note_unseen(card_state)

    def _note_unseen(self, card_state: CardState) -> None:
        if self._unseen and self._unseen.key == self.key:
            self._unseen.compare(card_state)
        else:
            self._unseen = UnseenClaims(card_state)


def is_same(one: Claim | None, other: Claim | None) -> bool:
    return bool(one and other and _version(one) == _version(other))


def takes_in_more(card_state: CardState, latest: Claim | None, shown: Claim) -> bool:
    """What would be approved or deleted along with the claim has changed."""
    if latest is None or latest.surroundings <= shown.surroundings:
        return False
    return latest.kind == "deletion" or bool(card_state.implied_by([latest]))


def _version(claim: Claim) -> object:
    """All that a decision rests on."""
    return claim.revision, claim.approval, claim.evidence, isinstance(claim, Proposal) and claim.changes
