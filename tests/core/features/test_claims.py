from datetime import UTC, datetime

import pytest

from memstudio import EntityFilter, InputError, NotFoundError, RefusedError
from memstudio.core.model.ids import alias_id, is_well_formed
from tests.samples import claim_saying


def test_what_a_person_adds_is_approved_and_theirs(workspace):
    added = workspace.entities.add("Lighthouse", "Instrument", observations=["Flashes", "Flashes"])
    dossier = workspace.entities.get(added.id)
    assert is_well_formed(added.id) and added.id == added.id.lower()
    assert [note.note for note in dossier.observations] == ["Flashes"]
    for claim in (dossier.entity, *dossier.observations):
        assert (claim.approval, claim.inference, claim.provenance.author) == ("approved", False, "user:ada")


def test_a_taken_name_needs_upsert(imported):
    with pytest.raises(RefusedError, match="exists"):
        imported.entities.add("Dredger", "Tool")
    imported.entities.add("Dredger", "Tool", observations=["Works on Tuesdays", "Is yellow"], upsert=True)
    dossier = imported.entities.get("Dredger")
    assert (dossier.entity.type, dossier.total_observations) == ("Tool", 2)


def test_describing_a_placeholder_makes_it_an_entity(imported):
    imported.entities.add("Harbour Office", "Organization")
    status = imported.status()
    assert (status.entities, status.placeholders) == (4, 0)
    assert imported.entities.get("Harbour Office").total_relations == 1


def test_a_short_text_may_hold_any_number_of_nuls(workspace):
    text = "It's" + "\0" * 1_000 + "é"
    workspace.entities.add("Gauge", "instrument", observations=[text])
    assert [each.text for each in workspace.entities.observations(["Gauge"])] == [text]


def test_every_field_of_an_entity_can_be_set(imported):
    fields = {
        "name": "Gauge",
        "type": "instrument",
        "summary": "It's \0 'quoted'",
        "labels": ["sensor"],
        "tier": "T6",
        "emb": {"model": "m"},
        "extra": {"owner": [1, None]},
        "visibility": "public",
        "expires_utc": datetime(2040, 1, 1, tzinfo=UTC),
    }
    imported.entities.update("Tide Gauge", source={"uri": "u", "line": 3, "page": 2}, **fields)
    gauge = imported.claims.get("Gauge")
    assert {name: getattr(gauge, name) for name in fields} == fields
    assert gauge.source.model_dump(exclude_none=True) == {"uri": "u", "line": 3, "page": 2}
    assert (gauge.trust, gauge.standard_type, gauge.approval) == (0.85, "Instrument", "unreviewed")
    assert imported.entities.update("Gauge", **fields).seq is None


def test_every_field_of_a_relation_can_be_set(imported):
    (relation,) = imported.relations.list(from_="Dredger")
    imported.claims.update(
        relation,
        to="Pilot App",
        rel="CAUSES",
        weight=0.5,
        notes="n",
        temporal={"since": "2025-01-01T00:00:00Z"},
    )
    changed = imported.claims.get(relation.id)
    assert (changed.text, changed.standard_rel) == ("Dredger → CAUSES → Pilot App", "results_in")
    assert (changed.weight, changed.notes, changed.temporal.since) == (0.5, "n", "2025-01-01T00:00:00Z")
    assert changed.model_dump()["from"] == relation.from_


def test_a_bad_field_is_named_and_changes_nothing(imported):
    head = imported.status().head
    for fields, message in [
        ({"trust": 1.5}, "trust"),
        ({"tier": "gold"}, "tier"),
        ({"name": " "}, "cannot be empty"),
        ({"name": 7}, "must be text"),
        ({"name": "\ud800"}, "Unicode"),
        ({"visibility": "secret"}, "public, internal, restricted"),
        ({"expires_utc": "soon"}, "not a time"),
        ({"expires_utc": 5}, "not a time"),
        ({"extra": {"x": float("nan")}}, "JSON"),
        ({"colour": "red"}, "no entity field 'colour'"),
    ]:
        with pytest.raises(InputError, match=message):
            imported.entities.update("Dredger", **fields)
        assert imported.status().head == head


def test_an_edit_cannot_make_a_duplicate(imported):
    with pytest.raises(RefusedError, match="Another entity"):
        imported.entities.update("Dredger", name="Tide Gauge")
    with pytest.raises(RefusedError, match="Another observation"):
        imported.claims.update(
            claim_saying(imported, "Mounted on the north pier"), note="Reports every six minutes"
        )


def test_retiring_an_entity_takes_its_claims_and_keeps_the_history(imported):
    assert imported.entities.delete("Tide Gauge").changed == 5
    status = imported.status()
    assert (status.entities, status.observations, status.relations) == (2, 2, 1)
    with pytest.raises(NotFoundError):
        imported.entities.get("Tide Gauge")
    imported.undo()
    kinds = [entry.kind for entry in imported.entities.get("Tide Gauge").history]
    assert kinds == ["undo", "retire", "import"]


def test_a_placeholder_goes_with_its_last_relation(imported):
    imported.relations.delete("Pilot App", "notifies", "Harbour Office")
    assert imported.status().placeholders == 0
    assert len(imported.entities.list(EntityFilter(include_placeholders=True))) == 3


def test_relations_are_added_once_and_verbs_compare_as_written(imported):
    first = imported.relations.add("Dredger", "Depends_On", "Tide Gauge")
    again = imported.relations.add("Dredger", "Depends_On", "Tide Gauge")
    assert (first.changed, again.changed, again.id) == (1, 0, first.id)
    with pytest.raises(NotFoundError, match="No relation"):
        imported.relations.delete("Dredger", "DEPENDS_ON", "Tide Gauge")


def test_the_standards_alias_finds_an_entity(imported):
    assert imported.claims.get(alias_id("Dredger", "memory.jsonl", 3, "Service")).name == "Dredger"


def test_entities_can_be_filtered(imported):
    imported.entities.update(
        "Dredger", summary="Moves mud", labels=["fleet"], tier="T2", visibility="restricted"
    )
    imported.review.approve("Pilot App")
    for conditions, names in [
        ({"query": "NORTH pier"}, ["Tide Gauge"]),
        ({"query": "mud"}, ["Dredger"]),
        ({"query": "%"}, []),
        ({"query": "'); DROP TABLE records;--"}, []),
        ({"label": "fleet"}, ["Dredger"]),
        ({"tier": "T0"}, ["Tide Gauge", "Pilot App"]),
        ({"visibility": "restricted"}, ["Dredger"]),
        ({"type": "Service", "approval": "approved"}, ["Pilot App"]),
        ({"author": "user:ada"}, []),
    ]:
        assert [entity.name for entity in imported.entities.list(EntityFilter(**conditions))] == names, (
            conditions
        )


@pytest.mark.parametrize(
    ("order", "last"), [("name", "Tide Gauge"), ("trust", "Pilot App"), ("relations", "Pilot App")]
)
def test_entities_can_be_sorted(imported, order, last):
    imported.entities.update("Pilot App", tier="T3")
    assert imported.entities.list(order=order)[-1].name == last


def test_many_entities_change_as_one_event_that_says_what_it_exposes(approved):
    approved.entities.update("Dredger", labels=["old", "big"], visibility="restricted")
    before, fields = (
        approved.entities.list(),
        {"add_labels": ["port"], "remove_labels": ["old"], "tier": "T4"},
    )
    tried = approved.entities.update_many(EntityFilter(), **fields, visibility="internal", dry_run=True)
    assert approved.entities.list() == before and tried.impact.widens
    change = approved.entities.update_many(EntityFilter(), **fields, visibility="internal")
    assert (change.changed, change.impact) == (len(before), tried.impact)
    dredger = approved.claims.get("Dredger")
    assert (dredger.labels, dredger.tier, dredger.visibility) == (["big", "port"], "T4", "internal")
    assert approved.entities.update_many(["Dredger"], **fields).seq is None
    approved.undo()
    assert approved.entities.list() == before
    with pytest.raises(InputError, match="Say what to change"):
        approved.entities.update_many(["Dredger"])


def test_an_entity_that_was_read_can_stand_for_its_id(workspace):
    workspace.entities.add("Kiln", "Oven", observations=["Is hot"])
    (kiln,) = workspace.entities.list()
    assert [note.note for note in workspace.entities.observations([kiln])] == ["Is hot"]
    assert workspace.entities.get(kiln).entity == kiln
    with pytest.raises(InputError, match="not a Dossier"):
        workspace.entities.observations([workspace.entities.get(kiln)])
