"""The Review page in the whole window, driven by keys."""

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from memstudio.core.model.filters import ClaimFilter
from memstudio.ui.pages.review import feed, queue
from memstudio.ui.pages.review.filters import FilterBar
from tests.samples import write_memory


class Reviewer:
    def __init__(self, qtbot, window, workspace):
        self.qtbot, self.window, self.workspace = qtbot, window, workspace
        self.page = window.desk.page("review").queue_view
        self.settle()

    def settle(self):
        state = self.page.queue

        def settled():
            return (
                self.window.tasks.idle and state.loaded and (state.ready or state.selected or not state.key)
            )

        self.qtbot.waitUntil(lambda: bool(settled()))

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(self.window.focusWidget(), QKeySequence(key))
            self.settle()

    def type(self, text):
        QTest.keyClicks(self.window.focusWidget(), text)

    def hear_of_changes(self):
        self.page.studio.changed.emit(True)
        self.qtbot.wait(10)
        self.settle()

    def claims(self, state):
        return [item.claim for item in self.workspace.review.list(ClaimFilter(state=state), limit=0).items]

    def texts(self, state):
        return [claim.text for claim in self.claims(state)]

    @property
    def shown(self):
        return self.page.card.panel.claim.text


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(queue, "GLANCE", 0)
    monkeypatch.setattr(queue, "AFTER_REFUSAL", 0)
    monkeypatch.setattr(feed, "GLANCE", 0)
    monkeypatch.setattr(feed, "_OUTSIDE_CHANGES", 0)


@pytest.fixture
def me(qtbot, imported, window):
    return Reviewer(qtbot, window, imported)


def test_approving_everything_ends_with_the_next_step(me):
    me.press("A")
    assert me.shown == "Reports every six minutes"
    assert me.page.card.claims.before.rows[0].tags[0].text == "Approved · saved"
    me.press("Shift+A", "Shift+A", "Shift+A")
    assert me.workspace.status().unreviewed == 0
    assert me.page.empty.title.text() == "Everything is reviewed"
    me.qtbot.waitUntil(lambda: me.page.progress.label.text() == "10 of 10 claims reviewed")
    me.page.empty.steps["export"].click()
    assert me.window.desk.page_id == "datasets"


def test_keys_faster_than_the_screen_decide_one_claim(me):
    for _ in range(4):
        me.page.studio.actions.trigger("review.approve")
    me.settle()
    assert me.texts("approved") == ["Tide Gauge"]
    assert not any(action.repeats for action in me.page.studio.actions if "approve" in action.id)


def test_quarantining_an_entity_then_the_rest_then_reopening(me):
    me.press("X", "Esc")
    assert me.texts("quarantined") == []
    me.press("X")
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_X, Qt.KeyboardModifier.NoModifier, "x", autorep=True)
    QApplication.sendEvent(me.window.focusWidget(), held)
    me.type("a fake")
    me.press("Return")
    assert me.page.card.hidden.isVisible()
    me.press("Shift+X")
    assert [claim.reason for claim in me.claims("quarantined")] == ["a fake"] * 3
    me.press("X", "Down")
    assert me.page.desk.reason_form.field.text() == "a fake"
    me.press("Esc", "4")
    assert me.page.card.panel.reason.text() == "Reason: a fake"
    me.press("R")
    assert "Tide Gauge" in me.texts("unreviewed")


def test_a_refused_edit_keeps_what_was_typed(me):
    me.press("E", "Ctrl+A")
    me.type("Dredger")
    me.press("Return")
    form = me.page.desk.edit_form
    assert "Another entity is named" in form.error.text()
    me.type(" Two")
    me.press("Return")
    assert me.texts("approved") == ["Dredger Two"]
    assert (me.page.card.title.text(), me.shown) == ("Dredger Two", "Reports every six minutes")


def test_an_edit_that_crosses_another_shows_it_and_can_go_ahead(me):
    me.press("J", "E")
    me.type(" or so")
    me.workspace.claims.update(me.page.queue.claim.id, note="Reports hourly")
    me.press("Return")
    assert me.shown == "Reports hourly"
    me.press("Return")
    assert "Reports every six minutes or so" in me.texts("approved")


def test_undo_returns_to_the_claim(me):
    me.press("J", "A", "A")
    assert me.shown == "Pilot App"
    me.press("Ctrl+Z")
    assert me.shown == "Mounted on the north pier"
    me.press("Ctrl+Z")
    assert me.shown == "Reports every six minutes"
    assert me.texts("approved") == []


def test_a_claim_edited_elsewhere_is_refused_and_shown_again(me):
    me.press("J")
    me.workspace.claims.update(me.page.queue.claim.id, note="Reports hourly")
    me.hear_of_changes()
    assert me.shown == "Reports every six minutes"
    assert "changed elsewhere" in me.page.card.panel.warnings.text()
    me.press("A")
    assert "was edited after it was shown" in me.page.banner.label.text()
    assert (me.shown, me.texts("approved")) == ("Reports hourly", [])


def test_an_import_leaves_the_cursor_alone(me, tmp_path):
    me.press("Shift+J", "J")
    me.workspace.import_files(write_memory(tmp_path / "more.jsonl", {"Buoy": ["Is red"]}))
    me.hear_of_changes()
    assert (me.shown, len(me.page.queue.keys)) == ("Shows the next high water", 4)
    me.qtbot.waitUntil(lambda: me.page.filters.chips.chips["unreviewed"].text() == "Pending 12")


def test_a_relation_says_what_it_implies_and_marks_a_missing_end(me):
    me.press("Shift+J", "J", "J")
    panel = me.page.card.panel
    assert "Pilot App" in panel.consequence.text()
    assert "Tide Gauge" in panel.consequence.text()
    me.press("2")
    assert me.shown == "Pilot App → notifies → Harbour Office"
    assert [badge.isVisible() for badge in panel.ends.missing] == [False, True]
    assert FilterBar(me.page.studio.remembered).view == "flagged"
    with me.qtbot.waitSignal(me.page.studio.entity_requested) as followed:
        panel.ends.links[0].click()
    assert followed.args == [me.workspace.entities.get("Pilot App").entity.id]


def test_several_cards_at_once(me):
    me.qtbot.mouseClick(
        me.page.cards.viewport(),
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.ControlModifier,
        QPoint(50, 200),
    )
    me.settle()
    assert me.page.selection.count.text() == "6 claims"
    me.press("X", "Return")
    assert (len(me.texts("quarantined")), me.shown) == (6, "Pilot App")


def test_a_selection_that_grew_unseen_is_refused(me, tmp_path):
    me.press("Ctrl+A")
    me.workspace.import_files(write_memory(tmp_path / "more.jsonl", {"Dredger": ["Is loud"]}))
    me.press("A")
    assert (me.texts("approved"), me.page.selection.count.text()) == ([], "11 claims")
    me.press("A")
    assert len(me.texts("approved")) == 11


def test_several_claims_at_once(me):
    me.press("J", "S", "J", "S", "X", "Return")
    assert me.texts("quarantined") == ["Reports every six minutes", "Mounted on the north pier"]


def test_a_cut_card_says_so_and_only_what_it_lists_is_approved(me, tmp_path):
    me.workspace.import_files(write_memory(tmp_path / "hub.jsonl", {"Hub": map(str, range(69))}))
    me.hear_of_changes()
    me.press("End")
    assert "Showing 50 of 70 claims" in me.page.card.note.text()
    me.press("Shift+A")
    assert (len(me.texts("approved")), me.shown) == (50, "49")


def test_a_long_claim_scrolls_and_leaves_its_buttons_in_view(me, tmp_path):
    me.workspace.import_files(write_memory(tmp_path / "long.jsonl", {"Log": ["High water. " * 340]}))
    me.hear_of_changes()
    me.press("End", "J", "M")
    panel = me.page.card.panel
    assert panel.read_on.isVisible()
    assert panel.reading.verticalScrollBar().value() > 0
    assert panel.buttons.visibleRegion().boundingRect() == panel.buttons.rect()


def test_approving_the_card_leaves_a_skipped_claim(me):
    me.press("A", "Space", "Shift+A")
    assert me.texts("approved") == ["Tide Gauge", "Mounted on the north pier"]


def test_approving_the_card_does_not_approve_its_skipped_entity(me):
    me.press("Space", "Shift+A")
    assert me.texts("approved") == []
    assert "entity that you skipped" in me.page.card.note.text()
    me.press("K", "Shift+A")
    assert len(me.texts("approved")) == 3
