"""What a release offered, and what it saved, goes on working."""

import json
import lzma
import shutil

import pyarrow.parquet
import pytest

from memstudio import Workspace
from memstudio.core.store.schema import FORMAT
from tests.released.make_workspace import HERE, summary_of
from tests.released.programs import PROGRAMS, answers_of, export_every_format
from tests.released.surface import PINNED, present_surface
from tests.samples import files_in

# Sentences for people may be reworded. Estimates, and what a server is started with, may change too.
FREE_KEYS = {
    "description",
    "message",
    "notes",
    "reason",
    "reasons",
    "why",
    "tokens",
    "suspicion",
    "score",
    "args",
}
# What differs from the release on purpose.
CHANGED = {
    # Claims are cited by short handles in the text. `items` still has their ids and hashes.
    "recall 'An outage of the gauge' --preview/json/text",
    "recall/gives/text",
    # A reader who neither gains nor loses anything is no longer listed.
    "overlay add scout 'Tide Gauge' --attitude 0.5/json/impact/readers",
    # The bundle of a case file is now listed beside its report.
    "audit erase Tug --yes/json/holders",
}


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


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """What record.py kept of the released commit."""
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(HERE / "b2db232.tar.xz", folder)
    return folder


def exported(folder):
    files = files_in(folder)
    for name in files:
        if name.endswith(".parquet"):  # whose bytes name the library's version
            files[name] = pyarrow.parquet.read_table(folder / name).to_pylist()
        elif name.endswith(("kg-entities.v1.json", "kg-relations.v1.json")):
            files[name] = json.loads(files[name], object_hook=with_words_as_written)
    return files


def with_words_as_written(record):
    """The one change to exports: the release's flat store had the standard's word, and this one beside it."""
    names = {"original_type": "type", "original_rel": "relationType"}
    written = {name: record.pop(old) for old, name in names.items() if old in record}
    return record | written


@pytest.mark.as_shipped
@pytest.mark.parametrize("left", ["closed", "killed"])
def test_a_workspace_of_the_release_opens_whole_verifies_and_exports_the_same(release, tmp_path, left):
    folder = shutil.copytree(release / left, tmp_path / left)
    assert (folder / "harbour.memdb.wal").exists() == (left == "killed")
    expected = json.loads((folder / "summary.json").read_text("utf-8"))
    with Workspace(folder / "harbour.memdb", user="curator") as workspace:
        assert summary_of(workspace) == expected
        assert workspace.audit.verify(head=expected["head"]).faults == []
        export_every_format(workspace, tmp_path / "exports")
        assert exported(tmp_path / "exports") == exported(folder / "exports")
        assert workspace.snapshots.restore("latest").changed
        assert workspace.audit.verify(head=expected["head"]).faults == []


def differences(old, new, place, is_free=False):
    """Where `new` would fail a program that expects `old`. More keys, or another order, would not."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{place}/{key}", is_free or key in FREE_KEYS)
            else:
                yield f"{place}/{key} is gone"
    elif type(old) is not type(new):
        yield f"{place} was {old!r}, and is {new!r}"
    elif is_free or place in CHANGED:
        return
    elif isinstance(old, list) and len(old) == len(new):
        for each in old:
            yield from min(([*differences(each, other, place)] for other in new), key=len)
    elif old != (pytest.approx(new, abs=0.01) if isinstance(new, float) else new):
        yield f"{place} was {old!r}, and is {new!r}"


def test_the_comparison_notices_what_would_break_a_program():
    old = {"count": 1, "items": [{"id": "a"}, {"id": "b"}], "message": "Done"}
    assert not [*differences(old, old | {"items": old["items"][::-1], "message": "Saved", "more": 1}, "")]
    for broken in ({"count": 2}, {"count": "1"}, {"items": [{"id": "a"}, {"key": "b"}]}, {"message": None}):
        assert [*differences(old, old | broken, "")]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "command_line")) for name in PROGRAMS]
)
def test_a_program_written_against_the_release_gets_the_same_answers(release, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    then, now = json.loads((release / f"{name}.json").read_text("utf-8")), answers_of(PROGRAMS[name])
    assert [asked for asked, _ in now] == [asked for asked, _ in then]
    pairs = zip(then, now, strict=True)
    assert [fault for (asked, old), (_, new) in pairs for fault in differences(old, new, asked)] == []
