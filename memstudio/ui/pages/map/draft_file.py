"""Keeps a draft between sittings, so that neither quitting nor a crash loses it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import orjson

from memstudio.core.folders import data_folder
from memstudio.core.model.errors import StorageError
from memstudio.core.model.network import Network
from memstudio.ui.pages.map.draft import Step

_LANDMARKS = 16


class DraftFile:
    """One for each workspace and person."""

    def __init__(self, workspace: Path, user: str) -> None:
        name = hashlib.sha256(ascii((str(workspace), user)).encode()).hexdigest()[:24]
        self.path = data_folder() / "drafts" / f"{name}.json"

    def save(self, steps: Sequence[Step], network: Network) -> None:
        try:
            if not steps:
                self.path.unlink(missing_ok=True)
                return
            nodes = np.linspace(0, len(network.keys) - 1, min(_LANDMARKS, len(network.keys)), dtype=int)
            landmarks = [(int(network.keys[node]), network.ids[node].as_py()) for node in nodes.tolist()]
            content = {"landmarks": landmarks, "steps": [vars(step) for step in steps]}
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            part = self.path.with_suffix(".part")
            part.write_bytes(orjson.dumps(content, default=np.ndarray.tolist))
            part.replace(self.path)
        except OSError as error:
            raise StorageError(
                f"The map's draft cannot be kept in {self.path.parent}: {error.strerror}. "
                "Apply it before you quit."
            ) from error

    def load(self, network: Network) -> list[Step]:
        """Nothing if another workspace now has the path, since its keys would mean other entities."""
        try:
            content = orjson.loads(self.path.read_bytes())
            if not any(_holds(network, key, entity) for key, entity in content["landmarks"]):
                return []
            return [Step(**{**step, "keys": np.array(step["keys"], np.int64)}) for step in content["steps"]]
        except (OSError, ValueError, KeyError, TypeError):
            return []


def _holds(network: Network, key: int, entity: str) -> bool:
    return any(network.ids[node].as_py() == entity for node in np.flatnonzero(network.keys == key).tolist())
