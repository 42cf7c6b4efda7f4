"""An agent's proposal of a ledger entry. It is an observation, and waits for review as any other does."""

from collections.abc import Mapping
from typing import Any

from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Entry
from memstudio.core.model.ledger import FIELD, HOME
from memstudio.core.model.texts import quoted
from memstudio.core.model.times import parse_time
from memstudio.core.ops.agents.call import Call
from memstudio.core.ops.agents.proposing import Submission
from memstudio.core.ops.pinning import checked_terms


def entry_submission(
    call: Call, text: str | None, entity: str | None, ledger: Mapping[str, Any]
) -> Submission:
    """Without an entity it goes on the agent's own entity named Ledger, which is proposed if need be."""
    if text is None:
        raise InputError("Give the entry's words as `claim`.")
    fields = dict(ledger)
    expires = fields.pop("expires_utc", None)
    if expires is not None and parse_time(expires) is None:
        raise InputError(f"{quoted(expires)} is not a time. Write it like 2027-03-01T09:00:00Z.")
    for name in fields.keys() & {"trigger_entities", "linked"}:
        fields[name] = [_id_of(call, each) for each in fields[name]]
    terms = checked_terms(fields)
    entry = Entry(
        text,
        body={"extra": {FIELD: terms.model_dump()}},
        expires=None if expires is None else parse_time(expires),
        visibility="restricted" if terms.category == "secret" else None,
    )
    if terms.category == "secret":
        call.notes.append(
            "A secret is restricted: no agent, you included, reads it unless a curator allows that."
        )
    return Submission("observation", entry, (entity or HOME,), home=None if entity else Entry(HOME, HOME))


def _id_of(call: Call, name: str) -> str:
    if not len(meant := call.sight.entities(name)):
        raise InputError(f"You see no entity named {quoted(name)}. Create it first, or use a trigger word.")
    return call.content_of(int(meant[0])).id
