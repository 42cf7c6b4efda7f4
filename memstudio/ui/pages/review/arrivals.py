"""Which claims came to the open card behind the reviewer's back. Free of Qt."""

from collections.abc import Iterable
from datetime import UTC, datetime

from memstudio.ui.pages.review.sheet import Sheet


class Arrivals:
    def __init__(self, sheet: Sheet) -> None:
        self.key = sheet.card.key
        self.unseen: set[str] = set()
        """Claims that were added or reworded since the card was opened, and have not been on screen."""
        self._revisions = {claim.id: claim.revision for claim in sheet.claims}
        self._is_partial = bool(sheet.unloaded)
        self._opened = datetime.now(UTC)

    def compare(self, sheet: Sheet) -> None:
        """Takes in a later reading. The further pages of a long card were there all along."""
        for claim in sheet.open_claims:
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
