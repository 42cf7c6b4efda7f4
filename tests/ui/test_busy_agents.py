"""What someone does in the window goes through, and keeps its place, although an agent keeps writing."""

from threading import Event

import pytest

from memstudio import ClaimFilter
from memstudio.core.features.audit.model import Origin
from memstudio.core.model.errors import ConflictError
from memstudio.ui.jobs import exporting, snapshots
from memstudio.ui.pages.review import queue
from tests.samples import every_claim, write_memory
from tests.ui.driving import click, press, settle

pytestmark = pytest.mark.slow


@pytest.fixture
def write(imported, tmp_path):
    """As the agent that wrote the rest."""
    return lambda text: imported.import_files(write_memory(tmp_path / f"{text}.jsonl", {"Dredger": [text]}))


def hear(qtbot, window, workspace):
    window.workspace_view._watcher.catch_up(workspace.status().head.seq)
    settle(qtbot, window)


def test_an_agent_is_reverted_with_what_it_wrote_after_the_list(qtbot, imported, write, window):
    press(qtbot, window, "Ctrl+5")
    page = window.workspace_view.page("audit")
    page.show_origin(Origin(author="agent:default"))
    settle(qtbot, window)
    view = page.blast
    view.table.view.selectRow(3)
    chosen = view.table.detail.text()
    write("Is loud")
    hear(qtbot, window, imported)
    assert view.table.detail.isVisible() and view.table.detail.text() == chosen

    imported.entities.add("Weir", "Place")
    write("Is slow")
    view.apply_button.click()
    settle(qtbot, window)
    assert [claim.text for claim in every_claim(imported).values()] == ["Weir"]


def test_what_someone_else_built_after_the_list_still_stops_a_revert(imported):
    origin = Origin(author="agent:default")
    radius = imported.audit.blast_radius(origin)
    imported.entities.update("Dredger", observations=["Was repainted"])
    with pytest.raises(ConflictError):
        imported.audit.revert(origin, revision=radius.revision, newer_than=radius.newest)


def test_a_batch_that_has_just_grown_is_decided_as_it_was(qtbot, imported, write, window, monkeypatch):
    press(qtbot, window, "Alt+5")
    view = window.workspace_view.page("review").views["batches"]
    qtbot.waitUntil(lambda: view.panel.is_seen)
    before = view.current.claims
    monkeypatch.setattr(queue, "SEEN_DELAY", 600)
    write("Is loud")
    qtbot.waitUntil(lambda: view.current.claims > before)
    press(qtbot, window, "Shift+A")
    assert [item.claim.text for item in imported.review.list().items] == ["Is loud"]


def test_the_list_of_what_an_export_withholds_keeps_its_place(qtbot, imported, write, window, tmp_path):
    imported.import_files(write_memory(tmp_path / "hub.jsonl", {"Hub": map(str, range(80))}))
    press(qtbot, window, "Ctrl+4")
    preview = window.workspace_view.page("datasets").exporting.preview
    click(qtbot, window, preview.chips["unreviewed"])
    table, bar = preview.table, preview.table.view.verticalScrollBar()
    table.view.selectRow(60)
    key, top, count = table.lines.key_at(60), bar.value(), len(table.rows)
    write("Is loud")
    hear(qtbot, window, imported)
    assert len(table.rows) == count + 1 and bar.value() == top > 0
    assert table.lines.key_at(table.view.currentIndex().row()) == key


def test_the_search_for_redactions_is_not_begun_again_by_each_write(qtbot, imported, window, monkeypatch):
    imported.review.approve(ClaimFilter())
    press(qtbot, window, "Ctrl+4")
    view = window.workspace_view.page("datasets").exporting
    may_go_on, search = Event(), exporting.list_redactions
    monkeypatch.setattr(exporting, "list_redactions", lambda *a, **k: may_go_on.wait(20) and search(*a, **k))
    view.form.redact.box.click()
    qtbot.waitUntil(lambda: view._redacting is not None)
    first = view._redacting
    imported.entities.update("Dredger", summary="Ask crew@example.org")
    qtbot.waitUntil(lambda: view._lists_again)
    assert view._redacting is first and not first.cancelling.is_set()
    may_go_on.set()
    qtbot.waitUntil(lambda: view.preview.redactions.text() == "Redacted: 1 e-mail address.")
    settle(qtbot, window)


def test_an_agreed_restore_is_not_asked_about_again_because_of_a_new_claim(imported):
    imported.review.approve(ClaimFilter())
    path = imported.snapshots.create().path
    imported.review.quarantine("Pilot App")
    seq, agreed = imported.status().head.seq, imported.snapshots.restore(path, dry_run=True).impact
    imported.entities.add("Weir", "Place")
    assert agreed.widens and imported.snapshots.restore(path, dry_run=True).impact != agreed
    assert snapshots.restore(imported, path=path, seq=seq, agreed=agreed, progress=lambda *_: None).seq
