"""Controls appear when the workspace has what they control, and can be reached before that."""

import pytest

from memstudio.ui.dialogs.settings import SettingsDialog
from memstudio.ui.inspector.sections import Section
from memstudio.ui.pages.browse.table import EntityTable
from memstudio.ui.pages.datasets.health.view import HealthView
from memstudio.ui.pages.map.overview_pane import OverviewPane
from memstudio.ui.pages.review.queue_view import QueueView
from memstudio.ui.shell.page_stack import PAGES
from memstudio.ui.widgets.difference import DifferenceView
from tests.ui.driving import click, press, settle

pytestmark = pytest.mark.slow


@pytest.fixture
def linked(workspace, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "build.md").write_text("# Build\n\n- Releases are built with make\n")
    workspace.links.add(tmp_path / "notes", project="shop", approve=True)


def menus(window):
    found = [entry.menu() for entry in window.menuBar().actions()]
    for menu in found:
        menu.aboutToShow.emit()
    return found


def titles(window):
    return {item.text().partition("\t")[0] for menu in menus(window) for item in menu.actions()}


def test_controls_arrive_with_what_they_control(qtbot, linked, window):
    view, context = window.workspace_view, window.workspace_view.context
    controls = (view.projects, view.view_as_bar.button)
    assert not any(each.isVisible() for each in controls) and "View as…" not in titles(window)
    assert context.actions.is_available(context.actions["view.as"])

    context.workspace.projects.create("website")
    qtbot.waitUntil(lambda: all(each.isVisible() for each in controls), timeout=20_000)
    assert "View as…" in titles(window)


def test_export_starts_from_the_format_that_came_in_and_a_lone_project(qtbot, linked, window):
    press(qtbot, window, "Ctrl+E")
    exporting = window.workspace_view.page("datasets").exporting
    form = exporting.form
    assert (form.profile.format, form.profile.project) == ("markdown", "shop")
    qtbot.waitUntil(lambda: exporting.export_button.text() == "Export 2 claims")
    rare = (form.reader, form.visibility, form.project, exporting.profiles)
    assert not any(each.isVisible() for each in rare)
    press(qtbot, window, "M")
    assert all(each.isVisible() for each in rare)


def test_the_palette_opens_a_hidden_tab_of_another_page(qtbot, linked, window):
    view = window.workspace_view
    tab = view.page("datasets").tab_bar.tabs["validate"]
    assert tab.isHidden()
    view.finder.open()
    view.finder.field.setText("validate")
    settle(qtbot, window)
    view.finder.results.itemClicked.emit(view.finder.results.currentItem())
    assert tab.isVisible() and view.page("datasets").validating.isVisible()


def test_a_lone_folder_meets_no_control_for_a_larger_graph(qtbot, linked, window):
    view = window.workspace_view
    tabs, chips = view.page("browse").tab_bar.tabs, view.page("map").tools.chips

    def showing():
        view.go_to("map")
        settle(qtbot, window)
        qtbot.waitUntil(lambda: view.page("map").canvas is not None, timeout=20_000)
        overview = window.findChild(OverviewPane)
        on_the_map = (chips["matrix"], chips["trace"], overview.active, overview.agents)
        return [each.isVisible() for each in on_the_map] + [
            not tabs[t].isHidden() for t in ("query", "recall")
        ]

    assert not any(showing())
    queue = window.findChild(QueueView)
    assert queue.saved.isHidden() and queue.filters.authors.isHidden()
    view.context.workspace.projects.create("website")
    qtbot.waitUntil(view.projects.isVisible, timeout=20_000)
    qtbot.waitUntil(lambda: all(showing()), timeout=20_000)


def test_a_lone_folders_settings_and_health_checks_unfold(qtbot, linked, window):
    view = window.workspace_view
    settings = SettingsDialog(window, view.context)
    settings.show()
    settle(qtbot, window)
    assert not settings.tabs.isTabVisible(1)
    click(qtbot, window, settings.all_button)
    assert settings.tabs.isTabVisible(1)
    settings.reject()

    view.go_to("datasets")
    view.page("datasets").show_tab("health")
    health = window.findChild(HealthView)
    qtbot.waitUntil(lambda: health.report is not None, timeout=20_000)
    assert "ontology" not in [result.check for result in health.report.checks]
    assert view.context.actions.trigger("health.all")
    qtbot.waitUntil(lambda: "ontology" in [result.check for result in health.report.checks], timeout=20_000)


def test_the_palette_runs_another_pages_action_only_once_that_page_shows(qtbot, linked, window):
    view = window.workspace_view
    view.finder.open()
    view.finder.field.setText("flow matrix")
    settle(qtbot, window)
    view.finder.results.itemClicked.emit(view.finder.results.currentItem())
    page = view.page("map")
    qtbot.waitUntil(lambda: page.canvas is not None and window.tasks.idle, timeout=20_000)
    assert page.isVisible() and not page.tools.chips["matrix"].isChecked()
    view.finder.results.itemClicked.emit(view.finder.results.currentItem())
    assert page.tools.chips["matrix"].isChecked()


def test_an_event_counts_claims_as_its_report_does(qtbot, linked, window):
    view = window.workspace_view
    view.context.event_requested.emit(2)
    summary = view.page("audit").timeline.findChild(DifferenceView).summary
    qtbot.waitUntil(lambda: summary.original == "2 claims and 1 other record: 3 added.", timeout=20_000)


def test_no_title_of_a_column_is_clipped(qtbot, imported, window):
    window.resize(1280, 720)
    window.workspace_view.go_to("browse")
    settle(qtbot, window)
    header = window.findChild(EntityTable).horizontalHeader()
    shown = [place for place in range(header.count()) if not header.isSectionHidden(place)]
    assert shown and all(header.sectionSize(place) >= header.sectionSizeHint(place) for place in shown)
    assert header.length() <= header.width()


def test_a_long_heading_does_not_widen_the_inspector(qtbot):
    section = Section("Relations, of which there is a great deal to say " * 3)
    qtbot.addWidget(section)
    assert section.minimumSizeHint().width() < 100


def test_every_menu_fits_a_small_screen(qtbot, imported, window):
    view = window.workspace_view
    for page in PAGES:
        view.go_to(page)
        settle(qtbot, window)
        assert all(menu.sizeHint().height() < 660 for menu in menus(window)), page


def test_the_chosen_project_is_remembered(qtbot, linked, window):
    context = window.workspace_view.context
    context.workspace.projects.create("website")
    qtbot.waitUntil(window.workspace_view.projects.isVisible, timeout=20_000)
    context.choose_project("website")
    window.open_workspace(context.workspace.path)
    qtbot.waitUntil(
        lambda: bool(window.workspace_view) and window.workspace_view.context is not context, timeout=20_000
    )
    settle(qtbot, window)
    assert window.workspace_view.context.project == "website"
