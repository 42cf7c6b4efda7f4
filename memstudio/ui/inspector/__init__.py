"""Everything about one entity. One inspector serves every page."""

from memstudio.ui.inspector.panel import Inspector

__all__ = ["Inspector"]
