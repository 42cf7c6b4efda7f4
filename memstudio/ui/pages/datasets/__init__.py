"""Datasets: exporting what is approved, and validating KG-Lite datasets."""

from memstudio.ui.pages.datasets.page import DatasetsPage

__all__ = ["DatasetsPage"]
