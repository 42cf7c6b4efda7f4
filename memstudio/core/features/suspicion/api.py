"""Suspicion for claims by key. It reads in short holds of the lease, and computes between them.

The model follows from the workspace's state alone, so every process gives the same scores. If a decision
lands between two holds, the later ones see it: working out the past would keep the reviewer waiting.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from memstudio.core.features.suspicion import reads
from memstudio.core.features.suspicion.approved_graph import ApprovedGraph
from memstudio.core.features.suspicion.claim_signals import Flagged, is_kind
from memstudio.core.features.suspicion.graph_aspects import MEASURES
from memstudio.core.features.suspicion.model import Ranking, SuspicionModel
from memstudio.core.features.suspicion.relation_arrays import links_of
from memstudio.core.features.suspicion.scoring import MOST_REASONS, Scores
from memstudio.core.features.suspicion.training import learn, needs_graph
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.rows import Keys
from memstudio.core.model.version import VERSION
from memstudio.core.store import database
from memstudio.core.store.flags import flags_of
from memstudio.core.store.store import Store

_SLICE = 10_000
_SAVED_AS = "suspicion"
_WORTH_SAVING = 200
"""Fewer precedents are fitted about as quickly as a file is written."""


@dataclass
class _Learned:
    state: tuple[object, ...]
    seq: int
    model: SuspicionModel
    graph: ApprovedGraph | None = None


_latest: _Learned | None = None


def suspicions(store: Store, keys: Sequence[int] | Keys, progress: Progress = silent) -> NDArray[np.float64]:
    """In the order of the keys, to four places. A key that the reader cannot see gets 0."""
    if not len(keys):
        return np.zeros(0)
    return _rank(store, _learned(store), keys, explain=False, progress=progress).scores_of(keys)


def reasons(store: Store, keys: Sequence[int] | Keys) -> dict[int, list[str]]:
    """For each key up to three sentences, the weightiest first."""
    ranking = rank(store, keys)
    return {int(key): ranking.reasons_of(key) for key in keys}


def rank(store: Store, keys: Sequence[int] | Keys) -> Ranking:
    """Both scores and reasons, for the price of one."""
    return _rank(store, _learned(store), keys)


def is_proven(store: Store) -> bool:
    """Whether the scores beat the base rate on decisions that they were not fitted to."""
    return bool(_learned(store).model.is_proven)


def _rank(
    store: Store,
    learned: _Learned,
    keys: Sequence[int] | Keys,
    *,
    explain: bool = True,
    progress: Progress = silent,
) -> Ranking:
    ranked, scores, numbers = [np.zeros(0, np.int64)], [np.zeros(0)], [np.zeros((0, MOST_REASONS), np.int64)]
    sentences: list[str] = []
    for cases, flagged in _slices(store, np.unique(np.asarray(keys, np.int64)), progress):
        if learned.model.uses_graph and not learned.graph and is_kind(cases, "relation").any():
            learned.graph = _read_graph(store)
        scored = Scores(learned.model, cases, flagged, learned.graph)
        ranked.append(np.asarray(cases["key"], np.int64))
        scores.append(scored.chances())
        chosen, said = scored.reasons() if explain else (np.full((len(cases), MOST_REASONS), -1), [])
        numbers.append(np.where(chosen < 0, -1, chosen + len(sentences)))
        sentences += said
    return Ranking(
        learned.seq,
        np.concatenate(ranked),
        np.concatenate(scores),
        np.vstack(numbers),
        sentences,
        bool(learned.model.is_proven),
    )


def _slices(store: Store, keys: Keys, progress: Progress) -> Iterator[tuple[pa.Table, Flagged]]:
    for start in range(0, len(keys), _SLICE):
        progress("Scoring claims", start, len(keys))
        with store.read() as view:
            cases = reads.read_claims_to_score(view, keys[start : start + _SLICE])
        if len(cases):
            yield cases, _read_flags(store, cases)


def _learned(store: Store) -> _Learned:
    global _latest
    with store.read() as view:
        # The newest hash counts for a view of the past too, because an erasure changes that.
        seq, newest, is_whole = view.seq, view.session.tip.hash, view.is_whole
        state = (store.path, newest, seq, store.past, view.audience)
        if (latest := _latest) and latest.state == state:
            return latest
        has_decisions = reads.has_decisions(view)
    stamp = f"{VERSION} {SuspicionModel._fields} {MEASURES} {newest}"
    if not has_decisions:
        learned = _Learned(state, seq, SuspicionModel())
    elif is_whole and (saved := load_arrays(store.path, _SAVED_AS, stamp)):
        learned = _Learned(state, seq, SuspicionModel(**saved))
    else:
        with store.read() as view:
            decided = reads.read_training_data(view)
        graph = _read_graph(store) if needs_graph(decided) else None
        model = learn(decided, _read_flags(store, decided), graph)
        learned = _Learned(state, seq, model, graph if model.uses_graph else None)
        if is_whole and len(decided) >= _WORTH_SAVING:
            with store.read() as view:
                if view.session.tip.hash == newest:
                    save_arrays(store.path, _SAVED_AS, stamp, model._asdict())
    _latest = learned
    return learned


def _read_flags(store: Store, cases: pa.Table) -> Flagged:
    keys, flagged = np.asarray(cases["key"], np.int64), {}
    for start in range(0, len(keys), _SLICE):
        with store.read() as view:
            flagged.update(flags_of(view, keys[start : start + _SLICE]))
    return flagged


def _read_graph(store: Store) -> ApprovedGraph:
    with store.read() as view:
        relations = reads.read_approved_relations(view)
    return ApprovedGraph(links_of(relations))


def load_arrays(workspace: Path, name: str, stamp: str) -> dict[str, Any] | None:
    """None if they are missing, damaged, or were saved under another stamp."""
    failures = (OSError, ValueError, KeyError, EOFError, TypeError, RuntimeError, BadZipFile)
    with suppress(*failures), _file(workspace, name).open("rb") as file, np.load(file) as saved:
        if str(saved["stamp"]) == stamp:
            return {part: saved[part] for part in saved.files if part != "stamp"}
    return None


def save_arrays(workspace: Path, name: str, stamp: str, arrays: Mapping[str, Any]) -> None:
    """Call it under the lease, so that no erasure passes meanwhile. A failure only costs time later."""
    path = _file(workspace, name)
    draft = path.with_suffix(".draft")
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            np.savez(file, stamp=stamp, **arrays)
        draft.replace(path)


def _file(workspace: Path, name: str) -> Path:
    return database.index_folder_of(workspace) / f"{name}.npz"
