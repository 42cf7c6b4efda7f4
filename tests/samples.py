"""Small inputs that tests write for themselves."""

import json

import duckdb

from memstudio import ClaimFilter
from memstudio.core.features.in_use.reads import formats_that_came_in, used_by_records
from memstudio.core.formats.kglite import render_dataset
from memstudio.core.model.agent_calls import EvidencePack, SourceRef
from memstudio.core.model.graph import Graph
from memstudio.core.model.ontology import Ontology
from memstudio.core.store.claims import fetch_claims
from memstudio.core.store.selection import selected_keys
from memstudio.core.store.totals import agent_summaries, first_authors, status
from memstudio.core.store.view import View


def write_memory(path, entities, relations=(), entity_type="Service"):
    """A memory file from `{name: observations}` and `(from, verb, to)` triples."""
    records = [
        {"type": "entity", "name": name, "entityType": entity_type, "observations": list(observations)}
        for name, observations in entities.items()
    ]
    records += [{"type": "relation", "from": a, "to": b, "relationType": verb} for a, verb, b in relations]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def every_claim(workspace):
    """All that a curator can read, by id. `review.list` would also fit the suspicion model each time."""
    with workspace._store.read() as view:
        claims = fetch_claims(view, selected_keys(view, ClaimFilter(state=None)).tolist())
    return {claim.id: claim for claim in claims.values()}


def claim_saying(workspace, text):
    (claim,) = [claim for claim in every_claim(workspace).values() if claim.text == text]
    return claim


def read_memory(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


def files_in(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def tamper(workspace, sql):
    """Runs SQL on the file behind the workspace's back."""
    workspace.close()
    with duckdb.connect(workspace.path) as connection:
        return connection.execute(sql).fetchall()


def write_dataset(folder, *entities):
    files = render_dataset(Graph(entities=list(entities)), set_id="s", set_version="1", ontology=Ontology())
    for name, data in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def propose_citing(memory, claim, entity, source, trace_id=""):
    """An agent's observation that rests on `source`, which is an entity's name and one of its notes."""
    name, note = source
    (cited,) = [each for each in memory.cite([name]).result if each["text"] == note]
    pack = EvidencePack(0.9, (SourceRef(cited["id"], cited["hash"]),), trace_id)
    return memory.propose(pack, claim=claim, entity=entity).result["id"]


def decide_by_topic(workspace, by_lot=False):
    """Quarantines eight notes on the ferry and approves eight on the crane. One more of each waits."""
    parts = {
        "ferry": ["hull", "deck", "oars", "cabin", "lamp", "horn", "ladder", "engine", "paint"],
        "crane": ["hook", "jib", "winch", "seat", "rails", "chain", "brake", "motor", "grease"],
    }
    notes = {thing: [f"The {thing} has the {part}" for part in own] for thing, own in parts.items()}
    path = write_memory(
        workspace.path.with_name("topics.jsonl"), {"Yard": [*notes["ferry"], *notes["crane"]]}
    )
    workspace.import_files(path)
    ids = {claim.text: claim.id for claim in every_claim(workspace).values()}
    for thing, texts in notes.items():
        for number, text in enumerate(texts[:-1]):
            is_bad = number % 2 if by_lot else thing == "ferry"
            (workspace.review.quarantine if is_bad else workspace.review.approve)(ids[text])


def kept_and_fresh_totals(workspace):
    readers = (status, agent_summaries, first_authors, used_by_records, formats_that_came_in)
    with workspace._store.read() as view:
        return [[read(each) for read in readers] for each in (view, View(view.session, view.actor))]
