"""Searching a claim's repository from Review."""

import pytest
from PySide6.QtCore import Qt

from memstudio.core.features.links import disk
from memstudio.ui.pages.review.code_search import CodeSearchDialog
from memstudio.ui.widgets.labels import Link
from tests.core.features.checks.repository import Repository
from tests.samples import write_memory
from tests.ui.pages.review.test_list import said_in, wait_for_findings
from tests.ui.reviewer import Reviewer, no_pauses  # noqa: F401

pytestmark = pytest.mark.git


@pytest.fixture
def me(qtbot, workspace, tmp_path, request, monkeypatch):
    monkeypatch.setattr(disk, "SETTLING", 0)
    repository = Repository(tmp_path / "harbour")
    repository.commit(
        {
            "src/retry.py": "MAX_RETRIES = 7\nWAIT = 2  # <b>\u202e\n",
            "src/client.py": "\n" * 200 + "def ask(pause=WAIT): ...\n",
            "notes/a.md": "# Harbour\n\n- `MAX_RETRIES` is small, says `ask()`\n",
        }
    )
    workspace.links.add(repository.folder / "notes")
    me = Reviewer(qtbot, request.getfixturevalue("window"), workspace)
    me.press("J")
    wait_for_findings(me)
    return me


def click(widget, name):
    next(each for each in widget.findChildren(Link) if each.text() == name).click()


def wait_for_line(me, dialog, path, line):
    me.qtbot.waitUntil(lambda: dialog.path.text() == path and dialog.source.excerpt.marked == (line, line))


def test_g_opens_before_the_evidence_is_read_and_walks_the_matches(me):
    me.page.findings.hide()
    me.press("G")
    dialog = me.window.findChild(CodeSearchDialog)
    wait_for_line(me, dialog, "src/retry.py", 1)
    assert dialog.pin.isEnabled()
    me.qtbot.keyClicks(dialog.query, "wait")
    assert not dialog.pin.isEnabled()
    wait_for_line(me, dialog, "src/retry.py", 2)
    assert dialog.status.text() == "2 lines match."
    assert "WAIT = 2  # <b>‹U+202E›" in dialog.source.toPlainText()
    assert [each.cursor.selectedText() for each in dialog.source.extraSelections()] == ["WAIT"]
    me.qtbot.keyClick(dialog.query, Qt.Key.Key_Down)
    wait_for_line(me, dialog, "src/client.py", 201)
    assert dialog.source.firstVisibleBlock().blockNumber() > 100
    me.qtbot.keyClick(dialog.query, Qt.Key.Key_Escape)
    assert not dialog.isVisible()


@pytest.mark.slow
def test_a_click_on_a_place_opens_it_and_one_on_a_name_searches_for_it(me):
    click(me.page.findings.repository, "src/client.py:201")
    dialog = me.window.findChild(CodeSearchDialog)
    wait_for_line(me, dialog, "src/client.py", 201)
    click(dialog, "MAX_RETRIES")
    wait_for_line(me, dialog, "src/retry.py", 1)
    dialog.search_for("notes/a.md")
    me.qtbot.waitUntil(lambda: "a memory file" in dialog.source.placeholderText())
    assert dialog.source.toPlainText() == ""


@pytest.mark.slow
def test_a_claim_without_a_repository_offers_no_search(qtbot, workspace, tmp_path, request):
    workspace.import_files(write_memory(tmp_path / "memory.jsonl", {"Buoy": ["Is red"]}))
    me = Reviewer(qtbot, request.getfixturevalue("window"), workspace)
    wait_for_findings(me)
    me.press("G")
    assert me.window.findChild(CodeSearchDialog) is None and not me.page.findings.repository.isVisible()


@pytest.mark.slow
def test_selected_lines_join_the_evidence_and_approving_pins_them(me, workspace):
    claim = me.page.queue.claim
    me.press("G")
    dialog = me.window.findChild(CodeSearchDialog)
    wait_for_line(me, dialog, "src/retry.py", 1)
    dialog.source.selectAll()
    dialog.pin.click()
    me.qtbot.waitUntil(lambda: me.page.findings.shown_for(claim).evidence.excerpts[0].lines[1:] != ())
    me.window.activateWindow()
    me.qtbot.waitUntil(me.window.isActiveWindow)
    me.press("A")
    pinned = [each.place for each in workspace.checks.evidence(claim.id).excerpts if each.status == "pinned"]
    assert pinned == ["src/retry.py:1-2"]


@pytest.mark.slow
def test_lines_that_changed_while_they_were_shown_are_not_taken(me, tmp_path):
    me.press("G")
    dialog = me.window.findChild(CodeSearchDialog)
    wait_for_line(me, dialog, "src/retry.py", 1)
    (tmp_path / "harbour/src/retry.py").write_text("import os\nMAX_RETRIES = 7\n")
    dialog.pin.click()
    me.qtbot.waitUntil(lambda: dialog.source.toPlainText().startswith("import os"))
    assert dialog.isVisible() and "has changed" in dialog.status.text()


@pytest.mark.slow
def test_only_the_closest_similar_claim_comes_before_the_code(me, workspace, tmp_path):
    others = "- `MAX_RETRIES` is large, says `ask()`\n- `MAX_RETRIES` is odd\n- `MAX_RETRIES` is even\n"
    (tmp_path / "harbour/notes/b.md").write_text(f"# Quay\n\n{others}")
    workspace.links.sync()
    me.page.findings.read_again()
    me.qtbot.waitUntil(lambda: len(me.page.findings.boxes) == 3, timeout=20_000)
    me.qtbot.waitUntil(lambda: "is odd" in said_in(me.page.findings.related))
    assert "is large" in said_in(me.page.findings.similar)
