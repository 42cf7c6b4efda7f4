"""The manual and the help stay true: every command is documented, and its example runs."""

import re
import shutil
import subprocess
from pathlib import Path

import click
import pytest

import memstudio
from memstudio.cli import root
from memstudio.core.model.settings import SETTINGS

DOCS = Path(__file__).parents[2] / "docs"


def leaves(group, words=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from leaves(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


COMMANDS = dict(leaves(root))
NEED_A_SERVER = ("serve", "join", "team init", "team reindex")  # tests/cli/test_team.py runs these
COPIES = [
    "entities update --name Dredger --obs 'Needs a new pump' --obs 'Requires a new pump'",
    "review reopen --all --state approved",
]
# What an example takes for granted, beyond an imported memory file.
PREPARATIONS = {
    "validate": ["export kglite dataset"],
    "compartments bridges": ["compartments create Fleet Dredger"],
    "redo": ["undo"],
    **dict.fromkeys(("team change", "team remove"), ("team add ada --role reviewer",)),
    "service run": ["service start"],  # or it would not return
    **dict.fromkeys(("unlink", "review search-code"), ("link memory.jsonl",)),
    "restore-backup": ["backup friday.memdb"],
    "queries delete": ["""queries save best '{"op": "topk"}'"""],
    **dict.fromkeys(("duplicates keep", "duplicates approve", "duplicates quarantine"), COPIES),
    "filters delete": ["filters save risky"],
    "envelopes inspect": ["export kglite dataset"],
    "envelopes reseal": ["export kglite dataset"],
    "profiles show": ["profiles save release"],
    "profiles run": ["profiles save release"],
    "profiles delete": ["profiles save release"],
    "snapshot restore": ["snapshot create"],
    **dict.fromkeys(
        ("flow dismiss", "flow move-inside"),
        (
            "compartments create Vault 'Tide Gauge' --permeability closed",
            "entities update --name Dredger --obs 'Hit the Tide Gauge'",
        ),
    ),
    "review fail-gate": ["entities add --name Calibration --type Gate"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_in_the_manual_with_its_options(name):
    manual = (DOCS / "cli.md").read_text("utf-8")
    options = {
        option for parameter in COMMANDS[name].params for option in parameter.opts if option[:2] == "--"
    }
    assert f"`{name}" in manual
    assert {option for option in options if not re.search(rf"{option}\b", manual)} == set()


@pytest.mark.parametrize("name", [name for name in COMMANDS if name not in NEED_A_SERVER])
@pytest.mark.slow
def test_the_example_in_a_commands_help_runs(shell, request, name):
    if name == "demo":
        request.getfixturevalue("no_rebuild")
    if name == "review search-code":
        subprocess.run(
            [shutil.which("git") or pytest.skip("git is not installed"), "init", "--quiet"], check=True
        )
    if name.startswith("service"):
        request.addfinalizer(lambda: shell.run("service stop --not-at-login"))
    examples = re.findall(r"^\s+memstudio (.+)$", COMMANDS[name].help, re.MULTILINE)
    assert examples and all(example.startswith(name) for example in examples)
    walls = ["compartments create Sensors 'Tide Gauge'"] if "Sensors" in examples[0] else []
    for line in ["import memory.jsonl", *walls, *PREPARATIONS.get(name, []), *examples]:
        if " ID" in line:
            line = line.replace(" ID", f" {shell.json('review list --kind observation')['items'][0]['id']}")
        if " LEAK" in line:
            line = line.replace("LEAK", shell.json("flow leaks", status=1)["leaks"][0]["id"])
        shell.run(line)


def test_every_setting_is_in_the_manual():
    manual = (DOCS / "cli.md").read_text("utf-8")
    assert [key for key in SETTINGS if f"`{key}`" not in manual] == []


def test_every_public_name_loads_and_is_in_the_manual():
    manual = (DOCS / "python.md").read_text("utf-8")
    assert [
        name for name in memstudio.__all__ if not getattr(memstudio, name) or f"`{name}" not in manual
    ] == []


def test_the_python_example_runs(shell, capsys):
    exec(re.search(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.DOTALL)[1])
    assert capsys.readouterr().out == "3 entities exported; valid: True\n"
