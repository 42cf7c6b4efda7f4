"""The dialog that lists every key."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from memstudio.ui.actions import Action, Actions, native_keys
from memstudio.ui.widgets.badges import Badge, Tag
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import Heading, Label
from memstudio.ui.widgets.panels import scrolling


class KeyList(QDialog):
    """`KeyList(window, actions).open()`. The current page's keys come first."""

    def __init__(self, window: QWidget, actions: Actions) -> None:
        super().__init__(window)
        self.setWindowTitle("Keyboard shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        actions.listing.emit()
        groups: dict[str, list[Action]] = {}
        for action in sorted(actions, key=lambda action: action.page is None or action.page != actions.page):
            if action.keys:
                groups.setdefault(action.group or (action.page or "General").title(), []).append(action)

        content = QWidget()
        columns = [QVBoxLayout(), QVBoxLayout()]
        for title, members in groups.items():
            column = min(columns, key=QVBoxLayout.count)
            column.addWidget(Heading(title))
            for action in members:
                column.addLayout(_build_row(action))
            column.addSpacing(14)
        spread = QHBoxLayout(content)
        spread.setContentsMargins(0, 8, 8, 0)
        for column in columns:
            column.setSpacing(8)
            column.addStretch()
            spread.addLayout(column, 1)
        spread.insertSpacing(1, 32)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 20, 20, 16)
        layout.addWidget(Label(self.windowTitle(), "heading"))
        layout.addWidget(scrolling(content, "Keys"))
        layout.addWidget(Button("Close", self.accept, key="Esc"), alignment=Qt.AlignmentFlag.AlignRight)
        wanted = content.sizeHint()
        self.resize(max(680, wanted.width() + 60), min(wanted.height() + 130, 660))


def _build_row(action: Action) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setSpacing(4)
    row.addWidget(Label(action.title.partition(":")[0].rstrip("…")), 1)
    for key in action.keys:
        row.addWidget(Badge(Tag(native_keys(key))))
    return row
