"""The one table of actions. Menus, shortcuts, the palette and the key list all read it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import get_args

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QMenu, QMenuBar, QWidget

from memstudio.core.features.in_use.model import Use
from memstudio.ui.held_keys import is_typed, keyboard, takes_text
from memstudio.ui.plain_text import no_mnemonic
from memstudio.ui.rights import RIGHT_OF, Rights

_COMMAND = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)
_PRESSING_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)


@dataclass(frozen=True)
class Action:
    id: str
    """Such as "review.approve"."""
    title: str
    handler: Callable[[], object]
    keys: tuple[str, ...] = ()
    """Such as ("Shift+A",). The first is the one that is shown."""
    enabled: Callable[[], bool] = lambda: True
    """Asked at the moment of use, so there is nothing to keep up to date."""
    page: str | None = None
    """The only page that it works on. There its keys win over those of an action without a page."""
    group: str = ""
    """Its menu, and its heading in the key list."""
    separated: bool = False
    """A line goes above it in the menu."""
    repeats: bool = False
    """Holding the key repeats it. For moving, never for deciding, and so in no menu."""
    in_palette: bool = True
    keywords: tuple[str, ...] = ()
    """Other words that find it in the palette."""
    needs: Use | None = None
    """It is in its menu only once the workspace has this. Its key and the palette always work."""
    in_menu: bool = True
    """False where a button and the key list are enough."""
    submenu: str = ""

    @property
    def key_text(self) -> str:
        return native_keys(self.keys[0]) if self.keys else ""


def native_keys(keys: str) -> str:
    """Keys such as "Ctrl+Z", as this platform writes them."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


class Actions(QObject):
    """A window's actions. Plain keys never fire while typing, nor Space or Enter on a focused button."""

    triggered = Signal(str)
    """The action with that id has just run."""
    denied = Signal(str)
    """An action was asked for that `rights` forbid. With a sentence that says why."""
    listing = Signal()
    """Every action is about to be listed. A page whose tabs are built on first use adds their actions now."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._table: dict[str, Action] = {}
        self._shortcuts: dict[str, QShortcut] = {}
        self._bindings: dict[tuple[str | None, str], str] = {}
        """An action's id by its page and key."""
        self._keyboard = keyboard()
        self.page: str | None = None
        self.in_use: frozenset[Use] = frozenset(get_args(Use))
        self.rights = Rights()
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._watch_focus)

    def __iter__(self) -> Iterator[Action]:
        return iter(self._table.values())

    def __getitem__(self, action_id: str) -> Action:
        return self._table[action_id]

    def add(self, *actions: Action) -> None:
        """Raises `ValueError` if an id is taken, or a key is taken on the same page."""
        for action in actions:
            bindings = {(action.page, key): action.id for key in _keys_of(action)}
            if action.id in self._table or any(each in self._bindings for each in bindings):
                raise ValueError(f"The id or a key of {action.id} is already in use.")
            self._table[action.id] = action
            self._bindings.update(bindings)
            for key in _keys_of(action) - self._shortcuts.keys():
                self._shortcuts[key] = QShortcut(QKeySequence(key), self._window)
                self._shortcuts[key].activated.connect(partial(self._press, key))
        self.set_page(self.page)

    def retitle(self, action_id: str, title: str) -> None:
        """What follows a colon is a detail of the moment, which the key list leaves out."""
        self._table[action_id] = replace(self._table[action_id], title=title)

    def set_page(self, page: str | None) -> None:
        self.page = page
        for key, shortcut in self._shortcuts.items():
            shortcut.setEnabled(self._bound_to(key) is not None)

    def is_offered(self, action: Action) -> bool:
        """False for one that the member's roles rule out, which is then listed nowhere."""
        return action.id not in RIGHT_OF or self.rights.has(RIGHT_OF[action.id])

    def is_allowed(self, action: Action) -> bool:
        """By the roles, and with the team within reach."""
        return not self._refusal(action)

    def is_available(self, action: Action) -> bool:
        return action.page in (None, self.page) and self.is_allowed(action) and action.enabled()

    def trigger(self, action_id: str) -> bool:
        """Run the action if it is available, and say whether it was."""
        action = self._table[action_id]
        available = self.is_available(action)
        if available:
            action.handler()
            self.triggered.emit(action_id)
        elif self.rights.is_shared and (refusal := self._refusal(action)):
            self.denied.emit(f"“{action.title.partition(':')[0].rstrip('…')}” {refusal}")
        return available

    def add_menus(self, bar: QMenuBar, *groups: str) -> None:
        """A menu for each group, filled afresh whenever it opens."""
        for group in groups:
            menu = bar.addMenu(f"&{group}")
            menu.aboutToShow.connect(partial(self._refill, menu, group))
            self._refill(menu, group)  # macOS hides an empty menu

    def fill_menu(self, menu: QMenu, *action_ids: str) -> None:
        """Append these actions as they stand now, to a context menu for instance."""
        for action in filter(self.is_offered, map(self.__getitem__, action_ids)):
            if action.separated:
                menu.addSeparator()
            item = menu.addAction(f"{no_mnemonic(action.title)}\t{action.key_text}")
            item.setEnabled(self.is_available(action))
            item.triggered.connect(lambda _=False, chosen=action.id: self.trigger(chosen))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and isinstance(watched, QWidget)
            and _needs_key(watched, event)
        ):
            event.accept()
            return True
        return False

    def _refill(self, menu: QMenu, group: str) -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        menus = {"": menu}
        for action in self:
            if action.group == group and self._belongs_in_menu(action):
                if action.submenu not in menus:
                    if action.separated:
                        menu.addSeparator()
                    menus[action.submenu] = menu.addMenu(action.submenu)
                self.fill_menu(menus[action.submenu], action.id)

    def _belongs_in_menu(self, action: Action) -> bool:
        """A page has too many actions to list those of its other tabs, so its menu holds what works now."""
        is_of_use = action.needs in (None, *self.in_use) and (not action.page or self.is_available(action))
        return action.in_menu and not action.repeats and is_of_use and self.is_offered(action)

    def _refusal(self, action: Action) -> str:
        return self.rights.refusal(RIGHT_OF[action.id]) if action.id in RIGHT_OF else ""

    def _bound_to(self, key: str) -> Action | None:
        action_id = self._bindings.get((self.page, key)) or self._bindings.get((None, key))
        return self._table[action_id] if action_id else None

    def _press(self, key: str) -> None:
        if (action := self._bound_to(key)) and (action.repeats or not self._keyboard.is_held):
            self.trigger(action.id)

    def _watch_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        # A filter on the whole application would send every event through Python.
        if old is not None:
            old.removeEventFilter(self)
        if new is not None:
            new.installEventFilter(self)


def _keys_of(action: Action) -> set[str]:
    return {_normalise(key) for key in action.keys}


@cache
def _normalise(key: str) -> str:
    return QKeySequence(key).toString()


def _needs_key(widget: QWidget, event: QKeyEvent) -> bool:
    if event.modifiers() & _COMMAND:
        return False
    pressing = event.key() in _PRESSING_KEYS
    if isinstance(widget, QAbstractButton):
        return pressing
    return (takes_text(widget) or isinstance(widget, QComboBox)) and (pressing or is_typed(event))
