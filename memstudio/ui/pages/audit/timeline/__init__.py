"""The Timeline tab: every event, under a chart of when they happened."""

from memstudio.ui.pages.audit.timeline.view import TimelineView

__all__ = ["TimelineView"]
