"""The Trace and Blast radius tabs, in the whole window."""

import pytest
from PySide6.QtTest import QTest

from memstudio import ClaimFilter, Origin, Workspace
from memstudio.core.workspace.agent_memory import AgentMemory
from tests.samples import claim_saying, every_claim, propose_citing
from tests.ui.driving import click, press, settle, type_into

SIX_MINUTES = ("Tide Gauge", "Reports every six minutes")


@pytest.fixture
def cited(imported):
    """An agent's approved claim, which rests on an imported one."""
    imported.review.approve(ClaimFilter())
    scout = AgentMemory(imported.path, "scout")
    claim = propose_citing(scout, "Is <b>never</b> late", "Pilot App", SIX_MINUTES, "trace-7")
    scout.close()
    imported.review.approve(claim)
    return claim


@pytest.fixture
def storied(imported, cited, tmp_path):
    imported.export.mcp(tmp_path / "held.jsonl")
    imported.claims.update(claim_saying(imported, SIX_MINUTES[1]), note="Reports every ten minutes")
    imported.claims.delete(cited)
    return cited


def test_a_claim_is_found_and_its_lineage_walked_by_key(storied, window, qtbot):
    studio = window.desk.studio
    studio.trace_requested.emit("Pilot App")
    settle(qtbot, window)
    page = window.desk.page("audit")
    view = page.trace
    assert (storied, "Is <b>never</b> late", "observation  ·  retired") in view.finder.leads

    def find(text):
        press(qtbot, window, "/")
        type_into(view.finder.search, text)
        press(qtbot, window, "Return")

    find("TEN min")
    assert view.lineage.claim.text == "Reports every ten minutes"
    find("no such words")
    assert not view.finder.leads and "retired" in view.finder.remark.text()
    find(storied)
    graph = view.graph
    assert [(node.look.word, node.lane) for node in graph.drawing.nodes] == [
        ("Source", 1), ("Arrival", 1), ("Evidence", 1), ("Agent call", 0), ("Decision", 0), ("Export", 1),
        ("Removal", 0),
    ]  # fmt: skip
    assert graph.drawing.edges == [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (4, 6)]
    assert graph.node.gist == "Trace id trace-7" and view.state.tag.text == "Retired"
    for key, row in (("Right", 4), ("Right", 6), ("Up", 5), ("Left", 4), ("Left", 3), ("Left", 2)):
        press(qtbot, window, key)
        assert graph.currentRow() == row
    words = view.detail.diffs["As cited, and now"].new.words
    assert [words.text()[start:end] for start, end in words.spans] == ["ten"]

    click(qtbot, window, view.detail.links["Trace the evidence"])
    click(qtbot, window, view.detail.links["See the workspace as it was then"])
    assert view.lineage.claim.text == SIX_MINUTES[1] and not view.erase_button.isEnabled()
    view.show_claim(storied)
    settle(qtbot, window)
    assert view.empty.isVisible() and view.empty.title.text() == "It did not exist yet"
    studio.travel_to(None)
    settle(qtbot, window)
    assert view.lineage.claim.id == storied

    graph.setCurrentRow(0)
    press(qtbot, window, "B")
    assert page.tabs.current == "blast" and page.blast.form.origin() == Origin(imported="memory.jsonl")


def test_a_radius_is_applied_only_as_it_was_shown_and_can_be_undone(cited, window, qtbot):
    desk = window.desk
    workspace = desk.studio.workspace
    before = {claim.text: claim.approval for claim in every_claim(workspace).values()}
    desk.studio.blast_requested.emit(Origin(author="agent:scout", since="soon"))
    settle(qtbot, window)
    view = desk.page("audit").blast
    assert "neither" in view.empty.purpose.text()
    assert not desk.studio.actions.trigger("audit.blast.apply")

    view.show_origin(Origin(source="Tide Gauge"))
    settle(qtbot, window)
    click(qtbot, window, view.groups.chips["quarantine"])
    assert ["Pilot App: Is <b>never</b> late", "agent:scout", "Cites what is in doubt", "1 step away"] in [
        row[1:] for row in view.table.rows
    ]
    QTest.keyClicks(view.form.source.line, " ")
    assert not view.apply_button.isEnabled()
    view.show_origin(Origin(source="Tide Gauge"))
    settle(qtbot, window)

    with Workspace(workspace.path, user="grace") as colleague:
        colleague.entities.update("Tide Gauge", observations=["Was repainted"])
    view.apply_button.click()
    settle(qtbot, window)
    assert "has changed since" in view.banner.label.text()

    type_into(view.reason, "Miscalibrated")
    press(qtbot, window, "Ctrl+Return")
    assert every_claim(workspace)[cited].reason == "Miscalibrated"
    assert view.headline.text() == "Nothing is left to take back"
    click(qtbot, window, desk.toast.button)
    after = {claim.text: claim.approval for claim in every_claim(workspace).values()}
    assert after.pop("Was repainted") and after == before
