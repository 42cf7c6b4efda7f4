"""Totals over the whole workspace."""

from collections import Counter

from memstudio.core.model.actors import is_agent
from memstudio.core.model.flow_results import AgentSummary
from memstudio.core.model.results import Status
from memstudio.core.model.times import to_datetime
from memstudio.core.model.vocabulary import APPROVALS
from memstudio.core.store.view import View


def status(view: View) -> Status:
    counts: Counter[str] = Counter()
    groups = f"SELECT kind, approval, count(*) FROM {view.visible} WHERE role = 'claim' GROUP BY ALL"
    for kind, approval, count in view.session.rows(groups):
        counts.update({kind: count, approval: count})
    return Status(
        entities=counts["entity"],
        observations=counts["observation"],
        relations=counts["relation"],
        placeholders=view.session.value(f"SELECT count(*) FROM {view.placeholders_in_use}"),
        unreviewed=counts["unreviewed"],
        approved=counts["approved"],
        quarantined=counts["quarantined"],
        head=view.head,
    )


def withheld_counts(view: View) -> dict[str, int]:
    return dict(
        view.session.rows(
            f"SELECT withheld, count(*) FROM {view.judged} WHERE withheld NOTNULL GROUP BY ALL ORDER BY ALL"
        )
    )


def agent_summaries(view: View) -> list[AgentSummary]:
    counts = ", ".join(f"count(*) FILTER (approval = '{approval}')" for approval in APPROVALS)
    written = view.session.rows(
        f"""SELECT author, max(created) AS last, {counts} FROM {view.visible} WHERE role = 'claim'
        GROUP BY author ORDER BY last DESC, author"""
    )
    boundaries = view.boundaries
    silent = sorted(boundaries.actors.keys() - {row[0] for row in written})
    return [
        AgentSummary(
            name,
            [wall.name for key, wall in boundaries.walls.items() if key in boundaries.actors.get(name, ())],
            None if last is None else to_datetime(last),
            *decided,
        )
        for name, last, *decided in [*written, *((name, None, 0, 0, 0) for name in silent)]
        if is_agent(name)
    ]
