"""Totals over the whole workspace."""

from collections import Counter

from memstudio.core.model.results import Status
from memstudio.core.model.screens import AgentActivity
from memstudio.core.model.times import to_datetime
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


def agent_activity(view: View) -> list[AgentActivity]:
    agents = view.session.rows(
        f"""SELECT author, max(created) AS last, count(*) FILTER (approval = 'unreviewed')
        FROM {view.visible} WHERE role = 'claim'
        GROUP BY author HAVING starts_with(author, 'agent:') ORDER BY last DESC, author"""
    )
    return [AgentActivity(author, to_datetime(last), waiting) for author, last, waiting in agents]
