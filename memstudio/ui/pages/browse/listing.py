"""The one read behind the table. It runs on the database thread."""

from dataclasses import dataclass, replace

from memstudio.core.model.filters import EntityFilter, EntityOrder
from memstudio.core.model.results import Status
from memstudio.core.model.screens import EntityRow, Keys
from memstudio.core.model.sentences import counted
from memstudio.core.workspace import Workspace
from memstudio.core.workspace.lookups import Lookups
from memstudio.ui.pages.browse.filter_bar import EVERYTHING
from memstudio.ui.wording import dotted, number

_FIRST_ROWS = 64


@dataclass(frozen=True)
class Query:
    where: EntityFilter
    order: EntityOrder
    descending: bool


@dataclass(frozen=True)
class Listing:
    query: Query
    """As it was run: without its filter, if that hid the entity that was asked for."""
    keys: Keys
    rows: dict[int, EntityRow]
    status: Status
    wanted: int | None
    has_compartments: bool

    @property
    def total(self) -> int:
        return self.status.entities + self.status.placeholders

    @property
    def count_text(self) -> str:
        if self.query.where != EVERYTHING:
            return f"{number(len(self.keys))} of {number(self.total)}"
        missing = self.status.placeholders
        return dotted(
            counted(self.status.entities, "entity"), counted(missing, "placeholder") if missing else ""
        )


def read_listing(workspace: Workspace, query: Query, entity: str | None) -> Listing:
    lookups = Lookups(workspace)
    compartments = {wall.name for wall in lookups.map.boundaries().walls.values()}
    if query.where.compartment not in compartments:  # renamed, deleted, or another workspace's
        query = replace(query, where=replace(query.where, compartment=None))
    wanted = None if entity is None else lookups.key_of(entity)
    keys = lookups.entity_keys(query.where, query.order, query.descending)
    if wanted is not None and wanted not in keys:
        query = Query(EVERYTHING, query.order, query.descending)
        keys = lookups.entity_keys(query.where, query.order, query.descending)
    first = keys[:_FIRST_ROWS].tolist() + ([] if wanted is None else [wanted])
    return Listing(query, keys, lookups.entity_rows(first), workspace.status(), wanted, bool(compartments))
