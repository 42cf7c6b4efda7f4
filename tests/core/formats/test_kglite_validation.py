import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstudio.core.formats.kglite import is_dataset, read_datasets, validate
from memstudio.core.formats.kglite.inspection import inspect
from memstudio.core.model.errors import CancelledError, InputError, RefusedError
from memstudio.core.model.graph import Limits
from memstudio.core.model.progress import silent
from tests.core.formats.kglite_samples import EDGE, PEAR, PLUM, digest, edit, write_dataset, write_envelope

INDEX, META, EDGES = "orchard.index.json", "chunks/meta.json", "chunks/edges.json"
FIRST, SECOND = "chunks/signals.p0001.json", "chunks/signals.p0002.json"


@pytest.fixture
def folder(tmp_path):
    return write_dataset(tmp_path / "orchard", sharded=True)


def faults(found):
    return {(fault.file, fault.code) for fault in found}


def codes(found):
    return {fault.code for fault in found}


def test_a_sound_dataset_passes_strictly(folder):
    for path in (folder, folder / INDEX, folder.parent):
        verdict = validate(path, strict=True)
        assert (verdict.errors, verdict.warnings) == ([], [])
        assert (verdict.envelopes, verdict.datasets) == (5, ["orchard@2"])


def test_the_shared_folders_get_their_verdicts(shared_data):
    root = shared_data / "kglite"
    for name, expected in json.loads((root / "expected.json").read_text()).items():
        verdict = validate(root / name)
        assert verdict.ok == expected["ok"], name
        assert expected["ok"] or expected["error"] in codes(verdict.errors), name
        assert validate(root / name, strict=True).ok == (name in ("valid", "valid-sharded")), name


@pytest.mark.parametrize(
    ("file", "fields", "code"),
    [
        (META, {"payload": {"meta": {}}}, "hash_mismatch"),
        (META, {"chunk_id": "orchard@3:meta"}, "chunk_id_mismatch"),
        (META, {"part": 4}, "part_out_of_range"),
        (META, {"part": 0}, "part_out_of_range"),
        (META, {"part": True}, "schema"),
        (META, {"total_parts": 10**15}, "missing_part"),
        (META, {"payload": []}, "schema"),
        (META, {"chunk_type": "gossip"}, "schema"),
        (META, {"content_sha256": "abc"}, "schema"),
        (EDGES, {"payload": {"edges": 3}}, "schema"),
        (EDGES, {"payload": {}}, "schema"),
        (SECOND, {"updated": "2027-01-01T00:00:00Z"}, "part_mismatch"),
        (SECOND, {"part": 1}, "duplicate_part"),
    ],
)
def test_a_changed_envelope_fails_its_gate(folder, file, fields, code):
    edit(folder / file, lambda envelope: envelope.update(fields))
    assert (file, code) in faults(validate(folder).errors)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda index: index["counts"].update(signals=3), (INDEX, "count_mismatch")),
        (lambda index: index["counts"].update(axes=1), (INDEX, "count_mismatch")),
        (lambda index: index["chunks"][1].update(sha256="0" * 64), (INDEX, "index_mismatch")),
        (lambda index: index["chunks"][1].update(kind="edges"), (INDEX, "index_mismatch")),
        (lambda index: index["chunks"][1].pop("sha256"), (INDEX, "schema")),
        (lambda index: index["chunks"].append(7), (INDEX, "schema")),
        (lambda index: index["chunks"].pop(0), (META, "unlisted_chunk")),
    ],
)
def test_the_index_must_match_the_chunks(folder, change, fault):
    edit(folder / INDEX, lambda envelope: change(envelope["payload"]), reseal=True)
    assert faults(validate(folder).errors) == {fault}


@pytest.mark.parametrize(
    ("file", "code"), [(INDEX, "missing_index"), (EDGES, "missing_chunk"), (SECOND, "missing_part")]
)
def test_a_missing_file_is_one_fault(folder, file, code):
    (folder / file).unlink()
    verdict = validate(folder)
    assert ([fault.code for fault in verdict.errors], verdict.warnings) == ([code], [])


def test_every_fault_is_reported_and_nothing_is_read(folder):
    (folder / SECOND).unlink()
    edit(folder / META, lambda envelope: envelope.pop("source"))
    edit(folder / EDGES, lambda envelope: envelope["payload"]["edges"].clear())
    expected = {"missing_part", "schema", "hash_mismatch", "index_mismatch", "count_mismatch"}
    assert codes(validate(folder).errors) == expected
    with pytest.raises(RefusedError, match=r"chunks/meta\.json: The envelope's source is missing") as refusal:
        read_datasets(folder)
    assert refusal.value.code == "invalid_dataset"


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (b'"fruit",', "invalid_json", "line 9"),
        (b"NaN", "invalid_json", "NaN"),
        (b"1e999", "invalid_json", "too large"),
        (b'"\\ud83d"', "invalid_text", "\\ud83d"),
        (b'"fr\xfcit"', "invalid_text", "Line 8"),
        (b'["]]]",' * 70 + b"0" + b"]" * 70, "limit", "json_depth"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_named(folder, text, code, words):
    (folder / META).write_bytes((folder / META).read_bytes().replace(b'"fruit"', text))
    (fault,) = (fault for fault in validate(folder).errors if fault.file == META)
    assert fault.code == code
    assert words in fault.message


def test_a_broken_envelope_is_known_by_its_content(folder):
    (folder / "scrap.txt").write_bytes((folder / META).read_bytes()[:-20])
    assert faults(validate(folder).errors) == {("scrap.txt", "invalid_json")}


def test_limits_name_their_setting(tmp_path):
    write_dataset(tmp_path, [PLUM | {"probe": '[[[[\\"[[[[' * 500}, PEAR])
    assert validate(tmp_path, limits=Limits(json_depth=4)).ok
    for setting, value in [("record_bytes", 3000), ("file_bytes", 3000), ("json_depth", 3)]:
        errors = validate(tmp_path, limits=Limits(**{setting: value})).errors
        assert any(fault.code == "limit" and setting in fault.message for fault in errors)


@pytest.mark.parametrize(
    ("signals", "edges", "code"),
    [
        ([PLUM, PEAR, {"id": "SIG:PLUM", "text": "Again"}], [], "duplicate_id"),
        (["plum"], [], "schema"),
        ([{"probe": "Who am I?"}], [], "schema"),
        ([PLUM], [{"from": "sig:plum", "rel": "supports"}], "schema"),
    ],
)
def test_unusable_items_are_errors(tmp_path, signals, edges, code):
    assert codes(validate(write_dataset(tmp_path, signals, edges)).errors) == {code}


@pytest.mark.parametrize(
    ("signal", "edge", "code"),
    [
        ({"trust": 7}, {}, "record_schema"),
        ({"type": "Claim", "name": "Plum"}, {}, "record_schema"),
        ({"observations": [{"note": 4}]}, {}, "record_schema"),
        ({}, {"weight": -1}, "record_schema"),
        ({"type": "Fruit"}, {}, "foreign_type"),
        ({"acceptance_test": {"ripe": True}}, {}, "acceptance_test_object"),
        ({"probe": "?" * 12_000}, {}, "oversized_part"),
        ({}, {"rel": "pollinates"}, "foreign_verb"),
        ({}, {"rel": "owns"}, "unlisted_verb"),
        ({}, {"to": "doc:soil"}, "dangling_edge"),
        ({}, {"id": "sig:pear"}, "duplicate_id"),
    ],
)
def test_dialects_warn_unless_strict(tmp_path, signal, edge, code):
    write_dataset(tmp_path, [PLUM | signal, PEAR], [EDGE | edge])
    verdict = validate(tmp_path)
    assert (verdict.errors, codes(verdict.warnings)) == ([], {code})
    assert codes(validate(tmp_path, strict=True).errors) == {code}
    with pytest.raises(RefusedError):
        read_datasets(tmp_path, strict=True)


def test_a_lone_oversized_item_only_ever_warns(tmp_path):
    verdict = validate(write_dataset(tmp_path, [{"id": "a", "text": "a" * 13_000}], []), strict=True)
    assert (verdict.errors, codes(verdict.warnings)) == ([], {"oversized_item"})


@pytest.mark.parametrize("escaped", [False, True])
def test_parts_may_repeat_the_hash_of_the_whole(folder, escaped):
    whole = digest({"signals": [PLUM, PEAR]}, escaped)
    for file in (FIRST, SECOND):
        edit(folder / file, lambda envelope: envelope.update(content_sha256=whole))
    edit(folder / INDEX, lambda envelope: envelope["payload"]["chunks"][1].update(sha256=whole), reseal=True)
    verdict = validate(folder)
    assert (verdict.errors, codes(verdict.warnings)) == ([], {"escaped_hash"} if escaped else set())
    edit(folder / SECOND, lambda envelope: envelope["payload"]["signals"][0].update(text="Changed"))
    assert "hash_mismatch" in codes(validate(folder).errors)


def test_parts_must_repeat_the_other_keys(folder):
    for file in (FIRST, SECOND):
        edit(folder / file, lambda envelope: envelope["payload"].update(page=envelope["part"]), reseal=True)
    assert codes(validate(folder).errors) == {"part_mismatch"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_encodings_warn(folder, encoding):
    (folder / FIRST).write_text((folder / FIRST).read_text(), encoding=encoding, newline="\r\n")
    verdict = validate(folder)
    assert (verdict.errors, faults(verdict.warnings)) == ([], {(FIRST, "encoding")})
    assert is_dataset(folder / FIRST)


def test_a_repeated_key_warns(folder):
    (folder / META).write_text((folder / META).read_text().replace('"subject"', '"subject": 1, "subject"'))
    assert faults(validate(folder).warnings) == {(META, "duplicate_key")}


def test_names_of_files_do_not_matter_and_other_files_are_ignored(folder):
    (folder / FIRST).rename(folder / "chunks/z.txt")
    (folder / META).rename(folder / "about.json")
    (folder / "README.md").write_text("# Orchard")
    (folder / "package.json").write_text('{"name": ')
    (folder / "memory.jsonl").write_text('{"name": "a"}\n{"name": "b"}\n')
    shutil.copytree(folder / "chunks", folder / ".trash")
    verdict = validate(folder, strict=True)
    assert (verdict.errors, verdict.envelopes) == ([], 5)
    assert [entity.id for entity in read_datasets(folder)[0].entities[:2]] == ["sig:plum", "sig:pear"]


def test_copies_of_a_dataset_are_judged_apart(folder):
    copy = write_dataset(folder / "older")
    (copy / EDGES).unlink()
    assert faults(validate(folder.parent).errors) == {(f"orchard/older/{INDEX}", "missing_chunk")}
    assert validate(folder / INDEX).ok


@pytest.mark.posix("symbolic links")
def test_nothing_outside_the_folder_is_read(folder):
    outside = (folder / META).rename(folder.parent / "meta.json")
    (folder / META).symlink_to(outside)
    (folder / "up").symlink_to(folder.parent)
    edit(folder / INDEX, lambda index: index["payload"]["chunks"][0].update(path="../meta.json"), reseal=True)
    verdict = validate(folder)
    assert faults(verdict.errors) == {(INDEX, "missing_chunk")}
    assert faults(verdict.warnings) == {(INDEX, "outside_folder"), (META, "outside_folder")}


def test_one_envelope_is_judged_by_itself(folder):
    for file in (EDGES, SECOND):
        verdict = validate(folder / file, strict=True)
        assert (verdict.ok, verdict.envelopes) == (True, 1)
    with pytest.raises(RefusedError, match="lacks part 1 of 2"):
        read_datasets(folder / SECOND)
    (graph,) = read_datasets(folder / EDGES)
    assert [entity.role for entity in graph.entities[:2]] == ["placeholder"] * 2


def test_an_inspection_has_both_hashes_of_each_envelope(folder):
    write_envelope(folder / META, "meta", {"meta": {}}, content_sha256="1" * 64)
    (dataset,) = inspect(folder, limits=Limits(), progress=silent).datasets
    (envelope,) = dataset.chunks["meta"].envelopes
    assert (envelope.expected_sha256, envelope.computed_sha256) == ("1" * 64, digest({"meta": {}}))


def test_a_path_without_envelopes_is_bad_input(tmp_path):
    (notes := tmp_path / "notes.json").write_text('{"set_id": "a", "set_version": "1", "entities": []}')
    for path in (tmp_path, notes, tmp_path / "absent"):
        with pytest.raises(InputError, match=path.name):
            validate(path)
    assert [is_dataset(path) for path in (tmp_path, notes, tmp_path / "absent")] == [True, False, False]


def test_progress_can_cancel(folder):
    def cancel(stage, done, total):
        raise CancelledError

    with pytest.raises(CancelledError):
        validate(folder, progress=cancel)


def places(value):
    keys = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.slow
@given(st.sampled_from([INDEX, META, EDGES, FIRST]), st.sampled_from([None, 0, 2.5, "", "x", [], [[]], {}]))
def test_any_wrong_value_gives_a_verdict_that_reading_agrees_with(folder, file, wrong):
    original = (folder / file).read_bytes()
    envelope = json.loads(original)
    for holder, key in list(places(envelope)):
        right, holder[key] = holder[key], wrong
        (folder / file).write_text(json.dumps(envelope | {"content_sha256": digest(envelope["payload"])}))
        holder[key] = right
        if validate(folder).ok:
            assert read_datasets(folder)
    (folder / file).write_bytes(original)
