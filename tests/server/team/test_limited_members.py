"""A member who is limited to compartments has no word from outside them, and a copy that verifies."""

import json
from contextlib import closing

import pytest

from memstudio import ClaimFilter, RefusedError
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.model.graph import Entry
from memstudio.core.model.rows import RETIRED
from tests.samples import kept_and_fresh_totals, write_dataset, write_memory
from tests.teams import files_holding, waiting

CANARY = "kestrel"


@pytest.fixture
def departments(team, tmp_path):
    """The canary is in every kind of text outside Works: names, claims, files, reasons and walls."""
    record = team.record
    record.compartments.create("Works", entities=["Dredger", "Tide Gauge"])
    people = {"Kestrel": ["Kestrel earns most"], "Payroll": ["Is run by kestrel"]}
    source = write_memory(tmp_path / "kestrel.jsonl", people, [("Kestrel", "kestrel_of", "Kestrel's Boat")])
    record.compartments.create("Kestrel's people", description="kestrel")
    record.import_files(source, compartment="Kestrel's people")
    record.relations.add("Payroll", "pays_kestrel", "Dredger")
    record.entities.add("Loose", type="note", observations=["A kestrel in no compartment"])
    record.review.quarantine([waiting(record)["Is run by kestrel"]], reason="Ask kestrel")
    record.batches.save_filter("kestrel", ClaimFilter(words="kestrel"))
    record.export.mcp(tmp_path / "kestrel-export.jsonl")
    record.entities.add("Kestrel undone", type="note", compartments=["Kestrel's people"])
    record.undo()
    return team


@pytest.mark.slow
def test_nothing_from_outside_is_on_their_computer_and_their_copy_verifies(departments):
    lee = departments.join("lee", "reviewer", "auditor", "maintainer", compartments=["Works"])
    kept_and_fresh_totals(lee)
    departments.agent("spy")("add_observations", observations=[{"entityName": "Loose", "contents": [CANARY]}])
    departments.record.review.approve(["Payroll", "Dredger"])
    lee.team.catch_up()
    kept, fresh = kept_and_fresh_totals(lee)
    assert kept == fresh
    departments.record.team.catch_up()

    assert lee.team.membership().compartments == ("Works",)
    assert {"Works on Tuesdays", "Reports every six minutes"} <= waiting(lee).keys()
    assert {entity.name for entity in lee.entities.list()} == {"Dredger", "Tide Gauge"}
    verification = lee.audit.verify()
    assert verification.ok
    assert verification.head == departments.record.status().head
    assert "only as digests" in verification.notes[0]
    for event in lee.audit.log(limit=0).events:
        lee.audit.event(event.seq)
        lee.as_of(event.seq).entities.list()
    lee.audit.figures()
    lee.flow.leaks()
    lee.snapshots.create()
    lee.audit.case_file(lee.path.with_name("case"), claim="Dredger", include_unreviewed=True)
    lee.export.kglite(lee.path.with_name("dataset"), include_unreviewed=True)
    assert not lee.search.text("earns").results
    assert lee.rebuild()
    lee.close()
    assert not files_holding(lee.path.parent, CANARY)
    assert files_holding(lee.path.parent, "Works on Tuesdays")


def test_what_is_withheld_later_is_absent_for_an_agent_that_reads_their_copy(departments):
    def read(agent):
        with closing(agent):
            return agent.read_graph().result, agent.recall("dredger withheld", 500).text

    record, lee = departments.record, departments.join("lee", "reviewer", compartments=["Works"])
    record.review.approve(ClaimFilter())
    lee.team.catch_up()
    lee.close()
    before = read(scout := AgentMemory(lee.path, "scout"))
    record.entities.add("Audit", type="note", observations=[CANARY])
    record.relations.add("Dredger", "owes", "Audit")
    lee.team.catch_up()
    lee.close()
    assert read(scout) == before and "Dredger" in before[1]


@pytest.mark.slow
def test_they_work_inside_their_compartments_and_nowhere_else(departments):
    lee = departments.join("lee", "curator", compartments=["Works"])
    lee.review.approve(ClaimFilter(), reason="Checked")
    lee.entities.add("Weir", type="place")
    assert lee.entities.get("Weir")
    lee.undo()
    departments.record.team.catch_up()
    assert "Kestrel earns most" in waiting(departments.record)
    with pytest.raises(RefusedError, match="limited to compartments") as refusal:
        lee.compartments.set("Works", permeability="closed")
    assert (refusal.value.code, refusal.value.roles, refusal.value.unlimited) == ("role", ("curator",), True)

    with departments.record._store.read() as whole:
        hidden = whole.session.table("FROM records WHERE reason NOTNULL AND approval = 'quarantined'")

    def retire_a_hidden_claim(view):
        draft = view.draft()
        draft.change(hidden, status=RETIRED)
        return draft.finish("retire", claims=1)

    def borrow_a_hidden_reason(view):
        draft = view.draft()
        draft.change(
            view.session.table("FROM records WHERE kind = 'observation'"), reason=hidden["reason"][0].as_py()
        )
        return draft.finish("approve", claims=1)

    for plan in (retire_a_hidden_claim, borrow_a_hidden_reason):
        with pytest.raises(RefusedError, match="outside your compartments"):
            lee._store.write(plan)


@pytest.mark.slow
def test_a_change_of_access_rewrites_the_copy(departments):
    record, lee = departments.record, departments.join("lee", "reviewer")
    assert lee.search.text("earns").results
    record.team.change("lee", compartments=["Works"])
    assert lee.team.wait_for_news(0)
    lee.team.catch_up()
    lee.close()
    assert not files_holding(lee.path.parent, CANARY)

    record.compartments.remove("Works", ["Dredger"])
    record.compartments.add("Works", ["Pilot App"])
    lee.team.catch_up()
    lee.close()
    assert "Shows the next high water" in waiting(lee)
    assert not files_holding(lee.path.parent, "Works on Tuesdays")
    assert lee.audit.verify().ok

    record.team.change("lee", compartments=[])
    lee.team.catch_up()
    assert lee.status() == record.status()


def test_a_closed_wall_inside_their_compartment_still_holds(file_team):
    record = file_team.record
    record.compartments.create("Works", entities=["Dredger", "Tide Gauge"])
    record.compartments.create("Vault", permeability="closed", entities=["Dredger"])
    lee = file_team.join("lee", "reviewer", compartments=["Works"])
    assert [entity.name for entity in lee.entities.list()] == ["Tide Gauge"]


@pytest.fixture
def works(file_team):
    file_team.record.compartments.create("Works", entities=["Pilot App", "Dredger"])
    file_team.record.compartments.create("Staff")
    return file_team


def in_a_placeholder_s_description(record, lee, path):
    path.write_text(json.dumps({"type": "entity", "name": "Harbour Office", "summary": CANARY}))
    record.import_files(path, compartment="Staff")
    record.undo()


def between_two_placeholders(record, lee, path):
    record.import_files(write_memory(path, {}, [("Pilot App", "calls", "Pier")]))
    record.import_files(write_memory(path, {}, [("Harbour Office", CANARY, "Pier")]))


def in_a_shared_file_s_header(record, lee, path):
    nodes = [{"id": "Crane"}, {"id": "Payroll"}]
    path = path.with_suffix(".json")
    path.write_text(json.dumps({"graph": {"about": CANARY}, "nodes": nodes, "links": []}))
    record.import_files(path)
    record.compartments.add("Works", ["Crane"])


def in_an_agent_s_notes(record, lee, path):
    record.overlays.add("spy", ["Dredger"], notes=CANARY)


def in_a_filter_that_was_theirs(record, lee, path):
    lee.batches.save_filter("Mine", ClaimFilter(words="pier"))
    record.batches.save_filter("Mine", ClaimFilter(words=CANARY))


def in_their_reason_for_what_has_left(record, lee, path):
    lee.review.quarantine([waiting(lee)["Works on Tuesdays"]], reason=CANARY)
    record.compartments.remove("Works", ["Dredger"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "hide",
    [
        in_a_placeholder_s_description,
        between_two_placeholders,
        in_a_shared_file_s_header,
        in_an_agent_s_notes,
        in_a_filter_that_was_theirs,
        in_their_reason_for_what_has_left,
    ],
)
def test_no_word_comes_in_with_something_that_they_may_read(works, tmp_path, hide):
    lee = works.join("lee", "reviewer", "maintainer", compartments=["Works"])
    hide(works.record, lee, tmp_path / "more.jsonl")
    lee.team.catch_up()
    lee.export.kglite(lee.path.with_name("dataset"), include_unreviewed=True)
    for entity in lee.entities.list():
        lee.entities.update(entity.id, summary="Was checked")
    assert lee.audit.verify().ok
    lee.close()
    assert not files_holding(lee.path.parent, CANARY)


@pytest.mark.slow
def test_what_they_add_stays_in_their_copy_and_can_be_taken_back(works, tmp_path):
    works.record.compartments.rule("Staff", type="place")
    works.record.batches.save_filter("Theirs", ClaimFilter(words=CANARY))
    lee = works.join("lee", "reviewer", "maintainer", compartments=["Works"])
    for name, add in {
        "Weir": lambda: lee.entities.add("Weir", type="place"),
        "Lock": lambda: lee.import_files(write_dataset(tmp_path / "set", Entry("Lock", "Tool", id="lock"))),
        "Harbour Office": lambda: lee.entities.add("Harbour Office", type="office"),
    }.items():
        add()
        lee.undo()
        lee.redo()
        assert lee.entities.get(name).entity.compartments == ("Works",)
    with pytest.raises(RefusedError, match="has that name"):
        lee.batches.save_filter("Theirs", ClaimFilter(words="pier"))

    lee.review.quarantine([waiting(lee)["Works on Tuesdays"]])
    works.record.compartments.remove("Works", ["Dredger"])
    lee.team.catch_up()
    with pytest.raises(RefusedError, match="outside your compartments"):
        lee.undo()


@pytest.mark.slow
def test_an_open_workspace_forgets_and_learns_with_a_change_of_access(works):
    lee = works.join("lee", "reviewer")
    works.record.review.approve(ClaimFilter())
    for compartments in ([], ["Works"], []):
        works.record.team.change("lee", compartments=compartments)
        lee.team.catch_up()
        assert ("six minutes" in lee.recall("six minutes").text) == (not compartments)
        assert bool(lee.search.text("minutes").results) == (not compartments)
