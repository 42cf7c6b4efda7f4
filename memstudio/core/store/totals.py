"""Totals over the whole workspace. Those of the present are counted once, and then kept up to date."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, NamedTuple

from memstudio.core.model.actors import CO_ACCESS, is_agent
from memstudio.core.model.status import Status
from memstudio.core.model.times import to_datetime
from memstudio.core.model.vocabulary import APPROVALS
from memstudio.core.store.kept_totals import Part, Total, add_difference
from memstudio.core.store.view import View, review_state

if TYPE_CHECKING:
    from memstudio.core.model.flow_results import AgentSummary

_MOST_AUTHORS = 500


class _Group(NamedTuple):
    author: str
    kind: str
    state: str


class _Claims(NamedTuple):
    counts: Counter[_Group]
    last_wrote: dict[str, int]


def _group(view: View, claims: str) -> _Claims:
    found = _Claims(Counter(), {})
    groups = f"SELECT author, kind, {review_state()}, count(*), max(created) FROM {claims} GROUP BY ALL"
    for author, kind, state, count, last in view.session.rows(groups):
        found.counts[_Group(author, kind, state)] = count
        found.last_wrote[author] = max(last, found.last_wrote.get(author, last))
    return found


def _count_claims(part: Part) -> _Claims:
    return _group(part.view, f"{part.view.visible} WHERE role = 'claim'")


def _count_cosigned(part: Part) -> _Claims:
    view = part.view
    signatures = f"(FROM {view.records} WHERE kind = 'authorship' AND status = 'live')"
    if not view.session.value(f"SELECT 1 FROM {signatures} LIMIT 1"):  # DuckDB would read every claim first
        return _Claims(Counter(), {})
    return _group(
        view,
        f"""(SELECT a.author, a.created, c.kind, c.approval, c.lapses
        FROM {signatures} a JOIN {view.visible} c ON a.subject = c.key WHERE c.role = 'claim')""",
    )


def _follow_claims(kept: _Claims, before: _Claims, after: _Claims) -> _Claims | None:
    for author, last in before.last_wrote.items():
        if last == kept.last_wrote.get(author) and after.last_wrote.get(author, last - 1) < last:
            return None  # Their newest claim is gone, and the one before it is not known.
    newest = {author: max(at, kept.last_wrote.get(author, at)) for author, at in after.last_wrote.items()}
    return _Claims(add_difference(kept.counts, before.counts, after.counts), kept.last_wrote | newest)


def _count_placeholders(part: Part) -> int:
    return int(part.view.session.value(f"SELECT count(*) FROM {part.view.placeholders_in_use}"))


_CLAIMS = Total(_count_claims, _follow_claims, ("author", "created", "approval", "lapses"))
_COSIGNED = Total(_count_cosigned, _follow_claims, ("author", "created", "approval", "lapses", "subject"))
_PLACEHOLDERS = Total(_count_placeholders, None, ("subject", "object"))


def status(view: View) -> Status:
    counts: Counter[str] = Counter()
    for group, count in _CLAIMS.of(view).counts.items():
        counts.update({group.kind: count, group.state: count})
    return Status(
        entities=counts["entity"],
        observations=counts["observation"],
        relations=counts["relation"],
        placeholders=_PLACEHOLDERS.of(view),
        unreviewed=counts["unreviewed"],
        approved=counts["approved"],
        quarantined=counts["quarantined"],
        expired=counts["expired"],
        head=view.head,
    )


def count_of(view: View, kind: str | None, state: str | None) -> int:
    """How many claims are of that kind and in that state. None is any."""
    counts = _CLAIMS.of(view).counts
    return sum(
        n for group, n in counts.items() if kind in (None, group.kind) and state in (None, group.state)
    )


def first_authors(view: View) -> list[str]:
    """Whoever wrote most claims comes first."""
    written: Counter[str] = Counter()
    for group, count in _CLAIMS.of(view).counts.items():
        written[group.author] += count
    return sorted(written, key=lambda author: (-written[author], author))[:_MOST_AUTHORS]


def withheld_counts(view: View) -> dict[str, int]:
    return dict(
        view.session.rows(
            f"SELECT withheld, count(*) FROM {view.judged} WHERE withheld NOTNULL AND role = 'claim' "
            "GROUP BY ALL ORDER BY ALL"
        )
    )


def agent_summaries(view: View) -> list[AgentSummary]:
    """Whoever wrote last comes first."""
    from memstudio.core.model.flow_results import AgentSummary

    states: dict[str, Counter[str]] = defaultdict(Counter)
    last: dict[str, int] = {}
    for claims in (_CLAIMS.of(view), _COSIGNED.of(view)):
        for group, count in claims.counts.items():
            states[group.author][group.state] += count
        last |= {author: max(at, last.get(author, at)) for author, at in claims.last_wrote.items()}
    boundaries = view.boundaries
    overlaid = f"SELECT DISTINCT author FROM {view.records} WHERE kind = 'overlay' AND status = 'live'"
    known = boundaries.actors.keys() | {name for (name,) in view.session.rows(overlaid)}
    writers = sorted(last, key=lambda name: (-last[name], name))
    return [
        AgentSummary(
            name,
            [wall.name for key, wall in boundaries.walls.items() if key in boundaries.actors.get(name, ())],
            to_datetime(last[name]) if name in last else None,
            *(states[name][approval] for approval in APPROVALS),
        )
        for name in [*writers, *sorted(known - last.keys())]
        if is_agent(name) and name != CO_ACCESS
    ]
