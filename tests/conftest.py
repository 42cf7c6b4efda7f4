import gc
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from memstudio import Workspace
from memstudio.core.demo import create_demo
from memstudio.core.features.projects.places import MOVED_BY
from tests.engine import ThriftyEngine
from tests.samples import write_memory

pytest_plugins = ["tests.servers", "tests.teams"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Its threads would spin for a while in every child process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A service leaves with its last agent, and keeps off the desktop.
os.environ.update(MEMSTUDIO_SERVICE_LINGER="0", MEMSTUDIO_NOTIFICATIONS="off")

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays to the end, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    """`./run test` leaves the slow tests to `.ci/run`, unless they are asked for by file, name or mark."""
    is_chosen = config.option.markexpr or config.option.keyword or config.option.file_or_dir
    if not (os.environ.get("MEMSTUDIO_THOROUGH") or is_chosen):
        slow = {item for item in items if item.get_closest_marker("slow")}
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]


def pytest_runtest_setup(item):
    if item.get_closest_marker("git") and not shutil.which("git"):
        pytest.skip("git is not installed")
    if (needs := item.get_closest_marker("posix")) and os.name != "posix":
        pytest.skip(f"needs POSIX: {needs.args[0]}")


@pytest.fixture(scope="session")
def thrifty_engine(tmp_path_factory):
    with closing(ThriftyEngine(tmp_path_factory.mktemp("engine"))) as engine:
        yield engine


@pytest.fixture(autouse=True)
def engine(request, thrifty_engine):
    # Not the `monkeypatch` fixture, which a test may undo.
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("as_shipped"):
            thrifty_engine.install(patch)
        yield


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the real settings, the default workspace and the agents' memories."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MEMSTUDIO_HOME", str(home))
    monkeypatch.delenv("MEMSTUDIO_WORKSPACE", raising=False)
    person = tmp_path_factory.mktemp("person")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(person))
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name.replace('LOCAL', 'LOCAL_')}", str(person / name))
    for name in (*MOVED_BY, "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def shared_data():
    """Published files that the project may read but not ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not beside the checkout")
    return folder


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "test.memdb", user="ada") as opened:
        yield opened


@pytest.fixture
def memory_file(tmp_path):
    """Three entities with four observations, and three relations, one of which lacks its end."""
    return write_memory(
        tmp_path / "memory.jsonl",
        {
            "Tide Gauge": ["Reports every six minutes", "Mounted on the north pier"],
            "Pilot App": ["Shows the next high water"],
            "Dredger": ["Works on Tuesdays"],
        },
        [
            ("Pilot App", "reads from", "Tide Gauge"),
            ("Dredger", "depends_on", "Tide Gauge"),
            ("Pilot App", "notifies", "Harbour Office"),
        ],
    )


@pytest.fixture
def imported(workspace, memory_file):
    workspace.import_files(memory_file)
    return workspace


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory, worker_id):
    """The demo's file, built once for all workers. Open only a copy, which is why it has no link."""
    own = tmp_path_factory.getbasetemp()
    path = (own if worker_id == "master" else own.parent) / "built-demo.memdb"
    with FileLock(path.with_suffix(".lock")), pytest.MonkeyPatch.context() as patch:
        patch.setattr("memstudio.core.demo.link_folder", lambda path: None)
        if not path.exists():
            create_demo(path)
    return path


@pytest.fixture
def no_rebuild(built_demo, monkeypatch):
    """For tests of where a build of the demo ends up: it is a copy of the one that they all share."""

    def copy(path, progress):
        shutil.copy(built_demo, path)
        shutil.copytree(f"{built_demo}.work", f"{path}.work")
        progress("Saving", 1, 1)

    monkeypatch.setattr("memstudio.core.demo.build", copy)
