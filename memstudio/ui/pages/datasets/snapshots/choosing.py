"""The tab's questions for a file."""

from PySide6.QtWidgets import QWidget

from memstudio.ui.dialogs.files import _WORKSPACES, OnChosen, _ask_for_one, _build, _build_saving


def choose_file_to_compare(parent: QWidget, on_chosen: OnChosen) -> None:
    _ask_for_one(_build(parent, "Compare a snapshot or another file", "All files (*)"), on_chosen)


def choose_backup(parent: QWidget, name: str, on_chosen: OnChosen) -> None:
    dialog = _build_saving(parent, "Back up the workspace to a new file", _WORKSPACES, "memdb")
    dialog.selectFile(name)
    _ask_for_one(dialog, on_chosen)
