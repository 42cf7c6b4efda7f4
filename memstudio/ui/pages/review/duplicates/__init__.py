"""Duplicates: clusters of waiting claims that say the same, each decided with one key."""

from memstudio.ui.pages.review.duplicates.view import DuplicatesView

__all__ = ["DuplicatesView"]
