"""The Health tab: what is wrong with the graph, with the fix beside each finding."""

from memstudio.ui.pages.datasets.health.view import HealthView

__all__ = ["HealthView"]
