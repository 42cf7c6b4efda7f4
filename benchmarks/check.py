"""`memstudio check` on published memories: `python -m benchmarks.check FOLDER [--list]`.

FOLDER holds a full clone of each repository in check.toml, as OWNER/NAME and at its commit.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import memstudio
from benchmarks.comparison import medians

_PLAN = Path(__file__).with_name("check.toml")
_BETWEEN_WORDS = re.compile(r"[\s`'\"()\[\],;:#|=<>!?\u2010-\U0010ffff]+|\*\*")
_ROUNDS = 3


def git(checkout: Path, *arguments: str) -> str:
    run = subprocess.run(["git", "-C", checkout, *arguments], capture_output=True, check=False)
    return run.stdout.decode(errors="replace")


@cache
def _tree(checkout: Path, commit: str) -> tuple[set[str], set[str]]:
    """Its files and folders, and every ending of them."""
    paths = set(git(checkout, "ls-tree", "-r", "-t", "-z", "--name-only", commit).split("\0")) - {""}
    return paths, {path.split("/", n)[-1] for path in paths for n in range(path.count("/") + 1)}


def went_stale(checkout: Path, file: Path) -> Iterator[tuple[Path, str, int]]:
    """The words that named a path in the commit that wrote their line, and name none now.

    It shares no code with the product, though that too uses blame, to rule out some vague names.
    """
    blame = git(checkout, "blame", "--line-porcelain", "HEAD", "--", str(file))
    paths, endings = _tree(checkout, "HEAD")
    around = file.relative_to(checkout).parents
    for commit, line, text in re.findall(r"^([0-9a-f]{40}) \d+ (\d+).*?^\t([^\n]*)", blame, re.M | re.S):
        old_paths, old_endings = _tree(checkout, commit)
        for word in _BETWEEN_WORDS.split(text):
            name = _plain(word)
            if ("/" in word or "." in name) and name in old_endings:
                is_whole = name in old_paths and "/" in name
                is_near = any((folder / name).as_posix() in paths for folder in around)
                if name not in (paths if is_whole else endings) and not is_near:
                    yield file, name, int(line)


def _plain(word: str) -> str:
    return re.sub(r"^(?:@|\.*/)+", "", word).rstrip("./")


def label_of(checkout: Path, file: Path, subject: str) -> str:
    """A digest, so that the labels hold no text of others."""
    return hashlib.sha256(f"{file.relative_to(checkout.parent).as_posix()} {subject}".encode()).hexdigest()[
        :8
    ]


class _Result(NamedTuple):
    """Of one repository. A path counts once for each file that names it."""

    found: list[str]
    missed: list[str]
    """Of the stale paths. All four hold labels."""
    paths: list[str]
    others: list[str]


def _result_of(checkout: Path, *, records: bool, lists: bool) -> _Result:
    report = memstudio.check(repo=checkout, records=records)
    stale = {(file, path): line for each in report.files for file, path, line in went_stale(checkout, each)}
    found, kinds = {}, {"paths": {}, "others": {}}
    for each in report.findings:
        if each.code in ("moved", "deleted", "broken_link"):
            label = label_of(checkout, each.file, each.subject)
            found |= {(each.file, _plain(word)): label for word in _BETWEEN_WORDS.split(each.subject)}
        if each.commit:
            kind = kinds["paths" if each.code in ("moved", "deleted") else "others"]
            kind.setdefault(label_of(checkout, each.file, each.subject), each)
    missed = {each: label_of(checkout, *each) for each in sorted(stale.keys() - found.keys())}
    if lists:
        for (file, path), label in missed.items():
            print(f"missed {file}:{stale[file, path]} {label} {path}")
        for kind, findings in kinds.items():
            for label, each in findings.items():
                print(f"{kind} {each.file}:{each.line} {label} {each.message}")
    hits = [found[each] for each in stale.keys() & found.keys()]
    return _Result(hits, list(missed.values()), list(kinds["paths"]), list(kinds["others"]))


def _report_accuracy(name: str, results: list[_Result], labels: dict[str, str]) -> None:
    found = [labels.get(label) for each in results for label in each.found]
    stale = found + [labels.get(label) for each in results for label in each.missed]
    cells = [name, str(len(results)), _share(len(found), len(stale))]
    cells.append(_share(len(found) - found.count("false"), len(stale) - stale.count("false")))
    for kind in ("paths", "others"):
        findings = [label for each in results for label in getattr(each, kind)]
        verdicts = [labels[label] for label in findings if label in labels]
        true, gone = verdicts.count("true"), len(verdicts) - verdicts.count("false")
        cells += [str(len(findings)), _share(true, len(verdicts)), _share(gone, len(verdicts))]
    print(f"| {' | '.join(cells)} |", flush=True)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}, {part / whole:.0%}" if whole else "none"


def _report_speed(checkout: Path) -> None:
    def run(*command: str | Path) -> None:
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode > 1:
            raise SystemExit(f"{command} failed.")

    ours, theirs = medians(
        _ROUNDS,
        lambda _: run(sys.executable, "-m", "memstudio", "check", "--repo", checkout),
        lambda _: run("git", "-C", checkout, "log", "-p"),
    )
    commits = int(git(checkout, "rev-list", "--count", "HEAD"))
    print(f"| {checkout.name} | {commits:,} | {ours:.1f} s | {theirs:.1f} s | {ours / theirs:.1f}× | 2× |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.check", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("development", "aside", "timed"))
    parser.add_argument("--records", action="store_true", help="as `check --records` does")
    parser.add_argument("--list", action="store_true", help="also print each miss and each finding")
    arguments, plan = parser.parse_args(), tomllib.loads(_PLAN.read_text("utf-8"))
    folder, commits = arguments.folder.resolve(), plan["development"] | plan["aside"]
    clones = {name: (folder / name).resolve() for name in commits}
    for name, commit in commits.items():
        if not git(clones[name], "rev-parse", "HEAD").startswith(commit):
            raise SystemExit(f"Clone {name} from GitHub to {clones[name]}, and check out {commit}.")
    labels = {label: verdict for verdict, text in plan["labels"].items() for label in text.split()}
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, MEMSTUDIO_HOME=home)
        kinds = (f"{kind} reported | True | True or harmless" for kind in ("Paths", "Others"))
        columns = ["Set", "Repositories", "Stale paths found", "Without those labelled false", *kinds]
        print(f"| {' | '.join(columns)} |\n{'|---' * 10}|")
        for group in ("development", "aside"):
            if arguments.only in (None, group):
                results = [
                    _result_of(clones[name], records=arguments.records, lists=arguments.list)
                    for name in plan[group]
                ]
                results.sort(key=lambda each: len(each.paths))
                _report_accuracy(group, results, labels)
                _report_accuracy("without the one that gives most", results[:-1], labels)
        if arguments.only in (None, "timed"):
            print("\n| Repository | Commits | `check` | `git log -p` | Ratio | Target |\n" + "|---" * 6 + "|")
            for name in plan["timed"]:
                _report_speed(clones[name])


if __name__ == "__main__":
    main()
