import pytest

from memstudio import ClaimFilter
from memstudio.ui.dialogs.import_preview import ImportPreview
from tests.samples import write_memory
from tests.ui.driving import click, drop, press, settle, shown, type_into


@pytest.fixture
def approved(imported):
    imported.review.approve(ClaimFilter())
    return imported


def open_export(qtbot, window):
    press(qtbot, window, "Ctrl+4")
    return window.desk.page("datasets").exporting


def test_the_preview_says_what_is_withheld_and_follows_the_form(qtbot, imported, window):
    view = open_export(qtbot, window)
    assert view.preview.withheld.count == 10
    assert not view.export_button.isEnabled()
    click(qtbot, window, view.preview.chips["unreviewed"])
    assert "nobody has approved" in view.preview.explanation.text()
    assert len(view.preview.table.rows) == 10
    click(qtbot, window, view.form.unreviewed.box)
    qtbot.waitUntil(lambda: view.export_button.text() == "Export 10 claims")
    assert view.preview.withheld.count == 0


def test_an_export_is_written_and_validated(qtbot, approved, window, tmp_path):
    view = open_export(qtbot, window)
    type_into(view.form.destination, str(tmp_path / "out"))
    type_into(view.form.set_id, "harbour")
    press(qtbot, window, "Ctrl+Return")
    assert "Valid: no faults" in view.outcome.detail.text()
    assert approved.validate(tmp_path / "out").datasets == ["harbour@1.0"]


def test_a_foreign_file_is_replaced_only_on_request_and_kept(qtbot, approved, window, tmp_path):
    theirs = tmp_path / "theirs.jsonl"
    theirs.write_text("precious")
    view = open_export(qtbot, window)
    qtbot.keyClicks(view.form.format, "M")
    type_into(view.form.destination, str(theirs))
    click(qtbot, window, view.export_button)
    assert theirs.read_text() == "precious"
    assert "--force" not in view.outcome.detail.text()
    click(qtbot, window, view.outcome.buttons[0])
    assert "Tide Gauge" in theirs.read_text()
    assert [path.read_text() for path in tmp_path.glob("*.backup-*")] == ["precious"]


def test_a_public_export_counts_its_redactions_beforehand(qtbot, workspace, window, tmp_path):
    path = write_memory(tmp_path / "m.jsonl", {"Office": ["Write to desk@harbour.org"]}, [])
    workspace.import_files(path, approve=True)
    workspace.claims.update("Office", visibility="public")
    view = open_export(qtbot, window)
    view.form.visibility.setCurrentIndex(0)
    qtbot.waitUntil(lambda: view.preview.redactions.text() == "Redacted: 1 e-mail address.")


def test_a_dropped_dataset_is_validated_and_only_a_valid_one_is_offered(qtbot, approved, window, tmp_path):
    approved.export.kglite(tmp_path / "set")
    drop(qtbot, window, tmp_path / "set")
    view = window.desk.page("datasets").validating
    assert view.isVisible()
    click(qtbot, window, view.verdict.buttons[0])
    shown(window, ImportPreview).reject()

    chunk = tmp_path / "set/chunks/signals.json"
    chunk.write_text(chunk.read_text().replace("Dredger", "Trawler"))
    view.validate(tmp_path / "set")
    settle(qtbot, window)
    assert view.verdict.title.text().startswith("Not valid")
    assert not view.verdict.buttons
    assert "chunks/signals.json" in [row[1] for row in view.findings.rows]
