import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memstudio import Workspace
from tests.samples import write_memory

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the real settings and the default workspace."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MEMSTUDIO_HOME", str(home))
    monkeypatch.delenv("MEMSTUDIO_WORKSPACE", raising=False)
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
