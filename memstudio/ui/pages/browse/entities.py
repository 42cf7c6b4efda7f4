"""The Entities tab: search and filters above the table, and the inspector beside it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from memstudio.core.features.claims.model import EntityRow
from memstudio.core.features.ledger.model import Reference
from memstudio.core.model.actors import short_name
from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.results import Change
from memstudio.ui.context import Context
from memstudio.ui.inspector.editors import NewEntity
from memstudio.ui.inspector.panel import Inspector
from memstudio.ui.pages.browse.column_choice import ColumnChoice
from memstudio.ui.pages.browse.columns import EntityModel
from memstudio.ui.pages.browse.compartment_actions import CompartmentActions
from memstudio.ui.pages.browse.filter_bar import EntityFilterBar
from memstudio.ui.pages.browse.listing import (
    DEEPEST,
    EVERYTHING,
    PAGE,
    EntityListing,
    ListingQuery,
    count_facet,
    read_listing,
)
from memstudio.ui.pages.browse.menus import open_context_menu, open_sort_menu
from memstudio.ui.pages.browse.saved_layout import SavedLayout
from memstudio.ui.pages.browse.search_hints import SearchHints
from memstudio.ui.pages.browse.search_line import SearchLine
from memstudio.ui.pages.browse.selection import SelectionActions, SelectionBar
from memstudio.ui.pages.browse.table import EntityTable
from memstudio.ui.search_indexer import indexer_of
from memstudio.ui.slow_reads import SlowRead, SlowReads
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.keyed_model import NO_KEYS
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.notices import Banner, EmptyState
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import dotted

_SETTLING = 200
_GONE = "That entity is no longer in the workspace. If you retired it, Undo brings it back."


class EntitiesView(QWidget):
    """`selection.ids()` gives what is selected, for use in a task."""

    id = "browse"
    entity_shown = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self._query: ListingQuery | None = None
        self._wanted: str | None = None
        self._resume_at: int | None = None
        self._is_new_moment = self._has_more = self._selects_all = False
        self._limit, self._best_first = PAGE, True
        self._indexer, self._slow_reads = indexer_of(context), SlowReads(context, self)
        self._hints = SearchHints(context, self)
        self.search_line = SearchLine(self._indexer)
        self._new_button = Button("New entity", self.create_entity, key="Ctrl+N")
        self.filters = EntityFilterBar(context, self._new_button, self._count_facet)
        self.banner = Banner()
        self.table = EntityTable(EntityModel(context.tasks, self._read_rows, self))
        self.inspector = Inspector(context)
        self.selection = SelectionActions(context, self.table, self.inspector, self.banner)
        self.selection_bar = SelectionBar(context.actions, self.selection)
        self.compartments = CompartmentActions(context, self.table, self.banner, self.filters)
        self.columns = ColumnChoice(context, self.table)
        self._listing: EntityListing | None = None
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING)
        self._lay_out()
        SavedLayout(context.saved_state, self.table, self._splitter, self.inspector)
        self.setFocusProxy(self.table)
        self._follow_viewer()
        context.viewer_changed.connect(self._follow_viewer)
        context.moment_changed.connect(self._follow_moment)
        context.rights_changed.connect(self._offer_editing)
        context.project_changed.connect(self._refilter)
        context.use_changed.connect(self._show_what_varies)
        self._settling.timeout.connect(self._read_when_free)
        self._indexer.changed.connect(self._follow_index)
        self._hints.changed.connect(self.search_line.show_values)
        self.filters.search.textChanged.connect(self._hints.follow)
        self.filters.changed.connect(self._refilter)
        self.table.end_neared.connect(self._read_more)
        self.filters.finished.connect(self.setFocus)
        self.table.sort_changed.connect(self._sort_again)
        self.table.selection_changed.connect(self._follow_selection)
        self.table.rows.dataChanged.connect(self._follow_selection)
        self.table.rows.failed.connect(self._show_failure)
        self.table.doubleClicked.connect(lambda: context.actions.trigger("browse.edit"))
        self.table.customContextMenuRequested.connect(partial(open_context_menu, context.actions, self.table))

    def show_entity(self, entity: str) -> None:
        """Selects the entity with that id and scrolls to it, clearing the filters if they hide it."""
        self._wanted = entity
        self.banner.hide()
        self.inspector.show()
        self._read()
        self.setFocus()

    def refresh(self, from_elsewhere: bool) -> None:
        if not from_elsewhere or self._query is None or self._is_new_moment:
            self._read()
        elif not self._settling.isActive():
            self._settling.start()

    def show_similar(self) -> None:
        if row := self.table.current_row():
            self.filters.seek_similar(Reference(row.id, row.name))

    def select_all(self) -> None:
        """Of a search, it fetches the matches that scrolling has not reached."""
        self.table.selectAll()
        if self._has_more:
            self._limit, self._selects_all = max(DEEPEST, 2 * len(self.table.rows.keys)), True
            self._read()

    def _lay_out(self) -> None:
        self.no_match = EmptyState(
            "funnel",
            "Nothing matches",
            "No entity meets all of these filters.",
            Button("Clear filters", self.filters.clear, key="C"),
        )
        self._starting_buttons = (
            Button("Import a memory file", partial(self.context.actions.trigger, "file.import"), "primary"),
            Button("New entity", self.create_entity),
        )
        self.empty = EmptyState(
            "table",
            "No entities yet",
            "Browse lists everything your agents remember, and lets you correct it.",
            *self._starting_buttons,
        )
        self.unseen = EmptyState(
            "eye-slash",
            "This agent sees nothing",
            "An agent sees its own claims and approved ones, as far as the walls let them through.",
        )
        self._views = QStackedWidget()
        for view in (self.table, self.no_match, self.empty, self.unseen):
            self._views.addWidget(view)
        dialog = Panel(padding=6, spacing=4)
        dialog.body.addWidget(self._views, 1)
        dialog.body.addWidget(self.selection_bar)
        left = QWidget()
        left.setMinimumWidth(480)
        column = vbox(left, self.filters, spacing=8)
        under = hbox(None, (self.search_line, 1), self.filters.clear_link)
        column.addLayout(under)
        column.addWidget(self.banner)
        column.addWidget(dialog, 1)
        self.inspector.setMinimumWidth(360)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(left)
        self._splitter.addWidget(self.inspector)
        self._splitter.setStretchFactor(0, 1)
        self._splitter.setSizes([640, 400])
        hbox(self, self._splitter)

    def _follow_viewer(self) -> None:
        """Drops all that was read for the last viewer. The same row is current again if this one sees it."""
        table = self.table
        if table.position >= 0:
            self._resume_at = table.rows.key_at(table.position)
        self._query = self._wanted = self._listing = None
        for owner, channel in ((self, "listing"), (table, "edit")):
            self.context.tasks.drop(owner, channel)
        self._slow_reads.drop()
        self._limit, self._best_first, self._has_more = PAGE, True, False
        self.banner.hide()
        self.search_line.show_listing(None)
        table.set_hits(None, False)
        self.filters.follow_viewer()
        self.filters.count.setText("")
        table.set_keys(NO_KEYS, {}, rearranged=True)
        table.rows.forget()
        self._offer_editing()

    def _follow_moment(self) -> None:
        """The filters and the current row stay, so that one entity can be followed from event to event."""
        self._is_new_moment = True
        self.context.tasks.drop(self.table, "edit")
        self.banner.hide()
        self._offer_editing()

    def _offer_editing(self) -> None:
        importing, creating = self._starting_buttons
        importing.setEnabled(self.context.can_edit("import"))
        for button in (self._new_button, *self.selection_bar.editing_buttons, creating):
            button.setEnabled(self.context.can_edit())

    def _read_rows(self, keys: list[int]) -> dict[int, EntityRow]:
        return self.context.seen_lookups.table.entity_rows(keys)

    def _refilter(self) -> None:
        self._limit, self._best_first = PAGE, True
        self.banner.hide()
        self._read()

    def _read_more(self) -> None:
        if self._has_more and self._query and self._query.limit == self._limit:
            self._limit = 2 * max(self._limit, len(self.table.rows.keys))
            self._read()

    def _follow_index(self) -> None:
        if self._query and (self._query.searches or self._query.needs_model):
            self.refresh(True)

    def _read_when_free(self) -> None:
        """A busy agent must not keep cancelling a slow search."""
        if self._slow_reads.is_busy:
            self._settling.start()
        else:
            self._read()

    def _read(self) -> None:
        self._settling.stop()
        self._is_new_moment = False
        query, tasks = self._asked(), self.context.tasks
        is_indexing = self._indexer.words is not None
        read = partial(read_listing, self.context.seen, query, self._wanted, is_indexing, last=self._listing)
        if query.needs_model or query.limit > DEEPEST:  # too slow for the database thread
            tasks.drop(self, "listing")
            self._slow_reads.ask(SlowRead("Searching", read, self._show_listing, self._show_failure))
        else:
            self._slow_reads.drop()
            tasks.read(self, read, self._show_listing, self._show_failure, channel="listing")

    def _show_listing(self, listing: EntityListing) -> None:
        query, found = listing.query, listing.found
        asked = self.filters.where(), self.filters.similar_to
        if listing.wanted is not None and (query.where, query.similar_to) != asked:
            self.filters.reset()
        elif listing.query.where.compartment != self.filters.where().compartment:
            self.filters.drop_compartment()
        self._listing = listing
        self._show_what_varies()
        cleared = self._query is not None and self._query.where != listing.query.where == EVERYTHING
        rearranged, self._query = listing.query != self._query, listing.query
        empty = self.unseen if self.context.agent else self.empty
        self._show_view(self.table if len(listing.keys) else self.no_match if listing.total else empty)
        self.search_line.show_listing(listing)
        self._has_more = False  # or the table's own scrolling would ask for more
        was_all_selected = self.table.selected.all()
        self.table.set_hits(found.hits, found.hits is not None and query.best_first)
        self.table.set_keys(listing.keys, listing.rows, rearranged)
        if rearranged and self.table.is_ranked and len(self.selection) == 1 and listing.wanted is None:
            self.table.select(0)
        if self._selects_all and was_all_selected and not rearranged:
            self.table.selectAll()
        self._has_more, self._selects_all = found.more, False
        if found.lacks_index:
            self._indexer.notice_backlog()
        resume_at, self._resume_at, self._wanted = self._resume_at, None, None
        if listing.wanted is not None:
            self._reveal(listing.wanted)
            self.context.choose_project(query.project)  # It may lie outside the chosen one.
        elif resume_at is not None and resume_at in listing.keys:
            self._reveal(resume_at)
        elif cleared and self.table.position >= 0:
            self.table.centre_on(self.table.position)
        self._follow_selection()

    def _show_what_varies(self) -> None:
        if (listing := self._listing) is None:
            return
        fields, usual = listing.variety.fields, listing.variety.usual_approval
        self.table.rows.usual_approval = usual
        also = {"gravity": self.context.has("gravity"), "compartment": self.context.has("compartments")}
        varying = fields | {field for field, varies in also.items() if varies}
        self.filters.set_varying(varying)
        self.columns.set_varying(varying | {"approval"} if listing.status.placeholders else varying)
        is_said_once = usual and "approval" not in fields and not listing.status.placeholders
        self.filters.count.setText(dotted(listing.count_text, f"all {usual}" if is_said_once else ""))

    def _count_facet(self, facet: str) -> Callable[[], dict[str, int] | list[str]]:
        return partial(
            count_facet,
            self.context.seen,
            self._asked(),
            facet,
            self._indexer.words is not None,
            self._listing,
        )

    def _asked(self) -> ListingQuery:
        filters, table = self.filters, self.table
        return ListingQuery(
            filters.where(), table.order, table.descending,
            filters.by_meaning.isChecked(), filters.similar_to, self._best_first, self._limit,
            self.context.project,
        )  # fmt: skip

    def _show_view(self, view: QWidget) -> None:
        had_focus = self.hasFocus()
        self._views.setCurrentWidget(view)
        self.setFocusProxy(view)
        if had_focus:
            self.setFocus()

    def _reveal(self, key: int) -> None:
        position = self.table.rows.position_of(key)
        if position is None:
            self._show_absence()
            return
        self.table.centre_on(position)
        self.table.select(position)

    def _show_absence(self) -> None:
        if agent := self.context.agent:
            self.banner.show_error(f"{short_name(agent)} does not see that entity.", tone="warning")
        elif self.context.moment:
            self.banner.show_error("That entity was not in the workspace then.", tone="warning")
        else:
            self.banner.show_error(_GONE, tone="warning")

    def _show_failure(self, error: Exception) -> None:
        if self._wanted and isinstance(error, NotFoundError):
            self._wanted = None
            self._show_absence()
            self._read()
        else:
            self.banner.show_error(error, "Try again", self._read)

    def _follow_selection(self) -> None:
        count = len(self.selection)
        is_cut = self._has_more and count == len(self.table.rows.keys)
        self.selection_bar.show_count(count, more_match=is_cut, can_edit=self.context.can_edit())
        if self._wanted:
            return
        if not len(self.table.rows.keys):
            self.inspector.show_entity(None)
        elif (row := self.table.current_row()) and row.id != self.inspector.entity:
            self.inspector.show_entity(row.id)
            self.entity_shown.emit(row.id)

    def _sort_again(self) -> None:
        self._best_first = False
        self._read()

    def create_entity(self) -> None:
        dialog = NewEntity(self, self.context)
        dialog.saved.connect(self._show_created)
        dialog.open()

    def _show_created(self, change: Change) -> None:
        if change.id:
            self.show_entity(change.id)

    def enter_inspector(self, focus: Callable[[], None]) -> None:
        self.inspector.show()
        focus()

    def return_to_table(self) -> None:
        if self.table.hasFocus():
            self.table.step(0)
        self.setFocus()

    def toggle_inspector(self) -> None:
        self.setFocus()
        self.inspector.setHidden(not self.inspector.isHidden())

    def open_sort_menu(self) -> None:
        is_search = self.filters.where().query or self.filters.similar_to
        open_sort_menu(self.table, self._refilter if is_search else None)
