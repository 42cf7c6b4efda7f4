"""Suspicion against people's labels, on CoDEx (Safavi and Koutra, 2020).

`train` is imported as approved, `valid` is approved and `valid_negatives` quarantined, and the test claims
are scored. Where there is no test split, the valid one is cross-validated.
"""

import csv
import json
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memstudio import ClaimFilter, Workspace

Triple = tuple[str, str, str]
Split = tuple[list[Triple], list[Triple]]
"""The true claims and the false."""

GOALS = {"s": 0.85, "m": 0.84}
MOST_SECONDS = 60
_FOLDS = 5


class Result(NamedTuple):
    name: str
    method: str
    accuracy: float
    goal: float
    seconds: float
    """To fit and to score; of several folds, the slowest."""

    @property
    def met(self) -> bool:
        return self.accuracy >= self.goal and self.seconds < MOST_SECONDS


def sizes_in(data: Path) -> list[str]:
    return [size for size in GOALS if (data / size / "train.tsv").is_file()]


def measure_codex(data: Path, scratch: Path) -> Iterator[Result]:
    for size in sizes_in(data):
        folder, goal = data / size, GOALS[size]
        train, valid = _read(folder / "train.tsv"), _read_split(folder, "valid")
        if (folder / "test.tsv").is_file():
            method, trials = "test split", [(valid, _read_split(folder, "test"))]
        else:
            method, trials = f"{_FOLDS} folds of the valid split", list(_folds(valid))
        outcomes = [_trial(scratch / f"{size}{n}", train, *trial) for n, trial in enumerate(trials)]
        right, scored, seconds = zip(*outcomes, strict=True)
        yield Result(f"CoDEx-{size.upper()}", method, sum(right) / sum(scored), goal, max(seconds))


def _folds(split: Split) -> Iterator[tuple[Split, Split]]:
    """By source. Many false claims were made from a true one of the split, which would give them away."""

    def part(fold: int, inside: bool) -> Split:
        true, false = (
            [triple for triple in triples if (zlib.crc32(triple[0].encode()) % _FOLDS == fold) == inside]
            for triples in split
        )
        return true, false

    return ((part(fold, False), part(fold, True)) for fold in range(_FOLDS))


def _trial(folder: Path, train: list[Triple], decided: Split, hidden: Split) -> tuple[int, int, float]:
    """How many hidden claims fall on the right side of 0.5, of how many, and the seconds that it took."""
    folder.mkdir()
    names = {name for triples in (train, *decided, *hidden) for s, _, t in triples for name in (s, t)}
    with Workspace(folder / "codex.memdb", user="reviewer") as workspace:
        workspace.import_files(_write(folder / "train.jsonl", train, names), approve=True)
        for triples, decide in zip(
            decided, (workspace.review.approve, workspace.review.quarantine), strict=True
        ):
            workspace.import_files(_write(folder / f"{decide.__name__}.jsonl", triples, set()))
            decide(ClaimFilter())
        workspace.import_files(_write(folder / "hidden.jsonl", sorted(hidden[0] + hidden[1]), set()))
        start = time.perf_counter()
        items = workspace.review.list(order="suspicion", limit=0).items
        seconds = time.perf_counter() - start
    suspected = {(i.claim.from_name, i.claim.rel, i.claim.to_name): i.suspicion > 0.5 for i in items}
    # A claim that never reached the queue counts as wrong.
    right = sum(suspected.get(triple) is bool(is_false) for is_false in (0, 1) for triple in hidden[is_false])
    return right, sum(map(len, hidden)), seconds


def _read(path: Path) -> list[Triple]:
    with path.open(newline="", encoding="utf-8") as file:
        return [
            (row["source"], row["relation"], row["target"]) for row in csv.DictReader(file, delimiter="\t")
        ]


def _read_split(folder: Path, name: str) -> Split:
    return _read(folder / f"{name}.tsv"), _read(folder / f"{name}_negatives.tsv")


def _write(path: Path, triples: list[Triple], names: set[str]) -> Path:
    entities = [
        {"type": "entity", "name": n, "entityType": "item", "observations": []} for n in sorted(names)
    ]
    relations = [{"type": "relation", "from": s, "relationType": verb, "to": t} for s, verb, t in triples]
    path.write_text("".join(json.dumps(line) + "\n" for line in entities + relations), encoding="utf-8")
    return path
