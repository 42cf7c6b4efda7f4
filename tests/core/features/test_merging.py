import json
from contextlib import closing

import pytest

from memstudio import ClaimFilter, EntityFilter, Workspace
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.features.merging.similar_names import find_similar_names
from memstudio.core.model import times
from memstudio.core.model.agent_calls import EvidencePack, SourceRef
from memstudio.core.model.errors import ConflictError, InputError, NotFoundError, RefusedError
from tests.samples import claim_saying, every_claim, write_memory

KEEP, OLD = "Tide Gauge", "Old Sensor"
NOTES = {KEEP: ["Reports often"], OLD: ["Reports often", "Rusty", "Wrong", "Typo"], "App": [], "Dredger": []}
LINKS = [
    ("App", "reads", KEEP),
    ("App", "reads", OLD),
    ("Dredger", "needs", OLD),
    (OLD, "is like", KEEP),
    (OLD, "restarts", OLD),
]


@pytest.fixture
def twins(workspace, tmp_path):
    workspace.import_files(write_memory(tmp_path / "twins.jsonl", NOTES, LINKS), approve=True)
    return workspace


@pytest.fixture
def agent(workspace):
    with closing(AgentMemory(workspace.path, "planner")) as memory:
        yield memory


def said(workspace):
    return sorted(claim.text for claim in every_claim(workspace).values())


def copies_recorded(workspace):
    with workspace._store.read() as view:
        return view.session.value(
            """SELECT count(*) FROM records JOIN contents USING (content)
            WHERE kind = 'supersession' AND status = 'live' AND type = 'copy'"""
        )


def widenings(merger):
    return [line for line, widens in merger.impact.sentences() if widens]


@pytest.mark.parametrize(
    ("a", "b", "likeness"),
    [
        ("Tide Gauge", "Tide Gauge", "name"),
        ("Tide Gauge", "tide_gauge", "spelling"),
        ("TideGauge", "the tide-gauge", "spelling"),
        ("Zürich", "Zurich", "spelling"),
        ("Berth 7", "berth-7", "spelling"),
        ("Refund Policy", "Refund policies", "plural"),
        ("Billing Service", "Billing Serivce", "typo"),
        ("Bureau of Port Safety", "BPS", "acronym"),
        ("Berth 1", "Berth 2", None),
        ("API v1.2", "API v12", None),
        ("Offset -1", "Offset 1", None),
        ("Plan A", "Plan B", None),
        ("Volume XXVIII", "Volume XXVII", None),
        ("C", "C++", None),
        (".send()", "._send()", None),
        ("Employer", "Employee", None),
        ("かき", "かぎ", None),
        ("__", "--", None),
    ],
)
def test_which_names_look_alike(a, b, likeness):
    assert next((pair.likeness for pair in find_similar_names([a, b])), None) == likeness


def test_suggestions_give_reasons_and_remember_what_is_not_the_same(workspace, tmp_path):
    names = dict.fromkeys(["tide-gauge", KEEP, "Tide Gauges", "App", "Berth 1", "Berth 2"], ())
    links = [("App", "reads", KEEP), ("App", "polls", "tide-gauge"), (KEEP, "feeds", "app")]
    workspace.import_files(write_memory(tmp_path / "m.jsonl", names, links))
    workspace.entities.add("Apps", "Team")

    def pairs():
        return {(each.keep_name, each.other_name): each for each in workspace.merges.suggest()}

    found = pairs()
    assert set(found) >= {("App", "app"), (KEEP, "tide-gauge"), (KEEP, "Tide Gauges")}
    assert ("Apps", "App") not in found
    assert found["App", "app"].likeness == "placeholder"
    assert found[KEEP, "tide-gauge"].reasons[1:] == (
        "Both have the type “Service”",
        "Both are linked to “App”",
    )

    assert workspace.merges.dismiss("Tide Gauges", "tide-gauge").seq
    assert not workspace.merges.dismiss("tide-gauge", "Tide Gauges").seq
    workspace.merges.apply(KEEP, "tide-gauge")
    assert (KEEP, "Tide Gauges") not in pairs()
    workspace.undo()
    workspace.undo()
    assert pairs() == found


def test_a_merge_moves_everything_once_and_is_undone_whole(twins):
    twins.review.quarantine(claim_saying(twins, "Wrong"), reason="No")
    twins.entities.update(KEEP, summary="Measures.", labels=["sea"], extra={"site": "north"})
    twins.entities.update(
        OLD, type="Device", summary="Old.", tier="T5", aliases=["OS"], extra={"site": "south", "age": 9}
    )
    old, before = twins.claims.get(OLD), every_claim(twins)
    preview = twins.merges.apply(KEEP, OLD, dry_run=True)
    assert every_claim(twins) == before
    assert [side.total_observations for side in preview.sides] == [1, 4]
    assert preview.warnings == ("Retires 1 relation between them: “is like”",)
    assert not preview.impact.widens

    assert twins.merges.apply(KEEP, OLD, seen=preview.seen).description == f"Merged 1 entity into {KEEP}"
    assert said(twins) == sorted(
        [
            *(KEEP, "App", "Dredger", "Reports often", "Rusty", "Wrong", "Typo"),
            *(f"App → reads → {KEEP}", f"Dredger → needs → {KEEP}", f"{KEEP} → restarts → {KEEP}"),
        ]
    )
    assert claim_saying(twins, "Wrong").approval == "quarantined"
    kept = twins.claims.get(KEEP)
    assert (kept.summary, kept.labels, kept.tier) == ("Measures.\n\nOld.", ["sea", "Device"], "T0")
    aside = {old.id: {"tier": "T5", "extra": {"site": "south"}}}
    assert kept.extra == {"site": "north", "age": 9, "merged_fields": aside}
    assert {twins.entities.get(each).entity.id for each in (OLD, "OS", old.id, old.id.upper())} == {kept.id}
    assert [each.id for each in twins.entities.list(EntityFilter(query="old sens"))] == [kept.id]
    with pytest.raises(InputError, match="same entity"):
        twins.merges.apply(KEEP, OLD)
    with pytest.raises(NotFoundError, match=kept.id):
        twins.claims.delete(old.id)
    assert twins.audit.verify().ok

    assert not twins.undo().impact.widens
    assert every_claim(twins) == before


def test_what_is_refused(twins):
    preview = twins.merges.apply(KEEP, OLD, dry_run=True)
    twins.entities.update(OLD, observations=["Came later"])
    with pytest.raises(ConflictError):
        twins.merges.apply(KEEP, OLD, seen=preview.seen)
    with pytest.raises(InputError, match="not an entity"):
        twins.merges.apply(KEEP, claim_saying(twins, "Rusty"))
    twins.compartments.create("Vault", external=False)
    twins.compartments.add("Vault", [KEEP])
    assert "wall of “Vault”" in twins.merges.apply(KEEP, OLD, dry_run=True).obstacle
    with pytest.raises(RefusedError, match="Vault"):
        twins.merges.apply(KEEP, OLD)
    twins.review.quarantine(OLD, reason="No")
    with pytest.raises(RefusedError, match="quarantined"):
        twins.merges.apply(OLD, KEEP)


@pytest.mark.parametrize("how", ["Approval", "Visibility", "Compartments"])
def test_nothing_hidden_becomes_visible_unnoticed(twins, how):
    if how == "Approval":
        twins.review.quarantine(OLD, reason="No")
    elif how == "Visibility":
        twins.entities.update(OLD, visibility="restricted")
    else:
        twins.compartments.create("Vault", permeability="closed")
        twins.compartments.add("Vault", [OLD])
    merger = twins.merges.apply(KEEP, OLD, dry_run=True)
    assert merger.warnings[0].startswith(how)
    outside = merger.impact.readers[0]
    assert (outside.reader, outside.names, outside.exposed) == ("outside", [OLD], ["Rusty", "Wrong", "Typo"])
    assert any(f"name and fields of “{OLD}”" in line for line in widenings(merger))
    assert not twins.merges.apply(OLD, KEEP, dry_run=True).impact.readers[0].gains
    if how != "Approval":
        twins.merges.apply(OLD, KEEP)
        assert twins.undo().impact.readers[0].names == [KEEP]


def test_drafts_evidence_and_proposals_follow(twins, agent):
    entity, repeated, *_ = agent.cite([OLD]).result
    sources = tuple(SourceRef(each["id"], each["hash"]) for each in (entity, repeated))
    agent.propose(EvidencePack(sources=sources), claim="Needs the tide", entity="Dredger")
    agent.delete_observations([(OLD, ["Typo"])])
    agent.add_observations([(OLD, ["Hums"])])
    with closing(AgentMemory(twins.path, "scout")) as scout:
        scout.add_observations([(KEEP, ["Hums"])])
    twins.merges.apply(KEEP, OLD)

    cited = claim_saying(twins, "Needs the tide").evidence
    assert [(each.entity_name, each.status) for each in cited] == [(KEEP, "verified")] * 2
    assert claim_saying(twins, "Hums").coauthors == ("agent:planner",)
    assert claim_saying(twins, "Delete “Typo”").entity_name == KEEP
    twins.review.approve(ClaimFilter())
    assert "Typo" not in said(twins)


@pytest.mark.slow
def test_overlays_reinforcement_and_ledger_entries_outlive_a_merge(twins, agent):
    reads = claim_saying(twins, f"App → reads → {OLD}").id
    twins.overlays.add("planner", [OLD, "App", reads], notes="Leaks")
    twins.overlays.add("scout", [KEEP], notes="New", attitude=0.5)
    twins.overlays.add("clerk", [KEEP], notes="New", attitude=0.5)
    twins.overlays.add("clerk", [OLD], notes="Leaks", attitude=-1)
    for name in ("planner", "scout"):
        twins.overlays.limit(name)
    twins.entities.update(KEEP, observations=["Owes a reading"])
    twins.ledger.add("Owes a reading", "debt", entity=OLD)
    with times.stopped_at(times.now() + 90 * times.DAY):
        twins.gravity.reinforce([OLD])
        known = twins.overlays.get("planner")
        gains = {each.reader: each for each in twins.merges.apply(KEEP, OLD).impact.readers}
        assert not twins.gravity.of(KEEP).faded
    assert (gains["agent:scout"].names, gains["agent:scout"].exposed) == ([OLD], ["Rusty", "Wrong", "Typo"])
    assert (gains["agent:planner"].names, gains["agent:planner"].loses) == ([KEEP], 0)
    assert {"from": "App", "to": KEEP, "relationType": "reads"} in agent.read_graph().result["relations"]
    joined = twins.overlays.get("clerk").known[0]
    assert (joined.text, joined.attitude, joined.notes) == (KEEP, 0.5, "New\nLeaks")
    assert [entry.entity.name for entry in twins.ledger.list()] == [KEEP]
    assert copies_recorded(twins) == 3
    twins.undo()
    assert (twins.overlays.get("planner"), copies_recorded(twins)) == (known, 0)


def test_agents_find_the_old_name_only_where_they_see_the_entity(twins, agent):
    old_id = twins.claims.get(OLD).id
    agent.warm()
    twins.merges.apply(KEEP, OLD)
    opened = agent.open_nodes([OLD, KEEP])
    assert opened.result == agent.open_nodes([KEEP]).result == agent.search_nodes("old sen").result
    assert opened.notes == [f"“{OLD}” is another name for “{KEEP}”."]
    assert agent.cite([OLD, KEEP]).result == agent.cite([KEEP]).result

    assert agent.create_entities([{"name": OLD, "entityType": "X", "observations": ["One"]}]).result == []
    agent.add_observations([(OLD, ["Two", "Rusty"])])
    agent.propose(EvidencePack(), claim="Three", entity=old_id)
    links = [
        {"from": a, "to": OLD, "relationType": v} for a, v in [("App", "reads"), (KEEP, "is"), ("App", "x")]
    ]
    assert agent.create_relations(links).result == links[2:]
    assert {claim_saying(twins, text).entity_name for text in ("One", "Two", "Three")} == {KEEP}
    agent.delete_relations(links[2:])
    agent.delete_observations([(OLD, ["One", "Two", "Three"])])
    assert not twins.review.list().total
    agent.propose(EvidencePack(), record={"name": OLD, "type": "Service", "summary": "New", "aliases": ["A"]})
    assert list(twins.review.list().items[0].claim.changes) == ["summary"]

    twins.entities.update(KEEP, visibility="restricted")
    opened, searched = agent.open_nodes([OLD]), agent.search_nodes(OLD)
    assert opened.result == searched.result == {"entities": [], "relations": []}
    assert (opened.notes, searched.notes) == ([f"No entity named “{OLD}” was found."], [])
    twins.entities.update(KEEP, visibility="internal", aliases=["Gauge"])
    assert not agent.open_nodes([OLD]).result["entities"] + agent.search_nodes(OLD).result["entities"]
    agent.delete_entities(["Gauge"])
    assert f"Delete “{KEEP}”" in said(twins)


def test_an_import_does_not_bring_a_merged_entity_back(twins, tmp_path):
    twins.export.kglite(tmp_path / "before")
    twins.claims.delete(claim_saying(twins, "Wrong"))
    twins.claims.update(claim_saying(twins, "Typo"), note="Mended")
    twins.merges.apply(KEEP, OLD)
    twins.merges.apply("Dredger", KEEP)
    twins.entities.update("Dredger", aliases=[])
    with pytest.raises(NotFoundError):
        twins.entities.get(OLD)
    before = said(twins)
    for path in (tmp_path / "twins.jsonl", tmp_path / "before"):
        report = twins.import_files(path)
        assert (report.added, report.updated, said(twins)) == (0, 0, before)
    twins.import_files(write_memory(tmp_path / "new.jsonl", {OLD: ["Fresh"]}, [(OLD, "equals", KEEP)]))
    assert said(twins) == sorted([*before, "Fresh"])
    assert claim_saying(twins, "Fresh").entity_name == "Dredger"


@pytest.mark.parametrize(("form", "name"), [("kglite", "out"), ("graphml", "out.graphml")])
def test_aliases_travel(twins, tmp_path, form, name):
    old_id = twins.claims.get(OLD).id
    twins.merges.apply(KEEP, OLD)
    twins.export.write(tmp_path / name, format=form)
    with Workspace(tmp_path / "other.memdb", user="bo") as other:
        other.import_files(tmp_path / name)
        other.import_files(write_memory(tmp_path / "new.jsonl", {OLD: ["Fresh"]}))
        assert other.entities.get(old_id).entity.aliases == [OLD]
        assert claim_saying(other, "Fresh").entity_name == KEEP


def test_an_old_name_can_leak(twins):
    twins.merges.apply(KEEP, OLD)
    twins.compartments.create("Vault", permeability="closed")
    twins.compartments.add("Vault", [KEEP])
    twins.entities.update("App", observations=["Polls the old sensor"])
    assert [(leak.kind, leak.sealed) for leak in twins.flow.leaks()] == [("names", KEEP)]


def test_namesakes_that_one_file_keeps_apart_are_not_suggested(workspace, tmp_path):
    nodes = [{"id": f"{owner}.get", "label": "get", "type": "method"} for owner in ("Client", "Cache")]
    (tmp_path / "code.json").write_text(json.dumps({"nodes": nodes, "links": []}))
    assert workspace.import_files(tmp_path / "code.json").entities == 2
    assert workspace.merges.suggest() == []


def test_merging_an_unreviewed_entity_is_reported_but_widens_nothing(twins):
    twins.review.reopen(OLD)
    impact = twins.merges.apply(KEEP, OLD, dry_run=True).impact
    assert impact.readers[0].names == [OLD] and not impact.widens


def test_relations_that_differ_only_in_extra_fields_become_one(twins):
    for end, extra in ((KEEP, {"version": 1}), (OLD, {"version": 2, "port": 80})):
        twins.relations.add("Dredger", "pings", end, extra=extra)
    twins.merges.apply(KEEP, OLD)
    assert [each.extra for each in twins.relations.list() if each.rel == "pings"] == [
        {"version": 1, "port": 80}
    ]
    assert twins.audit.verify().ok


def test_a_claim_that_the_merge_leaves_alone_may_arrive_after_the_preview(twins):
    preview = twins.merges.apply(KEEP, OLD, dry_run=True)
    twins.entities.update(KEEP, observations=["Came later"])
    assert twins.merges.apply(KEEP, OLD, seen=preview.seen).seq
    assert "Came later" in said(twins)
