"""Events in words. An event holds no text, so its sentence is made when it is read."""

from collections.abc import Mapping
from typing import Any

_PLURALS = {"entity": "entities"}
_VERBS = {
    "approve": "Approved",
    "quarantine": "Quarantined",
    "reopen": "Reopened",
    "add": "Added",
    "edit": "Edited",
    "revise": "Edited and approved",
    "retire": "Retired",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else _PLURALS.get(noun, noun + 's')}"


def describe_event(kind: str, detail: Mapping[str, Any], about: str | None) -> str:
    """`about` is the text of the content that `detail["about"]` numbers."""
    claims = counted(detail.get("claims", 0), detail.get("noun", "claim"))
    match kind:
        case "import":
            others = detail.get("files", 1) - 1
            more = f" and {counted(others, 'other file')}" if others else ""
            return f"Imported {claims} from {about}{more}"
        case "export":
            return f"Exported {claims} to {about}"
        case "setting":
            return f"Changed the setting {about}"
        case "refusal":
            return f"Was refused by the {detail['gate']} gate"
    if about and detail.get("noun") == "entity":
        return f"{_VERBS[kind]} {about}"
    sentence = f"{_VERBS[kind]} {claims}" + (f" on {about}" if about else "")
    if implied := detail.get("implied"):
        sentence += f", and with {'it' if detail['claims'] == 1 else 'them'} {counted(implied, 'entity')}"
    return sentence


def describe_reversal(kind: str, original: str) -> str:
    return f"{'Undid' if kind == 'undo' else 'Redid'}: {original[:1].lower()}{original[1:]}"
