"""The timed groups. Each runs in a process of its own, so that its peak memory is its own too."""

import multiprocessing
import resource
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import (
    agents,
    consolidation,
    flow,
    launch,
    layout,
    main_job,
    recall,
    search,
    status,
    sync,
    team,
)
from benchmarks.comparison import Comparison
from benchmarks.usual_graph import write_memory_file
from memstudio import ClaimFilter, Workspace

TIMED = [
    "status", "import", "approve", "datasets", "window", "launch", "flow", "canvas", "layout", "agents",
    "recall", "search", "consolidation", "sync", "team", "tree", "redacted",
]  # fmt: skip
_OF_APPROVED = ("datasets", "tree", "redacted")
_FRAME = 0.016
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Bench:
    """Each group gets its own folder, and its own copy of the imported graph."""

    def __init__(self, folder: Path, entities: int, rounds: int, database: str | None = None) -> None:
        """`rounds` is how often a long job is repeated."""
        self._folder, self._entities, self._rounds = folder, entities, rounds
        self._memory_file, self._database = folder / "memory.jsonl", database
        self.failed: list[str] = []
        _apart(self._prepare)

    def run(self, group: str) -> list[tuple[Comparison, int]]:
        """Each row with the most bytes that its process has held by then. A failure costs only its group."""
        try:
            if group in _OF_APPROVED and not self._graph_for(group).exists():
                _apart(self._approve_all, self._graph_for(group))
            return _apart(self._measure, group)
        except Exception as error:
            print(f"| The group {group} failed: {error!r} |", flush=True)
            traceback.print_exception(error)
            self.failed.append(group)
            return []

    def _prepare(self) -> None:
        write_memory_file(self._memory_file, self._entities)
        with Workspace(self._folder / "usual.memdb") as workspace:
            workspace.import_files(self._memory_file)

    def _approve_all(self, path: Path) -> None:
        with Workspace(shutil.copy(self._folder / "usual.memdb", path)) as workspace:
            workspace.review.approve(ClaimFilter())

    def _graph_for(self, group: str) -> Path:
        return self._folder / ("approved.memdb" if group in _OF_APPROVED else "usual.memdb")

    def _measure(self, group: str) -> list[tuple[Comparison, int]]:
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            folder = Path(scratch)
            with Workspace(shutil.copy(self._graph_for(group), folder)) as workspace:
                return [(row, _peak()) for row in getattr(self, f"_{group}")(workspace, folder)]

    def _status(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return status.measure_status(folder)

    def _import(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_import(self._memory_file, folder, self._rounds)

    def _approve(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_approve(workspace, folder)

    def _datasets(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_datasets(workspace, folder, self._rounds)

    def _tree(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_tree(workspace, folder, self._rounds)

    def _redacted(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_redacted(workspace, folder, self._rounds)

    def _window(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        from benchmarks import review_window

        for name, milliseconds in review_window.measure(workspace.path).items():
            frames = 6 if "stall" in name else 2
            yield Comparison(
                f"Review: {name.replace('_', ' ')}", milliseconds / 1000, "one frame", _FRAME, frames
            )

    def _flow(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return flow.measure_flow(workspace)

    def _canvas(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        from benchmarks import canvas

        return canvas.measure_canvas(workspace.status().entities)

    def _layout(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return layout.measure_layout()

    def _agents(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return agents.measure_agents(workspace.path, self._memory_file, folder)

    def _recall(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return recall.measure_recall(workspace, self._memory_file, folder)

    def _search(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return search.measure_search(workspace)

    def _launch(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return launch.measure_launch(workspace.path)

    def _consolidation(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return consolidation.measure_consolidation(self._memory_file)

    def _sync(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return sync.measure_sync(folder)

    def _team(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        # The server's memory counts only once it has ended.
        yield from list(team.measure_team(workspace, self._memory_file, folder, self._rounds, self._database))


def _apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _peak() -> int:
    """Of this process or a child that has ended, baselines included."""
    usages = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in usages) * _RSS_UNIT
