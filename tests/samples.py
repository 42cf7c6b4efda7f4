"""Small inputs that tests write for themselves."""

import json


def write_memory(path, entities, relations=(), entity_type="Service"):
    """A memory file from `{name: observations}` and `(from, verb, to)` triples."""
    records = [
        {"type": "entity", "name": name, "entityType": entity_type, "observations": list(observations)}
        for name, observations in entities.items()
    ]
    records += [{"type": "relation", "from": a, "to": b, "relationType": verb} for a, verb, b in relations]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path
