import os
from contextlib import ExitStack

import pytest

from benchmarks.mcp_process import HOW_TO_INSTALL, McpProcess, official_command


@pytest.fixture
def start():
    """Starts servers, and ends them with the test."""
    with ExitStack() as stack:
        yield lambda command, **environment: stack.enter_context(McpProcess(command, **environment))


@pytest.fixture
def official(start, tmp_path):
    command = official_command()
    if command is None:
        stop = pytest.fail if os.environ.get("MEMSTUDIO_REQUIRE_OFFICIAL") else pytest.skip
        stop(f"the official memory server is absent: {HOW_TO_INSTALL}")
    return start(command, MEMORY_FILE_PATH=str(tmp_path / "official.jsonl"))
