"""The dialog that writes a case file."""

from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from memstudio.core.workspace.cases import verify_case
from memstudio.ui.dialogs.case_file import CaseFileDialog


def test_it_counts_for_the_audience_writes_and_offers_the_report(
    qtbot, host, studio, imported, tmp_path, monkeypatch
):
    opened, out = [], tmp_path / "case.html"
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url.toLocalFile()))
    out.write_text("Somebody's page")
    dialog = CaseFileDialog(host, studio, claim="Dredger")
    dialog.open()
    qtbot.waitUntil(lambda: "Include unreviewed" in dialog.banner.label.text())
    assert not dialog.save.isEnabled()

    dialog.switches["include_unreviewed"].box.click()
    qtbot.waitUntil(dialog.save.isEnabled)
    assert (dialog.records.count, dialog.events.count, dialog.left_out.count) == (3, 1, 0)

    dialog.write_to(out)
    qtbot.waitUntil(dialog.banner.button.isVisible)
    assert out.read_text() == "Somebody's page"
    dialog.banner.button.click()
    qtbot.waitUntil(dialog.open_report.isVisible)
    dialog.open_report.click()
    dialog.copy_head.click()
    assert opened == [out.as_posix()] and verify_case(out, head=QApplication.clipboard().text()).ok
    dialog.reject()
