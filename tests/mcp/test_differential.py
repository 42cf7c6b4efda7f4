"""The same calls go to our server and to the official one, and the answers agree, order included."""

import json
import os
import random
from contextlib import closing

import pytest

from benchmarks.mcp_process import our_command
from memstudio import ClaimFilter
from memstudio.core.features.agents.api import AgentMemory

GRAPH = "memory://knowledge-graph"
NAMES = ["Pier", "pier", "Tide Gauge", " Buoy ", "İzmir", "ΟΔΟΣ", "美咲 🌊", "O'Hare \"%_\\"]
TYPES = ["Place", "Tool", "bug report", ""]
NOTES = ["Is red", "is red", "Reads 5%", "Line one\nline two", "Straße", "Near the Pier", "\x00\x7f\u2028"]
VERBS = ["uses", "Uses", "is next to", "depends_on", ""]
QUERIES = ["", "PIER", "red", "%", "_", "i̇", "οδος", "ss", "ß", "🌊", "tool", "e\nl", "redis", " ", "uses"]
WRONG = [None, 7, 1.5, True, "text", [], {}, [7], [None], [{}], [[]]]
SEEDS = os.environ.get("MEMSTUDIO_SEEDS", "1 5").split()
CALLS = 60


def random_call(chance):
    def some(make, most=3):
        return [make() for _ in range(chance.randint(0, most) or chance.randint(0, 1))]

    def name():
        return chance.choice(NAMES)

    def notes():
        return some(lambda: chance.choice(NOTES))

    def entity():
        return {"name": name(), "entityType": chance.choice(TYPES), "observations": notes()}

    def relation():
        start, end = chance.choices(NAMES, range(len(NAMES), 0, -1), k=2)
        return {"from": start, "to": end, "relationType": chance.choice(VERBS)}

    calls = [
        (4, "create_entities", {"entities": some(entity)}),
        (4, "create_relations", {"relations": some(relation, 5)}),
        (4, "add_observations", {"observations": some(lambda: {"entityName": name(), "contents": notes()})}),
        (2, "delete_entities", {"entityNames": some(name, 2)}),
        (
            3,
            "delete_observations",
            {"deletions": some(lambda: {"entityName": name(), "observations": notes()})},
        ),
        (2, "delete_relations", {"relations": some(relation, 30)}),
        (2, "search_nodes", {"query": chance.choice(QUERIES)}),
        (2, "open_nodes", {"names": some(name)}),
    ]
    return chance.choices(calls, [weight for weight, _, _ in calls])[0][1:]


def once(items):
    return [item for n, item in enumerate(items) if item not in items[:n]]


def ask_official(official, tool, arguments):
    """With the two deliberate differences: repeats in a call count once, and a known name takes new facts."""
    if tool == "create_relations":
        return official.call(tool, relations=once(arguments["relations"]))
    if tool == "add_observations":
        wanted = [each | {"contents": once(each["contents"])} for each in arguments["observations"]]
        return official.call(tool, observations=wanted)
    if tool == "create_entities":
        merged = {}
        for entity in arguments["entities"]:
            held = merged.setdefault(entity["name"], entity | {"observations": []})
            held["observations"] = once(held["observations"] + entity["observations"])
        result = official.call(tool, entities=[*merged.values()])
        facts = [{"entityName": name, "contents": entity["observations"]} for name, entity in merged.items()]
        official.call("add_observations", observations=facts)
        return result
    return official.call(tool, **arguments)


def essence(result):
    structured = {
        k: v for k, v in result.get("structuredContent", {}).items() if k not in ("notes", "closest")
    }
    return structured, result["content"][0], result.get("isError", False)


def undescribed(value):
    if isinstance(value, dict):
        return {
            key: undescribed(inner)
            for key, inner in value.items()
            if key not in ("description", "outputSchema")
        }
    return [undescribed(inner) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_random_calls_get_the_same_answers(official, start, workspace, seed):
    chance, ours = random.Random(seed), start(our_command(workspace.path))
    ours.initialize()
    official.initialize()
    approved = 0
    for step in range(CALLS):
        tool, arguments = random_call(chance)
        place = f"step {step}: {tool} {arguments}"
        assert essence(ours.call(tool, **arguments)) == essence(ask_official(official, tool, arguments)), (
            place
        )
        if chance.random() < 0.08:
            approved += workspace.review.approve(ClaimFilter()).changed
            assert workspace.status().unreviewed == 0, place
            place += ", then approval"
        assert essence(ours.call("read_graph")) == essence(official.call("read_graph")), place
    assert approved and workspace.audit.verify().ok


def test_a_shared_claim_takes_its_place_from_when_each_author_made_it(workspace):
    entities = [{"name": name, "entityType": "Place", "observations": ["x", "y"]} for name in "AB"]
    backwards = [entity | {"observations": ["y", "x"]} for entity in entities[::-1]]
    for agent, written in (("first", entities), ("second", backwards)):
        with closing(AgentMemory(workspace.path, agent)) as memory:
            memory.create_entities(written)
            assert memory.read_graph().result["entities"] == written
    assert workspace.status().entities == 2


@pytest.mark.parametrize("version", ["2024-11-05", "2025-06-18"])
def test_listings_errors_and_the_resource_agree(official, start, workspace, version):
    ours = start(our_command(workspace.path))

    def agree(ask):
        assert ask(ours) == ask(official)

    def hello(server):
        result = server.initialize(version)
        return result["protocolVersion"], result["capabilities"]

    agree(hello)
    agree(lambda server: undescribed(server.request("tools/list")["result"]["tools"][:9]))
    agree(lambda server: undescribed(server.request("resources/list")))
    agree(lambda server: server.request("resources/templates/list"))
    agree(lambda server: server.request("prompts/list")["error"]["code"])
    agree(lambda server: server.request("ping"))

    chance = random.Random(version)
    for _ in range(60):
        tool, arguments = random_call(chance)
        ((field, value),) = arguments.items()
        if value and isinstance(value[0], dict) and chance.random() < 0.7:
            value[0][chance.choice([*value[0]])] = chance.choice([None, 7, {}, [7], True])
        else:
            arguments = chance.choice([{}, *({field: wrong} for wrong in WRONG)])
        assert essence(ours.call(tool, **arguments)) == essence(official.call(tool, **arguments))

    entity = {"name": "Pier", "entityType": "Place", "observations": ["Is red"], "unknown": 1}
    for method in ("resources/subscribe", "resources/unsubscribe"):
        for server in (ours, official):
            assert server.request(method, uri=GRAPH)["result"] == {}
            server.call("add_observations", observations=[{"entityName": "Nobody", "contents": []}])
        agree(lambda server: essence(server.call("create_entities", entities=[entity])))
        agree(lambda server: server.request("resources/read", uri=GRAPH)["result"]["contents"][0])
        assert ours.notifications == official.notifications and len(ours.notifications) == 1

    blank = ours.call("create_entities", entities=[entity | {"name": " "}])
    assert blank["isError"] and "cannot be empty" in blank["content"][0]["text"]
    graph = json.loads(ours.request("resources/read", uri=GRAPH)["result"]["contents"][0]["text"])
    assert [each["name"] for each in graph["entities"]] == ["Pier"]
