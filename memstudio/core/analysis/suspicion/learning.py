"""From precedents to a model."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from memstudio.core.analysis.suspicion.aspects import MEASURES
from memstudio.core.analysis.suspicion.cues import Flagged, Sort, cues_of, is_kind
from memstudio.core.analysis.suspicion.graph import ApprovedGraph
from memstudio.core.analysis.suspicion.links import links_of, places_in
from memstudio.core.analysis.suspicion.model import Model
from memstudio.core.analysis.suspicion.regression import Entries, Floats, Numbers, fit_weights, joined

_READ_IN_FULL = 10
"""So many claims of one decision count as one each. Beyond that it gains only by the logarithm."""
_LARGEST_CARD = 50
_FEWEST_OF_EACH = 4
"""Approved and quarantined relations, before the graph is looked at."""
_HALF_TRUST = 30
"""With so many of the rarer verdict, the graph's measures get half their variance."""
_FEWEST_OF_A_VERB = 10
_SHARED_VARIANCE = 0.1
_OWN_VARIANCE = 0.05


def needs_graph(precedents: pa.Table) -> bool:
    quarantined = np.asarray(precedents["quarantined"], np.bool_)[is_kind(precedents, "relation")]
    return _rarer(quarantined) >= _FEWEST_OF_EACH


def learn(precedents: pa.Table, flagged: Flagged, graph: ApprovedGraph | None) -> Model:
    if not len(precedents):
        return Model()
    outcomes, say = np.asarray(precedents["quarantined"], np.float64), _say(precedents)
    cues = cues_of(precedents, flagged)
    relations = np.flatnonzero(is_kind(precedents, "relation"))
    latitude = _latitude(outcomes[relations], say[relations])
    model, entries = Model(), Entries(cues.rows, cues.columns, cues.values)
    variances = cues.variances * np.where(np.isin(cues.sorts, (Sort.VERB, Sort.TARGET)), latitude, 1)
    if graph:
        model, measured, leeway = _graph_terms(precedents.take(relations), graph)
        placed = Entries(relations[measured.rows], measured.columns + len(cues.codes), measured.values)
        entries = joined(entries, placed)
        variances = np.concatenate([variances, leeway * latitude])
    means = np.pad(cues.means, (0, len(variances) - len(cues.codes)))
    shifts, slopes = np.split(
        fit_weights(entries, outcomes, say, means, variances) - means, [len(cues.codes)]
    )
    if graph:
        own, shared = np.split(slopes.reshape(-1, len(MEASURES)), [-1])
        model = model._replace(slopes=np.vstack([own + shared, shared]))
    order = np.argsort(cues.codes)
    return model._replace(codes=cues.codes[order], shifts=shifts[order])


def _say(precedents: pa.Table) -> Floats:
    """Nobody reads each of ten thousand claims that they approve with one key: those count as eighty."""
    sizes = np.asarray(precedents["decided_together"], np.float64)
    worth = np.minimum(sizes, _READ_IN_FULL) * (1 + np.log(np.maximum(sizes / _READ_IN_FULL, 1)))
    return np.asarray(worth / sizes * np.asarray(precedents["stands"], np.float64))


def _latitude(outcomes: Floats, say: Floats) -> float:
    """How much to widen the priors about relations.

    Bulk decisions have little say against single ones. But if both verdicts came in bulk, their many examples
    still show in detail what sets the two apart. This is the effective sample size over the total say.
    """
    verdicts = [say[outcomes == outcome] for outcome in (0, 1)]
    return min(float(each.sum() / (each @ each)) if len(each) else 1.0 for each in verdicts)


def _graph_terms(relations: pa.Table, graph: ApprovedGraph) -> tuple[Model, Entries, Floats]:
    """How measures are standardised; their columns, each verb's and then the shared; and the variances."""
    links, width = links_of(relations), len(MEASURES)
    # Relations are reviewed card by card, so a waiting one lacks its siblings, and a precedent must too.
    on_a_card = np.asarray(relations["decided_together"]) <= _LARGEST_CARD
    measures = graph.measure_precedents(links, np.where(on_a_card, links.sources, links.keys))
    rows = np.flatnonzero(~np.isnan(measures[:, 0]))
    rarer = _rarer(np.asarray(relations["quarantined"], np.bool_)[rows])
    if rarer < _FEWEST_OF_EACH:
        return Model(), _cells(rows[:0], rows[:0], measures[:0]), np.zeros(width)
    measures, deviations = measures[rows], measures[rows].std(axis=0)
    verbs, counts = np.unique(links.verbs[rows], return_counts=True)
    model = Model(
        centres=measures.mean(axis=0),
        scales=np.divide(1, deviations, out=np.zeros(width), where=deviations > 1e-6),
        verbs=verbs[counts >= _FEWEST_OF_A_VERB],
    )
    values, shared = model.standardise(measures), len(model.verbs)
    blocks = places_in(model.verbs, links.verbs[rows])
    own = blocks < shared
    entries = _cells(
        np.concatenate([rows[own], rows]),
        np.concatenate([blocks[own], np.full(len(rows), shared)]),
        np.vstack([values[own], values]),
    )
    variances = np.repeat([_OWN_VARIANCE, _SHARED_VARIANCE], [shared * width, width])
    return model, entries, variances * rarer / (rarer + _HALF_TRUST)


def _cells(rows: Numbers, blocks: Numbers, values: Floats) -> Entries:
    width = values.shape[1]
    columns = blocks[:, None] * width + np.arange(width)
    return Entries(np.repeat(rows, width), columns.ravel(), values.ravel())


def _rarer(verdicts: NDArray[np.bool_]) -> int:
    return int(min(verdicts.sum(), (~verdicts).sum()))
