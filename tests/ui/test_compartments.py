import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QWidget

from memstudio.ui.dialogs.import_preview import ImportPreview
from memstudio.ui.inspector.editors import NewEntity, NewRelation
from memstudio.ui.pages.datasets.exporting.preview import describe_redactions
from memstudio.ui.widgets.impact import ExposureQuestion
from tests.samples import write_memory
from tests.ui.driving import click, drop, press, settle, shown, type_into


@pytest.fixture
def walled(workspace):
    """Everything that only `insider` may see has "canary" in it."""
    workspace.entities.add("Harbour", "Place", observations=["Is tidal"])
    workspace.entities.add("Pier", "Place")
    workspace.entities.add("Canary", "canary type", observations=["A canary sings"], labels=["canary label"])
    workspace.relations.add("Harbour", "hides a canary in", "Canary")
    workspace.compartments.create("Canary cage", permeability="closed", external=False, entities=["Canary"])
    workspace.compartments.create("Quay", entities=["Pier"])
    workspace.agents.set("outsider", ["Quay"])
    workspace.agents.set("insider", ["Canary cage"])
    workspace.entities.update("Canary", summary="The last change names the canary")
    return workspace


@pytest.fixture
def browse(qtbot, walled, window):
    press(qtbot, window, "Ctrl+2")
    return window.workspace_view.page("browse")


def pick(qtbot, window, text):
    settle(qtbot, window)
    field = QApplication.activePopupWidget().focusWidget()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    settle(qtbot, window)


def names(page):
    rows = page.table.rows
    return [rows.row_at(position).name for position in range(len(rows.keys))]


def words_on_screen(window):
    widgets = [widget for widget in window.findChildren(QWidget) if widget.isVisible()]
    texts = [widget.text() for widget in widgets if isinstance(widget, QLabel | QAbstractButton | QLineEdit)]
    texts += [widget.accessibleName() + widget.toolTip() for widget in widgets]
    texts += [action.title for action in window.workspace_view.context.actions]
    return " ".join([*texts, *names(window.workspace_view.page("browse"))]).lower()


@pytest.mark.slow
def test_an_agents_view_hides_what_is_sealed_and_takes_no_edit(qtbot, walled, window, browse):
    see_no_trace_of_a_sealed_entity_as_an_outsider(qtbot, window, browse)
    press(qtbot, window, "C")
    fail_to_edit_an_agents_view(qtbot, walled, window, browse)


@pytest.mark.slow
def test_walls_are_worked_with_from_the_other_pages(qtbot, walled, window, browse, tmp_path):
    send_the_selection_to_the_map_unsaved(qtbot, walled, window, browse)
    be_asked_only_before_undo_widens_access(qtbot, walled, window)
    place_an_entity_and_link_it_through_a_wall(qtbot, walled, window)
    let_go_of_a_deleted_compartments_filter(qtbot, walled, window, browse)
    import_into_a_compartment_and_export_as_an_agent(qtbot, walled, window, tmp_path)


def see_no_trace_of_a_sealed_entity_as_an_outsider(qtbot, window, browse):
    workspace_view, canary = window.workspace_view, browse.inspector.entity
    for chip in ("type", "compartment"):
        click(qtbot, window, browse.filters.chips[chip])
        pick(qtbot, window, "canary")
    workspace_view.toast.show_message("Changed Canary")
    assert "a canary sings" in words_on_screen(window)

    workspace_view.context.view_as("agent:outsider")
    assert "canary" not in words_on_screen(window), "before any read has answered"
    for chip in ("type", "compartment", "label"):
        browse.filters.chips[chip].open()
        choices = browse.filters.chips[chip].popup.list
        for _ in ("as it opens", "once it is loaded"):
            assert not choices.findItems("canary", Qt.MatchFlag.MatchContains)
            settle(qtbot, window)
        choices.window().hide()
    assert names(browse) == ["Harbour", "Pier"]
    assert browse.inspector.dossier.total_relations == 0
    workspace_view.show_entity(canary)
    settle(qtbot, window)
    assert browse.banner.label.text() == "outsider does not see that entity."
    assert "canary" not in words_on_screen(window)
    press(qtbot, window, "Ctrl+K")
    pick(qtbot, window, "Canary")
    assert "No action or entity" in " ".join(
        label.text() for label in workspace_view.finder.findChildren(QLabel)
    )
    workspace_view.finder.hide()

    press(qtbot, window, "Q")
    assert names(browse) == ["Canary"], "the curator's filters are back"


def fail_to_edit_an_agents_view(qtbot, walled, window, browse):
    workspace_view, head = window.workspace_view, walled.status().head
    press(qtbot, window, "Ctrl+Shift+A")
    pick(qtbot, window, "insider")
    assert (workspace_view.view_as_bar.button.text(), names(browse)) == ("View as: insider", ["Canary"])
    for key in ("Del", "R", "E", "N", "Ctrl+N", "Ctrl+Z", "Return", "Del", "Return"):
        press(qtbot, window, key)
    for tab in ("Alt+3", "Alt+4", "Alt+1"):
        press(qtbot, window, tab)
        assert not workspace_view.context.actions.trigger("edit.undo")
    assert walled.status().head == head
    assert not QApplication.activeModalWidget()
    assert not browse.inspector.view.note.isVisible()
    press(qtbot, window, "Ctrl+1")
    assert workspace_view.view_as_bar.label.text().startswith("Review stays the curator’s")
    press(qtbot, window, "Ctrl+K")
    pick(qtbot, window, "View as curator")
    assert workspace_view.view_as_bar.isHidden()


def send_the_selection_to_the_map_unsaved(qtbot, walled, window, browse):
    context, requests, head = window.workspace_view.context, [], walled.status().head
    context.map_requested.disconnect()
    context.map_requested.connect(requests.append)
    assert "Canary cage" in [tag.text for tag in browse.inspector.view.badges.tags]
    for key in ("M", "W"):
        press(qtbot, window, key)
    pick(qtbot, window, "")
    press(qtbot, window, "Shift+W")
    pick(qtbot, window, "")
    assert [(request.intent, request.compartment) for request in requests] == [
        ("show", None),
        ("add", "Quay"),
        ("remove", "Canary cage"),
    ]
    assert requests[-1].entities() == [context.lookups.table.key_of("Canary")]
    assert walled.status().head == head

    press(qtbot, window, "Ctrl+A")
    press(qtbot, window, "Shift+L")
    assert [link.text for link in walled.relations.list(rel="co_accessed_with")] == [
        "Harbour → co_accessed_with → Pier"
    ]


def let_go_of_a_deleted_compartments_filter(qtbot, walled, window, browse):
    click(qtbot, window, browse.filters.chips["compartment"])
    pick(qtbot, window, "Quay")
    assert names(browse) == ["Perch", "Pier"]
    walled.compartments.delete("Quay", force=True)
    browse.refresh(False)
    settle(qtbot, window)
    assert (len(names(browse)), browse.filters.chips["compartment"].value) == (4, None)


def place_an_entity_and_link_it_through_a_wall(qtbot, walled, window):
    walled.compartments.activate("Quay")
    press(qtbot, window, "Ctrl+N")
    dialog = shown(window, NewEntity)
    assert dialog.compartments.chosen() == ["Quay"]
    dialog.inputs["name"].set_text("Perch")
    dialog.inputs["type"].set_text("Thing")
    click(qtbot, window, dialog.compartments.chips["Canary cage"])
    click(qtbot, window, dialog.save_button)
    assert set(walled.entities.get("Perch").entity.compartments) == {"Canary cage", "Quay"}

    press(qtbot, window, "L")
    dialog = shown(window, NewRelation)
    type_into(dialog.inputs["to"].line, "Harbour")
    dialog.inputs["rel"].set_text("faces")
    click(qtbot, window, dialog.save_button)
    assert "history records" in dialog.banner.label.text()
    assert not walled.relations.list(rel="faces")
    click(qtbot, window, dialog.banner.button)
    assert len(walled.relations.list(rel="faces")) == 1


def be_asked_only_before_undo_widens_access(qtbot, walled, window):
    def harbour():
        return walled.entities.get("Harbour").entity.permeability

    context = window.workspace_view.context
    context.write(window, lambda: walled.flow.set_permeability(["Harbour"], "closed"))
    settle(qtbot, window)
    for button, outcome in (("cancel_button", "closed"), ("proceed_button", "open")):
        press(qtbot, window, "Ctrl+Z")
        question = shown(window, ExposureQuestion)
        assert ("outsider gains 1 entity: Harbour", "warning") in question.impact.lines
        click(qtbot, window, getattr(question, button))
        assert harbour() == outcome
    press(qtbot, window, "Ctrl+Y")
    assert harbour() == "closed"


def import_into_a_compartment_and_export_as_an_agent(qtbot, walled, window, tmp_path):
    drop(qtbot, window, write_memory(tmp_path / "more.jsonl", {"Feather": ["Is yellow"]}))
    dialog = shown(window, ImportPreview)
    dialog.compartment.setCurrentIndex(dialog.compartment.findData("Canary cage"))
    click(qtbot, window, dialog.import_button)
    assert walled.entities.get("Feather").entity.compartments == ("Canary cage",)

    press(qtbot, window, "Ctrl+4")
    view, out = window.workspace_view.page("datasets").exporting, tmp_path / "out.jsonl"
    click(qtbot, window, view.preview.chips["sealed"])
    assert "a wall" in view.preview.explanation.text()
    view.form.format.setCurrentIndex(view.form.format.findData("mcp"))
    view.form.destination.setText(str(out))
    for reader, is_inside in ((0, False), (view.form.reader.findData("agent:insider"), True)):
        view.form.reader.setCurrentIndex(reader)
        click(qtbot, window, view.export_button)
        assert ("Canary" in out.read_text()) == is_inside
    assert describe_redactions({"citation": 2}) == "Redacted: 2 citations of something withheld."
