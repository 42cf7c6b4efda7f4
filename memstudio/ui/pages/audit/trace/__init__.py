"""The Trace tab: where a claim came from, who decided it, and where it went."""

from memstudio.ui.pages.audit.trace.view import TraceView

__all__ = ["TraceView"]
