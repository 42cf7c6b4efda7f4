import pyarrow as pa
import pytest

from memstudio.core.model.graph import Entry
from memstudio.core.model.packed_entries import PackedEntries, changed_by, entries_at, fields_of

FILE = {"path": "notes.jsonl"}
ENTRIES = [
    Entry("Imported", line=4, body={"source": FILE | {"line": 4}}),
    Entry("Without a line", body={"source": FILE}),
    Entry("With a source of its own", line=6, body={"source": {"uri": "urn:a"}, "summary": "é"}),
    Entry("Typed in", body={"source": {}}),
    Entry("With fields", line=8, body={"extra": {"big": 2**70}, "source": FILE | {"line": 8}}),
]
STORED = ["{}", "{}", '{"source":{"uri":"urn:a"},"summary":"é"}', "{}", f'{{"extra":{{"big":{2**70}}}}}']


@pytest.fixture(params=["packed", "list"])
def entries(request, monkeypatch):
    monkeypatch.setattr("memstudio.core.model.packed_entries._BATCH", 2)
    columns = {
        name: pa.array([getattr(e, name) for e in ENTRIES]) for name in Entry._fields if name != "body"
    }
    columns |= {"body": pa.array(STORED), "origin": pa.array([7, 7, 7, None, 7])}
    return PackedEntries(columns, {7: FILE}) if request.param == "packed" else list(ENTRIES)


def test_entries_come_back_in_any_order(entries):
    assert list(entries) == ENTRIES and (entries[1], entries[-1]) == (ENTRIES[1], ENTRIES[-1])
    assert list(entries_at(entries, iter([4, 0, 4, 2, 3]))) == [ENTRIES[n] for n in (4, 0, 4, 2, 3)]
    assert list(fields_of(entries, "line", "text")) == [(each.line, each.text) for each in ENTRIES]
    with pytest.raises(IndexError):
        entries[5]


@pytest.mark.parametrize("line", [4, 6, 8, None])
def test_a_source_that_a_change_takes_out_does_not_come_back(entries, line):
    def change(entry):
        return entry._replace(text="Gone", body={"z": 1, "a": 2}) if entry.line == line else entry

    assert repr(list(changed_by(entries, change))) == repr(list(map(change, ENTRIES)))
    assert list(entries) == ENTRIES
