"""The Query tab: the standard's queries, asked in JSON."""

from memstudio.ui.pages.browse.query.view import QueryView

__all__ = ["QueryView"]
