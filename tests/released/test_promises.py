"""What a release offered, and what it saved, goes on working."""

import json
import lzma

import pytest

from memstudio import Workspace
from memstudio.core.store.schema import FORMAT
from tests.released.make_workspace import HERE, summary_of
from tests.released.surface import PINNED, present_surface


def test_nothing_public_is_taken_away_or_added_by_accident():
    pinned, present = set(PINNED.read_text("utf-8").splitlines()), present_surface()
    assert sorted(pinned - present) == [], "Programs may rely on these."
    assert sorted(present - pinned) == [], "To make these public for good: python -m tests.released.surface"


@pytest.mark.as_shipped
@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_workspace_of_each_format_opens_whole_and_takes_changes(tmp_path, number):
    path = tmp_path / "old.memdb"
    path.write_bytes(lzma.decompress((HERE / f"format-{number}.xz").read_bytes()))
    expected = json.loads((HERE / f"format-{number}.json").read_text("utf-8"))
    with Workspace(path, user="curator") as workspace:
        assert summary_of(workspace) == expected
        assert "Restored" in workspace.audit.event(workspace.redo().seq - 4).event.description
        assert workspace.audit.verify(head=expected["head"]).faults == []
