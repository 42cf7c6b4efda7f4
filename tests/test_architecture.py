"""What the import contracts in pyproject.toml cannot see."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from memstudio import Workspace
from memstudio.cli.commands import MODULES

SOURCE = Path(__file__).parents[1] / "memstudio"
SQL = re.compile(
    r"\b(SELECT|FROM|WHERE|INSERT INTO) (?!or )[\w({*]|session\.(execute|rows|table|keys|value)\("
)


def test_sql_is_written_only_in_the_store_and_in_reads():
    with_sql = [
        path.relative_to(SOURCE).with_suffix("")
        for path in SOURCE.rglob("*.py")
        if SQL.search(path.read_text("utf-8"))
    ]
    assert Path("core/store/view") in with_sql
    elsewhere = [path for path in with_sql if not {"store", "reads"}.intersection(path.parts)]
    assert elsewhere == [Path("core/formats/services/mem0")]  # it reads another tool's SQLite file


def modules_loaded_by(code):
    program = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_commands_are_listed_without_loading_the_database():
    listing = "from memstudio.cli.root import root; list(root.commands.values())"
    assert not {"duckdb", "numpy", "pydantic", "PySide6"} & modules_loaded_by(listing)


def test_every_command_is_listed_under_its_module():
    modules = [import_module(f"memstudio.cli.{path.stem}") for path in (SOURCE / "cli").glob("[a-z]*.py")]
    found = {
        module.__name__.rpartition(".")[2]: {command.name for command in module.COMMANDS}
        for module in modules
        if hasattr(module, "COMMANDS")
    }
    assert found == {module: set(names.split()) for module, names in MODULES.items()}


def test_a_group_has_all_its_commands_without_the_other_groups_modules():
    program = """
import sys
from memstudio.cli.commands import MODULES, Commands

def parts(name):
    return sorted(getattr(Commands()[name], "commands", ()))

alone = {}
for name in Commands():
    for module in MODULES:
        sys.modules.pop(f"memstudio.cli.{module}", None)
        vars(sys.modules["memstudio.cli"]).pop(module, None)
    alone[name] = parts(name)
for name in Commands():
    parts(name)
assert alone == {name: parts(name) for name in Commands()}
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_status_loads_neither_other_commands_nor_what_writes(tmp_path):
    with Workspace(tmp_path / "small.memdb", user="ada") as workspace:
        workspace.entities.add("Pier", "Place")
        workspace.settings.set("memory.consolidate_above", 5)
    arguments = ["status", "-w", str(workspace.path)]
    loaded = modules_loaded_by(
        f"from memstudio.cli.root import root; root({arguments}, standalone_mode=False)"
    )
    assert {"duckdb", "memstudio.core.store.acknowledged"} <= loaded
    assert (
        not {"numpy", "pyarrow", "pydantic", "memstudio.cli.review", "memstudio.core.store.commit"} & loaded
    )


@pytest.mark.slow
def test_a_feature_is_loaded_when_it_is_first_used():
    opening = "import memstudio; workspace = memstudio.Workspace('never-opened.memdb', user='ada')"
    merging = "memstudio.core.features.merging.api"
    assert not {merging, "scipy", "tantivy"} & modules_loaded_by(opening)
    assert merging in modules_loaded_by(f"{opening}; workspace.merges")


@pytest.mark.slow
def test_the_review_page_opens_without_the_readers_of_files(tmp_path):
    with Workspace(tmp_path / "small.memdb", user="ada") as workspace:
        workspace.entities.add("Pier", "Place")
    loaded = modules_loaded_by(
        "import pathlib, memstudio.ui.shell.workspace_view, memstudio.ui.pages.review; "
        "from memstudio.ui.jobs import open_workspace; "
        f"open_workspace(pathlib.Path({str(workspace.path)!r}), 'ada', True)"
    )
    later = {
        "formats.reading",
        "features.links.api",
        "features.compartments.map",
        "features.exporting.preview",
        *(f"features.{name}.api" for name in ("claims", "review", "snapshots", "suspicion")),
        *(f"features.{name}.model" for name in ("audit", "checks", "consolidation", "search", "similar")),
    }
    assert not {"markdown_it", "scipy", *(f"memstudio.core.{name}" for name in later)} & loaded
