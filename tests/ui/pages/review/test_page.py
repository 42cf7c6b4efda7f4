"""The Review page in the whole window, driven by keys."""

from threading import Event

import pytest
from PySide6.QtCore import QPoint, Qt

from memstudio.core.model.flags import FLAGS
from memstudio.ui.pages.review.filters import QueueFilterBar
from tests.samples import write_memory
from tests.ui.driving import hold
from tests.ui.reviewer import Reviewer, no_pauses  # noqa: F401


@pytest.fixture
def me(qtbot, imported, window):
    return Reviewer(qtbot, window, imported)


@pytest.mark.slow
def test_skipping_approving_and_undoing_to_the_end_of_the_queue(me):
    me.press("Space", "Shift+A")
    assert me.texts("approved") == []
    assert "entity that you skipped" in me.page.card.note.text()

    me.press("K")
    for _ in range(4):  # faster than the screen
        me.page.context.actions.trigger("review.approve")
    me.settle()
    assert (me.texts("approved"), me.shown) == (["Tide Gauge"], "Reports every six minutes")
    assert me.page.card.claims.placed[0].line.sign[0] == "✓"
    assert not any(action.repeats for action in me.page.context.actions if "approve" in action.id)

    me.press("A", "A")
    assert me.shown == "Pilot App"
    me.press("Ctrl+Z")
    assert me.shown == "Mounted on the north pier"
    me.press("Ctrl+Z")
    assert (me.texts("approved"), me.shown) == (["Tide Gauge"], "Reports every six minutes")

    me.press("Space", "Shift+A")
    assert me.texts("approved") == ["Tide Gauge", "Mounted on the north pier"]
    me.press("Shift+A", "Shift+A", "Shift+A")
    assert me.workspace.status().unreviewed == 0
    assert me.page.empty.title.text() == "Everything is reviewed"
    me.qtbot.waitUntil(lambda: me.page.progress.label.text() == "10 of 10 reviewed")
    me.page.empty.steps["export"].click()
    assert me.window.workspace_view.page_id == "datasets"


@pytest.mark.parametrize("marked", [True, False])
def test_a_held_key_does_not_type_into_the_form_that_it_opens(me, marked):
    hold("E", me.settle, marked)
    assert me.page.decisions.form.changes() == {}
    me.press("Esc")
    hold("X", me.settle, marked)
    assert me.page.decisions.form.field.text() == ""
    hold("Z", me.settle, marked)
    hold("Return", me.settle, marked)
    assert [claim.reason for claim in me.claims("quarantined")] == ["zzzz"]


@pytest.mark.slow
def test_quarantining_an_entity_then_the_rest_then_reopening(me):
    me.press("X", "Esc")
    assert me.texts("quarantined") == []
    me.press("X")
    me.type("a fake")
    me.press("Return")
    assert "entity is quarantined" in me.page.card.note.text()
    me.press("Shift+X")
    assert [claim.reason for claim in me.claims("quarantined")] == ["a fake"] * 3
    me.press("X", "Down")
    assert me.page.decisions.reason_form.field.text() == "a fake"
    me.press("Esc", "4")
    assert me.page.column.reason.text() == "Reason: a fake"
    me.press("R")
    assert "Tide Gauge" in me.texts("unreviewed")


@pytest.mark.slow
def test_edits_that_are_refused_or_cross_another_lose_nothing(me):
    me.press("E", "Ctrl+A")
    me.type("Dredger")
    me.press("Return")
    form = me.page.decisions.edit_form
    assert "Another entity is named" in form.error.text()
    me.type(" Two")
    me.press("Return")
    assert me.texts("approved") == ["Dredger Two"]
    assert (me.page.card.title.text(), me.shown) == ("Dredger Two", "Reports every six minutes")

    me.press("E")
    me.type(" or so")
    me.workspace.claims.update(me.page.queue.claim.id, note="Reports hourly")
    me.press("Return")
    assert me.shown == "Reports hourly"
    me.press("Return")
    assert "Reports every six minutes or so" in me.texts("approved")

    me.workspace.claims.update(me.page.queue.claim.id, note="Stands on the mole")
    me.hear_of_changes()
    assert me.shown == "Mounted on the north pier"
    assert "changed elsewhere" in me.page.card.panel.warnings.text()
    me.press("A")
    assert "was edited after it was shown" in me.page.banner.label.text()
    assert me.shown == "Stands on the mole" and me.shown in me.texts("unreviewed")


@pytest.mark.slow
def test_the_second_to_make_the_same_decision_is_told_so(me):
    told = []
    me.page.context.saved.connect(lambda change: told.append(change.description))
    me.workspace.review.approve(me.page.queue.claim.id)
    me.press("A")
    assert told == ["That claim was already approved elsewhere"]
    assert (me.texts("approved"), me.shown) == (["Tide Gauge"], "Reports every six minutes")


@pytest.mark.slow
def test_an_import_leaves_the_cursor_alone_and_a_relation_says_what_it_implies(me, tmp_path):
    me.press("Shift+J", "J")
    me.workspace.import_files(write_memory(tmp_path / "more.jsonl", {"Buoy": ["Is red"]}))
    me.hear_of_changes()
    assert (me.shown, len(me.page.queue.keys)) == ("Shows the next high water", 4)
    me.qtbot.waitUntil(lambda: me.page.filters.chips.chips["unreviewed"].text() == "Waiting 12")

    me.press("J")
    panel = me.page.card.panel
    assert "Pilot App" in panel.consequence.text()
    assert "Tide Gauge" in panel.consequence.text()
    me.press("2")
    assert me.shown == "Pilot App → notifies → Harbour Office"
    assert FLAGS["placeholder_end"].title in me.page.column.flags.mild.text()
    assert QueueFilterBar(me.page.context).view == "flagged"
    with me.qtbot.waitSignal(me.page.context.entity_requested) as followed:
        me.page.column.ends[0].click()
    assert followed.args == [me.workspace.entities.get("Pilot App").entity.id]


@pytest.mark.slow
def test_several_claims_or_cards_at_once_but_none_that_came_later(me, tmp_path):
    ctrl_click = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, QPoint(50, 65))
    me.qtbot.mouseClick(me.page.cards.viewport(), *ctrl_click)
    me.settle()
    assert me.page.selection.count.text() == "6 claims on 2 entities"
    me.press("X", "Return")
    assert (len(me.texts("quarantined")), me.shown) == (6, "Pilot App")

    me.press("Ctrl+Z", "J", "S", "J", "S", "X", "Return")
    assert me.texts("quarantined") == ["Reports every six minutes", "Mounted on the north pier"]

    me.press("Ctrl+A")
    me.workspace.import_files(write_memory(tmp_path / "more.jsonl", {"Dredger": ["Is loud"]}))
    me.hear_of_changes()
    assert me.page.selection.count.text() == "8 claims on 3 entities"
    me.workspace.import_files(write_memory(tmp_path / "most.jsonl", {"Dredger": ["Is slow"]}))
    me.press("A")
    assert (len(me.texts("approved")), me.texts("unreviewed")) == (8, ["Is loud", "Is slow"])

    away = me.workspace.path.rename(tmp_path / "away.memdb")
    me.page.filters.choose_view("approved")
    me.qtbot.waitUntil(me.page.banner.isVisible)
    away.rename(me.workspace.path)
    me.settle()
    assert (me.shown, me.page.banner.isVisible()) == ("Tide Gauge", False)


@pytest.mark.slow
def test_a_cut_card_approves_what_it_lists_and_a_long_claim_leaves_its_buttons_in_view(me, tmp_path):
    me.workspace.import_files(write_memory(tmp_path / "hub.jsonl", {"Hub": map(str, range(69))}))
    me.hear_of_changes()
    me.press("End")
    assert "Showing 50 of 70 claims" in me.page.card.note.text()
    me.press("Shift+A")
    assert (len(me.texts("approved")), me.shown) == (50, "49")

    me.workspace.import_files(write_memory(tmp_path / "long.jsonl", {"Log": ["High water. " * 340]}))
    me.hear_of_changes()
    me.press("End", "J")
    panel, claims = me.page.card.panel, me.page.card.claims
    assert panel.buttons.visibleRegion().boundingRect() == panel.buttons.rect()
    me.press("M")
    assert claims.placed[0].line.text.startswith("High water") and claims.placed[0].top < 0
    assert panel.buttons.visibleRegion().boundingRect() == panel.buttons.rect()


@pytest.mark.slow
def test_a_decided_claim_does_not_show_as_waiting_while_the_queue_is_read_again(me):
    me.press("A", "A", "Space")
    claims = me.page.card.claims

    def signs():
        return [each.line.sign[0] for each in claims.placed if each.line.sign][:2]

    assert (me.shown, signs()) == ("Pilot App", ["✓", "✓"])
    me.page.queue.expire()
    claims.sync()
    assert signs() == ["✓", "✓"]


@pytest.mark.slow
def test_while_someone_decides_the_window_takes_in_other_writes_together(me):
    watcher, heard = me.window.workspace_view._watcher, []
    for timer in (watcher._deciding, watcher._just_told):
        timer.setInterval(600_000)
    me.page.context.changed.connect(heard.append)
    for name in ("Weir", "Lock", "Sluice"):
        me.workspace.entities.add(name, type="place")
        me.press("A")
    assert heard.count(True) == 1
    watcher._just_told.start(0)
    me.qtbot.waitUntil(lambda: heard.count(True) == 2)


@pytest.mark.slow
def test_a_row_that_was_read_before_a_decision_was_saved_does_not_show_it_as_waiting(me):
    claims, queue, may_go_on = me.page.card.claims, me.page.queue, Event()
    first = queue.claim.id

    def sign():
        queue.expire()
        claims.sync()
        return [each.line.sign[0] for each in claims._block(0) if each.line.id == first and each.line.sign]

    me.window.tasks.read(claims, may_go_on.wait, lambda _: None)
    claims.rows.reload()
    me.qtbot.waitUntil(lambda: claims.rows._reading)
    me.page.context.actions.trigger("review.approve")
    may_go_on.set()
    me.press("Space")
    assert sign() == ["✓"]
    me.workspace.undo()
    claims.rows.reload()
    me.qtbot.waitUntil(lambda: sign() == ["+"])


@pytest.mark.slow
def test_the_rows_of_a_decided_selection_do_not_come_back_with_a_later_claim(me):
    rows = me.page.cards.rows
    keys = rows.keys
    me.qtbot.waitUntil(lambda: rows.row_at(0) is not None)
    me.press("Ctrl+A", "A")
    rows.rearrange(keys)
    assert rows.row_at(0) is None


@pytest.mark.slow
def test_news_waits_for_the_reads_that_earlier_news_began(me):
    watcher, context, heard, may_go_on = me.window.workspace_view._watcher, me.page.context, [], Event()
    watcher._reading.setInterval(600_000)
    me.workspace.entities.add("Weir", type="place")
    me.hear_of_changes()
    context.changed.connect(lambda _: heard.append("news"))
    context.tasks.read(me.page, may_go_on.wait, lambda _: None)
    seq = me.workspace.entities.add("Lock", type="place").seq
    for _ in range(3):
        watcher.look()
    context.tasks.read(me.page, lambda: "answer", heard.append)
    may_go_on.set()
    me.qtbot.waitUntil(lambda: "news" in heard)
    assert (heard, watcher.seq) == (["answer", "news"], seq)
