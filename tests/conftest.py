import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
