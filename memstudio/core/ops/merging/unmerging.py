"""What taking a merge back, or making it again, shows to whom."""

from memstudio.core.model.flow_results import ReaderImpact
from memstudio.core.model.merging import ReaderExposure
from memstudio.core.ops.merging.exposure import EXAMPLES, audiences_of
from memstudio.core.store.edit import Edit
from memstudio.core.store.merging import readable_among, records_after
from memstudio.core.store.overlays import limited_agents
from memstudio.core.store.view import View


def readers_who_gain(view: View, edit: Edit) -> list[ReaderImpact]:
    """A claim that comes back is no news to whoever read the one that had taken its place."""
    rows = {row["key"]: row for row in edit.after.to_pylist()}
    heirs = {row["object"]: row["subject"] for row in rows.values() if row["kind"] == "supersession"}
    moved = {old["key"] for old in edit.before.to_pylist() if old["status"] == rows[old["key"]]["status"]}
    keys, later = list({*moved, *heirs, *heirs.values()}), records_after(view, edit)
    actors = {*view.boundaries.actors, *limited_agents(view), *(row["author"] for row in rows.values())}
    found: list[ReaderImpact] = []
    for reader, audience in audiences_of(actors).items():
        saw, sees = (readable_among(view, records, keys, audience) for records in (view.records, later))
        gained = [rows[key] for key in sorted((sees - saw) & rows.keys()) if heirs.get(key) not in saw]
        words = view.contents([row["content"] for row in gained])
        names = [words[row["content"]].text for row in gained if row["kind"] == "entity"]
        claims = [words[row["content"]] for row in gained if row["kind"] != "entity"]
        examples = [claim.text or claim.type for claim in claims[:EXAMPLES]]
        if gained:
            found.append(ReaderExposure(reader, len(gained), 0, 0, examples, names))
    return found
