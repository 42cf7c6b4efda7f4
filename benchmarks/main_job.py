"""Import, approve, export and validate, through the public API."""

import hashlib
import json
import random
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.comparison import Comparison, medians
from memstudio import ClaimFilter, Workspace
from memstudio.core.lookups import Lookups

_DECISIONS = 200
_BARE_COMMIT = "a bare DuckDB commit of three inserts"
_HASHING = "load, canonicalise and hash each file"


def measure_import(memory_file: Path, folder: Path, rounds: int) -> Iterator[Comparison]:
    def load(_: int) -> None:
        with memory_file.open(encoding="utf-8") as lines:
            for line in lines:
                json.loads(line)

    def import_anew(n: int) -> None:
        with Workspace(folder / f"imported-{n}.memdb") as workspace:
            workspace.import_files(memory_file)

    ours, baseline = medians(rounds, import_anew, load)
    yield Comparison("Import a memory file", ours, "json.loads of every line", baseline, 6)


def measure_approve(workspace: Workspace, folder: Path) -> Iterator[Comparison]:
    """Claims of every kind, one at a time, most of them taking an unreviewed entity along."""
    chance, lookups = random.Random(1), Lookups(workspace)
    keys = chance.sample(lookups.queue.card_keys(ClaimFilter(), "oldest").tolist(), 2 * _DECISIONS)
    cards = [workspace.entities.get(each, limit=1) for each in sorted(lookups.table.ids_of(keys))]
    ids = [chance.choice([card.entity, *card.observations, *card.relations]).id for card in cards]
    workspace.close()
    with duckdb.connect(folder / "bare.duckdb") as bare:
        bare.execute("CREATE TABLE rows (number BIGINT, text VARCHAR)")

        def commit(n: int) -> None:
            bare.begin()
            for _ in range(3):
                bare.execute("INSERT INTO rows VALUES (?, ?)", [n, "approved"])
            bare.commit()

        unread, baseline = medians(_DECISIONS, lambda n: workspace.review.approve(ids[-n - 1]), commit)
        yield Comparison("Approve one claim unread, by id", unread, _BARE_COMMIT, baseline, 4)
        shown = [workspace.claims.get(claim_id) for claim_id in ids[:_DECISIONS]]
        ours, baseline = medians(_DECISIONS, lambda n: workspace.review.approve(shown[n]), commit)
        yield Comparison("Approve one claim that was shown", ours, _BARE_COMMIT, baseline, 4)


def measure_datasets(workspace: Workspace, folder: Path, rounds: int) -> Iterator[Comparison]:
    def hash_files(n: int) -> None:
        _hash_files(folder / f"set-{n}")

    def validate(n: int) -> None:
        if not workspace.validate(folder / f"set-{n}", strict=True).ok:
            raise AssertionError("the exported dataset is not valid")

    def export(n: int) -> None:
        workspace.export.kglite(folder / f"set-{n}")

    first, again, checking, baseline = medians(rounds, export, export, validate, hash_files)
    yield Comparison("Export a dataset", first, _HASHING, baseline, 2)
    yield Comparison("Export over an earlier one", again, _HASHING, baseline, 2)
    yield Comparison("Validate a dataset", checking, _HASHING, baseline, 1.5)


def measure_tree(workspace: Workspace, folder: Path, rounds: int) -> Iterator[Comparison]:
    """A tree holds the graph four times, and the baseline reads only its dataset."""
    ours, baseline = medians(
        rounds,
        lambda n: workspace.export.write(folder / f"tree-{n}", format="memory-bank"),
        lambda n: _hash_files(folder / f"tree-{n}" / "MEMORY_GRAPH_CONTEXT" / "memory"),
    )
    yield Comparison("Export a memory-bank tree", ours, f"{_HASHING} of its dataset", baseline, 8)


def measure_redacted(workspace: Workspace, folder: Path, rounds: int) -> Iterator[Comparison]:
    ours, baseline = medians(
        rounds,
        lambda n: workspace.export.kglite(folder / f"set-{n}", redact=True),
        lambda n: _hash_files(folder / f"set-{n}"),
    )
    yield Comparison("Export a redacted dataset", ours, _HASHING, baseline, 4)


def _hash_files(dataset: Path) -> None:
    for path in dataset.rglob("*.json"):
        payload = json.loads(path.read_bytes())["payload"]
        canonical = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        hashlib.sha256(canonical.encode()).hexdigest()
