import pytest
from PySide6.QtCore import Qt

from memstudio.core.model.records import BODIES
from memstudio.ui.inspector.editors import ClaimEditor
from memstudio.ui.inspector.fields import MAIN_FIELDS, MORE_FIELDS
from memstudio.ui.inspector.panel import Inspector
from memstudio.ui.inspector.phrases import brief_tags, describe_optional_fields
from tests.samples import write_memory
from tests.ui.driving import hold, shown


@pytest.fixture
def settle(qtbot, tasks):
    return lambda: qtbot.waitUntil(lambda: tasks.idle)


@pytest.fixture
def inspect(qtbot, host, context, imported, settle):
    inspector = Inspector(context)
    host.setCentralWidget(inspector)
    host.resize(420, 700)
    with qtbot.waitActive(host):
        host.show()

    def show(name):
        inspector.show_entity(imported.claims.get(name).id)
        settle()
        return inspector.view

    return show


@pytest.fixture
def save(host, settle):
    """Types into the open editor and presses its button."""

    def fill(texts):
        (editor,) = (each for each in host.findChildren(ClaimEditor) if each.isVisible())
        for name, text in texts.items():
            editor.inputs[name].set_text(text)
        editor.save_button.click()
        settle()
        return editor

    return fill


@pytest.mark.parametrize("kind", ["entity", "observation", "relation"])
def test_every_field_of_the_model_can_be_edited(kind):
    editable = {field.name.split(".")[0] for row in MAIN_FIELDS[kind] + MORE_FIELDS[kind] for field in row}
    assert editable >= {*BODIES[kind].model_fields, "visibility", "expires_utc"}


@pytest.mark.slow
def test_an_entity_is_edited(qtbot, inspect, save, context, imported):
    see_faults_beside_their_fields(inspect, save)
    keep_both_what_was_typed_and_an_edit_from_elsewhere(qtbot, inspect, save, context, imported)
    save_untouched_awkward_text_as_it_is(inspect, save, imported)
    save_and_show_an_entitys_fields(inspect, save, imported)


@pytest.mark.slow
def test_an_entitys_claims_are_edited_and_paged(qtbot, inspect, save, settle, imported, tmp_path):
    edit_and_decide_an_incoming_relation(qtbot, inspect, save, settle, imported)
    add_an_observation_whose_draft_waits(qtbot, inspect, settle)
    describe_a_placeholder(inspect, save, imported)
    page_through_a_hubs_relations(tmp_path, inspect, settle, imported)


def save_and_show_an_entitys_fields(inspect, save, imported):
    view = inspect("Dredger")
    view.buttons["edit"].click()
    save(
        {
            "name": "Dredger II",
            "type": "Case",
            "labels": 'vessel, "north, outer"',
            "tier": "T3",
            "visibility": "public",
            "expires_utc": "2031-05-01",
            "source.commit": "abc123",
            "emb": '{"dim": 3}',
            "extra": '{"draught": 4.5}',
            "branch": "axes",
        }
    )
    entity = imported.claims.get("Dredger II")
    assert entity.labels == ["vessel", "north, outer"]
    assert (entity.emb, entity.extra, entity.branch) == ({"dim": 3}, {"draught": 4.5}, "axes")
    assert (entity.visibility, entity.expires_utc.year) == ("public", 2031)
    assert view.title.text() == "Dredger II"
    assert view.details.facts["Type"] == "Case  ·  Task in the standard"
    assert view.details.facts["Source"] == "memory.jsonl, line 3, commit abc123"
    # Trust was left alone, so it was not sent and still follows the tier.
    assert view.details.facts["Tier"] == "T3  ·  trust 0.66"


def save_untouched_awkward_text_as_it_is(inspect, save, imported):
    imported.entities.update("Dredger", summary=" a\r\nb\u00a0\u2029c ", labels=[" x", 'y",z'], type="a\nb ")
    before = imported.status().head
    inspect("Pilot App")  # so that Dredger is read again
    inspect("Dredger").buttons["edit"].click()
    save({})
    assert imported.status().head == before


def see_faults_beside_their_fields(inspect, save):
    inspect("Dredger").buttons["edit"].click()
    editor = save({"trust": "nan", "extra": "{oops", "source.line": "x", "expires_utc": "soon"})
    assert editor.inputs["trust"].remark.text() == "Give a number from 0 to 1."
    assert "line 1, column 2" in editor.inputs["extra"].remark.text()
    assert editor.inputs["extra"].isVisible()
    save({"trust": "0.5", "extra": "", "source.line": "", "expires_utc": "", "name": "Pilot App"})
    assert "Another entity is named" in editor.banner.label.text()
    assert editor.inputs["trust"].text() == "0.5"
    editor.reject()


def keep_both_what_was_typed_and_an_edit_from_elsewhere(qtbot, inspect, save, context, imported):
    view = inspect("Dredger")
    view.buttons["edit"].click()
    imported.entities.update("Dredger", summary="Sold in May")
    context.changed.emit(True)
    qtbot.waitUntil(lambda: view.summary.text() == "Sold in May")
    editor = save({"labels": "vessel"})
    assert "Sold in May" in editor.banner.label.text()
    assert imported.claims.get("Dredger").labels == []
    save({})
    entity = imported.claims.get("Dredger")
    assert (entity.summary, entity.labels) == ("Sold in May", ["vessel"])


def edit_and_decide_an_incoming_relation(qtbot, inspect, save, settle, imported):
    card = inspect("Tide Gauge").relations.cards[0]
    assert card.other.text() == "Pilot App"
    qtbot.keyClick(card, Qt.Key.Key_E)
    save({"rel": "observes", "weight": "0.4", "temporal.since": "2026-01-01", "notes": "Over radio"})
    assert card.details.text() == "weight 0.4  ·  since 2026-01-01\nOver radio"
    qtbot.keyClick(card, Qt.Key.Key_A)
    settle()
    assert imported.relations.list(rel="observes")[0].approval == "approved"
    assert [badge.tag.text for badge in card.badges if badge.isVisible()] == ["Approved"]


def add_an_observation_whose_draft_waits(qtbot, inspect, settle):
    view = inspect("Dredger")
    qtbot.keyClicks(view.note, "Leased until June")
    assert inspect("Pilot App").note.text() == ""
    qtbot.keyClick(inspect("Dredger").note, Qt.Key.Key_Return)
    settle()
    assert [card.words.text() for card in view.observations.cards] == [
        "Works on Tuesdays",
        "Leased until June",
    ]
    assert view.note.text() == ""


def describe_a_placeholder(inspect, save, imported):
    view = inspect("Harbour Office")
    assert [button.text() for button in view.buttons.values() if button.isVisible()] == ["Describe it"]
    view.buttons["edit"].click()
    save({"type": "Organization"})
    assert imported.status().placeholders == 0
    assert not view.remark.isVisible()


def page_through_a_hubs_relations(tmp_path, inspect, settle, imported):
    berths = [f"Berth {number}" for number in range(40)]
    hub = write_memory(tmp_path / "hub.jsonl", {"Quay": []}, [("Quay", "owns", berth) for berth in berths])
    imported.import_files(hub)
    view = inspect("Quay")
    assert (len(view.relations.cards), view.neighbours.graph.more) == (8, 32)
    while view.relations.more.isVisible():
        view.relations.more.click()
        settle()
    assert [card.other.text() for card in view.relations.cards] == berths


def test_a_held_key_retires_one_card(inspect, settle):
    cards = inspect("Tide Gauge").observations.cards
    cards[0].setFocus()
    hold("Del", settle)
    assert [card.claim.text for card in cards] == ["Mounted on the north pier"]


def test_a_held_enter_does_not_reach_the_editor_that_it_opens(qtbot, host, inspect, settle):
    inspect("Tide Gauge").observations.cards[0].setFocus()
    hold("Return", lambda: qtbot.waitUntil(lambda: not host.isActiveWindow()))
    settle()
    assert shown(host, ClaimEditor).inputs["note"].text() == "Reports every six minutes"


def test_the_compact_inspector_shows_a_dossier_without_reading(qtbot, context, tasks, imported):
    imported.review.approve(imported.entities.get("Tide Gauge").observations[1])
    inspector = Inspector(context, compact=True)
    qtbot.addWidget(inspector)
    inspector.show_dossier(imported.entities.get("Tide Gauge"))
    context.changed.emit(False)
    assert tasks.idle
    assert inspector.view.approved.lines == [("Mounted on the north pier", "")]
    assert inspector.view.source.lines == [("memory.jsonl, line 1", "")]
    assert inspector.view.history.lines[0][0].startswith("Approved 1 observation")


def test_phrases_leave_out_a_repeated_time_and_say_which_way_data_flows(imported):
    note = imported.entities.get("Dredger").observations[0]
    extra = {"createdAt": note.provenance.created_utc.isoformat(), "due": "2001-02-03T04:05:06Z"}
    assert describe_optional_fields(note.model_copy(update={"extra": extra})) == "due: 2001-02-03T04:05:06Z"

    imported.flow.set_permeability(["Dredger"], "osmotic_inward", to="Tide Gauge")
    tag = brief_tags(imported.entities.get("Dredger").relations[0])[-1]
    assert tag.text == "Flows back only"
    assert tag.hint.endswith("from Tide Gauge to Dredger.")
