"""The map's layout beside networkx's ForceAtlas2, on the links of the usual graph."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import networkx
import numpy as np
import orjson
from numpy.typing import NDArray
from scipy.spatial import KDTree

from benchmarks.comparison import Comparison, timed
from benchmarks.usual_graph import CLUSTER_SIZE, write_memory_file
from memstudio.core.analysis.layout import lay_out

_DEFAULT_ITERATIONS = 100
_LEAST_SEPARATION = 0.9


def measure_layout(nodes: int = 10_000) -> Iterator[Comparison]:
    source, target = usual_links(nodes)
    pictures = []
    seconds = timed(lambda: pictures.append(lay_out(nodes, source, target)))
    if (found := separation(pictures[0], np.arange(nodes) // CLUSTER_SIZE)) < _LEAST_SEPARATION:
        raise RuntimeError(f"The layout mixed the clusters: only {found:.0%} of nodes lie among their own.")
    graph = networkx.Graph(zip(source.tolist(), target.tolist(), strict=True))
    # The first run warms up. The difference between the others keeps set-up from being multiplied.
    _, one, six = (
        timed(lambda n=n: networkx.forceatlas2_layout(graph, max_iter=n, seed=0)) for n in (1, 1, 6)
    )
    yield Comparison(
        f"Layout, {nodes:,} nodes, clusters kept apart",
        seconds,
        f"networkx `forceatlas2_layout`, 6 iterations scaled to its default {_DEFAULT_ITERATIONS}",
        one + (six - one) / 5 * (_DEFAULT_ITERATIONS - 1),
        1 / 20,
    )


def usual_links(nodes: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.jsonl"
        write_memory_file(path, nodes)
        records = [orjson.loads(line) for line in path.read_bytes().splitlines()]
    numbers = {entity["name"]: number for number, entity in enumerate(records[:nodes])}
    source, target = np.array([(numbers[link["from"]], numbers[link["to"]]) for link in records[nodes:]]).T
    return source, target


def separation(positions: NDArray[np.float32], clusters: NDArray[np.intp]) -> float:
    """The share of nodes with at least 18 of their 20 nearest neighbours in their own cluster."""
    nearest = KDTree(positions).query(positions, k=21)[1][:, 1:]
    return float(((clusters[nearest] == clusters[:, None]).sum(axis=1) >= 18).mean())
