"""The File menu's ways to link files, and what the window shows of links on every page."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from memstudio.core.model.errors import CancelledError
from memstudio.core.model.strings import counted
from memstudio.ui.actions import Action
from memstudio.ui.context import Context
from memstudio.ui.dialogs import files
from memstudio.ui.links.linking import Linking
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.wording import number, short_path

_LIST_KEY, _SYNC_KEY = "Ctrl+Shift+L", "F5"


class LinkActions(Linking):
    """`button` belongs in the side bar, and `pending` below the page, where it shifts nothing."""

    def __init__(self, context: Context, banner: Banner) -> None:
        super().__init__(banner, context)
        self._banner = banner
        self.linked.connect(banner.hide)
        self.button = Button("", self._list, "quiet")
        self.button.hide()
        self.pending = Banner()
        self._warning = ""
        self.sync.changed.connect(self._show_state)
        self.failed.connect(self._show_error)
        context.link_requested.connect(self.offer)
        action = partial(Action, group="File", keywords=("markdown", "claude.md", "agents.md", "projects"))
        context.actions.add(
            action("file.find", "Find memories on this computer…", self._find, separated=True),
            action("file.link_folder", "Link a folder…", self._choose_folder),
            action("file.link", "Link a file…", lambda: files.choose_files_to_link(self._top(), self.offer)),
            action("file.links", "Linked files…", self._list, (_LIST_KEY,), needs="links"),
            action(
                "file.sync",
                "Sync linked files",
                self.sync.sync_now,
                (_SYNC_KEY,),
                self._has_links,
                needs="links",
            ),
        )

    def offer(self, paths: Sequence[Path]) -> None:
        from memstudio.ui.links.link_dialog import LinkDialog

        if refusal := self.context.rights.error("import", "Linking"):
            self._banner.show_error(refusal, tone="warning")
            return
        dialog = LinkDialog(self._top(), paths)
        dialog.accepted.connect(lambda: self.link(paths, dialog.choice.menu.mode))
        dialog.open()

    def _show_error(self, error: Exception) -> None:
        if not isinstance(error, CancelledError):
            self._banner.show_error(error)

    def _has_links(self) -> bool:
        return bool(self.sync.links)

    def _top(self) -> QWidget:
        return QApplication.activeModalWidget() or self._banner.window()

    def _choose_folder(self) -> None:
        files.choose_folder(self._top(), "Link a folder of Markdown", lambda path: self.offer([path]))

    def _find(self) -> None:
        from memstudio.ui.links.found_list import FindDialog

        FindDialog(self._top(), self).open()

    def _list(self) -> None:
        from memstudio.ui.links.link_list import LinkList

        LinkList(self._top(), self.context, self.sync).open()

    def _show_state(self) -> None:
        links, pending = self.sync.links, self.sync.pending
        self.button.setText(f"{counted(len(pending), 'file')} pending" if pending else "Linked files")
        self.button.setVisible(bool(links))
        warning = self.sync.failure and f"Linked files are not in step. {self.sync.failure}"
        if pending and not warning:
            others = f" Linked files lists {number(len(pending) - 1)} more." * (len(pending) > 1)
            warning = f"{short_path(Path(pending[0].file))}: {pending[0].message}{others}"
        if warning != self._warning:  # One that was dismissed stays away.
            self._warning = warning
            self.pending.show_error(warning, "Try again", self._try_again, "warning")
            self.pending.setVisible(bool(warning))

    def _try_again(self) -> None:
        self._warning = ""
        self.sync.sync_now()
