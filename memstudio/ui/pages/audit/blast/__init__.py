"""The Blast radius tab: all that rests on a source, an import or an author, and taking it back."""

from memstudio.ui.pages.audit.blast.view import BlastView

__all__ = ["BlastView"]
