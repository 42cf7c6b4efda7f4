"""Runs the benchmarks on a generated graph: `python -m benchmarks [GROUP]... [--entities N] [--tenfold]`."""

import argparse
import math
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import codex, locomo, retrieval
from benchmarks.comparison import Comparison
from benchmarks.groups import TIMED, Bench

_ROUNDS = 3
_OF_ONE_SIZE = ("status", "layout", "consolidation", "sync")
_DATA = Path(__file__).parents[2] / "shared" / "data"
_MODEL = Path(__file__).parents[1] / ".model_cache" / "models" / "all-MiniLM-L6-v2"


GROUPS = [*TIMED, "codex", "retrieval", "locomo"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)"
    )
    parser.add_argument("--entities", type=int, default=100_000)
    parser.add_argument("--tenfold", action="store_true", help="then once more, at ten times the size")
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
    parser.add_argument("--database", metavar="URL", help="a scratch PostgreSQL, to time a team there too")
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="LoCoMo's locomo10.json")
    parser.add_argument(
        "--conversations",
        nargs="+",
        default=locomo.DEVELOPED_ON,
        metavar="ID",
        help="which of LoCoMo's to score",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    groups = arguments.groups or GROUPS
    print(f"Python {platform.python_version()}; {os.cpu_count()} cores")
    failed: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MEMSTUDIO_HOME"] = folder
        if timed_groups := [group for group in groups if group in TIMED]:
            usual, failed = _report_speed(timed_groups, arguments.entities, _ROUNDS, {}, arguments.database)
            if arguments.tenfold:
                growing = [group for group in timed_groups if group not in _OF_ONE_SIZE]
                failed += _report_speed(growing, 10 * arguments.entities, 1, usual, arguments.database)[1]
        if "codex" in groups:
            _report_accuracy(arguments.codex, Path(folder))
        if "retrieval" in groups:
            _report_recall(arguments.real, arguments.model, Path(folder))
        if "locomo" in groups:
            _report_evidence(arguments.locomo, arguments.conversations, arguments.model, Path(folder))
    if failed:
        raise SystemExit(f"These groups failed: {', '.join(dict.fromkeys(failed))}.")


def _report_speed(
    groups: list[str], entities: int, rounds: int, usual: dict[str, float], database: str | None
) -> tuple[dict[str, float], list[str]]:
    """Gives each work's seconds, and the groups that failed. `usual` has the seconds at a tenth the size."""
    growth = ["Growth"] * bool(usual)
    columns = ["Work", "Time", *growth, "Peak memory", "Baseline", "Its time", "Ratio", "Target", "Met"]
    print(f"\n{entities:,} entities\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), entities, rounds, database)
        for row, peak in (each for group in groups for each in bench.run(group)):
            seconds[row.work] = row.seconds
            grown = [f"{row.seconds / usual[row.work]:.1f}×" if row.work in usual else ""] * bool(usual)
            show = _megabytes if row.is_memory else _time
            ours = (row.work, show(row.seconds), *grown, f"{peak / 1024**3:.1f} GB")
            if math.isnan(row.baseline_seconds):
                print(f"| {' | '.join(ours)} | {row.baseline} | fails | | | |", flush=True)
            else:
                _print_row(*ours, row.baseline, show(row.baseline_seconds), *_ratios(row), met=row.met)
    return seconds, bench.failed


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


def _report_evidence(file: Path | None, conversations: list[str], model: Path, folder: Path) -> None:
    if file is None:
        print("\nLoCoMo is skipped. Name its locomo10.json with --locomo.")
        return
    print("\n| LoCoMo's | Found | Measure | Mean | Target | Met |\n|---|---|---|---|---|---|")
    for row in locomo.measure_locomo(file, conversations, model, folder):
        met = ("yes" if row.met else "no") if row.target else ""
        print(f"| {' | '.join(row[:3])} | {row.value:.3f} | {row.target} | {met} |", flush=True)


def _print_row(*cells: str, met: bool) -> None:
    print(f"| {' | '.join(cells)} | {'yes' if met else 'no'} |", flush=True)


def _time(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def _megabytes(size: float) -> str:
    return f"{size / 1024**2:.0f} MB"


def _ratios(row: Comparison) -> tuple[str, str]:
    if row.at_most < 1:
        return f"{1 / row.ratio:.{int(row.ratio > 0.1)}f}× faster", f"{1 / row.at_most:.0f}× faster"
    return f"{row.ratio:.1f}×", f"at most {row.at_most:g}×"


if __name__ == "__main__":
    main()
