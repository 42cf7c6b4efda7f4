import numpy as np
import pytest
from scipy.spatial.distance import cdist

from memstudio.core.lookups import Lookups
from tests.conftest import write_memory
from tests.ui.pages.map.test_page import Driver


@pytest.mark.slow
def test_the_map_colours_gathers_suggests_and_lists_bridges(qtbot, request, workspace, tmp_path):
    for name, joins in (("ships", []), ("tools", [("tools 0", "serves", "ships 0")])):
        links = [(f"{name} 0", "has", f"{name} {n}") for n in range(1, 12)]
        entities = {f"{name} {n}": [] for n in range(12)}
        workspace.import_files(write_memory(tmp_path / f"{name}.jsonl", entities, links + joins))
    user = Driver(qtbot, request.getfixturevalue("window"))
    canvas, page = user.page.canvas, user.page
    assert [entry.text for entry in canvas.scene.colours.legend] == ["ships.jsonl", "tools.jsonl"]
    assert page.tools.chips["leaks"].isHidden() and page.gravity_bar.isHidden()
    user.until(lambda: canvas.scene.ranks is not None)
    assert canvas.scene.ranks[user.node("ships 0")] > 3
    user.pick("ships 3")
    assert set(np.flatnonzero(canvas.scene.bright)) == {user.node("ships 3"), user.node("ships 0")}

    pin = np.array([user.node("ships 1")])
    place = user.state.positions.xy[pin]
    user.state.move(pin, place)
    odd = [f"{name} {n}" for name in ("ships", "tools") for n in range(3, 12, 2)]
    workspace.compartments.create("Odd", entities=odd)
    user.until(lambda: canvas.scene.walls and not user.state.is_laying_out and canvas.settled)
    xy, members = user.state.positions.xy, canvas.scene.walls[0].members
    assert cdist(xy[members], xy[members]).max() < 8 and np.array_equal(xy[pin], place)
    assert np.array_equal(canvas.frame.scene.graph.positions, xy)
    assert np.array_equal(Lookups(workspace).map.read().positions, xy)

    workspace.undo()
    user.until(lambda: not canvas.scene.walls)
    user.press("Shift+S")
    user.until(lambda: user.panel.overview.suggestions.found)
    workspace.compartments.create("Fleet", entities=[f"ships {n}" for n in range(12)])
    user.until(lambda: [each.name for each in user.panel.overview.suggestions.found] == ["tools"])
    workspace.undo()
    user.until(lambda: not canvas.scene.walls)
    user.panel.overview.suggestions._dismiss()
    user.press("Shift+S")
    user.until(lambda: user.panel.overview.suggestions.found)
    user.press("Shift+S")
    user.until(lambda: user.titles() == [["ships", "Open", "unsaved"], ["tools", "Open", "unsaved"]])
    height = canvas.height()
    user.press("M")
    user.until(lambda: page.matrix.model.rowCount() == 3)
    page.matrix.view.setCurrentIndex(page.matrix.model.index(0, 1))
    user.until(lambda: page.matrix.bridges.table.rows == [["tools 0 → serves → ships 0", "Flows both ways"]])
    page.matrix.bridges.table.view.selectRow(0)
    assert set(user.state.nodes) == {user.node("tools 0"), user.node("ships 0")}
    assert canvas.height() == height

    # An agent's write leaves the list and its chosen row alone.
    bridges, seq = page.matrix.bridges, workspace.entities.update("ships 5", observations=["Floats"]).seq
    user.until(lambda: user.state.seq == seq and page.context.tasks.idle)
    assert bridges.table.isVisible() and bridges.table.view.currentIndex().row() == 0
