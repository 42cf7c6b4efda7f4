"""The memories that agents keep on this computer, by project, each a click from being linked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QWidget

from memstudio.core.model.strings import counted
from memstudio.ui.links.linking import Linking
from memstudio.ui.links.modes import ModeChoice
from memstudio.ui.widgets.badges import Badge, Tag
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import ElidingLabel, Heading, Label, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.widgets.panels import Panel, clear_layout, scrolling
from memstudio.ui.wording import short_path

if TYPE_CHECKING:
    from memstudio.core.features.projects.model import Found

_NONE_FOUND = (
    "No agent’s memory was found in the usual places. Link a folder of Markdown, a CLAUDE.md or AGENTS.md, "
    "or a memory.jsonl."
)


class FoundList(QWidget):
    """`buttons` has one for each path that is not linked yet."""

    def __init__(self, linking: Linking) -> None:
        super().__init__()
        self._linking, self._context = linking, linking.context
        self.buttons: dict[Path, Button] = {}
        self.choice = ModeChoice()
        self.choice.hide()
        self.note = WrappingLabel("Looking…", colour="muted")
        self._cards = QWidget()
        self._rows = vbox(self._cards, spacing=8)
        head = hbox(None, (Heading("Memories on this computer"), 1))
        for title, action in (("Link a folder…", "file.link_folder"), ("Link a file…", "file.link")):
            head.addWidget(Button(title, partial(self._context.actions.trigger, action), "quiet"))
        vbox(self, head, self.choice, self.note, self._cards, spacing=8)
        linking.linked.connect(self.look)
        linking.failed.connect(self.look)
        self.look()

    def look(self) -> None:
        workspace = self._context.present
        self._context.tasks.run_job(
            self, "Looking for memories", lambda _: workspace.projects.discover(), self._show, self._fail
        )

    def _show(self, memories: Sequence[Found]) -> None:
        by_project: dict[str | None, list[Found]] = defaultdict(list)
        for found in memories:
            by_project[found.project].append(found)
        self.buttons = {}
        clear_layout(self._rows)
        for project, own in by_project.items():
            self._rows.addWidget(self._build_card(project, own))
        self._cards.setEnabled(True)
        self.choice.setVisible(bool(self.buttons))
        self.note.setText(_NONE_FOUND)
        self.note.setVisible(not memories)

    def _fail(self, error: Exception) -> None:
        self._cards.setEnabled(True)
        self.note.setText(str(error))
        self.note.show()

    def _build_card(self, project: str | None, memories: list[Found]) -> Panel:
        card = Panel("card", padding=12, spacing=6)
        head = hbox(None, (ElidingLabel(project or "Shared by all projects", "strong"), 1))
        if len(unlinked := [found for found in memories if not found.is_linked]) > 1:
            head.addWidget(Button(f"Link all {len(unlinked)}", partial(self._link, unlinked), "quiet"))
        card.body.addLayout(head)
        for found in memories:
            card.body.addLayout(self._build_row(found))
        return card

    def _build_row(self, found: Found) -> QHBoxLayout:
        system = ElidingLabel(found.system)
        system.setFixedWidth(150)
        path = ElidingLabel(short_path(found.path), "small", "muted")
        path.elide = Qt.TextElideMode.ElideMiddle
        row = hbox(None, system, (path, 1), Label(counted(found.files, "file"), "small", "muted"), spacing=12)
        if found.is_linked:
            row.addWidget(Badge(Tag("Linked", "good")))
        else:
            title = "Link read-only" if found.mode == "read-only" else "Link"
            button = self.buttons[found.path] = Button(title, partial(self._link, [found]), "primary")
            button.setAccessibleName(f"{title} {path.text()}")
            row.addWidget(button)
        return row

    def _link(self, memories: Sequence[Found]) -> None:
        self._cards.setEnabled(False)
        self._linking.link_found(memories, self.choice.menu.mode)


class FindDialog(QDialog):
    def __init__(self, parent: QWidget, linking: Linking) -> None:
        super().__init__(parent)
        self.setWindowTitle("Find memories")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.found, self.banner = FoundList(linking), Banner()
        linking.failed.connect(self.banner.show_error)
        linking.linked.connect(self.banner.hide)
        content = QWidget()
        vbox(content, self.found, STRETCH, margins=(0, 0, 6, 0))
        foot = hbox(None, STRETCH, Button("Close", self.reject, key="Esc"))
        listed = scrolling(content, "Memories on this computer")
        vbox(self, self.banner, (listed, 1), foot, spacing=10, margins=(24, 20, 18, 18))
        self.resize(860, 580)
