"""The choices that make up an export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QVBoxLayout, QWidget

from memstudio.core.model.actors import short_name
from memstudio.core.model.flow_results import AgentSummary
from memstudio.core.model.settings import Value
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY, Visibility
from memstudio.ui.dialogs import files
from memstudio.ui.plain_text import one_line
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.forms import Field, Option, side_by_side

_FORMATS = {"kglite": "KG-Lite dataset", "mcp": "Memory file"}
_ENDINGS = {"kglite": "-dataset", "mcp": "-export.jsonl"}
_AUDIENCES: dict[Visibility, tuple[str, str]] = {
    "public": ("Public only", "E-mail addresses, home paths and secrets are redacted."),
    "internal": ("Public and internal", "Restricted claims stay here."),
    "restricted": ("Everything, even restricted", "Restricted claims leave too. Mind who gets the files."),
}


class ExportForm(QWidget):
    """The format and the destination are remembered. Whatever widens an export is not."""

    audience_changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._remembered, self._workspace = studio.remembered, studio.workspace.path
        self.format = QComboBox()
        for key, title in _FORMATS.items():
            self.format.addItem(title, key)
        self.format.setCurrentIndex(max(0, self.format.findData(self._remembered.get("export/format", ""))))
        self.destination = QLineEdit()
        self.set_id, self.set_version = QLineEdit(), QLineEdit()
        self.visibility = QComboBox()
        for level, (title, _) in _AUDIENCES.items():
            self.visibility.addItem(title, level)
        self.visibility.setCurrentIndex(self.visibility.findData(DEFAULT_VISIBILITY))
        self.reader = QComboBox()
        self.reader.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.reader.addItem("Anyone outside", None)
        self._reader = Field("Export as", self.reader)
        self.unreviewed = Option("Include unreviewed claims", "They leave although nobody has approved them.")
        self._destination = Field("Destination", self.destination, Button("Choose…", self._choose))
        self._names = (Field("Dataset id", self.set_id), Field("Version", self.set_version))
        self._audience = Field("Visibility", self.visibility)

        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(12)
        column.addWidget(Field("Format", self.format))
        column.addWidget(self._destination)
        column.addLayout(side_by_side(*self._names))
        column.addWidget(self._reader)
        column.addWidget(self._audience)
        column.addWidget(self.unreviewed)
        column.addStretch()

        self.format.currentIndexChanged.connect(self._show_format)
        self.visibility.currentIndexChanged.connect(self._show_audience)
        self.reader.currentIndexChanged.connect(self._show_audience)
        self.unreviewed.box.toggled.connect(self._show_audience)
        self._show_format()
        self._show_audience()

    @property
    def is_dataset(self) -> bool:
        return bool(self.format.currentData() == "kglite")

    @property
    def audience(self) -> tuple[Visibility, bool]:
        """The most guarded level that leaves, and whether unreviewed claims do."""
        return self.visibility.currentData(), self.unreviewed.box.isChecked()

    @property
    def agent(self) -> str | None:
        """The one from inside whose compartments the export is made."""
        return self.reader.currentData() or None

    def show_agents(self, agents: Sequence[AgentSummary]) -> None:
        for agent in sorted(agent.name for agent in agents):
            if self.reader.findData(agent) < 0:
                self.reader.addItem(f"Agent {one_line(short_name(agent), 60)}", agent)

    def show_settings(self, settings: dict[str, Value]) -> None:
        for field, key in ((self.set_id, "export.set_id"), (self.set_version, "export.set_version")):
            if not field.isModified():
                field.setText(str(settings[key]))
            field.setPlaceholderText(str(settings[key]))

    def submit(self) -> dict[str, Any] | None:
        """The arguments of the export. None if the form lacks something, and then it says what."""
        text = self.destination.text().strip()
        try:
            out = Path(text).expanduser().absolute() if text else None
        except RuntimeError:  # ~nobody
            out = None
        self._destination.set_error("" if out else "Choose where the export goes.")
        if out is None:
            self.destination.setFocus()
            return None
        self._remembered.set("export/format", self.format.currentData())
        self._remembered.set("export/places", self._places() | {self._place_key(): str(out)})
        visibility, unreviewed = self.audience
        options: dict[str, Any] = {"out": out, "visibility": visibility, "include_unreviewed": unreviewed}
        options["as_agent"] = self.agent
        if self.is_dataset:
            options["set_id"] = self.set_id.text().strip() or None
            options["set_version"] = self.set_version.text().strip() or None
        return options

    def _places(self) -> dict[str, object]:
        return self._remembered.get("export/places", {})

    def _place_key(self) -> str:
        return f"{self.format.currentData()} {self._workspace}"

    def _show_format(self) -> None:
        home = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation))
        usual = home / (self._workspace.stem + _ENDINGS[self.format.currentData()])
        self.destination.setText(str(self._places().get(self._place_key(), usual)))
        self._destination.set_hint(
            "A folder, for an index and its chunks."
            if self.is_dataset
            else "A file for an MCP memory server."
        )
        for field in self._names:
            field.setVisible(self.is_dataset)

    def _show_audience(self) -> None:
        visibility = self.audience[0]
        if self.agent:
            self._reader.set_hint("What the walls let it read. Of the unreviewed, only its own.")
        else:
            self._reader.set_hint("What is sealed in a compartment stays here.")
        overruled = self.agent and visibility == "restricted"
        self._audience.set_hint(
            "An agent never gets restricted claims." if overruled else _AUDIENCES[visibility][1]
        )
        self.audience_changed.emit()

    def _choose(self) -> None:
        def fill(path: Path) -> None:
            self.destination.setText(str(path))

        if self.is_dataset:
            files.choose_folder(self, "Export to a folder", fill)
        else:
            files.choose_new_memory_file(self, fill)
