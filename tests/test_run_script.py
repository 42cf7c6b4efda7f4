"""./run against stand-ins for Python and the system's tools, so that nothing is really installed."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.posix("a shell for ./run")

STAND_INS = {
    "python3": """
        echo "python $*" >>"$LOG"
        case "$*" in
            "-m venv"*) mkdir -p "$5/bin" && cp "$0" "$5/bin/python" && : >"$5/pyvenv.cfg" ;;
            *--requirement*) echo "pip talks"; cat >/dev/null; [ -z "$BROKEN_PIP" ] ;;
            "-P -m memstudio"*) shift 3; printf '%s\\n' "$PWD" "$@"; cat; exit "${APP_STATUS:-0}" ;;
            "-m pytest"*) echo "$QT_QPA_PLATFORM" ;;
            "-m ruff check"*) exit 1 ;;
        esac""",
    "uname": "echo Linux",
    "fc-list": "echo Sans",
    "ldd": '[ -z "$BARE" ] || [ -e "$LOG.libraries" ] || echo "libEGL.so.1 => not found"',
    "apt-get": 'echo "apt talks"; : >"$LOG.libraries"',
    "id": 'echo "${USER_ID:-1000}"',
    "sudo": "exit 1",
}


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "my checkout"
        self.log = folder / "log"
        self.root.mkdir()
        (folder / "bin").mkdir()
        shutil.copy(ROOT / "run", self.root)
        (self.root / "requirements.txt").write_text("a==1\n")
        (folder / "link").symlink_to("my checkout/run")
        for name, script in STAND_INS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    def run(self, *arguments, stdin="", **variables):
        self.log.write_text("")
        path = f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        environment = {"PATH": path, "LOG": str(self.log), **variables}
        return subprocess.run(
            ["./link", *arguments],
            cwd=self.folder,
            env=environment,
            input=stdin,
            capture_output=True,
            text=True,
        )

    def called(self, text):
        return text in self.log.read_text()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path.resolve())


def test_set_up_leaves_folder_arguments_streams_and_status_to_the_app(checkout):
    result = checkout.run("import", "my file", stdin="request", APP_STATUS="1")
    assert result.stdout.splitlines() == [str(checkout.folder), "import", "my file", "request"]
    assert "pip talks" in result.stderr
    assert result.returncode == 1


def test_packages_are_installed_again_only_when_the_pins_change(checkout):
    checkout.run("status")
    assert checkout.run("status").stderr == ""
    assert not checkout.called("pip")
    (checkout.root / "requirements.txt").write_text("a==2\n")
    checkout.run("status")
    assert checkout.called("--requirement")
    assert not checkout.called("-m venv")


def test_an_unfinished_install_is_repaired(checkout):
    failed = checkout.run("status", BROKEN_PIP="1")
    assert (failed.returncode, failed.stdout) == (2, "")
    assert checkout.run("status").returncode == 0
    assert checkout.called("--ignore-installed")


def test_an_unfit_python_is_named(checkout):
    result = checkout.run(MEMSTUDIO_PYTHON="false")
    assert result.returncode == 2
    assert "3.11 or newer" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["demo"], ["memory.jsonl"], ["-w", "work"], ["test"]])
def test_missing_libraries_print_the_command_that_installs_them(checkout, arguments):
    result = checkout.run(*arguments, BARE="1", DISPLAY=":9")
    assert result.returncode == 3
    assert "sudo sh -c 'apt-get update && apt-get install" in result.stderr


@pytest.mark.parametrize("arguments", [["status"], ["-w", "a.memdb", "import", "a.jsonl"], ["--help"]])
def test_other_commands_need_no_libraries(checkout, arguments):
    assert checkout.run(*arguments, BARE="1", DISPLAY=":9").returncode == 0


def test_root_installs_the_libraries_and_tests_run_headless(checkout):
    result = checkout.run("test", "-k", "quick", BARE="1", USER_ID="0", QT_QPA_PLATFORM="xcb")
    assert (result.returncode, result.stdout) == (0, "offscreen\n")
    assert "apt talks" in result.stderr
    assert checkout.called("-m pytest --numprocesses auto --maxprocesses 4 -k quick")


def test_lint_runs_every_check_although_one_fails(checkout):
    assert checkout.run("lint").returncode == 1
    assert all(map(checkout.called, ["ruff format --check", "mypy", "importlinter"]))


def test_every_dependency_is_pinned():
    def name(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    assert all("==" in pin for pin in pins)
    assert set(map(name, project["dependencies"] + project["optional-dependencies"]["dev"])) <= set(
        map(name, pins)
    )
