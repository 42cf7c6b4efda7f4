"""How often each way of searching finds an answer in published memory files."""

import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from memstudio import EntityFilter, Workspace

DEPTHS = (1, 5, 10)
_QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))


class Recall(NamedTuple):
    asked: str
    method: str
    shares: list[float]
    """For each of `DEPTHS`, the share of questions with an answer among so many results."""


def has_files(data: Path) -> bool:
    return all((data / name).is_file() for name in _QUESTIONS["files"])


def measure_retrieval(data: Path, model: Path, folder: Path) -> Iterator[Recall]:
    """The files share one workspace, so each question has the others' entities to get past.

    Without the model or its extra, fused search is left out.
    """
    with Workspace(folder / "retrieval.memdb") as workspace:
        workspace.import_files([data / name for name in _QUESTIONS["files"]])
        workspace.settings.set("search.model_folder", str(model))
        semantic = workspace.search.semantic_status().is_usable
        workspace.search.build_index(semantic)
        sets = {kind: _QUESTIONS[kind] for kind in ("keywords", "questions")}
        sets["all"] = sets["keywords"] | sets["questions"]
        known = {entity.name for entity in workspace.entities.list()}
        if unknown := {name for answers in sets["all"].values() for name in answers} - known:
            raise AssertionError(f"the files have no entity {unknown.pop()}")
        methods: dict[str, Callable[[str], list]] = {
            "substring": lambda text: workspace.entities.list(EntityFilter(query=text), limit=DEPTHS[-1]),
            "ranked": lambda text: workspace.search.text(text, limit=DEPTHS[-1]).results,
        }
        if semantic:
            methods["fused"] = lambda text: workspace.search.text(text, True, limit=DEPTHS[-1]).results
        for kind, questions in sets.items():
            for method, find in methods.items():
                right = [[hit.name in answers for hit in find(text)] for text, answers in questions.items()]
                shares = [sum(any(row[:depth]) for row in right) / len(right) for depth in DEPTHS]
                yield Recall(f"{kind} ({len(questions)})", method, shares)
