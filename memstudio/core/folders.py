"""Where memstudio keeps a person's own files. `MEMSTUDIO_HOME` gathers them all in one folder."""

import os
from pathlib import Path

import platformdirs

_APP = "memstudio"


def config_folder() -> Path:
    return _home() or platformdirs.user_config_path(_APP, appauthor=False)


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path(_APP, appauthor=False)


def log_folder() -> Path:
    return _home() or platformdirs.user_log_path(_APP, appauthor=False)


def default_workspace() -> Path:
    return Path(os.environ.get("MEMSTUDIO_WORKSPACE") or data_folder() / "default.memdb")


def _home() -> Path | None:
    home = os.environ.get("MEMSTUDIO_HOME")
    return Path(home) if home else None
