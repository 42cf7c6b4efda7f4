"""The exports of mem0, Zep, Graphiti and Letta, and the refusal of other kinds of file."""

import gzip
import json
import pickle
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from memstudio import InputError
from memstudio.core.formats.reading import read_graphs
from memstudio.core.model.times import format_time
from tests.core.formats.memory_bank_samples import put, said, words

LETTA = Path(__file__).parents[4] / "shared" / "data" / "letta"
MEMORIES = [
    {
        "id": "m1",
        "memory": "Likes plums",
        "user_id": "ada",
        "agent_id": "cook",
        "hash": "0f",
        "created_at": "2025-03-01T09:00:00-07:00",
    },
    {
        "id": "m2",
        "memory": "Cooks on gas",
        "agent_id": "cook",
        "categories": ["food"],
        "expiration_date": "2099-01-01",
    },
]


def uuid(number):
    return f"00000000-0000-4000-8000-{number:012}"


NODES = [
    {
        "uuid": uuid(1),
        "name": "Ada",
        "labels": ["Entity", "Person"],
        "summary": "A potter",
        "name_embedding": [0.5],
    },
    {"uuid": uuid(2), "name": "Mill", "labels": ["Entity"], "summary": ""},
]


def fact(number, verb, sentence, **fields):
    ends = {"source_node_uuid": uuid(1), "target_node_uuid": uuid(2)}
    return {
        "uuid": uuid(number),
        "name": verb,
        "fact": sentence,
        "created_at": "2025-07-01",
        "episodes": ["e"],
        **ends,
        **fields,
    }


FACTS = [
    fact(3, "WORKS_AT", "Ada swept the mill", valid_at="2020-01-01", invalid_at="2021-01-01"),
    fact(4, "WORKS_AT", "Ada runs the mill", valid_at="2021-01-01", invalid_at=None),
    fact(5, "RENTS", "Ada rents the mill", expired_at="2025-08-01"),
]


def read(tmp_path, *values, **options):
    (found,) = read_graphs([put(tmp_path / "export.json", *values, **options)])
    return found.graph


def camel(value):
    spelled = json.dumps(value)
    for key in ("user_id", "agent_id", "created_at", "source_node_uuid", "target_node_uuid", "valid_at"):
        first, *rest = key.split("_")
        spelled = spelled.replace(key, first + "".join(map(str.title, rest)))
    return json.loads(spelled)


@pytest.mark.parametrize(
    "values",
    [
        [MEMORIES],
        MEMORIES,
        [{"results": MEMORIES}],
        [{"count": 2, "ada": {"results": MEMORIES}}],
        [camel(MEMORIES)],
        [[MEMORIES[0], MEMORIES[1] | {"metadata": {"type": "entity", "a": {"observations": ["}"]}}}]],
    ],
)
def test_mem0_memories_belong_to_their_owners(tmp_path, values):
    graph = read(tmp_path, *values)
    assert words(graph) == (
        {("ada", "User"), ("cook", "Agent")},
        [("ada", "Likes plums"), ("cook", "Cooks on gas")],
        [],
    )
    plums, gas = graph.observations
    assert (format_time(plums.created), format_time(gas.expires)) == (
        "2025-03-01T16:00:00Z",
        "2099-01-01T00:00:00Z",
    )
    assert sorted(plums.body["extra"].values()) == ["cook", "m1"]
    assert (graph.format, graph.problems) == ("mem0", [])


@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize("wrap", [lambda users: users, lambda users: [users], lambda users: [{"all": users}]])
def test_mem0_memories_belong_to_the_user_beside_their_list(tmp_path, wrap, sort_keys):
    users = [{"user_id": name, "memories": [{"id": name, "memory": f"Is {name}"}]} for name in ("ada", "bo")]
    users[1]["memories"].append({"memory": "Is cy", "user_id": "cy"})
    graph = read(tmp_path, *wrap(json.loads(json.dumps(users, sort_keys=sort_keys))))
    assert words(graph)[1] == [(name, f"Is {name}") for name in ("ada", "bo", "cy")]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("text", "event"), [("new_memory", "event"), ("new_value", "action")])
def test_a_listed_mem0_history_may_begin_with_the_newest(tmp_path, order, text, event):
    changes = [
        ("a", "Likes pears", "ADD"),
        ("b", "Rows", "ADD"),
        ("a", "Likes plums", "UPDATE"),
        ("b", None, "DELETE"),
    ]
    rows = [dict(zip(("memory_id", text, event), change, strict=True)) for change in changes]
    assert words(read(tmp_path, rows[::order]))[1] == [("mem0 memories", "Likes plums")]


def test_mem0_relations_stand_beside_or_inside_memories(tmp_path):
    inside = {
        "entities": [{"id": "e1", "name": "ada"}, {"id": "e2", "name": "Leeds", "type": "city"}],
        "relations": [{"source": "e1", "target": "e2", "relationship": "visits"}],
    }
    beside = [
        {"source": "ada", "relationship": "likes", "destination": "plums"},
        {"source": "ada", "relationship": "x"},
    ]
    graph = read(
        tmp_path, {"results": [MEMORIES[0] | inside, {"id": "m3", "memory": None}], "relations": beside}
    )
    assert words(graph)[2] == [("ada", "likes", "plums"), ("ada", "visits", "Leeds")]
    assert ("Leeds", "city") in words(graph)[0]
    assert [problem.severity for problem in graph.problems] == ["error", "error"]


@pytest.mark.parametrize(
    "table",
    [
        "history (memory_id, new_memory, event, created_at)",
        "memory_history (memory_id, new_value, action, created_at)",
    ],
)
def test_mem0_history_gives_what_stands(tmp_path, workspace, table):
    rows = [
        ("a", "Likes pears", "ADD", "2025-03-01"),
        ("b", "Owns a goat", "ADD", "2025-03-02"),
        ("a", "Likes plums", "UPDATE", None),
        ("b", None, "DELETE", None),
    ]
    with closing(sqlite3.connect(path := tmp_path / "history #1.db")) as database, database:
        database.execute(f"CREATE TABLE {table}")
        database.executemany(f"INSERT INTO {table.split()[0]} VALUES (?, ?, ?, ?)", rows)
    before = path.read_bytes()
    report = workspace.import_files(path)
    assert "earlier wordings (1), deleted memories (1)" in said(report)
    (note,) = workspace.entities.observations(["mem0 memories"])
    assert (note.note, str(note.provenance.created_utc.date())) == ("Likes plums", "2025-03-01")
    assert (workspace.import_files(path).added, path.read_bytes()) == (0, before)
    path.write_bytes(before[:200])
    with pytest.raises(InputError, match="SQLite database cannot be read"):
        workspace.import_files(path)


@pytest.mark.parametrize(
    "files",
    [
        [{"nodes": NODES, "edges": FACTS}],
        [
            {
                "entities": NODES,
                "facts": FACTS,
                "episodes": [{"uuid": "e", "name": "chat", "content": "Hello"}],
            }
        ],
        [{"success": True, "data": camel({"nodes": NODES, "edges": FACTS})}],
        [json.loads(json.dumps(FACTS, sort_keys=True)), NODES],
        [
            {
                "nodes": NODES,
                "edges": [each | {"attributes": {"target": "Q3", "entityType": "x"}} for each in FACTS],
            }
        ],
        [[{"sourceNode": NODES[0], "edge": each, "targetNode": NODES[1]} for each in FACTS * 2]],
    ],
)
def test_zep_facts_keep_their_sentence_and_validity(tmp_path, workspace, files):
    paths = [put(tmp_path / f"{number}.json", each, indent=1) for number, each in enumerate(files)]
    assert "no longer hold: 2" in said(workspace.import_files(paths, approve=True))
    assert sorted((e.name, e.type, e.summary) for e in workspace.entities.list()) == [
        ("Ada", "Person", "A potter"),
        ("Mill", "Entity", ""),
    ]
    works, rents = workspace.relations.list(from_="Ada", to="Mill")
    assert (works.rel, works.notes, works.temporal.since, works.temporal.until) == (
        "WORKS_AT",
        "Ada runs the mill",
        "2021-01-01T00:00:00Z",
        None,
    )
    assert (works.extra["facts"][0]["fact"], works.extra["facts"][0]["until"]) == (
        "Ada swept the mill",
        "2021-01-01T00:00:00Z",
    )
    assert len(works.extra["facts"]) == 2
    assert (rents.notes, rents.temporal.until) == ("Ada rents the mill", "2025-08-01T00:00:00Z")
    assert workspace.import_files(paths).added == 0
    for name in ("mcp", "graphml", "kglite"):
        workspace.export.write(out := tmp_path / name, format=name)
        (back,) = read_graphs([out])
        body = next(each.body for each in back.graph.relations if each.type == "RENTS")
        assert (body["notes"], body["temporal"]["until"]) == ("Ada rents the mill", "2025-08-01T00:00:00Z")


def as_apoc(nodes, facts):
    ends = {"start": {"id": "0"}, "end": {"id": "1"}}
    return [
        *(
            {"type": "node", "id": str(n), "labels": ["Entity"], "properties": each}
            for n, each in enumerate(nodes)
        ),
        *(
            {"type": "relationship", "id": each["uuid"], "label": "RELATES_TO", "properties": each} | ends
            for each in facts
        ),
    ]


def as_node_link(nodes, facts):
    return {"nodes": nodes, "links": [each | {"source": uuid(1), "target": uuid(2)} for each in facts]}


@pytest.mark.parametrize("export", [as_apoc, as_node_link])
def test_facts_in_an_export_of_graphitis_database_are_facts(tmp_path, export):
    graph = read(tmp_path, export(NODES, [each | {"fact_embedding": [0.5]} for each in FACTS]))
    assert words(graph)[2] == [("Ada", "RENTS", "Mill"), ("Ada", "WORKS_AT", "Mill")]
    assert [(each.body["notes"], each.body["temporal"]) for each in graph.relations] == [
        ("Ada runs the mill", {"since": "2021-01-01T00:00:00Z"}),
        ("Ada rents the mill", {"until": "2025-08-01T00:00:00Z"}),
    ]
    assert "no longer hold: 2" in said(graph) and "embedding" not in str(graph)


def test_facts_whose_ends_have_no_names_say_so(tmp_path):
    assert "import the nodes with this file" in said(read(tmp_path, {"results": FACTS}))


def test_a_large_node_link_file_with_such_nodes_keeps_its_links(tmp_path):
    nodes = [node | {"summary": "x" * 600_000} for node in NODES]
    graph = read(
        tmp_path, {"nodes": nodes, "links": [{"source": uuid(1), "target": uuid(2), "type": "owns"}]}
    )
    assert words(graph)[2] == [("Ada", "owns", "Mill")]


def test_zep_facts_need_no_nodes(tmp_path):
    named = FACTS[1] | {
        "source_node_name": "Ada",
        "target_node_name": "Mill",
        "source_node_labels": ["Person"],
    }
    assert words(read(tmp_path, [named])) == (
        {("Ada", "Person"), ("Mill", "Entity")},
        [],
        [("Ada", "WORKS_AT", "Mill")],
    )
    graph = read(tmp_path, {"facts": [{"uuid": uuid(3), "fact": "Ada left", "invalid_at": "2021-01-01"}]})
    assert words(graph)[1] == [("Zep facts", "Ada left")]
    assert graph.observations[0].body["extra"]["until"] == "2021-01-01T00:00:00Z"


BLOCK = {
    "id": "block-0",
    "label": "human",
    "description": "The user",
    "value": "Is Ada\n# Work\n- Fires pots\n```\na\nb\n```\n## None yet",
}
AGENT = {
    "name": "Sam",
    "messages": [{"text": "Hello"}],
    "tool_exec_environment_variables": {"KEY": "hunter2"},
}
AGENT_FILE = {
    "agents": [AGENT | {"block_ids": ["block-0"]}],
    "blocks": [BLOCK],
    "tools": [{"name": "run", "source_code": "raise SystemExit"}],
    "created_at": "2025-03-01",
}


@pytest.mark.parametrize(
    "value",
    [
        AGENT_FILE,
        json.dumps(AGENT_FILE),
        AGENT | {"core_memory": [BLOCK], "created_at": "2025-03-01", "tools": [{}]},
    ],
)
def test_letta_blocks_are_read_and_nothing_else_is_kept(tmp_path, value):
    graph = read(tmp_path, value)
    assert words(graph)[::2] == (
        {("Sam", "Agent"), ("Sam: human", "Memory block")},
        [("Sam", "has_memory", "Sam: human")],
    )
    work = {"extra": {"section": ["Work"]}}
    assert [(note.text, note.body) for note in graph.observations] == [
        ("Is Ada", None),
        ("Fires pots", work),
        ("```\na\nb\n```", work),
        ("None yet", work),
    ]
    assert format_time(graph.observations[0].created) == "2025-03-01T00:00:00Z"
    assert "tools (1)" in said(graph) and "messages (1)" in said(graph)
    assert "hunter2" not in str(graph) and "SystemExit" not in str(graph)


def test_an_ambiguous_date_of_an_agent_file_is_reported(tmp_path):
    assert "“01/03/2025” is ambiguous" in said(read(tmp_path, AGENT_FILE | {"created_at": "01/03/2025"}))


def test_a_shared_letta_block_is_one_entity_and_a_missing_one_is_reported(tmp_path):
    agents = [{"name": name, "block_ids": ["block-0", "block-9"]} for name in ("Sam", "Sleeper")]
    graph = read(tmp_path, AGENT_FILE | {"agents": agents})
    assert words(graph)[2] == [(name, "has_memory", "Sam: human") for name in ("Sam", "Sleeper")]
    assert "This block is not in the file" in said(graph)


def test_letta_agents_of_one_name_stay_apart_and_blocks_of_one_id_are_refused(tmp_path):
    blocks = [BLOCK | {"id": name, "value": f"Is {name}"} for name in ("Ada", "Bo")]
    agents = [{"name": "Sam", "block_ids": [block["id"]]} for block in blocks]
    graph = read(tmp_path, {"agents": agents, "blocks": blocks})
    assert set(words(graph)[1]) == {("Sam: human", "Is Ada"), ("Sam (2): human", "Is Bo")}
    with pytest.raises(InputError, match="two blocks have the id “block-0”"):
        read(tmp_path, AGENT_FILE, AGENT_FILE | {"blocks": [BLOCK | {"value": "Is Bo"}]})


@pytest.mark.skipif(not LETTA.exists(), reason="the published agent files are not here")
def test_published_agent_files():
    found = [each.graph for each in read_graphs(sorted(LETTA.glob("*.af")))]
    assert [(len(graph.entities), len(graph.relations)) for graph in found] == [(3, 2), (5, 4)]


def test_a_memory_file_with_such_fields_is_still_one(tmp_path):
    record = {"type": "entity", "name": "Pi", "entityType": "Board", "memory": "4 GB", "user_id": "ada"}
    assert read(tmp_path, record).format == "mcp"
    assert (
        read(
            tmp_path,
            {
                "entities": [
                    {"name": "Pi", "type": "Board", "observations": [], "memory": "4 GB", "createdAt": 1}
                ]
            },
        ).format
        == "mcp"
    )
    assert (
        read(tmp_path, {"@context": "x", "nodes": [{"id": "Pi", "memory": "4 GB", "hash": "0f"}]}).format
        == "node-link"
    )


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        ("# Pots\n@prefix ex: <http://example.org/> .\nex:a ex:b ex:c, ex:d .", "RDF Turtle"),
        ("@prefix : <http://example.org/> .".encode("utf-16"), "RDF Turtle"),
        ('<http://example.org/a> <http://example.org/b> "c" .', "RDF N-Triples"),
        ('<?xml version="1.0"?>\n<!DOCTYPE r [<!ENTITY a "b">]>\n<rdf:RDF/>', "RDF/XML"),
        ('{\n "@context": {}, "@graph": []}', "JSON-LD"),
        ('/* pots */\ndigraph "G" {\n a -> b }', "Graphviz DOT"),
        ("flowchart LR\n a --> b", "a Mermaid"),
        ('*Vertices 2\n1 "a"', "a Pajek"),
        (":begin\nCREATE (a:Pot {name: 'a'});", "a Cypher"),
        ("-- pots\nCREATE TABLE pots (id, name, type);", "an SQL"),
        ("<!doctype html>\n<html lang=en>", "a web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "a Git LFS"),
        ("entities:\n  - name: Kiln\n", "YAML"),
        (gzip.compress(b"{}"), "a compressed"),
        (pickle.dumps({"a": 1}), "a Python pickle"),
        (b"%PDF-1.7\n", "a PDF"),
    ],
)
def test_another_kind_of_file_is_refused_by_what_it_is(tmp_path, data, kind):
    (path := tmp_path / "graph.dat").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(InputError, match=f"This looks like {kind}"):
        read_graphs([path])
    assert f"This looks like {kind}" in said(
        read_graphs([put(tmp_path / "m.json", MEMORIES).parent])[0].graph
    )


def test_an_archive_and_another_database_are_named(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "a.zip", "w") as file:
        file.writestr("memory.jsonl", "{}")
    with closing(sqlite3.connect(other := tmp_path / "history.db")) as database:
        database.execute("CREATE TABLE history (url)")
    for path, cause in ((archive, "a ZIP archive"), (other, "not mem0's history")):
        with pytest.raises(InputError, match=cause):
            read_graphs([path])
