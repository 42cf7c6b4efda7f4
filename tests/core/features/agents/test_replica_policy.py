"""A server's replica and the SQL read path show an agent the same, whatever has happened."""

import random
from contextlib import closing, suppress

import numpy as np
import pytest

from memstudio import ClaimFilter, InputError, RefusedError
from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.model import times
from memstudio.core.model.agent_calls import EvidencePack
from memstudio.core.model.vocabulary import PERMEABILITIES
from tests.samples import every_claim

NAMES, NOTES = "ABCD", ["one", "two"]


def step(chance, workspace, agents, pass_days):
    agent, pick = chance.choice(agents), chance.choice
    claim = pick(list(every_claim(workspace)) or ["none"])
    relation = {"from": pick(NAMES), "to": pick(NAMES), "relationType": "owns"}
    create = [
        lambda: agent.create_entities(
            [{"name": pick(NAMES), "entityType": "T", "observations": [pick(NOTES)]}]
        ),
        lambda: agent.create_relations([relation]),
        lambda: workspace.review.approve(claim),
    ]
    others = [
        lambda: agent.add_observations([(pick(NAMES), NOTES)]),
        lambda: agent.delete_entities([pick(NAMES)]),
        lambda: agent.delete_observations([(pick(NAMES), [pick(NOTES)])]),
        lambda: agent.delete_relations([relation]),
        lambda: agent.propose(EvidencePack(), claim=pick(NOTES), entity=pick(NAMES)),
        lambda: agent.propose(EvidencePack(), claim="three", replaces=claim),
        lambda: workspace.review.approve(ClaimFilter()),
        lambda: pick([workspace.review.quarantine, workspace.review.reopen, workspace.claims.delete])(claim),
        lambda: workspace.claims.update(claim, visibility=pick(["restricted", "public"])),
        lambda: workspace.compartments.set("Wall", permeability=pick(PERMEABILITIES)),
        lambda: pick([workspace.compartments.add, workspace.compartments.remove])("Wall", [pick(NAMES)]),
        lambda: workspace.agents.set(agent.agent, pick([[], ["Wall"]])),
        lambda: workspace.flow.set_permeability([pick(NAMES)], pick(PERMEABILITIES), to=pick([None, "A"])),
        lambda: workspace.overlays.limit(agent.agent, pick([True, True, False])),
        lambda: pick([workspace.overlays.add, workspace.overlays.remove])(agent.agent, claim),
        workspace.undo,
        lambda: pass_days(5),
    ]
    with suppress(InputError, RefusedError):
        pick(create * 3 + others)()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_replica_agrees_with_the_read_path(workspace, monkeypatch, seed):
    def pass_days(days):
        earlier = times.now
        monkeypatch.setattr(times, "now", lambda: earlier() + days * times.DAY)

    chance = random.Random(seed)
    workspace.compartments.create("Wall")
    agents = [AgentMemory(workspace.path, name) for name in ("scout", "clerk")]
    for agent in agents:
        agent._store._lease = workspace._store._lease  # one process need not wait for itself
    sizes = set()
    for _ in range(36):
        step(chance, workspace, agents, pass_days)
        for agent in agents:
            with agent._looking() as (view, policy):
                from_replica = policy.visible(np.arange(1, view.session.tip.key + 1)).tolist()
                claims = np.flatnonzero(policy.all_claims(view.session.tip.key + 1)).tolist()
            with workspace.view_as(agent.agent)._store.read() as view:
                assert (
                    from_replica == view.session.keys(f"SELECT key FROM {view.visible} ORDER BY key").tolist()
                )
                query = f"SELECT key FROM {view.visible} WHERE role = 'claim' ORDER BY key"
                assert claims == view.session.keys(query).tolist()
            sizes.add(len(from_replica))
    assert len(sizes) > 4 and workspace.audit.verify().ok


def test_a_replica_that_is_read_in_pieces_is_whole(imported, monkeypatch):
    def graph():
        with closing(AgentMemory(imported.path, "scout")) as agent:
            agent._store._lease = imported._store._lease
            return agent.read_graph().result, agent.search_nodes("dredger").result

    imported.review.approve(ClaimFilter())
    at_once = graph()
    monkeypatch.setattr("memstudio.core.store.session._ROWS_IN_A_PIECE", 2)
    with imported._store.read() as view:
        assert len([*view.session.pieces("FROM records")]) > 2
    assert graph() == at_once and at_once[1]["entities"]
