"""Merging entities that a person has picked."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from memstudio.core.model.strings import counted
from memstudio.ui.context import Context
from memstudio.ui.held_keys import keyboard
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import Label
from memstudio.ui.widgets.layouts import vbox
from memstudio.ui.widgets.merge_preview import DISMISS_KEY, MERGE_KEY, SWAP_KEY, MergePreview


class MergeDialog(QDialog):
    """The first of `ids` is the one to keep, until the person swaps."""

    def __init__(self, parent: QWidget, context: Context, ids: Sequence[str]) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Merge {counted(len(ids), 'entity')}")
        self._context = context
        self.preview = preview = MergePreview(context)
        preview.decided.connect(lambda: self.accept())
        preview.followed.connect(self._leave_for)
        preview.buttons.addWidget(Button("Cancel", self.reject, key="Esc"))
        keys = {MERGE_KEY: preview.merge, SWAP_KEY: preview.swap, DISMISS_KEY: preview.dismiss}
        for key, handler in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(partial(self._press, handler))
        vbox(self, Label(self.windowTitle(), "heading"), (preview, 1), spacing=12, margins=(22, 18, 22, 18))
        self.resize(860, 600)
        preview.show_entities(ids)

    def _press(self, handler: Callable[[], None]) -> None:
        if not keyboard().is_held:
            handler()

    def _leave_for(self, entity: str) -> None:
        self.reject()
        self._context.entity_requested.emit(entity)
