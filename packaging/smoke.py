"""Checks that memstudio works once it is packaged, outside the checkout.

python packaging/smoke.py            builds the wheel and tries it, on this Python's other packages
python packaging/smoke.py PROGRAM    tries an installed `memstudio`, or the stand-alone app
"""

import json
import os
import subprocess
import sys
import sysconfig
import time
import venv
import zipfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 120
MEMORY = {"type": "entity", "name": "Café", "entityType": "Place", "observations": ["Opens at nine"]}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "smoke", "version": "1"}}
IS_INSTALLED = "import sys, memstudio; assert memstudio.__file__.startswith(sys.prefix), memstudio.__file__"


def require(holds: object, failure: str) -> None:
    if not holds:
        sys.exit(f"The package does not work: {failure}")


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=PATIENCE)
    require(done.returncode == 0, f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def build_wheel(folder: Path) -> Path:
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    sources = {
        f"{place}/{file.relative_to(ROOT / source).as_posix()}"
        for source, place in (("memstudio", "memstudio"), ("resources", "memstudio/resources"))
        for file in (ROOT / source).rglob("[!.]*")
        if file.is_file() and file.suffix != ".pyc"
    }
    require(sources <= packed, f"the wheel lacks {', '.join(sorted(sources - packed))}")
    return wheel


def install(wheel: Path, home: Path) -> Path:
    """Returns the folder of the new environment's programs."""
    venv.create(home, symlinks=os.name == "posix")
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    pip = [sys.executable, "-m", "pip", "--python", str(home), "--disable-pip-version-check"]
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel)
    # A folder named this way has its own .pth files ignored, and with them the checkout.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    return Path(paths["scripts"])


def try_commands(program: Path) -> None:
    def ask(line: str) -> Any:
        return json.loads(run(program, *line.split(), "--json"))

    require(run(program, "--version").startswith("memstudio"), "--version gives no version")
    Path("memory.jsonl").write_text(json.dumps(MEMORY), "utf-8")
    ask("import memory.jsonl")
    require(ask("review approve --all")["changed"], "nothing was approved")
    ask("export kglite dataset")
    ask("validate dataset")
    ask("audit case case.html --claim Café")
    require("Opens at nine" in Path("case.html").read_text("utf-8"), "the case file lacks its claim")
    require(Path(ask("demo --no-window")["workspace"]).is_file(), "the demo was not built")


def try_libraries(program: Path) -> None:
    """These readers load their libraries only when they meet a file."""
    cells = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>' * 2
    rows = (cells.format("from", "to"), cells.format("Café", "Quay"))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("links.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Links">{table}</table:table>')
    run(program, "export", "gexf", "graph.gexf")
    run(program, "import", "links.ods", "graph.gexf", "--dry-run")


def try_linked_folder(program: Path) -> None:
    Path("notes").mkdir()
    notes = Path("notes", "harbour.md")
    notes.write_text("- The ferry leaves at noon\n- The moon is made of cheese\n", "utf-8")
    run(program, "link", "notes")
    waiting = json.loads(run(program, "review", "list", "--json"))["items"]
    run(program, "review", "quarantine", *(each["id"] for each in waiting if "cheese" in each["text"]))
    require(notes.read_text("utf-8") == "- The ferry leaves at noon\n", "a decision did not reach its file")


def try_window(program: Path, home: Path) -> None:
    """The window notes a workspace as recent once it shows it, and closes in order on SIGTERM."""
    state, deadline = home / "window.ini", time.monotonic() + PATIENCE
    with subprocess.Popen([program]) as window:
        try:
            while not (state.exists() and b"default.memdb" in state.read_bytes()):
                require(window.poll() is None and time.monotonic() < deadline, "the window did not open")
                time.sleep(0.1)
            window.terminate()
            require(window.wait(PATIENCE) == 0 or os.name == "nt", "the window did not close in order")
        finally:
            window.kill()
    require(not (home / "errors.log").exists(), "the window met the error above")


def try_server(program: Path) -> None:
    """Starts it as a client would, from the configuration that it prints."""
    config = json.loads(run(program, "mcp", "--print-config"))["mcpServers"]["memory"]
    added = {"observations": [{"entityName": "Café", "contents": ["Closes at five"]}]}
    messages = [
        {"id": 1, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "add_observations", "arguments": added}},
        {"id": 3, "method": "tools/call", "params": {"name": "search_nodes", "arguments": {"query": "five"}}},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    command = [config["command"], *config["args"]]
    done = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", timeout=PATIENCE)
    was_running = json.loads(run(program, "service", "status", "--json"))["running"]
    run(program, "service", "stop")
    # Only the search gives the older observation, and only if it finds the newer one.
    require("Opens at nine" in done.stdout, f"the agent does not find its write\n{done.stdout}{done.stderr}")
    require(was_running, f"the server did without the service\n{done.stderr}")


def main(program: Path | None) -> None:
    with TemporaryDirectory(prefix="memstudio smoke é ") as name:
        folder = Path(name).resolve()
        for variable in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "MEMSTUDIO_WORKSPACE"):
            os.environ.pop(variable, None)
        os.environ.update(MEMSTUDIO_HOME=str(folder / "home"), QT_QPA_PLATFORM="offscreen", PYTHONUTF8="1")
        os.environ.update(MEMSTUDIO_NOTIFICATIONS="off", HOME=str(folder), USERPROFILE=str(folder))
        with chdir(folder):
            if program is None:
                programs = install(build_wheel(folder), folder / "environment")
                run(programs / "python", "-c", IS_INSTALLED)
                program = programs / "memstudio"
            try_commands(program)
            try_libraries(program)
            try_linked_folder(program)
            try_server(program)
            try_window(program, folder / "home")
    print("The package works.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute() if sys.argv[1:] else None)
