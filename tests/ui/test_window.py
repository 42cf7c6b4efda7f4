import subprocess
import sys
from threading import Event

import duckdb
import pytest
from PySide6.QtCore import QPoint, QRect, Qt

from memstudio import ClaimFilter, StorageError, Workspace
from memstudio.ui.key_list import KeyList
from memstudio.ui.shell.page_stack import PAGES
from memstudio.ui.shell.welcome import Welcome
from tests.ui.driving import click, drop, press, settle, shown


def approve(qtbot, window, name):
    context = window.workspace_view.context
    context.write(window, lambda: context.workspace.review.approve(name))
    settle(qtbot, window)


def test_the_first_frame_needs_nothing_of_the_database():
    code = "import sys, memstudio.ui.app; print({'duckdb', 'numpy', 'pyarrow', 'pydantic'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.slow
def test_every_page_opens_on_an_empty_workspace_and_creates_no_file(qtbot, window, workspace):
    workspace_view = window.workspace_view
    assert isinstance(workspace_view.stack.currentWidget(), Welcome)
    for page, entry in PAGES.items():
        press(qtbot, window, entry.key)
        assert workspace_view.page_id == page
        workspace_view.stack.setCurrentWidget(workspace_view.page(page))
        settle(qtbot, window)
        assert not window.grab().isNull()
    press(qtbot, window, "F1")
    assert shown(window, KeyList)
    assert workspace_view.banner.isHidden()
    assert not workspace.path.exists()


def test_a_write_from_elsewhere_replaces_the_welcome(qtbot, window, workspace, memory_file):
    workspace.import_files(memory_file)
    qtbot.waitUntil(lambda: window.workspace_view.side_bar.entries["review"].count == 10)
    assert window.workspace_view.stack.currentWidget() is window.workspace_view.page("review")
    assert window.workspace_view.status_line.label.text().startswith("3 entities")


def test_a_write_from_elsewhere_is_noticed_behind_one_of_our_own(qtbot, imported, window):
    heard = []
    window.workspace_view.context.changed.connect(heard.append)
    imported.review.approve("Dredger")
    approve(qtbot, window, "Pilot App")
    assert sorted(heard) == [False, True]


@pytest.mark.slow
def test_undo_and_redo_say_what_they_take_back(qtbot, imported, window):
    workspace_view = window.workspace_view
    approve(qtbot, window, "Dredger")
    assert workspace_view.context.actions["edit.undo"].title == f"Undo: {workspace_view.toast.label.text()}"
    click(qtbot, window, workspace_view.toast.button)
    assert imported.status().approved == 0
    assert "Dredger" in workspace_view.context.actions["edit.redo"].title
    press(qtbot, window, "Ctrl+Shift+Z")
    assert imported.status().approved == 1


@pytest.mark.slow
def test_a_refused_undo_gives_its_reason(qtbot, imported, window):
    approve(qtbot, window, "Dredger")
    with Workspace(imported.path, user="grace") as other:
        other.review.quarantine("Dredger")
    press(qtbot, window, "Ctrl+Z")
    assert window.workspace_view.banner.isVisible()
    assert "user:grace has since changed" in window.workspace_view.banner.label.text()


@pytest.mark.slow
def test_the_palette_finds_an_entity_and_back_retraces_the_way(qtbot, imported, window):
    workspace_view, seen = window.workspace_view, []
    workspace_view.page("browse").entity_shown.connect(seen.append)
    for name in ("Dredger", "Tide Gauge"):
        click(qtbot, window, workspace_view.top_bar.search)
        qtbot.keyClicks(workspace_view.finder.field, name)
        qtbot.keyClick(workspace_view.finder.field, Qt.Key.Key_Return)
        settle(qtbot, window)
    dredger, gauge = (
        workspace_view.context.lookups.table.entities_named(name, 1)[0].id for name in ("Dredger", "Tide")
    )
    qtbot.waitUntil(lambda: seen[-1:] == [gauge])
    press(qtbot, window, "Alt+Left")
    qtbot.waitUntil(lambda: seen[-1] == dredger)
    click(qtbot, window, workspace_view.top_bar.back)
    assert workspace_view.page_id == "review"
    assert not workspace_view.top_bar.back.isEnabled()
    press(qtbot, window, "Alt+Right")
    assert workspace_view.page_id == "browse"


def test_quitting_waits_for_queued_writes(qtbot, imported, window):
    gate, context = Event(), window.workspace_view.context
    everything = ClaimFilter()
    context.write(window, lambda: gate.wait(5) and context.workspace.review.approve(everything))
    window.close()
    qtbot.waitUntil(lambda: window.workspace_view.status_line.label.text().endswith("saving…"))
    assert window.isVisible()
    gate.set()
    qtbot.waitUntil(window.isHidden)
    assert imported.status().unreviewed == 0


def test_a_write_that_fails_calls_off_quitting(qtbot, window):
    def fail():
        raise StorageError("The disk is full.")

    window.workspace_view.context.write(window, fail)
    window.close()
    qtbot.waitUntil(window.workspace_view.banner.isVisible)
    qtbot.wait(100)
    assert window.isVisible()


def test_a_workspace_that_cannot_be_opened_leaves_a_way_out(qtbot, imported, window, tmp_path):
    foreign = tmp_path / "notes.memdb"
    foreign.write_text("not a database")
    drop(qtbot, window, foreign)
    assert window.workspace_view is None
    assert "is not a memstudio workspace" in window.loading_view.cause.text()
    assert window.loading_view.retry.isVisible()
    assert window.loading_view.table.trigger("file.recent.0")
    settle(qtbot, window)
    assert window.workspace_view.context.workspace.path == imported.path
    assert foreign.read_text() == "not a database"


def test_a_newer_workspace_asks_for_an_upgrade(qtbot, window, memory_file, tmp_path):
    with Workspace(tmp_path / "newer.memdb") as newer:
        newer.import_files(memory_file)
    with duckdb.connect(newer.path) as database:
        database.execute("UPDATE memstudio SET format = format + 1")
    drop(qtbot, window, newer.path)
    assert "Upgrade memstudio" in window.loading_view.cause.text()


def test_a_recent_workspace_that_is_gone_is_not_made_anew(qtbot, window, tmp_path):
    window.open_workspace(tmp_path / "gone.memdb", must_exist=True)
    settle(qtbot, window)
    assert "moved or deleted" in window.loading_view.cause.text()


def test_verifying_finds_damage_and_rebuilding_mends_it(qtbot, imported, window):
    workspace_view = window.workspace_view
    workspace_view.context.workspace.close()
    with duckdb.connect(imported.path) as database:
        database.execute("UPDATE records SET approval = 'approved'")
    workspace_view.context.actions.trigger("file.verify")
    settle(qtbot, window)
    assert "does not verify" in workspace_view.banner.label.text()
    click(qtbot, window, workspace_view.banner.button)
    workspace_view.context.actions.trigger("file.verify")
    settle(qtbot, window)
    assert "intact" in workspace_view.toast.label.text()


def test_the_toast_covers_nothing_of_the_page(qtbot, imported, window):
    def on_screen(widget):
        return QRect(widget.mapToGlobal(QPoint()), widget.size())

    view = window.workspace_view
    view.toast.show_message("A sentence that is longer than the window is wide. " * 9, "Undo", print)
    assert view.toast.isVisible() and on_screen(window).contains(on_screen(view.toast.button))
    assert not on_screen(view.toast).intersects(on_screen(view.stack))


def test_a_key_cancels_the_running_job(qtbot, window):
    context, released = window.workspace_view.context, Event()
    assert not context.actions["edit.cancel"].enabled()
    job = context.run(window, "Waiting", lambda *_, **__: released.wait(5), print, print, large=False)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keySequence(window, "Ctrl+.")
    assert job.cancelling.is_set()
    released.set()
    settle(qtbot, window)
