"""Choosing, saving and deleting export profiles."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from memstudio.core.features.exporting.model import ExportProfile
from memstudio.core.model.results import Change
from memstudio.core.model.strings import quoted
from memstudio.ui.context import Context
from memstudio.ui.pages.datasets.exporting.form import ExportForm
from memstudio.ui.pages.datasets.exporting.inputs import NoWheelComboBox
from memstudio.ui.plain_text import one_line
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.forms import Field


class ProfileBar(QWidget):
    """A profile fills the form when it is chosen, and never behind the person's back."""

    def __init__(self, context: Context, form: ExportForm) -> None:
        super().__init__()
        self._context, self._form = context, form
        self._saved: dict[str, ExportProfile] = {}
        self._just_saved = ""
        self.choice = NoWheelComboBox()
        self.choice.addItem("None", "")
        self.save_button = Button("Save…", self._ask_for_name)
        self.delete_button = Button("Delete", self._delete)
        self.field = Field("Profile", self.choice, self.save_button, self.delete_button)
        self.name = QLineEdit()
        self.naming = Field(
            "Save these choices as", self.name, Button("Save", self._save), Button("Cancel", self._cancel)
        )
        self.naming.hide()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.field)
        column.addWidget(self.naming)

        self.choice.activated.connect(self._load)
        self.name.returnPressed.connect(self._save)
        self.name.textChanged.connect(self._warn_of_namesake)
        form.changed.connect(self._show_state)
        context.moment_changed.connect(self._show_state)
        context.rights_changed.connect(self._show_state)
        self._show_state()

    @property
    def current(self) -> str:
        return str(self.choice.currentData())

    def show_profiles(self, saved: dict[str, ExportProfile]) -> None:
        wanted = self._just_saved or self.current
        if list(saved) != list(self._saved):
            self.choice.clear()
            for name in ("", *saved):
                self.choice.addItem(one_line(name, 60) or "None", name)
        self._saved, self._just_saved = saved, ""
        self.choice.setCurrentIndex(self.choice.findData(self._spelling_of(wanted)))
        self._show_state()

    def _spelling_of(self, name: str) -> str:
        return next((saved for saved in self._saved if saved.casefold() == name.strip().casefold()), "")

    def _load(self) -> None:
        self._form.show_profile(self._saved.get(self.current, ExportProfile()))

    def _show_state(self) -> None:
        saved = self._saved.get(self.current)
        if self.parent():
            self.setVisible(bool(self._saved) or self._form.shows_all or self._context.has("datasets"))
        for control in (self.save_button, self.naming):
            control.setEnabled(self._context.can_write("export"))
        self.delete_button.setEnabled(saved is not None and self._context.can_write("export"))
        self.field.set_hint(
            "The choices below differ from it." if saved and saved != self._form.profile else ""
        )

    def _ask_for_name(self) -> None:
        self.name.setText(self.current)
        self._warn_of_namesake()
        self.naming.show()
        self.name.selectAll()
        self.name.setFocus()

    def _warn_of_namesake(self) -> None:
        taken = self._spelling_of(self.name.text())
        self.naming.set_hint(f"This replaces {quoted(taken)}." if taken else "")

    def _cancel(self) -> None:
        self.choice.setFocus()
        self.naming.hide()

    def _save(self) -> None:
        if not self._form.check():
            return
        name = self.name.text()

        def done(_: Change) -> None:
            self._just_saved = name
            if self._spelling_of(name):
                self.show_profiles(self._saved)
            self._cancel()

        save = partial(self._context.workspace.export.profiles.save, name, self._form.profile)
        self._context.write(self, save, done, self.naming.set_error)

    def _delete(self) -> None:
        delete = partial(self._context.workspace.export.profiles.delete, self.current)
        self._context.write(self, delete, on_error=self.field.set_error)
