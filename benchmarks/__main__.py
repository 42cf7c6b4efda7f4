"""Runs the benchmarks on a generated graph: `python -m benchmarks [GROUP]... [--entities N]`."""

import argparse
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import agents, codex, flow, layout, main_job, retrieval, search
from benchmarks.comparison import Comparison
from benchmarks.usual_graph import write_memory_file
from memstudio import Workspace

_FRAME = 0.016
_DATA = Path(__file__).parents[2] / "shared" / "data"
_MODEL = Path(__file__).parents[1] / ".model_cache" / "models" / "all-MiniLM-L6-v2"


class Bench:
    """Each group gets its own folder, and its own copy of the imported graph."""

    def __init__(self, folder: Path, entities: int) -> None:
        self._folder = folder
        self._memory_file = folder / "memory.jsonl"
        write_memory_file(self._memory_file, entities)
        with Workspace(folder / "usual.memdb") as workspace:
            workspace.import_files(self._memory_file)

    def run(self, group: str) -> Iterator[Comparison]:
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            folder = Path(scratch)
            with Workspace(shutil.copy(self._folder / "usual.memdb", folder)) as workspace:
                yield from getattr(self, f"_{group}")(workspace, folder)

    def _import(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_import(self._memory_file, folder)

    def _approve(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_approve(workspace, folder)

    def _datasets(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return main_job.measure_datasets(workspace, folder)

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

    def _search(self, workspace: Workspace, folder: Path) -> Iterator[Comparison]:
        return search.measure_search(workspace)


_TIMED = ["import", "approve", "datasets", "window", "flow", "canvas", "layout", "agents", "search"]
GROUPS = [*_TIMED, "codex", "retrieval"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)"
    )
    parser.add_argument("--entities", type=int, default=100_000)
    parser.add_argument(
        "--codex", type=Path, default=_DATA / "codex", metavar="FOLDER", help="holds CoDEx's s/ and m/"
    )
    parser.add_argument(
        "--real",
        type=Path,
        default=_DATA / "real",
        metavar="FOLDER",
        help="holds the files that questions.toml names",
    )
    parser.add_argument(
        "--model",
        type=Path,
        default=_MODEL,
        metavar="FOLDER",
        help="the embedding model (default: the tests')",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    groups = arguments.groups or GROUPS
    print(f"Python {platform.python_version()}; {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MEMSTUDIO_HOME"] = folder
        if timed_groups := [group for group in groups if group in _TIMED]:
            _report_speed(timed_groups, arguments.entities, Path(folder))
        if "codex" in groups:
            _report_accuracy(arguments.codex, Path(folder))
        if "retrieval" in groups:
            _report_recall(arguments.real, arguments.model, Path(folder))


def _report_speed(groups: list[str], entities: int, folder: Path) -> None:
    print(f"\n{entities:,} entities\n")
    print("| Work | Time | Baseline | Its time | Ratio | Target | Met |\n|---|---|---|---|---|---|---|")
    bench = Bench(folder, entities)
    for group in groups:
        for row in bench.run(group):
            cells = (row.work, _time(row.seconds), row.baseline, _time(row.baseline_seconds), *_ratios(row))
            _print_row(*cells, met=row.met)


def _report_accuracy(data: Path, folder: Path) -> None:
    if not codex.sizes_in(data):
        print(f"\nCoDEx is skipped: {data} has no s/train.tsv or m/train.tsv. Name its folder with --codex.")
        return
    print("\n| Suspicion on | Scored | Accuracy | Goal | Fit and score | Met |\n|---|---|---|---|---|---|")
    for row in codex.measure_codex(data, folder):
        _print_row(
            row.name, row.method, f"{row.accuracy:.3f}", str(row.goal), _time(row.seconds), met=row.met
        )


def _report_recall(data: Path, model: Path, folder: Path) -> None:
    if not retrieval.has_files(data):
        print(f"\nRetrieval is skipped: {data} lacks its memory files. Name their folder with --real.")
        return
    rows = list(retrieval.measure_retrieval(data, model, folder))
    print("\n| Asked (model-labelled) | Search | Recall at 1 | at 5 | at 10 |\n|---|---|---|---|---|")
    for row in rows:
        print(f"| {row.asked} | {row.method} | {' | '.join(f'{share:.2f}' for share in row.shares)} |")
    if all(row.method != "fused" for row in rows):
        print(f"\nFused search is skipped: it needs the semantic extra, and a model in {model} or --model.")


def _print_row(*cells: str, met: bool) -> None:
    print(f"| {' | '.join(cells)} | {'yes' if met else 'no'} |", flush=True)


def _time(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def _ratios(row: Comparison) -> tuple[str, str]:
    if row.at_most < 1:
        return f"{1 / row.ratio:.0f}× faster", f"{1 / row.at_most:.0f}× faster"
    return f"{row.ratio:.1f}×", f"at most {row.at_most:g}×"


if __name__ == "__main__":
    main()
