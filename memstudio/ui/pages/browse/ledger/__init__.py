"""The Ledger tab: what is kept word for word, and what triggers it."""

from memstudio.ui.pages.browse.ledger.view import LedgerView

__all__ = ["LedgerView"]
