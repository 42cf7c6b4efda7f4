"""A curator seals a project and closes a leak, from start to end in one window."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from memstudio.ui.inspector.form_dialog import ReasonDialog
from memstudio.ui.widgets.impact import ExposureQuestion
from tests.ui.driving import settle, shown
from tests.ui.pages.map.test_page import Driver

LEAKS = ["Waits for the Tide Gauge to read low", "Moors beside the Tide Gauge"]


@pytest.mark.slow
def test_a_curator_seals_a_project_and_closes_a_leak(qtbot, workspace, memory_file, request):
    workspace.import_files(memory_file, approve=True)
    workspace.entities.update("Dredger", observations=LEAKS)
    user = Driver(qtbot, request.getfixturevalue("window"))
    draw_a_wall_and_close_it(user)
    put_an_agent_inside(user)
    assert workspace.compartments.list() == [], "a draft binds nobody"

    user.click(user.panel.apply_button)
    user.until(lambda: user.titles() == [["Vault", "Closed"]])
    (vault,) = workspace.compartments.list()
    assert (vault.permeability, vault.members, vault.agents) == ("closed", 1, ["agent:scout"])
    assert not user.panel.footer.isVisible()
    outsider = workspace.view_as("agent:outsider")
    assert {entity.name for entity in outsider.entities.list()} == {"Dredger", "Pilot App"}
    assert {*LEAKS} < {note.text for note in outsider.entities.get("Dredger").observations}

    quarantine_the_leaks(user)
    assert [note.text for note in outsider.entities.get("Dredger").observations] == ["Works on Tuesdays"]

    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    shown(user.window, ExposureQuestion).accept()
    user.until(lambda: not user.titles())
    assert (workspace.compartments.list(), user.blocked()) == ([], 0)


def draw_a_wall_and_close_it(user):
    user.press("L")
    centre = user.point("Tide Gauge")
    user.drag(*(centre + QPoint(x, y) for x, y in [(-18, -18), (18, -18), (18, 18), (-18, 18)]))
    assert user.state.nodes.tolist() == [user.node("Tide Gauge")]
    user.press("G")
    user.enter("Vault")
    assert (user.titles(), user.blocked()) == ([["Vault", "Open", "unsaved"]], 0)
    user.click(user.panel.wall.cards.cards["osmotic_inward"])
    assert user.blocked() == 2
    assert [tally.count for tally in user.panel.wall.traffic] == [2, 0, 0]
    user.press("4")
    assert user.blocked() == 4
    assert "Data stops flowing along 2 connections" in user.impact()
    user.press("Ctrl+Z")
    assert user.blocked() == 2
    user.press("4")


def put_an_agent_inside(user):
    def choose(title):
        user.press("Esc", "]", "I")
        menu = shown(user.window, QMenu)
        item = next(item for item in menu.actions() if item.text().startswith(title))
        menu.close()
        item.trigger()
        settle(user.qtbot, user.window)

    choose("Add an agent")
    user.enter("scout")
    choose("scout")
    assert "Agents inside: scout" in user.panel.wall.summary.original


def quarantine_the_leaks(user):
    user.press("K")
    leaks = user.page.leak_list
    user.until(lambda: len(leaks.rows) == 2)
    why = "Names “Tide Gauge”, which is sealed in Vault  ·  on Dredger"
    assert {cell.lines for (cell,) in leaks.table.rows} == {(text, why) for text in LEAKS}
    leaks.table.view.selectRow(0)
    assert user.node("Tide Gauge") in user.state.nodes
    assert user.panel.pair.verdict.text() == "Stopped by Vault"
    assert user.page.tools.chips["leaks"].text() == "Leaks 2"
    for left in (1, 0):  # the next leak is chosen by itself
        user.press("X")
        QTest.keyClick(shown(user.window, ReasonDialog).focusWidget(), Qt.Key.Key_Return)
        user.until(lambda left=left: len(leaks.rows) == left)
