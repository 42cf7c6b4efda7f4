"""Browse: every entity in a table, beside the inspector."""

from memstudio.ui.pages.browse.page import BrowsePage

__all__ = ["BrowsePage"]
