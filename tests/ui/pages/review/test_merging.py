import pytest
from PySide6.QtCore import Qt

from memstudio.ui.dialogs.merging import MergeDialog
from memstudio.ui.pages.review.merging import MergeView
from memstudio.ui.widgets.impact import ExposureQuestion
from tests.ui.driving import hold


@pytest.mark.slow
def test_pairs_are_swapped_merged_and_told_apart_by_key(qtbot, imported, host, context):
    imported.entities.add("tide-gauge", "Service", observations=["Rusty"])
    imported.entities.add("Dredgers", "Service")
    imported.entities.update("Tide Gauge", visibility="restricted")
    view = MergeView(context)
    host.setCentralWidget(view)
    context.changed.connect(lambda _: view.refresh())
    context.actions.add(*view.actions())
    context.actions.set_page("review")
    host.show()
    host.activateWindow()

    def press(key):
        qtbot.waitUntil(lambda: context.tasks.idle and view.preview.can_decide() and host.isActiveWindow())
        qtbot.keyClick(view.list, key)
        qtbot.waitUntil(lambda: context.tasks.idle)

    press(Qt.Key.Key_J)
    assert "plural" in view.reasons.text()
    press(Qt.Key.Key_N)
    assert [each.keep_name for each in view.list.suggestions] == ["tide-gauge"]
    press(Qt.Key.Key_S)
    assert view.preview.planned.sides[0].entity.name == "Tide Gauge"
    press(Qt.Key.Key_S)
    press(Qt.Key.Key_M)
    question = host.findChild(ExposureQuestion)
    assert "name and fields of “Tide Gauge”" in question.impact.lines[0][0]
    assert not imported.claims.get("tide-gauge").aliases
    question.accept()
    qtbot.waitUntil(lambda: context.tasks.idle and view.empty.isVisible())
    assert imported.claims.get("tide-gauge").aliases == ["Tide Gauge"]


def test_a_held_key_acts_once_in_the_dialog(qtbot, imported, host, context):
    dialog = MergeDialog(host, context, ["Pilot App", "Dredger"])
    with qtbot.waitActive(dialog):
        dialog.open()
    hold("S", lambda: qtbot.waitUntil(dialog.preview.can_decide))
    assert dialog.preview.ids == ("Dredger", "Pilot App")


@pytest.mark.slow
def test_the_dialog_merges_only_what_it_showed(qtbot, imported, host, context):
    dialog = MergeDialog(host, context, ["Harbour Office", "Dredger"])
    preview = dialog.preview
    dialog.open()
    qtbot.waitUntil(preview.can_decide)
    assert not preview.merge_button.isEnabled()
    preview.swap()
    qtbot.waitUntil(preview.can_merge)
    imported.entities.update("Dredger", summary="Changed meanwhile")
    preview.merge()
    qtbot.waitUntil(lambda: preview.banner.isVisible() and preview.can_merge())
    assert preview.planned.sides[0].entity.summary == "Changed meanwhile"
    with qtbot.waitSignal(dialog.accepted):
        preview.merge()
    assert imported.entities.get("Harbour Office").entity.name == "Dredger"
