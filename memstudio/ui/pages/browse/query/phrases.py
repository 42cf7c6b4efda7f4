"""What a query's answer says, as rows and lines."""

from collections.abc import Iterator, Mapping
from typing import Any

from memstudio.core.model.queries import QueryResults, Result
from memstudio.core.model.sentences import counted
from memstudio.core.model.texts import as_text
from memstudio.ui.widgets.badges import APPROVAL_TAGS, Tag
from memstudio.ui.widgets.text_table import Cell, LinkText
from memstudio.ui.wording import dotted, number

_STATUS_TAGS = {"verified": Tag("Verified", "good"), "mismatch": Tag("Mismatch", "danger")}
_SCORES = ("priority_score", "similarity", "distance")


def is_entity(result: Result) -> bool:
    """Rather than an envelope or a dataset, which the inspector cannot open."""
    return "type" in result.fields and not result.fields.get("bookkeeping")


def result_row(result: Result) -> tuple[Cell, ...]:
    fields = result.fields
    name = LinkText(result.name) if is_entity(result) else result.name
    if "type" not in fields:
        status, part = fields["status"], fields["part"]
        tag = _STATUS_TAGS.get(status, Tag(status.capitalize(), "warning"))
        return (
            name,
            "Envelope",
            [tag],
            fields.get("problem") or (f"part {part} of {fields['total_parts']}" if part else ""),
        )
    approval = fields.get("approval") or fields["provenance"]["approval"]
    scores = (f"{fields[score]:.2f}" for score in _SCORES if fields.get(score) is not None)
    matched = [match["text"] for match in fields.get("matches", ())[:1]]
    said = dotted(*scores, *fields.get("paths", ()), *matched, fields.get("summary", ""))
    return name, fields["type"], [APPROVAL_TAGS[approval]], said


def field_rows(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """By the dotted names that a query uses."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from field_rows(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and any(isinstance(each, Mapping) for each in value):
        for place, inner in enumerate(value):
            yield from field_rows(inner, f"{path}[{place}]")
    elif value not in (None, "", []):
        yield path, as_text(value)


def headline(found: QueryResults) -> str:
    if found.op != "audit_envelopes":
        shown = len(found.results)
        is_cut = found.total is not None and found.total > shown
        return (
            f"{number(shown)} of {counted(found.total or 0, 'result')}"
            if is_cut
            else counted(shown, "result")
        )
    if not found.results:
        return "No imported envelopes to check"
    mismatches, checked = found.report["statuses"]["mismatch"], counted(len(found.results), "envelope")
    return (
        f"{number(mismatches)} of {checked} failed the check" if mismatches else f"No mismatch in {checked}"
    )


def report_lines(found: QueryResults) -> list[str]:
    report = found.report
    tallies = (
        {"All": report["statuses"], **report.get("by_set", {})}
        if report.get("statuses") and found.results
        else {}
    )
    return [
        *found.notes,
        *(path["text"] for path in report.get("paths", ())),
        *(
            f"{name}: {', '.join(f'{number(count)} {status}' for status, count in tally.items() if count)}"
            for name, tally in tallies.items()
        ),
    ]
