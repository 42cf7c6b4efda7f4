"""Records what a release saves, exports and answers, as NAME.tar.xz. Run it once for each release:

    git worktree add ../release b2db232
    PYTHONPATH=../release python tests/released/record.py b2db232

`memstudio` and `tests` are then the release's. Only `programs` comes from this folder.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import programs

import memstudio
from memstudio import Workspace
from memstudio.core.store import lease
from tests.released.make_workspace import summary_of, use_every_feature
from tests.samples import write_memory

HERE = Path(__file__).resolve().parent


def work_until_killed(path):
    lease._IDLE = 600  # or a pause would fold the log into the file
    workspace = Workspace(path, user="curator")
    workspace.entities.add("Café 東京", "Place", observations=["Opens at nine"])
    workspace.relations.add("Café 東京", "supplies", "Dredger")
    workspace.claims.update("Pilot App", summary="Changed just before the crash")
    workspace.review.quarantine("Tug", reason="Sold")
    workspace.import_files(write_memory(Path(path).with_name("late.jsonl"), {"Quay": ["Still waits"]}))
    Path(path).with_name("summary.json").write_text(json.dumps(summary_of(workspace)), "utf-8")
    os.kill(os.getpid(), signal.SIGKILL)


def record(out, scratch):
    closed, killed = out / "closed", out / "killed"
    closed.mkdir()
    with Workspace(closed / "harbour.memdb", user="curator") as workspace:
        # Exports must not depend on the day on which they are compared.
        workspace.settings.update({"review.draft_days": "36500", "memory.half_life_days": "36500"})
        use_every_feature(workspace, scratch)
        (closed / "summary.json").write_text(json.dumps(summary_of(workspace)), "utf-8")
    shutil.copytree(closed, killed)
    done = subprocess.run([sys.executable, __file__, "--killed", killed / "harbour.memdb"])
    assert done.returncode == -signal.SIGKILL and (killed / "harbour.memdb.wal").stat().st_size
    for folder in (closed, killed):
        # Of a copy, because opening takes the log in, and an export is an event.
        with Workspace(
            shutil.copytree(folder, scratch / folder.name) / "harbour.memdb", user="curator"
        ) as copy:
            programs.export_every_format(copy, folder / "exports")
    for name, program in programs.PROGRAMS.items():
        (scratch / name).mkdir()
        with chdir(scratch / name):
            (out / f"{name}.json").write_text(json.dumps(programs.answers_of(program)), "utf-8")


if __name__ == "__main__":
    if sys.argv[1] == "--killed":
        work_until_killed(sys.argv[2])
    if Path(memstudio.__file__).is_relative_to(HERE.parents[1] / "memstudio"):
        sys.exit("Set PYTHONPATH to a checkout of the release.")
    with TemporaryDirectory() as out, TemporaryDirectory() as scratch:
        os.environ["MEMSTUDIO_HOME"] = f"{scratch}/home"
        record(Path(out), Path(scratch))
        with tarfile.open(HERE / f"{sys.argv[1]}.tar.xz", "x:xz") as archive:
            archive.add(out, ".")
