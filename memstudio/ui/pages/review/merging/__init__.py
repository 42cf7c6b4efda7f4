"""Entities that may be the same thing."""

from memstudio.ui.pages.review.merging.view import MergeView

__all__ = ["MergeView"]
