import pytest

from memstudio import (
    ClaimFilter,
    ConflictError,
    EntityFilter,
    InputError,
    NotFoundError,
    RefusedError,
    Workspace,
)
from memstudio.core.lookups import Lookups
from tests.samples import claim_saying, every_claim, files_in, write_memory


@pytest.fixture
def sealed(imported):
    """The Tide Gauge is in a compartment that only takes in, where the planner also stands."""
    imported.review.approve(ClaimFilter())
    imported.compartments.create("Sensors", permeability="osmotic_inward", entities=["Tide Gauge"])
    imported.agents.set("planner", ["Sensors"])
    return imported


def names(workspace, **conditions):
    return [entity.name for entity in workspace.entities.list(EntityFilter(**conditions))]


@pytest.mark.slow
def test_a_canary_appears_in_no_outsiders_read_or_export(sealed, tmp_path):
    canary = sealed.entities.add(
        "Canary", "Canarytype", observations=["Canary song"], labels=["canary"], compartments=["Sensors"]
    )
    sealed.relations.add("Dredger", "canary_verb", "Canary")
    outsider = sealed.view_as("stranger")
    lookups, anything = Lookups(outsider), ClaimFilter(state=None)
    cards = lookups.queue.card_keys(anything, "suspicion").tolist()
    rows = lookups.table.entity_keys(EntityFilter(include_placeholders=True), "relations", True).tolist()
    map_data = lookups.map.read()
    reads = [
        every_claim(outsider),
        outsider.entities.list(EntityFilter(query="canary")),
        outsider.entities.get("Dredger"),
        outsider.relations.list(),
        outsider.flow.trace("Dredger"),
        outsider.flow.leaks(),
        lookups.table.facets(),
        lookups.overview(),
        lookups.table.entities_named("can", 9),
        lookups.table.entity_rows(range(1, 40)),
        lookups.queue.queue_rows(cards, anything),
        [lookups.queue.card(key, anything, 9) for key in cards],
        (map_data.network.names.to_pylist(), map_data.network.types.words, map_data.network.verbs.words),
    ]
    for reference in (canary.id, "Canary", "Canar"):
        with pytest.raises(NotFoundError, match="It may have been retired"):
            outsider.entities.get(reference)
    report = sealed.export.kglite(tmp_path / "out" / "set", visibility="restricted", include_unreviewed=True)
    sealed.export.mcp(tmp_path / "out" / "memory.jsonl", as_agent="stranger")
    everything = (repr(reads) + repr(files_in(tmp_path / "out"))).lower()
    assert "dredger" in everything and "canary" not in everything and canary.id not in everything
    assert (len(rows), outsider.status().entities, report.withheld["sealed"]) == (3, 2, 2)
    assert lookups.table.entity_rows(rows)[lookups.table.key_of("Dredger")].relations == 0
    assert "Canary" in names(sealed.view_as("planner"))


def test_an_agent_sees_approved_claims_and_its_own_drafts_and_changes_nothing(imported, tmp_path):
    imported.review.approve(["Dredger", "Pilot App"])
    imported.entities.update("Pilot App", visibility="restricted")
    assert names(imported.view_as("default")) == ["Tide Gauge", "Dredger"]
    assert names(imported.view_as("other")) == ["Dredger"]
    widest = {"visibility": "restricted", "include_unreviewed": True, "dry_run": True}
    assert imported.export.mcp(tmp_path / "x", as_agent="other", **widest).entities == 1
    with pytest.raises(RefusedError, match="cannot be changed"):
        imported.view_as("default").review.approve("Tide Gauge")


def test_inside_a_closed_compartment_an_agent_reads_only_it(sealed):
    sealed.relations.delete("Pilot App", "reads from", "Tide Gauge")
    sealed.compartments.add("Sensors", ["Pilot App"])
    sealed.compartments.set("sensors", permeability="closed")
    planner = sealed.view_as("planner")
    assert names(planner) == ["Tide Gauge", "Pilot App"]
    assert [relation.to_name for relation in planner.relations.list()] == ["Harbour Office"]


@pytest.mark.parametrize(
    "widen",
    [
        lambda w, **dry: w.compartments.set("Sensors", permeability="open", **dry),
        lambda w, **dry: w.compartments.remove("Sensors", ["Tide Gauge"], **dry),
        lambda w, **dry: w.compartments.delete("Sensors", force=True, **dry),
        lambda w, **dry: w.agents.set("default", ["Sensors"], **dry),
        lambda w, **dry: w.undo(**dry),
    ],
)
def test_a_widening_reports_what_it_exposes_and_a_dry_run_saves_nothing(imported, widen):
    imported.review.approve(ClaimFilter())
    narrowing = imported.compartments.create(
        "Sensors", permeability="osmotic_inward", entities=["Tide Gauge"]
    )
    assert (narrowing.impact.widens, narrowing.impact.closed) == (False, 2)
    assert narrowing.description == "Created Sensors (takes in only), put 1 entity in Sensors"
    head = imported.status().head
    tried = widen(imported, dry_run=True)
    assert (tried.seq, imported.status().head, tried.impact.widens) == (None, head, True)
    assert ("default gains 1 entity: Tide Gauge", True) in tried.impact.sentences()
    assert widen(imported).impact == tried.impact
    assert "Tide Gauge" in names(imported.view_as("default"))


def test_opening_a_wall_around_unreviewed_claims_is_a_widening_too(imported):
    imported.entities.add("Plan", "Task", visibility="restricted")
    imported.compartments.create("Vault", permeability="closed", entities=["Plan"])
    assert imported.compartments.set("Vault", permeability="open").impact.widens


def test_a_mistake_gets_a_clear_message_and_changes_nothing(sealed):
    head = sealed.status().head
    for mistake, error, message in [
        (lambda w: w.compartments.create(" SENSORS "), RefusedError, "named “SENSORS” exists"),
        (lambda w: w.compartments.create(" "), InputError, "cannot be empty"),
        (lambda w: w.compartments.create("X", permeability="leaky"), InputError, "osmotic_inward"),
        (lambda w: w.compartments.add("Sonsors", ["Dredger"]), NotFoundError, "There are: “Sensors”"),
        (lambda w: w.compartments.add("Sensors", ["Dredger", "Nobody"]), NotFoundError, "Nobody"),
        (lambda w: w.compartments.delete("Sensors"), RefusedError, "holds 1 entity"),
        (lambda w: w.agents.set("user:ada"), InputError, "names a person"),
        (
            lambda w: w.flow.set_permeability(["Dredger"], "closed", to="Pilot App"),
            NotFoundError,
            "No relation",
        ),
    ]:
        with pytest.raises(error, match=message):
            mistake(sealed)
        assert sealed.status().head == head


def test_deleting_a_compartment_can_be_undone_with_its_members_and_agents(sealed):
    before = sealed.compartments.list()
    assert sealed.compartments.delete("Sensors", force=True).description == "Deleted Sensors"
    assert sealed.agents.list()[-1].compartments == []
    sealed.undo()
    assert sealed.compartments.list() == before
    assert (before[0].members, before[0].agents) == (1, ["agent:planner"])


def test_a_sealed_missing_end_counts_as_a_member_and_as_exposed(sealed):
    sealed.compartments.create("Deals", permeability="osmotic_inward", entities=["Harbour Office"])
    with pytest.raises(RefusedError, match="not empty"):
        sealed.compartments.delete("Deals")
    assert sealed.compartments.delete("Deals", force=True).impact.readers[0].exposed == ["Harbour Office"]


@pytest.mark.parametrize("boundary", [{"compartments": ["Sensors"]}, {"permeability": "osmotic_outward"}])
def test_an_upsert_moves_no_boundary(sealed, boundary):
    with pytest.raises(RefusedError, match="moves no boundary"):
        sealed.entities.add("Dredger", "Service", upsert=True, **boundary)


def test_a_retired_member_comes_back_inside_its_wall(sealed):
    sealed.entities.delete("Tide Gauge")
    assert sealed.compartments.get("Sensors").members == 0
    sealed.undo()
    assert sealed.claims.get("Tide Gauge").compartments == ("Sensors",)


def test_a_connections_setting_is_seen_from_the_end_that_is_named(imported):
    imported.flow.set_permeability(["Tide Gauge"], "osmotic_outward", to="Dredger")
    assert imported.relations.list(from_="Dredger")[0].permeability == "osmotic_inward"
    assert imported.flow.check("Tide Gauge", "Dredger").allowed
    assert imported.flow.check("Dredger", "Tide Gauge").blocked_by == ("the connection",)
    trace = imported.flow.trace("Dredger")
    assert (trace.reaches, len(trace.reads)) == ([], 3)
    assert len(names(imported.view_as("default"))) == 3


def test_formation_is_refused_unless_forced_which_is_recorded(sealed):
    sealed.compartments.set("Sensors", external=False)
    with pytest.raises(RefusedError, match="wall of “Sensors”"):
        sealed.relations.add("Dredger", "observes", "Tide Gauge")
    with pytest.raises(RefusedError, match="wall of “Sensors”"):
        sealed.claims.update(sealed.relations.list(rel="notifies")[0], to="Tide Gauge")
    sealed.relations.add("Dredger", "observes", "Tide Gauge", force=True)
    assert "through a wall" in sealed.entities.get("Dredger").history[0].description


def test_co_access_links_respect_formation_wait_for_review_and_grow(sealed):
    sealed.compartments.set("Sensors", external=False)
    change = sealed.relations.associate(["Dredger", "Pilot App", "Tide Gauge"])
    assert change.description == "Suggested 1 link; a wall refused 2"
    sealed.relations.associate(["Pilot App", "Dredger"])
    (item,) = sealed.review.list().items
    assert (item.claim.ai_suggested, item.claim.weight) == (True, 0.19)
    sealed.review.quarantine(item.claim)
    assert sealed.relations.associate(["Pilot App", "Dredger"]).seq is None


def test_new_entities_land_in_the_active_compartment_of_that_person_only(sealed, tmp_path):
    sealed.compartments.activate("Sensors")
    sealed.entities.add("Buoy", "Tool")
    sealed.entities.add("Dredger", "Tool", upsert=True)
    sealed.entities.add("Notice", "File", compartments=[])
    sealed.import_files(write_memory(tmp_path / "b.jsonl", {"Radar": [], "Pilot App": ["New"]}))
    with Workspace(sealed.path, user="bo") as other:
        other.entities.add("Bench", "Tool")
    sealed.compartments.activate(None)
    sealed.entities.add("Flag", "Tool")
    assert names(sealed, compartment="Sensors") == ["Tide Gauge", "Buoy", "Radar"]


def test_an_import_into_a_compartment_leaves_nothing_of_the_file_outside(sealed, tmp_path):
    file = write_memory(
        tmp_path / "b.jsonl", {"Dredger": ["Secret plan"]}, [("Secret X", "owns", "Secret Y")]
    )
    sealed.import_files(file, approve=True, compartment="Sensors")
    assert sealed.import_files(file, approve=True, compartment="Sensors").seq is None
    assert "Secret" not in repr(every_claim(sealed.view_as("stranger")))
    assert sealed.undo().impact.readers[0].exposed == ["Dredger"]
    assert names(sealed, compartment="Sensors") == ["Tide Gauge"]


@pytest.mark.parametrize("dry_run", [True, False])
def test_an_import_reports_what_moving_a_known_entity_exposes(sealed, tmp_path, dry_run):
    sealed.compartments.set("Sensors", permeability="closed")
    file = write_memory(tmp_path / "b.jsonl", {"Dredger": []})
    report = sealed.import_files(file, compartment="Sensors", dry_run=dry_run)
    assert "planner gains 1 entity: Dredger." in [problem.message for problem in report.problems]


def test_an_import_keeps_and_reports_links_that_a_wall_forbids(sealed, tmp_path):
    sealed.compartments.set("Sensors", external=False)
    report = sealed.import_files(
        write_memory(tmp_path / "b.jsonl", {"Spy": []}, [("Spy", "owns", "Tide Gauge")]), author="user:ada"
    )
    assert "forbids 1 of the new relations" in report.problems[-1].message
    assert "through a wall" in sealed.entities.get("Spy").history[0].description


@pytest.mark.slow
class TestLeaks:
    @staticmethod
    def found(workspace):
        return [(leak.kind, leak.entity, leak.sealed, leak.blocked_by) for leak in workspace.flow.leaks()]

    def test_naming_something_sealed(self, sealed):
        sealed.entities.add("Tide Gauge Manual", "File", compartments=["Sensors"])
        sealed.entities.add("Tide Gauge Manual", "File", namesake=True)
        for name in ("Sonar", "潮位计"):
            sealed.entities.add(
                name, "Tool", compartments=["Sensors"], observations=["Beside the Tide Gauge"]
            )
        for note, leaks in [
            ("Checks the tide-gauge's log", True),
            ("TIDE GAUGE", True),
            ("请看潮位计的数据", True),
            ("Has tide gauges", False),
            ("Read the Tide Gauge Manual", False),
            ("Asks Sonar", True),
            ("Has a sonar", False),
        ]:
            sealed.entities.update("Dredger", observations=[note])
            found = sorted(leak[1] for leak in self.found(sealed) if leak[0] == "names")
            assert found == ["Dredger"] * leaks + ["Tide Gauge Manual"], note
            sealed.undo()

    @pytest.mark.parametrize(
        ("name", "plain", "telling"),
        [
            ("THE MUSIC", "She liked the music. Music helps", None),
            ("The Woman", "The Woman left", None),
            ("Server Room", "Is in the server room", "Is in the Server Room"),
            ("NIGHT TRAIN", "Took a night train", "Is part of Night Train"),
            ("text()", "Holds some text", "Calls text() twice"),
            ("MARLEY", "Likes barley", "Owes Marley"),
            ("Project Heron", "A project on a heron", "knows of project heron"),
        ],
    )
    def test_only_a_distinctive_name_leaks(self, sealed, name, plain, telling):
        sealed.entities.add(name, "Thing", compartments=["Sensors"])
        sealed.entities.update("Dredger", observations=[plain, *filter(None, [telling])])
        assert [leak.text for leak in sealed.flow.leaks()] == [*filter(None, [telling])]

    @pytest.mark.parametrize("name", ["Notes on Tide Gauge", "Tide Gauge notes", "Old Tide Gauge log"])
    def test_an_entitys_own_name_can_give_a_sealed_one_away(self, sealed, name):
        sealed.entities.add(name, "Note", observations=[f"{name} is long"])
        assert [(leak.text, leak.sealed) for leak in sealed.flow.leaks()] == [(name, "Tide Gauge")]

    def test_an_entitys_own_name_can_give_two_away(self, sealed):
        for name in ("ALEX MERCER", "DULCE BASE"):
            sealed.entities.add(name, "Thing", compartments=["Sensors"])
        sealed.entities.add("Notes on ALEX MERCER and DULCE BASE", "Note")
        assert sorted(leak.sealed for leak in sealed.flow.leaks()) == ["ALEX MERCER", "DULCE BASE"]

    def test_a_placeholder_leaks_only_through_a_relation_that_outsiders_read(self, sealed, tmp_path):
        for start, leaks in (("Well", 0), ("Pier", 1)):
            links = [(start, "has", "Tide Gauge Mast")]
            sealed.import_files(write_memory(tmp_path / "m.jsonl", {start: []}, links))
            sealed.compartments.add("Sensors", ["Well"])
            assert len(self.found(sealed)) == leaks

    def test_a_dismissal_lasts_until_the_claim_changes(self, sealed):
        sealed.entities.update("Dredger", observations=["Passes the Tide Gauge", "Hit the Tide Gauge"])
        first, second = sealed.flow.leaks()
        assert sealed.flow.dismiss(first.id).description == "Dismissed 1 leak: Tide Gauge"
        assert sealed.flow.leaks() == [second]
        sealed.claims.update(first.claim, note="Moors at the Tide Gauge")
        assert len(sealed.flow.leaks()) == 2
        sealed.flow.dismiss(second.claim, name=True)
        sealed.snapshots.create()
        assert sealed.flow.leaks() == []
        sealed.entities.update("Tide Gauge", summary="Secret now")
        assert len(sealed.flow.leaks()) == 2
        sealed.snapshots.restore("latest")
        sealed.audit.erase(second.claim, reason="Asked to")
        assert sealed.audit.verify().ok

    def test_moving_a_claim_inside_mends_the_leak(self, sealed):
        sealed.entities.update("Dredger", observations=["Hit the Tide Gauge"])
        sealed.relations.add("Pilot App", "derives_from", "Tide Gauge")
        for leak in sealed.flow.leaks():
            assert sealed.flow.move_inside(leak.id).impact.readers[0].claims_lost
        assert sealed.flow.leaks() == []
        assert sealed.entities.get("Tide Gauge").observations[-1].note == "Dredger: Hit the Tide Gauge"
        assert sealed.compartments.get("Sensors").members == 2

    def test_citing_deriving_and_forbidden_links_and_their_mending(self, sealed):
        assert self.found(sealed) == []
        sealed.entities.update("Pilot App", extra={"because": sealed.claims.get("Tide Gauge").id})
        sealed.relations.add("Dredger", "REFINES", "Tide Gauge")
        sealed.relations.add("Tide Gauge", "derives_from", "Dredger")
        wall = ("Tide Gauge", ("Sensors",))
        assert self.found(sealed) == [("cites", "Pilot App", *wall), ("derives", "Dredger", *wall)]
        sealed.compartments.set("Sensors", external=False)
        assert [leak[0] for leak in self.found(sealed)].count("formation") == 3
        sealed.review.quarantine(["Pilot App", claim_saying(sealed, "Dredger → REFINES → Tide Gauge").id])
        sealed.flow.set_permeability(["Dredger"], "closed", to="Tide Gauge")
        assert self.found(sealed) == []


def test_the_matrix_counts_connections_each_way(sealed):
    matrix = sealed.flow.matrix()
    cells = [[(cell.allowed, cell.carrying, cell.blocked) for cell in row] for row in matrix.cells]
    assert matrix.names == ["Sensors", "outside"]
    assert cells == [[(True, 0, 0), (False, 0, 2)], [(True, 2, 0), (True, 1, 0)]]


class TestDrafts:
    def test_a_draft_is_one_event_and_spares_members_added_meanwhile(self, sealed):
        calls = Lookups(sealed).map
        base, dredger = calls.boundaries(), Lookups(sealed).table.key_of("Dredger")
        wanted = (
            base.create("Fleet")
            .add(-1, [dredger])
            .assign("agent:crew", [-1])
            .set_permeability([dredger], "closed")
        )
        wanted = wanted.add(base.find("Sensors"), [dredger])
        sealed.compartments.add("Sensors", ["Pilot App", "Dredger"])
        before = every_claim(sealed)
        calls.apply(base, wanted)
        assert [(c.name, c.members) for c in sealed.compartments.list()] == [("Sensors", 3), ("Fleet", 1)]
        sealed.undo()
        assert (every_claim(sealed), len(sealed.compartments.list())) == (before, 1)

    def test_a_draft_is_refused_if_a_wall_changed_under_it(self, sealed):
        calls = Lookups(sealed).map
        base = calls.boundaries()
        sealed.compartments.set("Sensors", permeability="closed")
        with pytest.raises(ConflictError):
            calls.apply(base, base.create("Fleet"))

    def test_positions_are_kept_outside_the_history(self, sealed):
        calls, head = Lookups(sealed).map, sealed.status().head
        map_data = calls.read()
        map_data.positions[:2], map_data.pinned[1] = [[1, 2], [3, 4]], True
        for _ in range(2):
            calls.save_positions(map_data.network.keys[:2], map_data.positions[:2], map_data.pinned[:2])
        sealed.close()
        again = calls.read()
        assert again.positions[:2].tolist() == [[1, 2], [3, 4]] and again.pinned.tolist() == [
            False,
            True,
            False,
            False,
        ]
        assert sealed.status().head == head


def gains_of(change):
    return {each.reader: each.claims_gained for each in change.impact.readers}


def test_opening_a_closed_relation_is_a_widening_though_no_data_flows_along_it(approved):
    pair = ["Pilot App", "Tide Gauge"]
    approved.flow.set_permeability(pair, "osmotic_outward")
    approved.flow.set_permeability(pair[:1], "closed", to=pair[1])
    calls = Lookups(approved).map
    graph = calls.read()
    draft = graph.boundaries.set_permeability(graph.network.relations, "open")
    assert calls.preview(graph.network, graph.boundaries, draft)[1].widens
    asked = calls.impact(graph.boundaries, draft)
    opening = approved.flow.set_permeability(pair[:1], "open", to=pair[1])
    assert opening.impact == asked and (asked.opened, asked.widens) == (0, True)
    assert ("Anyone outside gains 1 claim: Pilot App → reads from → Tide Gauge", True) in asked.sentences()


def test_opening_a_wall_counts_a_second_author_and_not_an_agent_that_is_limited(approved, scout, clerk):
    for memory in (scout, clerk):
        memory.add_observations([("Dredger", ["Needs paint"])])
    approved.overlays.limit("pilot")
    approved.compartments.create("Yard", permeability="closed", entities=["Dredger"])
    gains = gains_of(approved.compartments.set("Yard", permeability="open"))
    assert gains == {"outside": 3, "agent:default": 3, "agent:scout": 4, "agent:clerk": 4}


def test_readable_by_follows_a_reopened_entity_and_a_pending_deletion(approved, scout, tmp_path):
    def barred(text):
        readers = approved.flow.readers(claim_saying(approved, text).id)
        return {each.reader: each.reason for each in readers if not each.allowed}

    scout.delete_observations([("Pilot App", ["Shows the next high water"])])
    assert barred("Shows the next high water") == {"agent:scout": "It has asked for this to be deleted"}
    case = approved.audit.case_file(tmp_path / "case", since=1, as_agent="scout", include_unreviewed=True)
    assert "next high water" not in case.report.read_text("utf-8")
    approved.review.reopen("Dredger")
    assert barred("Works on Tuesdays") == dict.fromkeys(
        ["agent:scout", "outside"], "Dredger waits for review"
    )
