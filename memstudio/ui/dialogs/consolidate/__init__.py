"""Previewing and applying a consolidation."""

from memstudio.ui.dialogs.consolidate.dialog import ConsolidateDialog

__all__ = ["ConsolidateDialog"]
