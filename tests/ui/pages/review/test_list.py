"""The list of claims, and the column that says whether one is true."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel, QPushButton

from memstudio.core.features.links import disk
from memstudio.core.model.filters import ClaimFilter
from memstudio.ui.pages.review import queue_loader, repository_checks
from memstudio.ui.pages.review.controls import say
from tests.core.features.checks.repository import Repository, code
from tests.samples import write_memory
from tests.ui.reviewer import Reviewer, no_pauses  # noqa: F401

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def review(qtbot, workspace, tmp_path, request):
    def start(notes):
        workspace.import_files(write_memory(tmp_path / "memory.jsonl", notes))
        return Reviewer(qtbot, request.getfixturevalue("window"), workspace)

    return start


def tops(me):
    return {each.line.text: each.top for each in me.page.card.claims.placed}


def said_in(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def wait_for_findings(me):
    me.qtbot.waitUntil(lambda: me.page.findings.shown_for(me.page.queue.claim) is not None, timeout=20_000)


def wait_for_offer(me):
    wait_for_findings(me)
    me.qtbot.waitUntil(lambda: all(box.is_seen for box in me.page.findings.boxes.values()))


def toast(me):
    return me.window.workspace_view.toast.label.original


@pytest.mark.slow
def test_the_evidence_takes_what_a_wide_window_adds(review):
    me = review({"Buoy": ["Is red"]})
    for size, narrowest, widest in (
        ((1280, 720), 300, 330),
        ((1440, 900), 440, 480),
        ((1920, 1080), 700, 720),
    ):
        me.window.resize(*size)
        me.qtbot.waitUntil(lambda low=narrowest, high=widest: low <= me.page.column.width() <= high)
        me.qtbot.waitUntil(lambda: me.page.card.width() >= 540)


@pytest.mark.slow
def test_the_counts_follow_a_chosen_flag_but_not_a_chip(review, monkeypatch):
    me = review({"Buoy": ["Fixed typo in the README", "Is red", f"Its token is {TOKEN}"]})
    tab = me.window.workspace_view.page("review").tab_bar.tabs["queue"]

    def expect(*texts):
        shown = tab, me.page.filters.chips.chips["unreviewed"], me.page.filters.chips.chips["flagged"]
        me.qtbot.waitUntil(lambda: tuple(each.text() for each in shown) == texts)

    me.press("2")
    expect("Queue 4", "Waiting 4", "Flagged 2")
    me.page.filters.choose_filter(ClaimFilter(flag="secret"))
    expect("Queue 1", "Waiting 1", "Flagged 1")
    me.press("0")
    expect("Queue 4", "Waiting 4", "Flagged 2")
    monkeypatch.setattr(queue_loader, "_MOST_READ_FOR_FLAGS", 3)
    me.page.filters.choose_filter(ClaimFilter(flag="secret"))
    me.settle()
    expect("Queue", "Waiting", "Flagged")


@pytest.mark.slow
def test_short_claims_take_a_line_each_and_the_list_runs_through_the_entities(review):
    me = review({f"Pier {n}": [f"Berth {n}.{m} is free" for m in range(9)] for n in range(40)})
    claims = me.page.card.claims
    for size, fewest in (((1440, 900), 20), ((1280, 720), 12)):
        me.window.resize(*size)
        me.qtbot.wait(20)
        me.settle()
        whole = [each for each in claims.placed if each.top + each.height <= claims.height()]
        assert sum(each.line.text.startswith("Berth") for each in whole) >= fewest
    assert len(claims.rows._rows) < 40

    me.qtbot.mouseClick(claims, Qt.MouseButton.LeftButton, pos=QPoint(90, tops(me)["Berth 1.2 is free"] + 5))
    me.settle()
    assert me.shown == "Berth 1.2 is free"
    claims.bar.setValue(claims.bar.maximum() * 3 // 4)
    me.qtbot.waitUntil(lambda: "Berth 30.1 is free" in tops(me))
    me.press("J")
    assert me.shown == me.line.text == "Berth 1.3 is free"


@pytest.mark.slow
def test_nothing_shifts_when_an_entity_is_finished_or_claims_arrive_above(review, tmp_path):
    me = review({"Buoy": ["Is red"], "Crane": ["Is tall"], "Dock": ["Is dry"]})
    before = tops(me)
    me.press("Shift+A")
    assert [tops(me)[text] for text in ("Is tall", "Is dry")] == [before["Is tall"], before["Is dry"]]
    assert [each.line.sign[0] for each in me.page.card.claims.placed[:3]] == ["✓", "✓", "+"]

    me.press("J", "J")
    before = tops(me)
    me.workspace.import_files(write_memory(tmp_path / "more.jsonl", {"Crane": ["Is old", "Is blue"]}))
    me.hear_of_changes()
    me.qtbot.waitUntil(lambda: "Is blue" in tops(me))
    assert (me.shown, tops(me)["Is dry"]) == ("Dock", before["Is dry"])


@pytest.mark.slow
def test_words_narrow_the_list_and_the_result_is_decided_together(review):
    me = review({"Buoy": ["Fixed a TYPO", "Is red"], "Crane": ["Typo is fixed", f"Its token is {TOKEN}"]})
    assert "Its token is ghp_••••" in tops(me)
    me.press("/")
    me.type("fixed typo")
    me.press("Return")
    assert me.page.filters.together.isVisible() and "Is red" not in tops(me)
    me.press("Ctrl+A", "X", "Return")
    assert me.texts("quarantined") == ["Fixed a TYPO", "Typo is fixed"]
    me.qtbot.waitUntil(lambda: "All that match are reviewed" in said_in(me.page.empty))
    me.press("Esc", "End", "J")
    wait_for_findings(me)
    assert TOKEN not in said_in(me.page)
    me.page.column.unmask.click()
    assert TOKEN in said_in(me.page.column)


@pytest.mark.slow
def test_a_key_that_comes_before_its_claim_says_so(review):
    me = review({"Buoy": ["Is red", "Is round", "Is wet", "Is old"]})
    me.press("A", "A", "A", "A")
    notices = []
    me.page.context.notice.connect(notices.append)
    for action in ["edit.undo"] * 4 + ["review.approve"] * 2:
        assert me.page.context.actions.trigger(action)
    assert [notice.startswith("Nothing was decided") for notice in notices] == [True, True]
    me.settle()
    assert (me.texts("approved"), me.shown) == ([], "Buoy")
    me.press("A", "A")
    assert me.texts("approved") == ["Buoy", "Is red"]


@pytest.mark.slow
def test_r_replaces_the_older_claim_in_one_undoable_step(workspace, review):
    workspace.entities.add("Shop", "Project", observations=["Default branch is develop"])
    me = review({"Shop": ["Default branch is main"], "Zoo": []})
    wait_for_offer(me)
    assert me.page.card.panel.buttons.replace.isVisible()
    assert "Default branch is develop" in said_in(me.page.findings.similar)
    me.press("R")
    assert toast(me) == "Approved 1 claim, and retired “Default branch is develop”"
    assert me.texts("approved") == ["Shop", "Default branch is main"]
    me.press("Ctrl+Z")
    assert (me.texts("approved"), me.shown) == (
        ["Shop", "Default branch is develop"],
        "Default branch is main",
    )


@pytest.mark.slow
def test_r_retires_only_a_claim_in_view_and_names_it_outside_the_history(workspace, review):
    workspace.entities.add("Depot", "Project", observations=["Default branch is develop"])
    workspace.entities.add("Shop", "Project")
    me = review({"Shop": ["Default branch is main"]})
    wait_for_offer(me)
    assert "On Depot" in said_in(me.page.findings.similar)
    say(me.page.column.reason, "A long note\n" * 100)
    me.qtbot.waitUntil(lambda: me.page.findings.similar.visibleRegion().isEmpty())
    me.press("R")
    assert toast(me).startswith("Nothing was replaced")
    assert "Default branch is develop" in me.texts("approved")
    assert not me.page.findings.similar.visibleRegion().isEmpty()
    me.press("R")
    assert toast(me) == "Approved 1 claim, and retired from Depot: “Default branch is develop”"
    assert workspace.undo(dry_run=True).description == "Would undo “Let a claim on Shop supersede 1 other”"


@pytest.mark.slow
def test_a_claim_that_arrived_first_but_was_written_later_is_replaced_only_by_a_click(
    qtbot, workspace, tmp_path, request
):
    workspace.entities.add("Shop", "Project", observations=["Default branch is develop"])
    notes = tmp_path / "shop.md"
    notes.write_text("---\ncreated: 2020-01-01\n---\n# Shop\n\n- Default branch is main\n")
    workspace.import_files(notes)
    me = Reviewer(qtbot, request.getfixturevalue("window"), workspace)
    me.press("A")
    assert me.shown == "Default branch is main"
    wait_for_offer(me)
    assert "written later" in said_in(me.page.findings.similar)
    me.press("R")
    assert me.texts("unreviewed") == ["Default branch is main"]
    me.page.findings.similar.findChild(QPushButton).click()
    me.settle()
    assert [text for text in me.texts("approved") if text != "Shop"] == ["Default branch is main"]


@pytest.mark.slow
def test_a_distant_match_is_replaced_only_by_a_click(workspace, review):
    old, new = "Release notes are written by the night shift", "The release branch is cut on Friday"
    workspace.entities.add("Shop", "Project", observations=[old])
    me = review({"Shop": [new]})
    wait_for_findings(me)
    related = me.page.findings.related
    assert old in said_in(related)
    me.page.column.scroll_to(related)
    wait_for_offer(me)
    me.press("R")
    assert (me.texts("approved"), me.texts("unreviewed")) == (["Shop", old], [new])
    related.findChild(QPushButton).click()
    me.settle()
    assert me.texts("approved") == ["Shop", new]


@pytest.mark.slow
@pytest.mark.git
def test_approved_lines_that_change_and_paths_that_move_come_back(
    qtbot, workspace, tmp_path, request, monkeypatch
):
    monkeypatch.setattr(disk, "SETTLING", 0)
    monkeypatch.setattr(repository_checks, "_BETWEEN_LOOKS", 200)
    repository = Repository(tmp_path / "harbour")
    notes = repository.folder / "notes/a.md"
    repository.commit(
        {
            "src/retry.py": "MAX_RETRIES = 7\n",
            "lib/util.sh": code("util"),
            "notes/a.md": "# Harbour\n\n- `MAX_RETRIES` is small\n- Helpers are\n  in `lib/util.sh`\n",
        }
    )
    workspace.links.add(notes.parent)
    me = Reviewer(qtbot, request.getfixturevalue("window"), workspace)
    me.press("J")
    wait_for_findings(me)
    assert "MAX_RETRIES = 7" in said_in(me.page.findings.repository)
    me.press("A", "A")

    repository.write({"src/retry.py": "MAX_RETRIES = 8\n"})
    commit = repository.move("lib/util.sh", "scripts/util.sh")
    qtbot.waitUntil(lambda: me.page.filters.chips.chips["recheck"].text() == "Look again 2", timeout=20_000)
    me.press("7")
    wait_for_findings(me)
    assert all(f"MAX_RETRIES = {n}" in said_in(me.page.findings.repository) for n in (7, 8))
    me.press("B")
    wait_for_findings(me)
    assert commit[:7] in said_in(me.page.findings.gone)
    me.press("P")
    assert "- Helpers are\n  in `scripts/util.sh`\n" in notes.read_text()
    assert [claim.flags for claim in me.claims("approved")] == [()] * 3
