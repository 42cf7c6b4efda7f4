import json
import random
from contextlib import suppress

import pytest

from memstudio.core.formats.kglite import read_datasets
from memstudio.core.formats.memory_bank import is_memory_bank
from memstudio.core.model.errors import InputError, MemstudioError, RefusedError
from memstudio.core.model.graph import Limits
from tests.core.formats.kglite_samples import canonical, digest, edit, write_dataset
from tests.core.formats.memory_bank_samples import (
    AUDIT,
    ENTITIES,
    LOG,
    RELATIONS,
    Exporter,
    entity,
    orchard,
    put,
    read,
    said,
    ulid,
    words,
    write_tree,
)

WHOLE = (
    {("Prune the plums", "Task"), ("Graft", "Task"), ("Knife", "Node")},
    [
        ("Knife", "See [care](Docs\\Knife.md:4)"),
        ("Prune the plums", "Before the frost, côté nord"),
        ("Prune the plums", "Clean cuts"),
    ],
    [("Graft", "depends_on", "Prune the plums"), ("Graft", "needs", "Knife")],
)
ODD_VALUES = [
    None,
    True,
    -1,
    1e308,
    2**70,
    "",
    " ",
    "../x",
    ulid(1),
    [],
    [[]],
    [None],
    {},
    {"note": 1},
    "\ud800",
]


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "project/memory-bank")


def test_a_record_in_several_stores_is_one_and_the_rest_is_reported(tree):
    (tree / "progress.txt").write_text("# Done")
    graph = read(tree)
    assert words(graph) == WHOLE
    assert graph.relations[0].body == {"weight": 0.5}
    assert graph.header["audit"][AUDIT]["entries"] == [{"op": "add", "count": 2}]
    for reported in ("supersedes: 1", "20250101_000000.json", "progress.txt"):
        assert reported in said(graph)
    assert words(read(tree.parent)) == words(read(tree / RELATIONS, tree / LOG, tree / ENTITIES)) == WHOLE


def test_what_counts_as_a_memory_bank(tree, tmp_path):
    parts = ["..", ".", "graph", "graph/snapshots", "MEMORY_GRAPH_CONTEXT", LOG, ENTITIES, RELATIONS, AUDIT]
    assert all(is_memory_bank(tree / part) for part in parts)
    assert is_memory_bank((tree / ENTITIES).rename(tmp_path / "saved.txt"))
    record = {"type": "entity", "name": "A", "entityType": "B", "observations": [], "id": ulid(1)}
    others = [
        put(tmp_path / "a/memory_graph.jsonl", record),
        put(tmp_path / "b/memory.json", {"entities": [record], "relations": []}, indent=2),
        put(tmp_path / "c/graph.json", {"nodes": [entity(1, "A")], "links": []}),
        write_dataset(tmp_path / "set"),
        tmp_path / "set/orchard.index.json",
        tmp_path / "missing",
    ]
    assert not any(map(is_memory_bank, others))


def test_the_newest_snapshot_is_read_only_when_nothing_else_speaks(tree):
    notes = [{"entity": ulid(1), "note": "Done"}]
    put(
        tree / "graph/snapshots/20260101_000000.json", {"entities": [entity(1, "New")], "observations": notes}
    )
    graph = read(tree / "graph/snapshots")
    assert words(graph) == ({("New", "Task")}, [("New", "Done")], [])
    assert "20250101_000000.json" in said(graph)
    assert words(read(tree)) == WHOLE


def test_later_lines_supersede_and_a_few_fields_amend(tmp_path):
    link = {"from": ulid(1), "to": ulid(7), "rel": "owns"}
    lines = [
        entity(1, "A", summary="Old"),
        entity(1, "B"),
        {"id": ulid(1).upper(), "visibility": "restricted"},
    ]
    graph = read(put(tmp_path / LOG, *lines, entity(2, "B"), link | {"weight": 0.1}, link | {"weight": 0.9}))
    first, namesake, missing = graph.entities
    assert (first.text, first.body, first.visibility, namesake.id) == ("B", None, "restricted", ulid(2))
    assert (missing.role, missing.id) == ("placeholder", ulid(7))
    assert [link.body for link in graph.relations] == [{"weight": 0.9}]


def test_an_edit_of_the_flat_store_stands_but_is_not_approved(tree):
    put(tree / ENTITIES, {"entities": [{"Name": "Graft", "Type": "Pattern", "Observations": "By hand"}]})
    graph = read(tree)
    assert (graph.entities[1].type, graph.entities[1].approval) == ("Pattern", None)
    assert "two versions" in said(graph)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_other_encodings_and_line_ends(tree, encoding):
    for path in tree.rglob("*.json*"):
        path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert all(is_memory_bank(tree / name) for name in (LOG, ENTITIES))
    assert words(read(tree)) == WHOLE


def test_damage_is_reported_with_its_place_while_the_rest_is_read(tree):
    (tree / LOG).write_bytes(b'{"id": "ulid:0", "name": "Cut\n{"what": 1}\n' + (tree / LOG).read_bytes())
    broken = write_dataset(tree / "MEMORY_GRAPH_CONTEXT/broken")
    edit(broken / "chunks/signals.json", lambda envelope: envelope["payload"]["signals"].pop())
    write_dataset(tree / "MEMORY_GRAPH_CONTEXT/sound")
    graph = read(tree)
    errors = [(problem.file, problem.line) for problem in graph.problems if problem.severity == "error"]
    assert errors == [("MEMORY_GRAPH_CONTEXT/broken", None), (LOG, 1), (LOG, 2)]
    assert words(graph)[0] > WHOLE[0]
    paths = {(entry.body or {}).get("source", {}).get("path") for entry in graph.entities}
    assert "memory-bank/MEMORY_GRAPH_CONTEXT/sound/orchard.index.json" in paths
    with pytest.raises(RefusedError, match="not a valid KG-Lite dataset"):
        read(tree, strict=True)


def test_an_empty_note_is_reported(tmp_path):
    graph = read(put(tmp_path / LOG, entity(1, "A"), {"entity": ulid(1), "note": None}))
    assert [(problem.line, problem.severity) for problem in graph.problems] == [(2, "error")]


def test_what_holds_no_graph_is_refused(tree):
    with pytest.raises(InputError, match="holds no graph"):
        read(tree / AUDIT)


@pytest.mark.parametrize("name", [LOG, ENTITIES, AUDIT])
@pytest.mark.parametrize("limit", [{"file_bytes": 2000}, {"record_bytes": 1000}, {"json_depth": 6}])
def test_each_limit_refuses_by_name(tree, name, limit):
    record = entity(5, "Big", deep=json.loads("[" * 7 + "]" * 7), wide="x" * 2000)
    put(tree / name, {"entities": [record]} if name == ENTITIES else record)
    with pytest.raises(InputError, match=f"limits.{next(iter(limit))}"):
        read(tree, limits=Limits(**limit))


@pytest.mark.posix("symbolic links")
def test_nothing_outside_the_folder_is_read(tree, tmp_path):
    outside = write_dataset(tmp_path / "outside", [{"id": "sig:x", "text": "Outsider"}], [])
    (tree / "graph/more.jsonl").symlink_to(put(tmp_path / "log.jsonl", entity(8, "Outsider")))
    (tree / "MEMORY_GRAPH_CONTEXT/linked").symlink_to(outside)
    edit(
        write_dataset(tree / "MEMORY_GRAPH_CONTEXT/set") / "orchard.index.json",
        lambda index: index["payload"]["chunks"][1].update(path="../../../../outside/chunks/signals.json"),
        reseal=True,
    )
    graph = read(tree)
    assert "Outsider" not in str(graph.entities)
    assert said(graph).count("leads out") == 3


def damage(data, chance):
    """Either bytes are spoiled, or one value is exchanged and an envelope sealed again."""
    if chance.random() < 0.4:
        at = chance.randrange(len(data))
        noise = chance.choice([b"", b"{", b"]", b'"', b"\n", b"\xff", b"\0", b"[" * 99, data[:at]])
        return data[:at] + noise + data[at + chance.choice([0, 1, 40, len(data)]) :]
    values = [json.loads(text) for text in ([data] if data.startswith(b"{\n") else data.splitlines())]
    holder = chance.choice(values)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        key = "payload" if "payload" in holder else key
        if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.85):
            break
        holder = holder[key]
    holder[key] = chance.choice(ODD_VALUES)
    if "payload" in values[0]:
        with suppress(UnicodeEncodeError):
            values[0]["content_sha256"] = digest(values[0]["payload"])
    return "\n".join(canonical(value, escaped=True) for value in values).encode()


def fuzz(tree, rounds, seed=0):
    chance, paths, whole = random.Random(seed), sorted(tree.rglob("*.json*")), 0
    for _ in range(rounds):
        path = chance.choice(paths)
        sound = path.read_bytes()
        path.write_bytes(damage(sound, chance))
        is_memory_bank(path)
        for reader in (read, read_datasets):
            with suppress(MemstudioError):
                reader(path)
        with suppress(MemstudioError):
            graph = read(tree)
            ends = {end for e in graph.observations + graph.relations for end in (e.subject, e.object)}
            assert ends - {None} <= set(range(len(graph.entities)))
            whole += 1
        path.write_bytes(sound)
    return whole


@pytest.mark.slow
def test_damaged_files_never_give_a_traceback(tree):
    Exporter()(tree, orchard(), force=True)
    assert fuzz(tree, 60) > 40
