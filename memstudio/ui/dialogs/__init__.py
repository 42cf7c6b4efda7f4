"""Dialogs. None blocks: each is shown with `open` and answers through a signal or a callback."""
