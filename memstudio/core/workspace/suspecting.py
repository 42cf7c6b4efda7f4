"""Suspicion for claims by key. It reads in short holds of the lease, and computes between them.

The model follows from the workspace's state alone, so every process gives the same scores.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from memstudio.core.analysis.suspicion.aspects import MEASURES
from memstudio.core.analysis.suspicion.cues import Flagged, is_kind
from memstudio.core.analysis.suspicion.graph import ApprovedGraph
from memstudio.core.analysis.suspicion.judging import MOST_REASONS, Judgement
from memstudio.core.analysis.suspicion.learning import learn, needs_graph
from memstudio.core.analysis.suspicion.links import links_of
from memstudio.core.analysis.suspicion.model import Model
from memstudio.core.analysis.suspicion.ranking import Ranking
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.screens import Keys
from memstudio.core.model.version import VERSION
from memstudio.core.store import precedents
from memstudio.core.store.flagging import flags_of
from memstudio.core.store.saved_arrays import load_arrays, save_arrays
from memstudio.core.store.store import Store

_SLICE = 10_000
_SAVED_AS = "suspicion"
_WORTH_SAVING = 200
"""Fewer precedents are fitted about as quickly as a file is written."""


@dataclass
class _Learned:
    state: tuple[object, ...]
    seq: int
    model: Model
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
    for cases, flagged in _slices(store, learned.seq, np.unique(np.asarray(keys, np.int64)), progress):
        if learned.model.uses_graph and not learned.graph and is_kind(cases, "relation").any():
            learned.graph = _read_graph(store, learned.seq)
        judgement = Judgement(learned.model, cases, flagged, learned.graph)
        ranked.append(np.asarray(cases["key"], np.int64))
        scores.append(judgement.chances())
        chosen, said = judgement.reasons() if explain else (np.full((len(cases), MOST_REASONS), -1), [])
        numbers.append(np.where(chosen < 0, -1, chosen + len(sentences)))
        sentences += said
    return Ranking(learned.seq, np.concatenate(ranked), np.concatenate(scores), np.vstack(numbers), sentences)


def _slices(store: Store, seq: int, keys: Keys, progress: Progress) -> Iterator[tuple[pa.Table, Flagged]]:
    for start in range(0, len(keys), _SLICE):
        progress("Scoring claims", start, len(keys))
        with store.read(as_of=seq) as view:
            cases = precedents.read_cases(view, keys[start : start + _SLICE])
        if len(cases):
            yield cases, _read_flags(store, seq, cases)


def _learned(store: Store) -> _Learned:
    global _latest
    with store.read() as view:
        # The newest hash counts for a view of the past too, because an erasure changes that.
        seq, newest, is_whole = view.seq, view.session.tip.hash, view.is_whole
        state = (store.path, newest, seq, store.past, view.audience)
        if (latest := _latest) and latest.state == state:
            return latest
        has_decisions = precedents.has_decisions(view)
    stamp = f"{VERSION} {Model._fields} {MEASURES} {newest}"
    if not has_decisions:
        learned = _Learned(state, seq, Model())
    elif is_whole and (saved := load_arrays(store.path, _SAVED_AS, stamp)):
        learned = _Learned(state, seq, Model(**saved))
    else:
        with store.read(as_of=seq) as view:
            decided = precedents.read_precedents(view)
        graph = _read_graph(store, seq) if needs_graph(decided) else None
        model = learn(decided, _read_flags(store, seq, decided), graph)
        learned = _Learned(state, seq, model, graph if model.uses_graph else None)
        if is_whole and len(decided) >= _WORTH_SAVING:
            with store.read() as view:
                if view.session.tip.hash == newest:
                    save_arrays(store.path, _SAVED_AS, stamp, model._asdict())
    _latest = learned
    return learned


def _read_flags(store: Store, seq: int, cases: pa.Table) -> Flagged:
    keys, flagged = np.asarray(cases["key"], np.int64), {}
    for start in range(0, len(keys), _SLICE):
        with store.read(as_of=seq) as view:
            flagged.update(flags_of(view, keys[start : start + _SLICE]))
    return flagged


def _read_graph(store: Store, seq: int) -> ApprovedGraph:
    with store.read(as_of=seq) as view:
        relations = precedents.read_approved_relations(view)
    return ApprovedGraph(links_of(relations))
