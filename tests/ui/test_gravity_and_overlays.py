import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from memstudio.core.model import times
from memstudio.ui.canvas.picking import node_at
from memstudio.ui.dialogs.agents import AgentList
from memstudio.ui.dialogs.overlays import OverlayEditor
from memstudio.ui.inspector.editors import ClaimEditor
from memstudio.ui.inspector.overlay_edits import StanceDialog
from memstudio.ui.inspector.panel import Inspector
from memstudio.ui.widgets.impact import ExposureQuestion
from tests.ui.driving import shown
from tests.ui.pages.map.test_page import Driver


@pytest.fixture
def aged(workspace, memory_file, monkeypatch):
    """Two half-lives after an import, with an agent, scout, that wrote none of it."""
    workspace.import_files(memory_file, approve=True)
    workspace.compartments.create("Field")
    workspace.agents.set("scout", ["Field"])
    now = times.now
    monkeypatch.setattr(times, "now", lambda: now() + 60 * times.DAY)
    return workspace


@pytest.mark.slow
def test_the_inspector_shows_and_edits_gravity_traits_and_who_knows(qtbot, host, context, tasks, aged):
    def settle():
        qtbot.waitUntil(lambda: tasks.idle)

    def edit(claim, **texts):
        editor = ClaimEditor(host, context, claim)
        extra = editor.inputs["extra"].text()
        for name, text in texts.items():
            editor.inputs[name].set_text(text)
        editor.submit()
        settle()
        return extra, aged.claims.get(claim.id)

    aged.entities.update("Dredger", confidence=0.7, extra={"hull": "red"})
    aged.overlays.add("other", ["Dredger"], notes="Always late")
    aged.overlays.limit("scout")
    inspector = Inspector(context)
    host.setCentralWidget(inspector)
    host.show()
    dredger = aged.entities.get("Dredger").entity
    inspector.show_entity(dredger.id)
    settle()
    view = inspector.view
    assert view.gravity.figure.text() == "0.25" and view.gravity.faded.isVisible()
    assert "Never reinforced" in view.gravity.course.text()
    with qtbot.assertNotEmitted(context.saved):  # whose Undo would take back the change before
        view.reinforce.click()
        settle()
    assert view.gravity.figure.text() == "1.00" and "Fades on" in view.gravity.course.text()

    aged.ledger.add("We owe a refund", "promise", entity="Dredger", triggers=["refund"])
    extra, saved = edit(dredger, salience="0,5", modality="episodic", extra='{"hull": "blue"}')
    assert extra == '{"hull": "red"}'
    assert saved.extra == {"hull": "blue", "confidence": 0.7, "salience": 0.5, "modality": "episodic"}
    facts = view.details.facts
    assert (facts["Salience"], facts["Modality"], facts["Extra"]) == ("0.5", "Episodic", "hull: blue")
    assert "keeps it from fading" in view.gravity.course.text()
    assert edit(saved, confidence="")[1].confidence is None
    link = view.relations.cards[0]
    assert edit(link.claim, valence="-2")[1].valence is None
    edit(link.claim, valence="-0.5", strength="1")
    assert link.details.text() == "valence -0.5  ·  strength 1"
    entry = view.observations.cards[1]
    assert "Promise: refund" in entry.accessibleName() and "{" not in entry.details.text()
    assert edit(entry.claim, extra='{"heard": "twice"}')[0] == ""
    assert [each.triggers for each in aged.ledger.list()] == [["refund"]]

    view.overlay_agents.add.click()
    settle()
    view.overlay_agents.choices.search.setText("scout")
    QTest.keyClick(view.overlay_agents.choices.search, Qt.Key.Key_Return)
    settle()
    assert not aged.overlays.get("scout").known
    shown(host, ExposureQuestion).accept()
    settle()
    assert view.overlay_agents.lines == [("other: Always late", "no attitude set"), ("scout", "limited")]

    context.view_as("agent:scout")
    inspector.show_entity(dredger.id)
    settle()
    assert view.gravity.isVisible() and not view.reinforce.isVisible() and not view.overlay_agents.isVisible()


@pytest.mark.slow
def test_an_overlay_is_edited_and_the_map_shows_fading_and_fog(qtbot, aged, request):
    def press(dialog, keys):
        dialog.activateWindow()
        qtbot.waitUntil(dialog.isActiveWindow)
        QTest.keySequence(dialog.focusWidget(), QKeySequence(keys))
        qtbot.wait(1)
        user.until(lambda: True)

    def known():
        return [row[0] for row in editor.table.rows]

    aged.gravity.reinforce(["Dredger"])
    aged.entities.add("Payroll", "File")
    aged.compartments.create("Vault", permeability="closed", entities=["Payroll"])
    user = Driver(qtbot, request.getfixturevalue("window"))
    window, canvas, bar = user.window, user.page.canvas, user.page.gravity_bar
    assert canvas.scene.gravity is None
    user.press("Shift+G")
    user.until(lambda: canvas.scene.gravity is not None and canvas.settled)
    assert bar.outcome.text() == "Now: 2 of 4 memories have faded"
    held, faded = canvas.scene.radii(np.array([user.node("Dredger"), user.node("Tide Gauge")]), 30)
    assert held > faded
    user.press(".", ".")
    user.until(lambda: canvas.scene.faded.sum() == 4)
    assert bar.slider.value() == 2 and bar.outcome.text().startswith("In 2 months: 4 of 4")
    unknown_place = user.state.positions.xy[user.node("Pilot App")]

    window.workspace_view._list_agents("agent:scout")
    press(shown(window, AgentList), "K")
    editor = shown(window, OverlayEditor)
    editor.with_connections.setChecked(False)
    press(editor, "A")
    for name in ("Tide Gauge", "Dredger", "Nobody"):
        editor.entity.set_text(name)
        press(editor, "Return")
    assert known() == ["Dredger", "Tide Gauge"] and "Nobody" in editor.banner.label.text()
    editor.table.setFocus()
    press(editor, "L")
    assert editor.limit.box.isChecked()
    press(editor, "E")
    dialog = shown(window, StanceDialog)
    dialog.attitude.set_text("-1")
    dialog.notes.set_text("Always late")
    press(dialog, "Ctrl+Return")
    assert editor.table.rows[0][2:] == ("-1", "", "Always late")
    press(editor, "C")
    QTest.keyClick(editor.connections.search, Qt.Key.Key_Return)
    user.until(lambda: True)
    press(shown(window, ExposureQuestion), "Ctrl+Return")
    assert len(known()) == 3
    press(editor, "Del")
    press(editor, "L")
    press(shown(window, ExposureQuestion), "Esc")
    assert known() == ["Dredger", "Tide Gauge"] and editor.limit.box.isChecked()
    editor.reject()
    press(shown(window, AgentList), "V")

    user.until(lambda: user.state.agent and user.page.is_showing_map and canvas.settled)
    assert "limited to what it knows" in window.workspace_view.view_as_bar.label.text()
    graph = canvas.scene.graph
    assert not {"Pilot App", "Payroll"} & {graph.names[node] for node in range(len(graph.names))}
    assert graph.fog.tolist() == [unknown_place.tolist()]
    spot = QPointF(*canvas.view.to_pixels(graph.fog[0]))
    assert node_at(canvas.scene, canvas.view, spot) is None
    assert canvas.frame.image.pixelColor(
        *map(int, canvas.frame.area.to_pixels(graph.fog[0]))
    ) != canvas.scene.ink("window")
    user.press("Shift+G", "Q")
    user.until(lambda: user.state.agent is None)
    assert canvas.scene.gravity is None and canvas.scene.graph.fog is None
