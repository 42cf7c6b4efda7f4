from memstudio.ui.pages.datasets.health.fixing import FixDialog
from memstudio.ui.pages.datasets.health.mapping import MappingDialog
from tests.ui.driving import click, press, settle, shown, type_into


def test_findings_are_checked_when_shown_fixed_after_a_preview_and_followed(qtbot, imported, window):
    press(qtbot, window, "Ctrl+4")
    view = window.desk.page("datasets").health
    assert view.report is None
    press(qtbot, window, "H")
    assert view.verdict.text() == "1 error and 3 warnings"
    assert view.findings.rows[0][0] == "Harbour Office"

    press(qtbot, window, "F")
    dialog = shown(window, FixDialog)
    assert not dialog.apply_button.isEnabled()
    type_into(dialog.value, "Quay")
    qtbot.waitUntil(dialog.apply_button.isEnabled)
    assert imported.claims.get("Harbour Office").placeholder
    click(qtbot, window, dialog.apply_button)
    assert imported.claims.get("Harbour Office").type == "Quay"
    assert view.report.ok

    view.checks.view.selectRow(3)
    press(qtbot, window, "Shift+F")
    dialog = shown(window, MappingDialog)
    assert dialog.apply_button.text() == "Map 2 words"
    dialog.table.view.selectAll()
    qtbot.keyClicks(dialog.table.choice, "I")
    click(qtbot, window, dialog.apply_button)
    assert [imported.settings.get(f"alias.type.{word}") for word in ("Service", "Quay")] == ["Instrument"] * 2
    assert [row[0] for row in view.findings.rows] == ["notifies"]

    with qtbot.waitSignal(window.desk.studio.entity_requested) as followed:
        view.findings.followed.emit(0)
    settle(qtbot, window)
    assert followed.args == [imported.claims.get("Pilot App").id]
