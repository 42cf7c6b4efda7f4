"""`workspace.audit`: reading the history, checking it, and undoing what a bad source did."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack, get_args

from memstudio.core.features.audit.case_files.api import gather_case, write_case
from memstudio.core.features.audit.case_files.model import (
    USUAL_LIMIT,
    AudienceOptions,
    CaseAudience,
    CaseFile,
)
from memstudio.core.features.audit.edits import revert, revision_of
from memstudio.core.features.audit.erasure.api import erase
from memstudio.core.features.audit.erasure.model import Erasure
from memstudio.core.features.audit.model import (
    Affected,
    BlastAction,
    BlastRadius,
    EventDetail,
    EventFilter,
    Figures,
    Lineage,
    Log,
    Origin,
    Reads,
    When,
    instant,
)
from memstudio.core.features.audit.reads import timeline
from memstudio.core.features.audit.reads.blast_radius import blast_radius, placements_to_void
from memstudio.core.features.audit.reads.figures import figures
from memstudio.core.features.audit.reads.lineage import trace
from memstudio.core.features.audit.reads.readers import list_reads
from memstudio.core.features.audit.reads.record_summaries import (
    facts_of,
    find_record,
    rows_changed_by,
    summaries_of,
)
from memstudio.core.features.snapshots.reads.differences import describe_changes
from memstudio.core.model.columns import equals
from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.filters import at_most
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.results import Change, Verification
from memstudio.core.model.strings import require_unicode, several
from memstudio.core.model.times import event_number, from_datetime
from memstudio.core.ops.access_changes import with_impact
from memstudio.core.store import access_log
from memstudio.core.store.history import read_events
from memstudio.core.store.store import Store
from memstudio.core.store.system_records import oldest_read_kept
from memstudio.core.store.team import log_copies
from memstudio.core.store.team.shared_reads import follow_reads
from memstudio.core.store.verification import verify
from memstudio.core.store.view import View


class Audit:
    """The history is a curator's to read, so these calls see everything also after `view_as`.

    A claim is named by its id, or an entity by its name, also if it is retired. A `limit` of 0 means all.
    """

    def __init__(self, store: Store) -> None:
        self._writer = store
        self._store = store.seen_by(None)

    def log(self, where: EventFilter | None = None, *, limit: int = 50) -> Log:
        with self._store.read() as view:
            seqs = timeline.event_seqs(view, where or EventFilter())
            first = seqs[: at_most(limit)].tolist()
            entries = timeline.entries_of(view, first)
        return Log(len(seqs), [entries[seq] for seq in first])

    def event(self, seq: int, *, limit: int = 200) -> EventDetail:
        """With what it changed, field by field."""
        with self._store.read() as view:
            if not 0 < seq <= view.seq or not (events := read_events(view, [seq])):
                raise NotFoundError(f"There is no event {seq:,}. The history has {view.seq:,}.")
            entry, facts = timeline.entries_of(view, [seq])[seq], facts_of(view, events[seq])
            event_hash, rows = timeline.hash_of_event(view, seq), rows_changed_by(view, seq)
        return EventDetail(entry, event_hash, facts, describe_changes(rows, at_most(limit) or 0))

    def trace(self, claim: str, *, claims: int = 0) -> Lineage:
        """`claims` is how many of an entity's observations and relations to trace with it."""
        if not log_copies.why_behind(self._store.path):  # or each trace would wait for a server that is gone
            follow_reads(self._store)
        with self._store.read() as view:
            return trace(view, find_record(view, claim), max(claims, 0))

    def reads(
        self,
        *,
        agent: str | None = None,
        claim: str | None = None,
        since: When | None = None,
        limit: int = 50,
    ) -> Reads:
        """The calls that gave an agent claims. `claim` also stands for those that were merged into it."""
        follow_reads(self._store, as_auditor=True)
        with self._store.read() as view:
            key = None if claim is None else find_record(view, claim)
            start = 0 if since is None else _start_of(view, since)
            if not self._store.past:
                access_log.expire(self._store.path, oldest_read_kept(view))
            return list_reads(view, agent and require_unicode(agent).strip(), key, start, at_most(limit))

    def blast_radius(self, origin: Origin, *, quarantine: bool = False, limit: int = 200) -> BlastRadius:
        """What `revert` would do. The limit holds for each action."""
        with self._store.read() as view:
            radius = blast_radius(view, origin, quarantine)
            groups = {
                action: radius.filter(equals(radius["action"], action)) for action in get_args(BlastAction)
            }
            rows = [row for group in groups.values() for row in group.slice(0, at_most(limit)).to_pylist()]
            summaries = summaries_of(view, [row["key"] for row in rows])
            placed = [] if quarantine else placements_to_void(view, origin, radius)["kind"].to_pylist()
        claims = [Affected(summaries[row["key"]], row["action"], row["why"], row["depth"]) for row in rows]
        return BlastRadius(
            {action: len(group) for action, group in groups.items()},
            claims,
            revision_of(radius),
            placed.count("membership"),
            max(radius["key"].to_pylist(), default=0),
        )

    def revert(
        self,
        origin: Origin,
        *,
        quarantine: bool = False,
        reason: str = "",
        revision: str | None = None,
        newer_than: int | None = None,
    ) -> Change:
        """Takes back what the origin wrote and quarantines what rests on it, as one event that can be undone.

        With `quarantine` all of it is quarantined instead. A claim that someone has since reworded, also
        made, or built on is spared.
        """
        return with_impact(
            self._writer, lambda view: revert(view, origin, quarantine, reason, revision, newer_than), False
        )

    def erase(
        self,
        claim: str,
        *,
        texts: Sequence[str] = (),
        keep_copies: bool = False,
        delete_backups: bool = False,
        reason: str = "",
        dry_run: bool = False,
        progress: Progress = silent,
    ) -> Erasure:
        """Destroys every wording of the claim, and of the claims about it. It cannot be undone.

        Other claims lose what they quote of it, unless `keep_copies` is given, and also any of `texts`.
        `delete_backups` deletes the workspace's own snapshots and backups that hold it.
        """
        return erase(
            self._writer, claim, several(texts), keep_copies, delete_backups, reason, dry_run, progress
        )

    def figures(self, *, since: When | None = None, until: When | None = None) -> Figures:
        """The span narrows the reviewers' decisions. Agents and the queue are counted as they stand."""
        with self._store.read() as view:
            return figures(view, since, until)

    def case_file(
        self,
        out: str | PathLike[str],
        *,
        claim: str | None = None,
        since: When | None = None,
        until: When | None = None,
        limit: int = USUAL_LIMIT,
        force: bool = False,
        dry_run: bool = False,
        progress: Progress = silent,
        **audience: Unpack[AudienceOptions],
    ) -> CaseFile:
        """Writes an HTML report on a claim or a period, and beside it the bundle that proves it.

        The audience is an export's unless the options widen it. `limit` counts records.
        """
        if not dry_run:
            self._store.require_role("auditor", "Writing a case file")
        chosen = CaseAudience(**audience)
        evidence = gather_case(self._store, claim, since, until, chosen, at_most(limit))
        if dry_run:
            return evidence.summary
        return write_case(self._store.whole(), Path(out), evidence, chosen, force, progress)

    def verify(self, *, head: str | None = None, progress: Progress = silent) -> Verification:
        """Recomputes the chain and the current state.

        A chain cannot show that its end was cut off. To see that too, pass as `head` a hash from an
        earlier `status` that was kept elsewhere.
        """
        return verify(self._store.whole(), head, progress)


def _start_of(view: View, when: When) -> int:
    if event_number(when) is None:
        return instant(when, is_end=False)
    return from_datetime(timeline.moment_of(view, when).at)
