"""Totals that are kept up to date must be those that a fresh count gives."""

import random
import subprocess
import sys
from contextlib import suppress

import pytest

from memstudio import ClaimFilter, MemstudioError, Workspace
from memstudio.core.features.similar import api as similar
from memstudio.core.features.suspicion import api as suspicion
from memstudio.core.lookups import Lookups
from memstudio.core.model import times
from memstudio.core.model.agent_calls import EvidencePack
from memstudio.core.store import kept_totals
from memstudio.core.store.session import Session
from tests.samples import claim_saying, decide_by_topic, kept_and_fresh_totals, tamper, write_memory

NAMES = ("Tide Gauge", "Pilot App", "Dredger", "Harbour Office", "Buoy", "Crane")
NOTES = ("Works on Tuesdays", "Is painted red", "Needs a new battery")


class Clock:
    def __init__(self, monkeypatch):
        self.ahead, real = 0, times.now
        monkeypatch.setattr(times, "now", lambda: times.stopped() or real() + self.ahead)


def act(chance, workspace, colleague, agents, clock):
    person, agent = chance.choice([workspace, workspace, colleague]), chance.choice(agents)
    name, other, note = *chance.sample(NAMES, 2), chance.choice(NOTES)
    with workspace._store.read() as view:
        ids = view.session.rows(
            f"SELECT id FROM {view.visible} r JOIN contents USING (content) ORDER BY r.key"
        )
    (claim,) = chance.choice(ids)
    file = write_memory(workspace.path.with_name("more.jsonl"), {name: [note]}, [(name, "feeds", other)])
    steps = {
        "approve": lambda: person.review.approve(claim),
        "quarantine": lambda: person.review.quarantine(claim),
        "reopen": lambda: person.review.reopen(ClaimFilter(state="approved")),
        "revive": lambda: person.review.revive(ClaimFilter(state="expired")),
        "restrict": lambda: person.review.revise(claim, visibility="restricted"),
        "raise": lambda: person.entities.update(name, tier="T2"),
        "promise": lambda: person.ledger.add(note, "promise", entity=name),
        "retire": lambda: person.claims.delete(claim),
        "merge": lambda: person.merges.apply(name, other),
        "import": lambda: person.import_files(file),
        "erase": lambda: person.audit.erase(claim),
        "undo": person.undo,
        "redo": person.redo,
        "create": lambda: [
            each.create_entities([{"name": name, "entityType": "Service", "observations": [note]}])
            for each in agents
        ],
        "relate": lambda: agent.create_relations([{"from": name, "to": other, "relationType": "calls"}]),
        "withdraw": lambda: agent.delete_entities([name]),
        "draft": lambda: agent.propose(EvidencePack(), claim=f"{name} {note}"),
        "wait": lambda: setattr(clock, "ahead", clock.ahead + chance.choice([4, 8, -8]) * times.DAY),
    }
    step = chance.choice([*steps, "undo", "undo", "approve", "draft", "wait", "create"])
    workspace.close()
    with suppress(MemstudioError):
        steps[step]()
    for each in (colleague, *agents):
        each.close()
    return step


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 8), *(pytest.param(n, 40, marks=pytest.mark.slow) for n in (1, 2))]
)
def test_kept_totals_equal_a_fresh_count(seed, rounds, imported, colleague, scout, clerk, monkeypatch):
    chance, clock, taken = random.Random(seed), Clock(monkeypatch), []
    for _ in range(rounds):
        for _ in range(chance.choice([1, 1, 3])):
            taken.append(act(chance, imported, colleague, [scout, clerk], clock))
        kept, fresh = kept_and_fresh_totals(imported)
        assert kept == fresh, taken


@pytest.fixture
def full_counts(monkeypatch):
    """Grows by one whenever a total is counted over every record."""
    counted = []

    def part(view, *contents, real=kept_totals.Part):
        counted.extend([view] * view.is_whole)
        return real(view, *contents)

    monkeypatch.setattr(kept_totals, "Part", part)
    return counted


def test_decisions_undo_and_another_process_take_no_full_count(imported, full_counts):
    lookups = Lookups(imported)
    lookups.overview()
    assert len(full_counts) == 5
    full_counts.clear()
    imported.review.approve("Dredger")
    assert lookups.overview().status.approved == lookups.queue.count(ClaimFilter(state="approved")) == 1
    imported.undo()
    assert lookups.overview().status.approved == 0
    imported.close()
    approve = "import sys, memstudio as m; m.Workspace(sys.argv[1]).review.approve(m.ClaimFilter())"
    subprocess.run([sys.executable, "-c", approve, imported.path], check=True)
    assert lookups.overview().status.approved == 10
    assert (lookups.queue.authors(), full_counts) == (["agent:default"], [])


def test_a_big_change_is_counted_afresh(imported, full_counts, monkeypatch):
    monkeypatch.setattr(kept_totals, "_MOST_FOLLOWED", 9)
    imported.status()
    imported.review.approve(ClaimFilter())
    assert (imported.status().approved, len(full_counts)) == (10, 4)


def test_another_history_of_the_same_length_is_counted_afresh(imported, tmp_path):
    assert imported.status().entities == 3
    with Workspace(tmp_path / "other.memdb") as other:
        other.entities.add("Buoy", "Tool")
    imported.close()
    other.path.replace(imported.path)
    assert imported.status().entities == 1


def test_a_rebuild_is_counted_afresh(imported):
    tamper(imported, "DELETE FROM records WHERE kind = 'relation'")
    assert imported.status().relations == 0
    imported.rebuild()
    assert imported.status().relations == 3


@pytest.mark.parametrize(("module", "step"), [(similar, "best_matches"), (suspicion, "needs_graph")])
def test_a_slow_read_that_a_decision_overtakes_does_not_rebuild_the_past(imported, monkeypatch, module, step):
    real = getattr(module, step)

    def decide_first(*arguments):
        imported.review.quarantine("Dredger")
        return real(*arguments)

    decide_by_topic(imported)
    claim = claim_saying(imported, "The ferry has the paint")
    monkeypatch.setattr(suspicion, "_latest", None)
    monkeypatch.setattr(module, step, decide_first)
    monkeypatch.delattr(Session, "records_after")
    assert imported.review.similar(claim).claim.id == claim.id
    assert len(Lookups(imported).queue.card_keys(ClaimFilter(), "suspicion"))
    assert imported.entities.get("Dredger").entity.approval == "quarantined"


def test_a_rebuild_elsewhere_reaches_whoever_has_the_workspace_open(imported, colleague, scout):
    tamper(imported, "UPDATE records SET approval = 'approved' WHERE role = 'claim'")
    assert imported.status().approved == 10
    imported.close()
    assert "Tuesdays" in scout.recall("dredger tuesdays", 500).text
    scout.close()
    colleague.rebuild()
    colleague.close()
    assert "Tuesdays" not in scout.recall("dredger tuesdays", 500).text
    assert not scout.read_graph().result["entities"]
    scout.close()
    assert imported.status().approved == 0


def test_a_rebuild_mends_the_past_too(imported):
    seq = imported.status().head.seq
    imported.entities.add("Buoy", "Tool")
    tamper(imported, "DELETE FROM records WHERE kind = 'relation'")
    with imported._store.together():
        imported.as_of(seq).status()
        imported.rebuild()
        assert imported.as_of(seq).status().relations == 3
