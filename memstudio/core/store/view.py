"""The read rule: who may see which claims, now, in the past, or if an edit were made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memstudio.core.model import times
from memstudio.core.model.audience import Audience
from memstudio.core.model.row_values import LIVE, Content
from memstudio.core.model.status import GENESIS, Head
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY, PROPOSAL_KINDS
from memstudio.core.store.session import Session, literal

if TYPE_CHECKING:
    import pyarrow as pa

    from memstudio.core.model.boundaries import Boundaries
    from memstudio.core.model.rows import Keys
    from memstudio.core.store.edit import Draft, Edit
    from memstudio.core.store.kept_totals import KeptTotals

_ROLES = ("claim", "placeholder")
_FEW = 4


class View:
    """The workspace as one reader sees it: a curator, or else the given audience."""

    def __init__(
        self,
        session: Session,
        actor: str,
        audience: Audience | None = None,
        as_of: int | None = None,
        kept: KeptTotals | None = None,
    ) -> None:
        self.session = session
        self.kept = kept
        self.actor = actor
        self.seq = session.tip.seq if as_of is None else as_of
        self.is_whole = audience is None and self.seq == session.tip.seq
        """It is the present, as a curator sees it."""
        self.records = "records" if self.seq == session.tip.seq else session.records_after(self.seq)
        """SQL for every record, whatever its status and whoever reads. For the store's own use."""
        self.audience = audience

    @property
    def workspace(self) -> Path:
        """Its file. For one that does not exist yet, a place where nothing lies."""
        # Not os.devnull: on Windows, `nul` with any suffix exists.
        return self.session.path or Path(__file__).with_name("no-workspace")

    def seen_by(self, audience: Audience | None) -> View:
        """The same records, real or supposed, as another reader sees them."""
        return self._with(self.records, self.boundaries, audience)

    def supposing(self, edit: Edit) -> View:
        """As the edit would leave things. It tells who would see what, and has none of the edit's words."""
        import pyarrow as pa

        from memstudio.core.store.boundaries import moves_boundaries, read_boundaries

        session, written = self.session, edit.numbered(self.session.tip)
        changed = session.bind(pa.concat_tables([written.after, written.created]))
        records = (
            f"(FROM {self.records} WHERE key NOT IN (SELECT key FROM {changed}) UNION ALL FROM {changed})"
        )
        if not moves_boundaries(edit):
            return self._with(records, self.boundaries, self.audience)
        words = (
            f"SELECT content, id, text, body FROM {t}" for t in ("contents", session.bind(written.contents))
        )
        boundaries = read_boundaries(session, records, f"({' UNION ALL '.join(words)})")
        return self._with(records, boundaries, self.audience)

    def supposing_all(self, columns: Mapping[str, str], boundaries: Boundaries | None = None) -> View:
        """With SQL in place of those columns of every record, and perhaps other boundaries."""
        return self._with(replacing(self.records, columns), boundaries or self.boundaries, self.audience)

    def copied(self) -> View:
        """The same, from a copy of its records. It pays for a supposed view that is asked many times."""
        return self._with(self.session.copy_of(self.records), self.boundaries, self.audience)

    def of_records(self, records: str) -> View:
        """Only those records, as a curator sees them."""
        view = View(self.session, self.actor, None, self.seq)
        view.records, view.is_whole = records, False
        return view

    def _with(self, records: str, boundaries: Boundaries, audience: Audience | None) -> View:
        view = View(self.session, self.actor, audience, self.seq)
        view.records, view.boundaries, view.is_whole = records, boundaries, False
        return view

    @property
    def _live(self) -> str:
        return f"(SELECT * FROM {self.records} WHERE status = '{LIVE}' AND role IN {_ROLES})"

    @cached_property
    def own_reason(self) -> str:
        """SQL for why a version is withheld, or NULL. It leaves aside the entities that a claim is about."""
        from memstudio.core.store.boundaries import walled_off

        if not self.audience:
            return "NULL"
        agent = self.audience.agent
        unknown = unknown_sql(self.session, self.records, agent) if agent else "false"
        sealed = walled_off(self.session, self.boundaries, agent)
        return _own_reason(self.records, self.audience, sealed, unknown)

    @cached_property
    def judged(self) -> str:
        """SQL for the live claims and placeholders, with the reason that each is `withheld`, if it is."""
        if not self.audience:
            return f"(SELECT *, NULL AS withheld FROM {self._live})"
        claims = _claims(self.records)
        hidden = f"SELECT key FROM {claims} WHERE kind = 'entity' AND {self.own_reason} IS NOT NULL"
        by_its_entity = f"CASE WHEN subject IN ({hidden}) OR object IN ({hidden}) THEN 'entity_withheld' END"
        return f"(SELECT *, coalesce({self.own_reason}, {by_its_entity}) AS withheld FROM {claims})"

    @property
    def visible(self) -> str:
        """SQL for the claims and placeholders that the reader may see."""
        if not self.audience:
            return self._live
        return f"(SELECT * EXCLUDE (withheld) FROM {self.judged} WHERE withheld IS NULL)"

    @cached_property
    def boundaries(self) -> Boundaries:
        from memstudio.core.store.boundaries import read_boundaries

        if self.seq != self.session.tip.seq:
            return read_boundaries(self.session, self.records)
        cache = self.session.cache
        cache.boundaries = cache.boundaries or read_boundaries(self.session, self.records)
        return cache.boundaries

    @property
    def head(self) -> Head:
        if self.seq == self.session.tip.seq:
            return Head(self.seq, self.session.tip.hash)
        return Head(
            self.seq, self.session.value(f"SELECT hash FROM events WHERE seq = {self.seq}") or GENESIS
        )

    @property
    def entities(self) -> str:
        """SQL for the visible entities and placeholders, with their words."""
        return f"""(
            SELECT r.*, c.id, c.text, c.type, c.body FROM {self.visible} r JOIN contents c USING (content)
            WHERE r.kind = 'entity'
        )"""

    @property
    def placeholders_in_use(self) -> str:
        """SQL for the keys of the placeholders that a visible relation ends at. The others are nothing."""
        placeholders = f"SELECT key FROM {self.visible} WHERE role = 'placeholder'"
        ends = (
            f"SELECT {e} FROM {self.visible} WHERE {e} IN ({placeholders})" for e in ("subject", "object")
        )
        return f"({' UNION '.join(ends)})"

    def draft(self) -> Draft:
        from memstudio.core.store.edit import Draft

        return Draft(self.actor, self.seq)

    def rows(self, keys: Sequence[int] | Keys) -> pa.Table:
        """The versions of those records that are visible, in no given order."""
        import pyarrow as pa

        from memstudio.core.model.rows import VERSION

        session = self.session
        if not self.is_whole or len(keys) > _FEW:
            return session.table(f"FROM {self.visible} WHERE {session.among('key', keys)}")
        visible = [r for r in session.current_rows(keys) if r["status"] == LIVE and r["role"] in _ROLES]
        return pa.Table.from_struct_array(pa.array(visible, pa.struct(VERSION)))

    def contents(self, numbers: Sequence[int]) -> dict[int, Content]:
        """The words of records that were read through this view."""
        cache = self.session.cache
        known = {number: cache.contents[number] for number in numbers if number in cache.contents}
        if missing := [number for number in numbers if number not in known]:
            among = self.session.among("content", missing)
            found = self.session.rows(f"SELECT content, id, text, type, body FROM contents WHERE {among}")
            known |= {row[0]: Content._make(row[1:]) for row in found}
            cache.note_contents(known)
        return known


def has_lapsed() -> str:
    """SQL that holds for a draft that nobody reviewed in time."""
    return f"coalesce(approval = 'unreviewed' AND lapses <= {times.now()}, false)"


def review_state() -> str:
    return f"if({has_lapsed()}, 'expired', approval)"


def signed_by(records: str, author: str) -> str:
    """SQL that holds for a claim that has an author who meets the condition, first or second."""
    signatures = f"SELECT subject FROM {records} WHERE kind = 'authorship' AND status = '{LIVE}' AND {author}"
    return f"({author} OR key IN ({signatures}))"


def overlay_of(records: str, agent: str) -> str:
    return f"(FROM {records} WHERE kind = 'overlay' AND status = '{LIVE}' AND author = {literal(agent)})"


def unknown_sql(session: Session, records: str, agent: str) -> str:
    """SQL that holds for what an agent that is limited neither knows nor wrote."""
    if not session.value(f"SELECT 1 FROM {overlay_of(records, agent)} WHERE subject IS NULL"):
        return "false"
    known = f"SELECT subject FROM {overlay_of(records, agent)} WHERE subject NOTNULL"
    own = signed_by(records, f"author = {literal(agent)}")
    return f"(kind IN ('entity', 'relation') AND key NOT IN ({known}) AND NOT {own})"


def replacing(rows: str, columns: Mapping[str, str]) -> str:
    replaced = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    return f"(SELECT * REPLACE ({replaced}) FROM {rows})" if columns else rows


def _claims(records: str) -> str:
    return f"(FROM {records} WHERE status = '{LIVE}' AND role IN {_ROLES} AND kind NOT IN {PROPOSAL_KINDS})"


def _own_reason(records: str, audience: Audience, sealed: str, unknown: str) -> str:
    from memstudio.core.store.authors import lapsed_for

    allowed = ", ".join(f"'{level}'" for level in audience.visibilities)
    level = "visibility"
    if DEFAULT_VISIBILITY not in audience.visibilities:
        # Without a level of its own a claim follows its entities; one with none to follow has the default.
        missing = f"SELECT key FROM {_claims(records)} WHERE role = 'placeholder'"
        alone = f"kind = 'entity' OR (subject IN ({missing}) AND object IN ({missing}))"
        level = f"coalesce(visibility, if({alone}, '{DEFAULT_VISIBILITY}', NULL))"
    may_be_unreviewed, deleted, lapsed = str(audience.include_unreviewed), "false", has_lapsed()
    if audience.agent and audience.include_unreviewed:
        may_be_unreviewed = own = signed_by(records, f"author = {literal(audience.agent)}")
        lapsed = f"({lapsed} OR {lapsed_for(records, literal(audience.agent), times.now())})"
        deleted = f"""key IN (
            SELECT object FROM {records} WHERE kind = 'deletion' AND status = '{LIVE}'
                AND approval = 'unreviewed' AND NOT {lapsed} AND {own}
        )"""
    return f"""CASE
        WHEN kind = 'entity' AND {sealed} THEN 'sealed'
        WHEN role = 'placeholder' THEN NULL
        WHEN approval = 'quarantined' THEN 'quarantined'
        WHEN approval = 'unreviewed' AND NOT {may_be_unreviewed} THEN 'unreviewed'
        WHEN {level} NOT IN ({allowed}) THEN {level}
        WHEN expires <= {times.now()} OR {lapsed} THEN 'expired'
        WHEN {deleted} THEN 'deletion_proposed'
        WHEN permeability = 'closed' THEN 'sealed'
        WHEN {unknown} THEN 'unknown'
    END"""
