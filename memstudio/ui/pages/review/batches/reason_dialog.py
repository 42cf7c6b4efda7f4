"""Asks why a whole batch is quarantined."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QVBoxLayout, QWidget

from memstudio.core.model.sentences import counted
from memstudio.ui.pages.review.forms import ReasonForm
from memstudio.ui.remembered import Remembered
from memstudio.ui.widgets.labels import ElidingLabel


class ReasonDialog(QDialog):
    """`ReasonDialog(...).open()`. `quarantine` is given the reason, which may be empty."""

    def __init__(
        self,
        parent: QWidget,
        remembered: Remembered,
        title: str,
        claims: int,
        quarantine: Callable[[str], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Quarantine a batch")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form = form = ReasonForm(remembered)
        column = QVBoxLayout(self)
        column.setContentsMargins(24, 20, 24, 16)
        column.setSpacing(10)
        column.addWidget(ElidingLabel(title, "heading"))
        column.addWidget(form)
        self.setFixedWidth(560)
        form.confirmed.connect(self.accept)
        form.cancelled.connect(self.reject)
        self.accepted.connect(lambda: quarantine(form.take_reason()))
        form.open(f"Quarantine {counted(claims, 'claim')}")
