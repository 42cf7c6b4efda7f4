"""The calls that only the window makes, by feature. Internal, so they can change with the window.

A long list is its sorted keys, which are cheap; the rows on screen are then fetched by key.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from memstudio.core.features.exporting.model import EXPORT_FORMATS
from memstudio.core.features.in_use.model import Use
from memstudio.core.features.in_use.reads import formats_that_came_in, used_by_records
from memstudio.core.features.recall.model import CHARACTERS_IN_A_TOKEN
from memstudio.core.features.review.queue import QueueCalls
from memstudio.core.model.flow_results import AgentSummary
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Moment, Status, Verification
from memstudio.core.model.team import Member
from memstudio.core.store import database, history
from memstudio.core.store.link_state import LinkState
from memstudio.core.store.team.following import read_following
from memstudio.core.store.totals import agent_summaries, status
from memstudio.core.workspace import Workspace

if TYPE_CHECKING:
    from memstudio.core.features.audit.timeline import TimelineCalls
    from memstudio.core.features.claims.table import TableCalls
    from memstudio.core.features.compartments.map import MapCalls
    from memstudio.core.features.exporting.preview import PreviewCalls
    from memstudio.core.features.search.indexing import IndexCalls

T = TypeVar("T")

_NEAREST_WRITTEN = {"node-link": "graphml", "gml": "graphml", "networkx": "graphml", "workbook": "csv"}


@dataclass(frozen=True)
class Overview:
    status: Status
    agents: list[AgentSummary]
    next_undo: str | None
    next_redo: str | None
    is_read_only: bool
    """Its file or folder cannot be written."""
    projects: list[str]
    in_use: frozenset[Use]
    export_format: str
    """That in which most claims came, or the nearest that can be written."""
    is_shared: bool = False
    """It is a team's: the server's own workspace, or a copy."""
    member: Member | None = None


def most_tokens_for_agents(workspace: Workspace) -> int:
    """The budget that an agent's recall is held to, whatever it asks for."""
    return int(str(workspace.settings.get("agents.reply_characters"))) // CHARACTERS_IN_A_TOKEN


def work_at(moment: Moment, work: Callable[..., T], workspace: Workspace, *, progress: Progress) -> T:
    """Runs `work` at a moment that another process chose. Its event and its time both carry over."""
    return work(workspace._reading(workspace._store.as_it_was(moment)), progress=progress)


class Lookups:
    """Those that the first claim on screen does not need are loaded when they are first used."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace._store
        self.queue = QueueCalls(self._store)

    @cached_property
    def table(self) -> TableCalls:
        from memstudio.core.features.claims.table import TableCalls

        return TableCalls(self._store)

    @cached_property
    def map(self) -> MapCalls:
        from memstudio.core.features.compartments.map import MapCalls

        return MapCalls(self._store)

    @cached_property
    def timeline(self) -> TimelineCalls:
        from memstudio.core.features.audit.timeline import TimelineCalls

        return TimelineCalls(self._store)

    @cached_property
    def export(self) -> PreviewCalls:
        from memstudio.core.features.exporting.preview import PreviewCalls

        return PreviewCalls(self._store)

    @cached_property
    def search(self) -> IndexCalls:
        from memstudio.core.features.search.indexing import IndexCalls

        return IndexCalls(self._store, self._workspace.search)

    @property
    def is_read_only(self) -> bool:
        return self._store.is_read_only

    def last_announced(self) -> int | None:
        """The newest event that any process has written. It takes no lease, so it can be polled."""
        return self._store.last_announced()

    def was_ever_linked(self) -> bool:
        """Or given a project's repository. If not, the code for links need not load."""
        return os.path.exists(database.links_file_of(self._store.path))  # noqa: PTH110, which never raises

    def file_identity(self) -> object:
        """Another once the file has been written anew. None while there is none."""
        with suppress(OSError):
            return database.identity_of(self._store.path)
        return None

    def invitation(self) -> str | None:
        """The one with which this copy joined its team."""
        following = read_following(self._store.path)
        return f"{following.url}/#{following.token}" if following and following.member else None

    def write_linked_files(self) -> bool:
        """With the decisions that came from elsewhere. False if nothing was ever linked."""
        store = self._store
        if not (store.after_write and database.links_file_of(store.path).exists()):
            return False
        store.after_write(store)
        return True

    def overview(self) -> Overview:
        with self._store.read() as view:
            steps = (history.next_undo(view), history.next_redo(view))
            undo, redo = (step and history.sentence_of(view, step[0]) for step in steps)
            totals, agents, boundaries = status(view), agent_summaries(view), view.boundaries
            used, formats = used_by_records(view), formats_that_came_in(view)
        projects = [project.name for project in self._workspace.projects.list()] if boundaries.walls else []
        with LinkState.open(self._store.path) as state:
            used["links"] = bool(state.links())
        inside = sum(map(len, boundaries.members.values()))
        used["projects"] = len(projects) > 1 or (bool(projects) and inside < totals.entities)
        used["compartments"] = len(boundaries.walls) > len(projects[:1])
        used["agents"] = len(agents) > 1
        used["viewers"] = used["compartments"] or used["agents"] or used["overlays"]
        used["snapshots"] = any(database.snapshot_folder_of(self._store.path).glob("*.json"))
        following = read_following(self._store.path)
        if member := following.member if following else None:
            used["reads"] = member.may("auditor")
        beyond_files: tuple[Use, ...] = ("projects", "viewers", "datasets", "gravity", "ledger")
        used["graph"] = not used["links"] or any(used[use] for use in beyond_files)
        in_use = frozenset(use for use, is_used in used.items() if is_used)
        written = (_NEAREST_WRITTEN.get(name, name) for name in formats)
        usual = next((name for name in written if name in EXPORT_FORMATS), "mcp")
        is_shared = following is not None or database.team_file_of(self._store.path).exists()
        is_read_only = self._store.is_read_only
        return Overview(totals, agents, undo, redo, is_read_only, projects, in_use, usual, is_shared, member)


def verify_against(workspace: Workspace, *, head: str | None, progress: Progress) -> Verification:
    """In the shape of a job, which may run in a child process."""
    return workspace.audit.verify(head=head, progress=progress)
