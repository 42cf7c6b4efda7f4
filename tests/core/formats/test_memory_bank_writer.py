import hashlib
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings

from memstudio.core.model.errors import InputError, RefusedError, StorageError
from memstudio.core.model.graph import Graph
from tests.core.formats import test_kglite_round_trip as kglite
from tests.core.formats.memory_bank_samples import (
    AUDIT,
    ENTITIES,
    LOG,
    Exporter,
    claim,
    claims,
    files_of,
    orchard,
    read,
    said,
    ulid,
    words,
    write_tree,
)


@pytest.fixture
def export():
    return Exporter()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "memory-bank"


def lessened():
    graph = orchard()
    del graph.entities[2], graph.observations[1], graph.relations[1]
    return graph


@pytest.mark.slow
@settings(max_examples=20)
@given(kglite.graphs())
def test_a_graph_returns_whole(tmp_path_factory, graph):
    out = tmp_path_factory.mktemp("bank")
    Exporter()(out, graph)
    for part in (".", "graph", "graph/snapshots", "MEMORY_GRAPH_CONTEXT"):
        back = read(out / part)
        # Read by itself, a snapshot keeps a huge integer as text, and says so.
        assert claims(back) == claims(graph) or (part == "graph/snapshots" and "as text" in said(back))
        assert "error" not in {problem.severity for problem in back.problems}


def test_the_flat_store_alone_keeps_words_namesakes_and_restrictions(export, out):
    graph = orchard()
    graph.entities[1] = claim(2, "Plum", "Observation", visibility="restricted")
    graph.observations[0] = graph.observations[0]._replace(visibility="restricted")
    graph.relations.append(claim(7, "", "grafted on", 0, 1, visibility="restricted"))
    export(out, graph)
    back = read(*out.glob("*/*/kg-*.v1.json"))
    assert words(back) == words(graph)
    assert sum(entry.visibility == "restricted" for entries in claims(back) for entry in entries) == 3
    assert claims(whole := read(out)) == claims(graph)
    assert whole.problems == []


def test_the_same_graph_gives_the_same_bytes_and_a_repeat_changes_nothing(export, out, tmp_path):
    export(out, orchard())
    Exporter()(tmp_path / "other", orchard())
    assert files_of(out) == files_of(tmp_path / "other")
    stamps = {path: path.stat().st_mtime_ns for path in out.rglob("*.json*")}
    export(tmp_path, graph := orchard())
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("m*/**/*.json*")} == stamps
    assert graph.problems == []
    audit = json.loads((out / AUDIT).read_bytes())
    assert audit["counts"] == {"entities": 3, "observations": 2, "relations": 2, "withdrawals": 0}
    assert audit["sha256"] == hashlib.sha256((out / LOG).read_bytes()).hexdigest()
    index = json.loads((out / "MEMORY_GRAPH_CONTEXT/indexes/kg-pathrag-index.v1.json").read_bytes())
    assert index == {
        "set_id": "orchard",
        "set_version": "2",
        "updated_utc": "2001-09-09T01:46:49Z",
        "entries": [{"path": "docs/plum.md", "segments": ["docs", "plum.md"], "entities": ["Plum"]}],
    }


def test_a_withdrawn_claim_stays_out_until_it_is_exported_again(export, out):
    export(out, orchard(), set_id="earlier")
    before = (out / LOG).read_bytes()
    export(out, graph := lessened())
    added = (out / LOG).read_bytes().removeprefix(before)
    assert (added.count(b"\n"), b"Secret" in added) == (3, False)
    assert "Records now withheld: 3" in said(graph)
    for part in (".", LOG, "graph/snapshots"):
        assert claims(read(out / part)) == claims(graph)
    files = files_of(out)
    export(out, graph)
    assert files_of(out) == files
    export(out, orchard())
    assert claims(read(out)) == claims(orchard())


def test_a_reworded_claim_has_one_wording_and_the_old_line_is_mentioned(export, out):
    export(out, orchard(), set_id="earlier")
    graph = orchard()
    graph.entities[0] = graph.entities[0]._replace(text="Damson")
    graph.observations[1] = graph.observations[1]._replace(text="[redacted]")
    export(out, graph)
    assert "still holds the old version: 2" in said(graph)
    assert claims(read(out)) == claims(graph)


def test_a_foreign_tree_needs_force_and_keeps_all_else(export, out):
    write_tree(out)
    (out / "progress.md").write_text("# Done")
    (out / LOG).write_bytes((out / LOG).read_bytes().rstrip())
    before = files_of(out)
    with pytest.raises(RefusedError, match="kg-entities"):
        export(out, orchard())
    assert files_of(out) == before
    backup = export(out, graph := Graph(entities=[claim(40, "Plum", "Tree")]), force=True)
    replaced, after = files_of(backup), files_of(out)
    assert len(replaced) == 2
    for name, data in before.items():
        assert replaced.get(name) == data or after[name].startswith(data)
    assert all(json.loads(line) for line in after[LOG].splitlines())
    assert "Records that others wrote: 4" in said(graph)
    assert ("Graft", "Task") in words(read(out))[0]


def test_withdrawing_an_imported_note_covers_its_first_line(export, out):
    write_tree(out)
    graph = Graph(entities=[claim(1, "Prune", "Task")])
    graph.observations = [claim(30, "Before the frost, côté nord", "", 0)]
    export(out, graph, force=True)
    export(out, Graph(entities=graph.entities))
    assert read(out).observations == []
    export(out, Graph())
    assert [entry.id for entry in claims(read(out))[0]] == [ulid(2)]


@pytest.mark.parametrize("failing", range(1, 7))
def test_a_failure_midway_leaves_the_tree_as_it_was(export, out, monkeypatch, failing):
    export(out, orchard())
    before, calls = files_of(out.parent), []

    def fail_once(move):
        def moved(source, target):
            calls.append(source)
            if len(calls) == failing + 1:  # the first only places the stage
                raise OSError(28, "No space left on device")
            return move(source, target)

        return moved

    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, fail_once(getattr(Path, name)))
    with pytest.raises(StorageError, match="No space"):
        export(out, lessened())
    assert files_of(out.parent) == before


@pytest.mark.parametrize("name", ["graph", LOG, "graph/snapshots", "logs", "MEMORY_GRAPH_CONTEXT/orchard"])
@pytest.mark.posix("symbolic links")
def test_nothing_is_written_through_a_link(export, out, tmp_path, name):
    export(out, orchard())
    (out / name).symlink_to(shutil.move(out / name, tmp_path / "outside"))
    before = files_of(tmp_path)
    with pytest.raises(RefusedError, match="is a link"):
        export(out, lessened(), force=True)
    assert files_of(tmp_path) == before


@pytest.mark.posix("symbolic links")
def test_a_linked_file_is_set_aside_and_its_target_left_alone(export, out, tmp_path):
    export(out, orchard())
    (out / ENTITIES).symlink_to(outside := (out / ENTITIES).rename(tmp_path / "outside"))
    before = outside.read_bytes()
    assert (export(out, lessened(), force=True) / ENTITIES).is_symlink()
    assert outside.read_bytes() == before != (out / ENTITIES).read_bytes()


def test_a_set_id_that_leads_out_or_a_log_in_utf16_is_refused(export, out, tmp_path):
    with pytest.raises(InputError, match="cannot be used"):
        export(out, orchard(), set_id="../x")
    assert list(tmp_path.iterdir()) == []
    (write_tree(out) / LOG).write_text("{}", "utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        export(out, orchard(), force=True)
