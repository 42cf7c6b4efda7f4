"""The Export tab."""

from memstudio.ui.pages.datasets.export.view import ExportView

__all__ = ["ExportView"]
