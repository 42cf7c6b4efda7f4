"""Undo and Redo, and the toast that offers them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from memstudio.core.model.results import Change
from memstudio.core.model.screens import Overview
from memstudio.ui.actions import Action
from memstudio.ui.plain_text import one_line
from memstudio.ui.shell.watch import Watch
from memstudio.ui.studio import Studio
from memstudio.ui.widgets.notices import Toast

_UNDO, _REDO = "edit.undo", "edit.redo"
_VERBS = {_UNDO: "Undo", _REDO: "Redo"}


class Undoing(QObject):
    def __init__(self, studio: Studio, watch: Watch, toast: Toast) -> None:
        super().__init__(toast)
        self._studio, self._watch, self._toast = studio, watch, toast
        self._possible = {_UNDO: False, _REDO: False}
        self._add(_UNDO, studio.workspace.undo, _REDO, ("Ctrl+Z",))
        self._add(_REDO, studio.workspace.redo, _UNDO, ("Ctrl+Shift+Z", "Ctrl+Y"))
        studio.saved.connect(self.announce)

    def announce(self, change: Change) -> None:
        """Says what was saved, and offers to take it back."""
        if change.seq:
            self._describe(_UNDO, change.description)
            self._describe(_REDO, None)
        self._offer(change, _UNDO)

    def show_overview(self, overview: Overview) -> None:
        self._describe(_UNDO, overview.next_undo)
        self._describe(_REDO, overview.next_redo)

    def _add(self, action: str, step: Callable[[], Change], opposite: str, keys: tuple[str, ...]) -> None:
        tasks = self._studio.tasks

        def is_possible() -> bool:
            return self._possible[action] or tasks.unsaved > 0  # what is being saved can be taken back too

        take_step = partial(tasks.write, self, step, partial(self._finish, opposite))
        self._studio.actions.add(Action(action, _VERBS[action], take_step, keys, is_possible, group="Edit"))

    def _finish(self, opposite: str, change: Change) -> None:
        self._possible[opposite] |= change.seq is not None
        self._watch.catch_up(change.seq)
        self._offer(change, opposite)

    def _offer(self, change: Change, action: str) -> None:
        actions = self._studio.actions
        handler = partial(actions.trigger, action) if change.seq else None
        self._toast.show_message(change.description, _VERBS[action], handler, actions[action].keys[0])

    def _describe(self, action: str, sentence: str | None) -> None:
        self._possible[action] = sentence is not None
        detail = f": {one_line(sentence, 70)}" if sentence else ""
        self._studio.actions.retitle(action, _VERBS[action] + detail)
