from functools import partial

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QListWidget, QMainWindow, QPlainTextEdit, QSpinBox

from memstudio.ui.actions import Action, Actions
from memstudio.ui.key_list import KeyList
from memstudio.ui.palette import Match, Palette
from memstudio.ui.widgets.buttons import Button, bind_ctrl_enter
from memstudio.ui.widgets.key_caps import KeyCap
from tests.ui.driving import hold


@pytest.fixture
def window(qtbot):
    window = QMainWindow()
    qtbot.addWidget(window)
    window.ran = []
    note = partial(partial, window.ran.append)
    window.table = Actions(window)
    window.table.add(
        Action("approve", "Approve", note("approve"), ("A",), page="review", group="Edit"),
        Action("skip", "Skip", note("skip"), ("Space",), page="review"),
        Action("add", "Add entity", note("add"), ("A",), page="browse", group="Edit"),
        Action("redo", "Redo", note("redo"), ("R",), enabled=lambda: False, group="Edit"),
        Action("import", "Import a memory file", note("import"), ("Ctrl+I",)),
    )
    window.table.set_page("review")
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    return window


def focus(window, widget):
    window.setCentralWidget(widget)
    widget.show()
    widget.setFocus()
    return widget


@pytest.mark.parametrize("marked", [True, False])
def test_a_held_key_decides_once_and_moves_on(window, marked):
    focus(window, QListWidget())
    window.table.add(Action("next", "Next", partial(window.ran.append, "next"), ("J",), repeats=True))
    for key in "AAJ":
        hold(key, marked=marked)
    assert window.ran == ["approve"] * 2 + ["next"] * 4


@pytest.mark.parametrize("key", ["Return", "Space", "Ctrl+Return"])
def test_a_held_key_presses_a_button_once(window, key):
    bind_ctrl_enter(window, focus(window, Button("Approve", partial(window.ran.append, "pressed"))))
    hold(key)
    assert window.ran == ["pressed"]


def test_keys_follow_the_page_and_the_enabled_state(window, qtbot):
    view = focus(window, QListWidget())
    view.addItem("row")
    view.setCurrentRow(0)
    qtbot.keyClicks(view, "ar ")
    window.table.set_page("browse")
    qtbot.keyClicks(view, "a ")
    assert window.ran == ["approve", "skip", "add"]


@pytest.mark.parametrize("kind", [QLineEdit, QPlainTextEdit, QSpinBox, QComboBox])
def test_only_command_keys_fire_while_typing(window, qtbot, kind):
    field = focus(window, kind())
    qtbot.keyClick(field, Qt.Key.Key_I, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClicks(field, "a ")
    assert window.ran == ["import"]


def test_space_presses_a_focused_button(window, qtbot):
    qtbot.keyClicks(focus(window, Button("Go", lambda: window.ran.append("go"))), " a")
    assert window.ran == ["go", "approve"]


def test_a_key_cannot_be_bound_twice(window):
    with pytest.raises(ValueError, match="again"):
        window.table.add(Action("again", "Again", print, ("a",), page="review"))


def test_menus_and_the_key_list_come_from_the_table(window):
    window.table.add_menus(window.menuBar(), "Edit")
    items = window.menuBar().actions()[0].menu().actions()
    assert [item.isEnabled() for item in items] == [True, False]
    items[0].trigger()
    assert window.ran == ["approve"]
    keys = KeyList(window, window.table)
    assert {"A", "R", "Space"} < {cap.key for cap in keys.findChildren(KeyCap)}
    keys.search.setText("SPACE")
    assert {cap.key for cap in keys.findChildren(KeyCap)} == {"Space"}


@pytest.mark.parametrize("query", ["imp", "file memory", "imf", "improt a memory"])
def test_the_palette_finds_actions_loosely(window, qtbot, query):
    palette = Palette(window, window.table)
    palette.open()
    qtbot.keyClicks(palette.field, query)
    qtbot.keyClick(palette.field, Qt.Key.Key_Return)
    assert window.ran == ["import"]
    assert not palette.isVisible()


def test_arrows_move_in_the_palette(window, qtbot):
    palette = Palette(window, window.table)
    palette.open()
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        qtbot.keyClick(palette.field, key)
    assert window.ran == ["skip"]


def test_enter_waits_for_the_latest_entities(window, qtbot):
    answers = {}
    palette = Palette(window, window.table, answers.__setitem__)
    palette.entity_chosen.connect(window.ran.append)
    palette.open()
    qtbot.keyClicks(palette.field, "le")
    palette.field.setText("ledger")
    qtbot.keyClick(palette.field, Qt.Key.Key_Return)
    answers["le"]([Match("stale", "Lemon")])
    answers["ledger"]([Match("fresh", "Ledger")])
    assert window.ran == ["fresh"]


def test_an_entity_named_in_full_comes_before_an_action_that_contains_its_name(window, qtbot):
    palette = Palette(window, window.table, lambda _, deliver: deliver([Match("entity", "Port")]))
    palette.entity_chosen.connect(window.ran.append)
    for query in ("port", "por"):
        palette.open()
        qtbot.keyClicks(palette.field, query)
        qtbot.keyClick(palette.field, Qt.Key.Key_Return)
    assert window.ran == ["entity", "import"]


def test_a_quick_enter_does_not_run_an_action_in_place_of_an_entity(window, qtbot):
    answers = {}
    palette = Palette(window, window.table, answers.__setitem__)
    palette.entity_chosen.connect(window.ran.append)
    palette.open()
    qtbot.keyClicks(palette.field, "memory")
    qtbot.keyClick(palette.field, Qt.Key.Key_Return)
    answers["memory"]([Match("entity", "Memory")])
    assert window.ran == ["entity"]
