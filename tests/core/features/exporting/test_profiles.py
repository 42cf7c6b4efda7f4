import io
import json

import pyarrow.parquet as pq
import pytest

from memstudio import ClaimFilter, InputError, NotFoundError, RefusedError
from memstudio.core.features.exporting.model import EXPORT_FORMATS, ExportProfile
from memstudio.core.features.exporting.reads.past_exports import exports_holding
from memstudio.core.features.exporting.selection import ExportSelection
from memstudio.core.lookups import Lookups
from tests.samples import files_in, write_memory


@pytest.fixture
def approved(imported):
    imported.review.approve(ClaimFilter())
    return imported


def written_to(path):
    files = files_in(path) if path.is_dir() else {path: path.read_bytes()}
    return " ".join(
        f"{name} {pq.read_table(io.BytesIO(data)).to_pydict() if data[:4] == b'PAR1' else data.decode()}"
        for name, data in files.items()
    ).lower()


@pytest.mark.slow
def test_nothing_withheld_or_redacted_leaves_in_any_format(workspace, tmp_path):
    ways = ["quarantined", "unreviewed", "restricted", "expired", "sealed", "outside", "unlabelled"]
    canaries = [f"Canary {way}" for way in ways]
    entities = {"Kept": ["Ask canary@example.org"], "Too": [], **{c: [f"Sings as {c}"] for c in canaries}}
    links = [("Kept", "canary_verb", c) for c in canaries] + [(c, "owns", "Canary end") for c in canaries]
    links += [("Canary from", "owns", "Canary to"), ("Kept", "knows", "Too")]
    workspace.import_files(write_memory(tmp_path / "m.jsonl", entities, links), approve=True)
    ids = [workspace.claims.get(name).id for name in canaries]
    for name in entities:
        workspace.entities.update(name, labels=["canary" if name == "Canary unlabelled" else "ship"])
    cites = {f"cites{n}": [cited] for n, cited in enumerate(ids)}
    workspace.entities.update("Kept", extra=cites | {"owner": "Canary owner", "colour": "teal"})
    workspace.entities.update("Canary restricted", visibility="restricted", emb={"canary": [0.5]})
    workspace.entities.update("Canary expired", expires_utc="2020-01-01")
    workspace.review.approve(ClaimFilter())
    workspace.review.quarantine("Canary quarantined")
    workspace.review.reopen("Canary unreviewed")
    workspace.compartments.create("Release", entities=[name for name in entities if name != "Canary outside"])
    workspace.compartments.create("Canary cage", entities=["Canary sealed"], permeability="closed")
    narrowing = {"compartments": ["Release", "Canary cage"], "labels": ["ship"]}
    workspace.export.profiles.save("release", **narrowing, redact_fields=["owner"])

    preview = workspace.export.preview("release")
    reasons = {claim.entity: claim.reason for claim in preview.withheld if claim.kind == "entity"}
    assert [reasons[name] for name in canaries] == [*ways[:5], "outside_compartments", "without_labels"]
    assert len(preview.withheld) == sum(preview.report.withheld.values()) == 29
    assert preview.report.redacted == {"citation": 7, "email": 1, "field": 1}
    assert "and 1 entity of “Canary cage”. Naming" in preview.report.problems[0].message
    for name in EXPORT_FORMATS:
        report = workspace.export.write(tmp_path / name, format=name, profile="release")
        assert (report.entities, report.observations, report.relations, report.placeholders) == (2, 1, 1, 0)
        assert (report.withheld, report.redacted) == (preview.report.withheld, preview.report.redacted)
        written = written_to(tmp_path / name)
        assert all(word in written for word in ("kept", "[email]", "knows")), name
        assert "teal" in written or name == "instructions"
        assert [trace for trace in ("canary", *ids) if trace.lower() in written] == [], name


@pytest.mark.slow
def test_the_preview_lists_each_redaction_and_a_limit_cuts_only_the_lists(approved):
    note = "Mail a@example.org, b@example.org or look in the second drawer"
    approved.entities.update("Dredger", observations=[note], extra={"Keys": {"password": "hunter2hunter2"}})
    assert approved.export.preview().redactions == []
    found = approved.export.preview(redact=True).redactions
    assert [(r.entity, r.field, r.rule, r.before, r.after) for r in found] == [
        ("Dredger", "extra.Keys.password", "secret", "hunter2hunter2", "[secret]"),
        ("Dredger", "observation", "email", "Mail a@example.org, …", "Mail [email], …"),
        ("Dredger", "observation", "email", "…, b@example.org or look in …", "…, [email] or look in …"),
    ]
    assert approved.claims.get(found[1].id).text == note
    with pytest.raises(RefusedError, match="agent's view"):
        approved.view_as("scout").export.preview(redact=True)
    cut = approved.export.preview(labels="none", reason="without_labels", limit=2)
    assert [claim.entity for claim in cut.withheld] == ["Tide Gauge", "Pilot App"]
    assert cut.report.withheld["without_labels"] == 3
    assert [str(problem) for problem in cut.report.problems] == ["No entity has the label “none”."]


@pytest.mark.slow
def test_a_profile_is_amended_overridden_and_undone(approved, tmp_path):
    profiles = approved.export.profiles
    assert (
        profiles.save("Release", set_id="harbour", max_hops=3).description
        == "Saved the export profile Release"
    )
    profiles.save("release", min_novelty=1)
    assert profiles.save("RELEASE", max_hops=3).changed == 0
    assert profiles.all() == {"Release": ExportProfile(set_id="harbour", max_hops=3, min_novelty=1.0)}
    for name, k_paths in (("kglite", 7), ("memory-bank", 8)):
        approved.export.write(tmp_path / name, format=name, profile="release", k_paths=k_paths)
        (file,) = (tmp_path / name).rglob("retrieval_policy.json")
        envelope = json.loads(file.read_bytes())
        policy = {
            "k_paths": k_paths,
            "max_hops": 3,
            "path_prune_alpha": 0.8,
            "path_threshold": 0.2,
            "min_novelty": 1,
        }
        assert (envelope["set_id"], envelope["payload"]) == ("harbour", policy)
    assert approved.validate(tmp_path / "kglite", strict=True).ok
    assert profiles.delete("release").description == "Deleted the export profile Release"
    with pytest.raises(NotFoundError, match="no export profile"):
        approved.export.mcp(tmp_path / "out", profile="release")
    approved.undo()
    approved.undo()
    assert profiles.get("release").min_novelty is None
    assert approved.audit.verify().ok


@pytest.mark.slow
def test_a_profile_never_widens_when_its_compartment_changes(approved):
    approved.compartments.create("Sensors", entities=["Tide Gauge"])
    approved.export.profiles.save("sensors", compartments="sensors")
    approved.compartments.set("Sensors", rename="Gauges")
    assert approved.export.preview("sensors").report.entities == 1
    approved.compartments.delete("Gauges", force=True)
    with pytest.raises(NotFoundError, match="no compartment “Sensors”"):
        approved.export.preview("sensors")


@pytest.mark.slow
def test_the_size_of_batches_does_not_change_what_is_written(approved, tmp_path, monkeypatch):
    approved.entities.update("Dredger", summary="Ask ada@example.com", labels=["fleet"])
    for name in ("whole", "pieces"):
        (tmp_path / name).mkdir()
        for kind in EXPORT_FORMATS:
            approved.export.write(tmp_path / name / kind, format=kind)
        approved.export.kglite(tmp_path / name / "redacted", redact=True)
        monkeypatch.setattr("memstudio.core.features.exporting.reads.graph._SLICE", 3)
        monkeypatch.setattr("memstudio.core.model.packed_entries._BATCH", 2)
    whole, pieces = (
        {path: data for path, data in files_in(tmp_path / name).items() if "memory_audit" not in str(path)}
        for name in ("whole", "pieces")
    )
    assert whole and whole == pieces


def test_tables_are_not_written_over_a_dataset(approved, tmp_path):
    approved.export.kglite(tmp_path / "set")
    with pytest.raises(InputError, match="holds a KG-Lite dataset"):
        approved.export.write(tmp_path / "set", format="csv")
    assert approved.validate(tmp_path / "set").ok


def test_bad_choices_are_not_saved(approved):
    for bad in (
        *({"k_paths": value} for value in (0, 1.5, True, 10**30)),
        *({"path_threshold": value} for value in (-0.1, 1.1, float("nan"), "0.2")),
        *({"labels": [" "]}, {"compartments": ["Nowhere"]}, {"as_agent": "user:ada"}),
        *({"set_id": "../x"}, {"format": "pdf"}, {"visibility": None}),
    ):
        with pytest.raises(InputError):
            approved.export.profiles.save("bad", **bad)
    assert approved.export.profiles.all() == {}


@pytest.mark.parametrize("records_keys", [True, False])
def test_the_history_knows_which_exports_held_a_record(approved, tmp_path, monkeypatch, records_keys):
    if not records_keys:
        facts = ExportSelection.facts
        monkeypatch.setattr(
            ExportSelection, "facts", lambda s: {n: v for n, v in facts(s).items() if n != "held"}
        )

    def export(**options):
        approved.export.mcp(tmp_path / "out.jsonl", **options)
        return approved.status().head.seq

    approved.entities.update("Dredger", expires_utc="2999-01-01")
    first = export()
    approved.review.quarantine("Pilot App")
    second = export()
    approved.entities.add("Latecomer", "Tool")
    keys = [
        Lookups(approved).table.key_of(name)
        for name in ("Dredger", "Pilot App", "Harbour Office", "Latecomer")
    ]
    monkeypatch.setattr("memstudio.core.model.times.now", lambda: 2**62)
    with approved._store.read() as view:
        assert [exports_holding(view, key) for key in keys] == [[first, second], [first], [first], []]
