"""What a claim may replace or repeat, replacing it, and what is remembered of that."""

from contextlib import closing

import pytest

from memstudio import ClaimFilter, ConflictError, InputError
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.features.links import disk
from memstudio.core.features.search.by_meaning import MeaningSearch
from memstudio.core.store.corrections import read_corrections
from tests.samples import claim_saying, write_memory

OTHERS = ["Tests live beside the code", "Use short commit titles", "The default timeout is 30 seconds"]
OLD, NEW = "Default branch is develop", "Default branch is main"


@pytest.fixture
def remember(workspace, tmp_path):
    def remember(notes, relations=(), **options):
        file = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        workspace.import_files(write_memory(file, notes, relations), **options)

    return remember


@pytest.fixture
def said(workspace):
    return lambda text: claim_saying(workspace, text)


@pytest.fixture
def linked(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "SETTLING", 0)
    (folder := tmp_path / "notes").mkdir()
    (file := folder / "git.md").write_bytes(f"# Git\n\n- {OLD}\n- Tags are signed\n".encode())
    workspace.links.add(folder, approve=True)
    return file


def offered(workspace, claim, **options):
    return [each.claim.text for each in workspace.review.similar(claim, **options).similar]


def flagged(workspace, flag):
    return [item.claim for item in workspace.review.list(ClaimFilter(flag=flag)).items]


@pytest.mark.parametrize("home", ["Repo", "Elsewhere"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, NEW),
        ("Use British English", "Prefers American spelling"),
        ("CI runs on macos-13 runners", "CI now uses macos-14"),
        ("Data is kept in MySQL", "Switched to Postgres"),
        ("デフォルトのブランチはdevelopです", "デフォルトのブランチはmainです"),
    ],
)
def test_the_outdated_fact_comes_first(workspace, remember, said, old, new, home):
    remember({"Repo": [old, *OTHERS]}, approve=True)
    remember({home: [new]})
    assert offered(workspace, said(new))[0] == old


@pytest.mark.parametrize(
    ("new", "is_offered"),
    [
        ("`cargo fmt --all` - Format the code", False),
        ("`cargo nextest run --all` - Run the tests", True),
        ("`cargo test --all --locked` - What CI does", True),
        ("`cargo test --all` - Slow on Windows", True),
        ("`cargo fmt --all`", True),
    ],
)
def test_another_command_for_another_job_is_not_offered(workspace, remember, said, new, is_offered):
    old = "`cargo test --all` - Run the tests"
    remember({"Repo": [old, new, *OTHERS]})
    assert (old in offered(workspace, said(new))) == is_offered


def test_its_own_entity_leads_and_the_differing_words_are_marked(workspace, remember, said):
    remember({"Repo": [OLD, NEW, OTHERS[0]], "Wiki": ["The default branch is main"]})
    own, other = workspace.review.similar(said(NEW)).similar
    assert (own.entity, own.same_entity, own.is_newer) == ("Repo", True, False)
    assert ([OLD[a:b] for a, b in own.differing], [NEW[a:b] for a, b in own.own_differing]) == (
        ["develop"],
        ["main"],
    )
    assert (other.entity, other.why) == ("Wiki", "It says the same")
    assert offered(workspace, said(NEW), limit=1) == [OLD]
    assert offered(workspace, "Repo") == offered(workspace, said(OTHERS[0])) == []


@pytest.mark.slow
def test_other_projects_and_what_is_hidden_are_not_offered(workspace, remember, said):
    remember({"Shop": [NEW], "Blog": [OLD], "Me": ["Default branch is trunk"]}, approve=True)
    remember({"Me": ["Default branch is next"]})
    for name in ("Shop", "Blog"):
        workspace.compartments.create(name, entities=[name], permeability="open")
    assert set(offered(workspace, said(NEW))) == {"Default branch is trunk", "Default branch is next"}
    assert offered(workspace.view_as("reader"), said(NEW).id) == ["Default branch is trunk"]


def test_the_model_is_offered_where_words_find_little_and_used_once_it_is_there(
    workspace, remember, said, monkeypatch
):
    old, new = "Ships on Fridays only", "Releases go out at the week's end"
    remember({"Repo": [old, new, OLD, NEW]})
    assert workspace.review.similar(said(new)).model_would_help
    assert not workspace.review.similar(said(NEW)).advice
    monkeypatch.setattr(MeaningSearch, "near_claim", lambda *_: [])
    monkeypatch.setattr(MeaningSearch, "cosines", lambda _, text, others: [0.8 * (o == old) for o in others])
    found = workspace.review.similar(said(new))
    assert [(each.claim.text, each.why) for each in found.similar] == [(old, "It is close in meaning")]
    assert found.by_meaning and not found.model_would_help


def test_replacing_takes_just_the_old_line_out_of_a_file_and_one_undo_returns_it(workspace, linked, said):
    linked.write_bytes(before := linked.read_bytes() + f"- {NEW}\n".encode())
    workspace.links.sync()
    workspace.review.replace(said(NEW), said(OLD))
    assert linked.read_bytes() == before.replace(f"- {OLD}\n".encode(), b"")
    assert said(NEW).approval == "approved"
    workspace.undo()
    assert (linked.read_bytes(), said(NEW).approval) == (before, "unreviewed")


def test_replacing_is_refused_for_itself_and_for_a_claim_that_changed(workspace, remember, said):
    remember({"Repo": [OLD, NEW]})
    old = said(OLD)
    with pytest.raises(InputError):
        workspace.review.replace(old, old)
    workspace.claims.update(old.id, note="Default branch is develop, until May")
    with pytest.raises(ConflictError):
        workspace.review.replace(said(NEW), old)
    assert said(NEW).approval == "unreviewed"


@pytest.mark.parametrize("how", ["revise", "update", "replace"])
def test_going_back_to_corrected_words_is_flagged_and_the_agent_is_told(workspace, remember, said, how):
    remember({"Repo": [OLD]}, approve=True)
    with closing(AgentMemory(workspace.path, "coder")) as agent:
        agent.add_observations([("Repo", ["Tags are signed"])])
        if how == "replace":
            remember({"Repo": [NEW]})
            workspace.review.replace(said(NEW), said(OLD))
        else:
            {"revise": workspace.review.revise, "update": workspace.claims.update}[how](
                said(OLD).id, note=NEW
            )
        again = "The default branch is still develop"
        notes = agent.add_observations(
            [("Repo", [again, "Default branch is trunk", "The default branch is main"])]
        ).notes
    assert [again in note for note in notes if NEW in note] == [True]
    (claim,) = flagged(workspace, "repeats_corrected")
    assert claim.text == again and NEW in claim.flag_reasons["repeats_corrected"]


def test_a_correction_that_was_undone_is_forgotten(workspace, remember, said):
    remember({"Repo": [OLD]}, approve=True)
    workspace.review.revise(said(OLD), note=NEW)
    workspace.undo()
    remember({"Repo": ["The default branch is develop", NEW]})
    assert flagged(workspace, "repeats_corrected") == []


def test_the_corrections_that_are_kept_at_hand_follow_every_change(workspace, remember, said):
    def corrected():
        with workspace._store.read() as view:
            return [(each.former.text, each.current.text) for each in read_corrections(view)]

    remember({"Repo": [OLD, "Tags are signed", "Tags are not signed"]}, approve=True)
    workspace._store.keep_open(True)
    assert corrected() == []
    workspace.review.revise(said(OLD), note=NEW)
    assert corrected() == [(OLD, NEW)]
    workspace.undo()
    assert corrected() == []
    workspace.redo()
    assert corrected() == [(OLD, NEW)]
    workspace.review.quarantine(said(NEW).id)
    assert corrected() == []
    workspace.review.replace(said("Tags are not signed"), said("Tags are signed"))
    assert corrected() == [("Tags are signed", "Tags are not signed")]


@pytest.mark.parametrize("hidden", ["current", "former"])
def test_an_agent_learns_nothing_of_a_restricted_wording(workspace, remember, said, hidden):
    remember({"Repo": [OLD, NEW], "Plain": []}, approve=True)
    workspace.claims.update(said(NEW if hidden == "current" else OLD).id, visibility="restricted")
    workspace.review.replace(said(NEW), said(OLD))
    with closing(AgentMemory(workspace.path, "coder")) as agent:
        assert agent.add_observations([("Repo", [OLD])]) == agent.add_observations([("Plain", [OLD])])
    assert len(flagged(workspace, "repeats_corrected")) == 1
    assert flagged(workspace.view_as("coder"), "repeats_corrected") == []


def test_a_replaced_relation_that_comes_back_is_flagged(workspace, remember):
    people = {"Ann": [], "Bo": [], "Cy": []}
    remember(people, [("Ann", "reports_to", "Bo"), ("Ann", "reports_to", "Cy")])
    workspace.review.approve(list(people))
    old, new = (item.claim for item in workspace.review.list(ClaimFilter(kind="relation")).items)
    assert [each.claim.id for each in workspace.review.similar(new).similar] == [old.id]
    workspace.review.replace(new, old)
    with closing(AgentMemory(workspace.path, "coder")) as agent:
        notes = agent.create_relations([{"from": "Ann", "to": "Bo", "relationType": "reports_to"}]).notes
    assert "Cy" in notes[0] and len(flagged(workspace, "repeats_corrected")) == 1


def test_a_file_that_goes_back_to_the_old_words_is_flagged_and_so_is_another(workspace, linked, said):
    before = linked.read_bytes()
    workspace.review.revise(said(OLD), note=NEW)
    linked.write_bytes(before)
    linked.with_name("today.md").write_bytes(b"- Remember: the default branch is develop\n")
    workspace.links.sync()
    assert sorted(claim.kind for claim in flagged(workspace, "repeats_corrected")) == ["edit", "observation"]


@pytest.mark.parametrize(
    ("first", "second", "kinds"),
    [
        ("Status: in progress", "Status: done", ["value"]),
        ("**Current phase**: design", "Phase: testing", ["value"]),
        ("Version: 1.2", "Version: 1.3", ["number"]),
        ("Status: done", "Status: not done", ["negation"]),
        ("Status: done", "Status: done and verified", []),
        ("Dependency: click", "Dependency: numpy", []),
        ("Ticket: 12", "Ticket: 13", []),
        ("Owners: Ann", "Owners: Bo", []),
    ],
)
def test_a_status_has_one_value_and_a_list_many(workspace, remember, said, first, second, kinds):
    remember({"Launch": [first]}, approve=True)
    remember({"Launch": [second]})
    assert [pair.kind for pair in workspace.contradictions.list().items] == kinds
    assert ("conflict" in said(second).flags) == bool(kinds)


def test_a_status_may_change_often_but_each_section_has_its_own(workspace, remember, tmp_path):
    (file := tmp_path / "plan.md").write_text("## Login\n- Status: done\n## Search\n- Status: open\n")
    workspace.import_files(file)
    assert workspace.contradictions.list().total == 0
    remember({"Launch": [f"Status: {each}" for each in ("new", "planned", "started", "blocked", "done")]})
    assert [pair.claims[1].text for pair in workspace.contradictions.list().items] == ["Status: done"] * 4


def test_a_name_within_another_is_suggested_and_hinted_at_for_a_claim(workspace, remember, said):
    services = {f"{each}Service": [] for each in ("", "Mail ", "Search ", "Login ")}
    remember({"Mira": ["Likes tea"], "Mira Okafor": [], "Berth": ["Is deep"], "Berth 2": [], **services})
    (pair,) = workspace.merges.suggest()
    assert (pair.keep_name, pair.other_name, pair.likeness) == ("Mira", "Mira Okafor", "part")
    assert (
        workspace.merges.suggest_for(said("Likes tea"))
        == workspace.merges.suggest_for("Mira Okafor")
        == [pair]
    )
    assert workspace.merges.suggest_for(said("Is deep")) == workspace.merges.suggest_for("Mail Service") == []
    workspace.merges.dismiss("Mira", "Mira Okafor")
    assert workspace.merges.suggest_for("Mira") == []


def test_diary_entries_are_swept_together(workspace, remember):
    diary = ["Fixed typo in the README", "✅ All 23 tests passing", "[x] Removed unused imports"]
    lasting = [
        "Wrote a novel",
        "Removed `eval` because it runs input",
        "[ ] Updated docs",
        "Fixed costs are low",
    ]
    remember({"Log": diary + lasting})
    assert [claim.text for claim in flagged(workspace, "diary")] == diary
    assert workspace.review.quarantine(ClaimFilter(flag="diary")).changed == len(diary)
