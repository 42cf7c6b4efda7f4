"""Seeded random clicks and keys on every page and tab of the demo.

For a longer run: `RANDOM_SEED=7 RANDOM_ROUNDS=10 pytest tests/ui/test_random_input.py`.
pytest-qt fails the test on an exception in a slot, and `no_leaks` on a thread that is left running.
"""

import os
import random
import shutil
import time

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLineEdit

from memstudio import Workspace
from memstudio.ui.pages.review import queue
from memstudio.ui.search_indexer import SearchIndexer
from memstudio.ui.shell.page_stack import PAGES
from memstudio.ui.window import Window

SEED = int(os.environ.get("RANDOM_SEED", "1"))
ROUNDS = int(os.environ.get("RANDOM_ROUNDS", "1"))
STEPS_ON_A_PAGE = 25
PLAIN_KEYS = ["Tab", "Shift+Tab", "Up", "Down", "Left", "Right", "End", "Space", "Return", "Esc", "Del"]
DIALOG_KEYS = [*PLAIN_KEYS, "Return", "Ctrl+Return", *"ACEKLV"]
# No slash or tilde, so that a field for a path stays within the test's folder.
TEXTS = ["Checkout", "pay", "0.5", "-1", "<b>x</b>", 'type:"', "{", "%_'\\", " "]
PATIENCE = 60


@pytest.fixture
def demo(built_demo, tmp_path, monkeypatch):
    """A copy of the demo, which no step leaves, and from which none reaches a file chooser or the network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Window, "close", lambda self: False)
    monkeypatch.setattr(Window, "open_demo", lambda self: None)
    monkeypatch.setattr(QFileDialog, "open", QFileDialog.deleteLater)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: True)
    monkeypatch.setattr(SearchIndexer, "build_meanings", lambda self, download: None)
    # Reading cards ahead would take a third of the time.
    monkeypatch.setattr(queue, "_NEARBY", (0,))
    shutil.copy(built_demo, "demo.memdb")
    shutil.copytree(f"{built_demo}.work", "demo.memdb.work")
    return tmp_path / "demo.memdb"


class Monkey:
    """Each step is printed, so a failure shows the way to it."""

    def __init__(self, window, seed):
        self.window, self.random = window, random.Random(seed)

    def settle(self):
        deadline = time.monotonic() + PATIENCE
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if self.window.workspace_view and self.window.tasks.idle:
                return
            assert time.monotonic() < deadline, "the window hangs"
            time.sleep(0.004)

    def front(self):
        dialogs = [
            each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each.isVisible()
        ]
        modal = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        return modal or (dialogs[-1] if dialogs else self.window)

    def step(self):
        front = self.front()
        if front.windowType() != Qt.WindowType.Popup and not front.isActiveWindow():
            front.activateWindow()
            QApplication.processEvents()
        acts = {self.press: 10, self.click_button: 4, self.click_anywhere: 4, self.type: 2}
        if front is not self.window:
            acts[self.close] = 4
        self.random.choices([*acts], [*acts.values()])[0](front)
        QApplication.processEvents()
        # Most steps come before the answer to the last.
        if self.random.random() < 0.3 or not self.window.workspace_view:
            self.settle()

    def press(self, front):
        keys = DIALOG_KEYS
        if front is self.window:
            actions = self.window.workspace_view.context.actions
            page = actions.page if self.random.random() < 0.85 else None
            offered = [each for each in actions if each.page == page]
            keys = [each.keys[0] for each in offered if each.keys] + PLAIN_KEYS
        key = self.random.choice(keys)
        print("press", key, "in", type(front).__name__)
        QTest.keySequence(front.focusWidget() or front, QKeySequence(key))

    def click_button(self, front):
        stage = self.stage(front)
        buttons = [each for each in stage.findChildren(QAbstractButton) if each.isVisible()]
        if buttons:
            button = self.random.choice(buttons)
            print("click", button.accessibleName() or button.text())
            self.click(front, button.mapToGlobal(button.rect().center()), Qt.MouseButton.LeftButton)

    def click_anywhere(self, front):
        stage = self.stage(front)
        spot = QPoint(self.random.randrange(stage.width()), self.random.randrange(stage.height()))
        button = self.random.choices([Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton], [5, 1])[0]
        print("click", button.name, spot.toTuple(), "in", type(stage).__name__)
        self.click(front, stage.mapToGlobal(spot), button)

    def click(self, front, spot, button):
        """Through the window system's path, which finds the widget and allows for its deletion."""
        held = self.random.choices(
            [Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier], [5, 1]
        )
        QTest.mouseClick(front.windowHandle(), button, held[0], front.mapFromGlobal(spot))

    def type(self, front):
        fields = [each for each in front.findChildren(QLineEdit) if each.isVisible() and each.isEnabled()]
        if fields:
            field, text = self.random.choice(fields), self.random.choice(TEXTS)
            print("type", repr(text), "into", field.accessibleName())
            field.setFocus()
            QTest.keyClicks(field, text)

    def close(self, front):
        print("close", type(front).__name__)
        front.close()

    def stage(self, front):
        return self.window.workspace_view.stack if front is self.window else front

    def close_all(self):
        self.settle()
        for _ in range(10):
            if (front := self.front()) is not self.window:
                self.close(front)
                self.settle()
        assert self.front() is self.window, "a dialog will not close"

    def visit(self, page, steps):
        """Shares the steps among the page's tabs. A step may lead elsewhere, so it returns for each."""
        self.close_all()
        tabs = len(self.tabs_of(page)) or 1
        for place in range(tabs):
            print("go to", page, place)
            self.close_all()
            self.window.workspace_view.go_to(page)
            if buttons := self.tabs_of(page):
                buttons[place].click()
            self.settle()
            for _ in range(steps // tabs):
                self.step()

    def tabs_of(self, page):
        return [] if page == "map" else [*self.window.workspace_view.page(page).tab_bar.tabs.values()]


@pytest.mark.slow
def test_random_input_raises_nothing_and_leaves_the_history_whole(demo, window):
    window.open_workspace(demo)
    monkey = Monkey(window, SEED)
    for _ in range(ROUNDS):
        for page in PAGES:
            monkey.visit(page, STEPS_ON_A_PAGE)
    monkey.close_all()
    with Workspace(demo) as workspace:
        assert workspace.audit.verify().ok
