"""Where the reviewer is among the cards and their claims, and what they have selected. Free of Qt."""

from typing import Literal

import numpy as np

from memstudio.core.model.records import Claim
from memstudio.core.model.rows import Keys
from memstudio.ui.pages.review.card_state import CardState

_NEAR = 100


class Cursor:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forgets everything that was read, for another filter."""
        self.keys: Keys = np.empty(0, np.int64)
        self.key: int | None = None
        """The current card."""
        self.position = 0
        self.claim: Claim | None = None
        """The current claim. None while its card is being read."""
        self.outdated = False
        """The current claim was changed elsewhere, and still shows as it was."""
        self.marked: set[str] = set()
        """Claims of the current card that are selected."""
        self.selected: set[int] = set()
        """Cards that are selected, if there are several."""
        self._skipped: tuple[int | None, set[str]] = (None, set())
        self._anchor: int | None = None
        self._card_states: dict[int, CardState] = {}
        self._latest: Claim | None = None
        self._landing: str | Literal[1, -1] = 1
        self._passed: set[str] = set()

    @property
    def card_state(self) -> CardState | None:
        return None if self.key is None else self._card_states.get(self.key)

    @property
    def targets(self) -> list[Claim]:
        """The selected claims, or else the current one."""
        if self.card_state is None or self.claim is None:
            return []
        return [claim for claim in self.card_state.open_claims if claim.id in self.marked] or [self.claim]

    @property
    def skipped(self) -> set[str]:
        """Claims of the current card that were skipped, unless the cursor is back on one."""
        key, claims = self._skipped
        return claims - {self.claim.id} if key == self.key and self.claim else set()

    def position_of(self, key: int | None) -> int | None:
        if key is None:
            return None
        # It is nearly always beside the cursor, and a long queue takes a millisecond to search.
        for start, end in ((max(self.position - _NEAR, 0), self.position + _NEAR), (0, None)):
            if len(found := np.flatnonzero(self.keys[start:end] == key)):
                return start + int(found[0])
        return None

    def first_selected(self, count: int) -> list[int]:
        return list(self.keys[np.isin(self.keys, [*self.selected])][:count].tolist())

    # Moving

    def step(self, direction: Literal[1, -1], wrap: bool = False) -> None:
        """To the next or previous open claim, on this card or the one beside it."""
        card_state = self.card_state
        if self.selected:
            self.step_card(direction)
        elif not card_state or not self.claim:
            return  # A held key must not run past cards that are still being read.
        elif beside := card_state.open_beside(self.claim, direction):
            self._leave()
            self.claim = beside[0]
        elif direction == 1 and card_state.unloaded:
            self._passed = {claim.id for claim in card_state.claims}
            self._landing = 1
            self._leave()
        elif 0 <= self.position + direction < len(self.keys):
            self._enter(self.position + direction, direction)
        elif wrap:
            self._enter(0)

    def skip(self) -> None:
        if self.claim and not self.selected:
            self._skipped = (self.key, self.skipped | {self.claim.id})
        self.step(1, wrap=True)

    def step_card(self, direction: int, extend: bool = False) -> None:
        position = min(max(self.position + direction, 0), len(self.keys) - 1)
        if position != self.position or (self.selected and not extend):
            self.choose_card(position, extend)

    def choose_card(self, position: int, extend: bool = False) -> None:
        if not 0 <= position < len(self.keys):
            return
        anchor = self.position_of(self._anchor if self.selected else self.key) if extend else None
        self.selected = set()
        if anchor is not None:
            low, high = sorted((anchor, position))
            self._anchor, self.selected = int(self.keys[anchor]), set(self.keys[low : high + 1].tolist())
            self._normalise_selection()
        if position != self.position:
            self._enter(position)

    def choose_claim(self, claim_id: str) -> None:
        if (
            self.card_state
            and claim_id not in self.card_state.decisions
            and (claim := self.card_state.find(claim_id))
        ):
            self._leave()
            self.claim = claim

    def go_to(self, key: int, claim_id: str) -> None:
        """To that claim on any card, or else to the card's first."""
        self.selected = set()
        if key == self.key:
            self.choose_claim(claim_id)
        elif (position := self.position_of(key)) is not None:
            self._enter(position, claim_id)

    def return_to(self, key: int, claim_id: str | None) -> None:
        """Reads that card afresh and makes that claim the current one, as after an undo."""
        self._card_states.pop(key, None)
        self._leave()
        self.selected = set()
        self.key, self.position, self._landing = key, self._admit(key), claim_id or 1
        self.marked, self._passed = set(), set()

    def show_latest(self) -> None:
        """Lets go of an outdated claim."""
        if self.outdated and self.claim:
            self._landing = self.claim.id
            self._leave()
            self._land()

    def drop_card(self, key: int) -> None:
        """Takes out a card with nothing left on it."""
        self._card_states.pop(key, None)
        if (position := self.position_of(key)) is None:
            return
        self.keys = np.delete(self.keys, position)
        self.selected.discard(key)
        self._normalise_selection()
        if key == self.key:
            self.key = self.claim = None
            self._enter(position if position < len(self.keys) else 0)
        elif position < self.position:
            self.position -= 1

    def drop_cards(self, keys: set[int]) -> None:
        """After they were decided together. The card that followed the first of them is next."""
        gone = np.isin(self.keys, [*keys])
        self._leave()
        self.keys, self.selected, self.key, self._card_states = self.keys[~gone], set(), None, {}
        position = int(gone.argmax()) if len(gone) else 0
        self._enter(position if position < len(self.keys) else 0)

    # Selecting

    def toggle_card(self, position: int) -> None:
        self._anchor = int(self.keys[position])
        chosen = (self.selected or {int(self.keys[self.position])}) ^ {self._anchor}
        if len(chosen) > 1:
            self.selected = chosen
        elif chosen:
            self.choose_card(self.position_of(chosen.pop()) or 0)

    def select_all(self) -> None:
        self._anchor, self.selected = self.key, set(self.keys.tolist())
        self._normalise_selection()

    def clear_selection(self) -> None:
        self.selected, self.marked = set(), set()

    def mark(self, claim_id: str, extend: bool = False) -> None:
        """Selects or deselects a claim; with `extend`, selects all from the current claim to it."""
        ids = [claim.id for claim in self.card_state.open_claims] if self.card_state else []
        if self.claim is None or claim_id not in ids:
            return
        if extend:
            low, high = sorted((ids.index(self.claim.id), ids.index(claim_id)))
            self.marked |= set(ids[low : high + 1])
        else:
            self.marked ^= {claim_id}

    def _enter(self, position: int, end: str | Literal[1, -1] = 1) -> None:
        self._leave()
        target = int(self.keys[position]) if position < len(self.keys) else None
        left, self.key, self.position = self.key, target, position
        self.marked, self._passed, self._landing = set(), set(), end
        if (
            left is not None
            and left != target
            and (card_state := self._card_states.get(left))
            and not card_state.remaining
        ):
            self.drop_card(left)
        self._land()

    def _land(self) -> None:
        card_state = self.card_state
        if card_state is None or self.key is None:
            return
        claims = card_state.open_claims[:: -1 if self._landing == -1 else 1]
        asked = [claim for claim in claims if claim.id == self._landing]
        unpassed = [claim for claim in claims if claim.id not in self._passed]
        self.claim = next(iter(asked or unpassed or ([] if card_state.unloaded else claims)), None)
        if not card_state.remaining:
            self.drop_card(self.key)

    def _leave(self) -> None:
        if self.outdated and self.claim and self.card_state:
            self.card_state.replace(self.claim.id, self._latest)
        self.claim, self.outdated = None, False

    def _admit(self, key: int) -> int:
        """The card's position. One that is not in the queue is put where the cursor is."""
        if (position := self.position_of(key)) is None:
            position = min(self.position, len(self.keys))
            self.keys = np.insert(self.keys, position, key)
        return position

    def _normalise_selection(self) -> None:
        if len(self.selected) < 2:
            self.selected = set()
