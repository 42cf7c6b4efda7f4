"""The menu that picks, saves and deletes named filters."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QMenu, QWidget

from memstudio.core.model.filters import ClaimFilter
from memstudio.ui.context import Context
from memstudio.ui.pages.review.filters import QueueFilterBar, describe
from memstudio.ui.plain_text import no_mnemonic, one_line
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import Label, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.notices import ErrorLabel


class SaveFilterDialog(QDialog):
    """`SaveFilterDialog(parent, context, where).open()`."""

    def __init__(self, parent: QWidget, context: Context, where: ClaimFilter) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save this filter")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context, self._where = context, replace(where, until=None)
        self._taken: set[str] = set()
        self.name = QLineEdit(placeholderText="Name")
        self.name.setAccessibleName("Name of the filter")
        self.name.returnPressed.connect(self._save)
        self.name.textChanged.connect(self._warn_if_taken)
        self.note = ErrorLabel(colour="warning")
        buttons = hbox(
            None,
            STRETCH,
            Button("Cancel", self.reject, key="Esc"),
            Button("Save", self._save, "primary", "Enter"),
        )
        vbox(
            self,
            Label(self.windowTitle(), "heading"),
            WrappingLabel(describe(self._where), colour="muted"),
            self.name,
            self.note,
            buttons,
            spacing=10,
            margins=(24, 20, 24, 16),
        )
        self.setMinimumWidth(420)
        context.tasks.read(self, context.workspace.batches.filters, self._taken.update)

    def _warn_if_taken(self, name: str) -> None:
        self.note.setText("This replaces the saved filter of that name." * (name.strip() in self._taken))

    def _save(self) -> None:
        save = partial(self._context.workspace.batches.save_filter, self.name.text(), self._where)
        self._context.write(self, save, lambda _: self.accept(), self.note.set_error)


class SavedFilters(Button):
    def __init__(self, context: Context, filters: QueueFilterBar) -> None:
        super().__init__("Saved filters", self.open, "quiet", "Shift+F")
        self._context, self._filters = context, filters
        self.choices = QMenu(self)

    def open(self) -> None:
        self._context.tasks.read(
            self, self._context.workspace.batches.filters, self._offer, channel="filters"
        )

    def save(self) -> None:
        SaveFilterDialog(self, self._context, self._filters.where).open()

    def _offer(self, saved: dict[str, ClaimFilter]) -> None:
        self.choices.deleteLater()
        menu = self.choices = QMenu(self)
        titles = {name: no_mnemonic(one_line(name, 60)) for name in saved}
        for name, where in saved.items():
            menu.addAction(titles[name], partial(self._filters.choose_filter, where, name))
        menu.addSeparator()
        self._context.actions.fill_menu(menu, "review.save_filter")
        if saved and self._context.can_write("save"):
            deleting = menu.addMenu("Delete")
            for name in saved:
                deleting.addAction(titles[name], partial(self._delete, name))
        anchor = self if self.isVisible() else self._filters
        menu.popup(anchor.mapToGlobal(QPoint(0, anchor.height())))
        menu.setActiveAction(menu.actions()[0])

    def _delete(self, name: str) -> None:
        self._context.write(self, partial(self._context.workspace.batches.delete_filter, name))
