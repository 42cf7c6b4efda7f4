"""The Validate tab: a dataset's envelopes with their verdicts, and re-sealing."""

from memstudio.ui.pages.datasets.envelopes.view import ValidateView

__all__ = ["ValidateView"]
