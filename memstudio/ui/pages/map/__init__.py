"""The Map page: draw walls on the live graph, and see what they do before they are saved."""

from memstudio.ui.pages.map.page import MapPage

__all__ = ["MapPage"]
