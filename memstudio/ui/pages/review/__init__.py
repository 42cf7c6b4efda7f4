"""The Review page: a queue of claims, grouped under their entities and decided from the keyboard."""

from memstudio.ui.pages.review.page import ReviewPage

__all__ = ["ReviewPage"]
