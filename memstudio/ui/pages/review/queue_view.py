"""The Queue tab: the entities on the left, their claims in the middle, the evidence on the right."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from memstudio.core.model.errors import RefusedError
from memstudio.core.model.records import Claim
from memstudio.core.model.team import OfflineError
from memstudio.ui.context import Context
from memstudio.ui.pages.review import phrases
from memstudio.ui.pages.review.card_list import CardList
from memstudio.ui.pages.review.card_view import CardView
from memstudio.ui.pages.review.claim_column import ClaimColumn
from memstudio.ui.pages.review.controls import say
from memstudio.ui.pages.review.decision_actions import DecisionActions
from memstudio.ui.pages.review.filters import QueueFilterBar
from memstudio.ui.pages.review.queue import AFTER_REFUSAL, PAGE
from memstudio.ui.pages.review.queue_loader import QueueLoader
from memstudio.ui.pages.review.queue_status import EmptyQueue, ProgressLine
from memstudio.ui.pages.review.repository_checks import RepositoryChecks
from memstudio.ui.pages.review.saved_filters import SavedFilters
from memstudio.ui.pages.review.suspicion import SuspicionUpdater
from memstudio.ui.widgets.keyed_model import KeyedModel
from memstudio.ui.widgets.labels import Label, WrappingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.widgets.panels import Panel

_WIDTH_FOR_OUTLINE = 980
_WIDTH_FOR_CLAIMS = 576
"""With the gaps beside them. What is left goes to the right column, where lines of code would wrap."""
_ENTITIES_A_READ = 8
_COLUMN_DELAY = 25
"""Milliseconds by which the right column follows, so that it never delays the next claim."""
_LOADING_DELAY = 150
"""Milliseconds for which the last view stays while a card is read, so that a short wait does not flicker."""
_MARGINS_DELAY = 60
"""Milliseconds by which the counts follow."""


class _Stack(QStackedWidget):
    def hasHeightForWidth(self) -> bool:
        """It gets the page's height anyway, and asking each view would cost every key press time."""
        return False


class QueueView(QWidget):
    """It reads the queue as it is built. After that, like a page, it reads nothing while hidden."""

    pair_requested = Signal(object)
    """The reviewer wants to see this claim beside the one that it conflicts with."""
    counted = Signal(object)
    """How many claims wait under the present filter, or None."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self._is_stale = self._tells_of_outage = False
        self.loader = QueueLoader(context, self)
        self.queue = self.loader.queue
        self.filters = QueueFilterBar(context)
        # It reads while the rest is being built.
        self.loader.begin(self.filters.where, self.filters.order, self.filters.chosen_flag)
        self.saved = SavedFilters(context, self.filters)
        self.tools = QWidget()
        """For the page to put beside the tabs."""
        self.suspicion = SuspicionUpdater(context, self.loader, self)
        self.cards = CardList(
            self.queue, context.tasks, lambda keys: context.lookups.queue.queue_rows(keys, self.loader.where)
        )
        self.progress = ProgressLine()
        self.banner = Banner()
        rows = KeyedModel(
            context.tasks,
            lambda keys: context.lookups.queue.queue_rows(keys, self.loader.where, PAGE),
            self,
            _ENTITIES_A_READ,
        )
        self.card = CardView(context, self.queue, rows)
        self.selection = self.card.selection
        self.empty = EmptyQueue(context, self.filters)
        self.column = ClaimColumn(context)
        self.findings, self.place = self.column.findings, self.column.findings.place
        self.checks = RepositoryChecks(context, self)
        self.check_note = WrappingLabel(role="small", colour="muted")
        self.check_note.hide()
        self.decisions = DecisionActions(self.loader, self.card.panel, self.selection, self.column, context)
        self._loading = Label("Loading…", colour="muted")
        self._loading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._middle = _Stack()
        self._left = QWidget()
        self._counts: dict[str, int] | None = None
        self._column_timer = QTimer(self, singleShot=True, interval=_COLUMN_DELAY)
        self._counts_timer = QTimer(self, singleShot=True, interval=_MARGINS_DELAY)
        self._loading_timer = QTimer(self, singleShot=True, interval=_LOADING_DELAY)
        self._lay_out()
        self._connect()
        self.suspicion.refresh(True)
        self.setFocusProxy(self.cards)

    def refresh(self, from_elsewhere: bool) -> None:
        if not self.isVisible():
            self._is_stale = True
            return
        if from_elsewhere:
            self.loader.refresh()
            self.checks.ask()
        self.suspicion.refresh(from_elsewhere)

    def hasHeightForWidth(self) -> bool:
        return False

    def showEvent(self, event: QShowEvent) -> None:
        if self.queue.claim:
            self.loader.reread_current()  # It may have been edited on another page.
        elif self.context.tasks.unsaved:
            self.loader.refresh()  # A decision made on another tab is still on its way.
        if self._is_stale:
            self._is_stale = False
            self.refresh(True)
        self.suspicion.resume()
        self.checks.ask()
        self._counts_timer.start()

    def request_pair(self) -> None:
        self.pair_requested.emit(self.queue.claim)

    def move_cursor(self, step: Callable[[], object]) -> None:
        if self.loader.busy:
            return
        self.decisions.close_form()
        selected = self.queue.selected
        step()
        if selected != self.queue.selected:
            self.loader.read_selection_counts()
        self.loader.prefetch()
        self._sync()

    def mark_current(self) -> None:
        if claim := self.queue.claim:
            self.move_cursor(partial(self.queue.mark, claim.id))

    def cancel(self) -> None:
        if self.decisions.form:
            self.decisions.close_form()
        else:
            if self.filters.words.hasFocus() or not (self.queue.selected or self.queue.marked):
                self.filters.clear_words()
            self.banner.hide()
            self.cards.setFocus()
            self.move_cursor(self.queue.clear_selection)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _lay_out(self) -> None:
        hbox(self.tools, self.filters.batch, self.saved, self.filters.orders)
        self.context.show_with("filters", self.saved)
        vbox(self._left, (self.cards, 1), self.check_note, self.progress, spacing=8)
        for view in (self._loading, self.card, self.empty):
            self._middle.addWidget(view)
        middle = Panel()
        middle.setMinimumWidth(440)
        middle.body.setContentsMargins(8, 6, 2, 6)
        middle.body.addWidget(self.banner)
        middle.body.addWidget(self._middle, 1)
        row = hbox(None, self._left, (middle, 1), self.column, spacing=8)
        vbox(self, self.filters, (row, 1), spacing=8)

    def _connect(self) -> None:
        loader, queue = self.loader, self.queue
        loader.changed.connect(self._sync)
        loader.cards_decided.connect(self.cards.rows.discard)
        loader.failed.connect(self._show_error)
        loader.recovered.connect(self.banner.hide)
        loader.rows_expired.connect(self.cards.rows.reload)
        loader.rows_expired.connect(self.card.claims.reload)
        self.checks.flags_changed.connect(loader.refresh)
        self.checks.flags_changed.connect(self.findings.read_again)
        self.checks.noted.connect(partial(say, self.check_note))
        self.findings.changed.connect(self._offer_replace)
        self.filters.entered.connect(self.cards.setFocus)
        self.card.claims.rows.failed.connect(self._show_error)
        loader.authors_read.connect(self.filters.set_authors)
        self.suspicion.changed.connect(self._sync)
        self.filters.changed.connect(self._apply_filters)
        self.context.project_changed.connect(self._apply_filters)
        self.cards.rows.failed.connect(self._show_error)
        self.cards.chosen.connect(lambda at, extend: self.move_cursor(partial(queue.choose_card, at, extend)))
        self.cards.toggled.connect(lambda at: self.move_cursor(partial(queue.toggle_card, at)))
        self.card.claims.pressed.connect(self._press_claim)
        self.card.claims.current_painted.connect(self._note_painted)
        self.card.claims.painted.connect(self._note_listed)
        self.decisions.form_closed.connect(self.cards.setFocus)
        self.decisions.decided.connect(self.banner.hide)
        self.context.actions.triggered.connect(self._follow_action)
        self.context.moment_changed.connect(self._follow_moment)
        self.context.rights_changed.connect(self._withdraw_outage)
        self._loading_timer.timeout.connect(self._show_loading)
        self._counts_timer.timeout.connect(self._sync_counts)
        self._column_timer.timeout.connect(self._sync_column)

    def _note_painted(self, claim: Claim) -> None:
        self.queue.mark_seen(claim)
        if self.queue.is_opening:  # A key that waits for the painting to end must be refused, however late.
            QTimer.singleShot(0, self, self._end_opening)

    def _end_opening(self) -> None:
        if not self.queue.is_opening:
            return
        self.queue.end_opening()
        workspace = self.context.present  # What decides is loaded now, so that the first key need not wait.
        self.context.tasks.read(self, lambda: workspace.review, lambda _: None)

    def _apply_filters(self) -> None:
        self.decisions.close_form()
        self.banner.hide()
        self.card.claims.forget()
        self.loader.show(self.filters.where, self.filters.order, self.filters.chosen_flag)
        self.suspicion.follow_filter()
        if self.isVisible() and not self.filters.words.hasFocus():
            self.cards.setFocus()

    def _follow_moment(self) -> None:
        self.banner.hide()
        self.cards.rows.forget()
        self.card.claims.forget()
        self.suspicion.forget()
        self.loader.start_over()

    def _press_claim(self, key: int, claim_id: str, modifiers: Qt.KeyboardModifier) -> None:
        queue, extend = self.queue, bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
        self.cards.setFocus()
        if not (extend or modifiers & Qt.KeyboardModifier.ControlModifier):
            self.move_cursor(partial(queue.go_to, key, claim_id))
            return
        if (key != queue.key or queue.selected) and (position := queue.position_of(key)) is not None:
            self.move_cursor(
                partial(queue.choose_card, position, True) if extend else partial(queue.toggle_card, position)
            )
            return
        if queue.claim and not queue.marked:
            queue.mark(queue.claim.id)
        self.move_cursor(partial(queue.mark, claim_id, extend))

    def _note_listed(self, claim_ids: list[str]) -> None:
        if self.queue.mark_listed(claim_ids):
            QTimer.singleShot(0, self, self._sync)  # not in the middle of painting

    def _follow_action(self, action_id: str) -> None:
        if action_id in ("edit.undo", "edit.redo") and self.isVisible():
            self.loader.follow_undo()

    def _withdraw_outage(self) -> None:
        if self._tells_of_outage and not (self.context.rights.is_cut_off or self.banner.isHidden()):
            self.banner.hide()
            self.context.notice.emit("The team is back. What it did not save is still in the queue")

    def _show_error(self, error: Exception) -> None:
        self._tells_of_outage = isinstance(error, OfflineError)
        if isinstance(error, RefusedError):
            self.context.refused.emit()
            self.banner.show_error(error, tone="warning")
        else:
            self.banner.show_error(error, "Reload", self.loader.retry)

    def _pass_what_a_colleague_decided(self) -> None:
        """In a team that is routine. The pause keeps a key that was meant for it from the next claim."""
        is_free = self.decisions.form is None and not self.loader.busy
        if self.context.rights.is_shared and is_free and self.queue.is_decided_elsewhere:
            self.queue.show_latest()
            self.queue.hold(AFTER_REFUSAL)
            self.loader.prefetch()
            if self.isVisible():
                self.context.notice.emit("The claim that you were on has been dealt with elsewhere")

    def _sync(self) -> None:
        self._pass_what_a_colleague_decided()
        loader, queue, counts = self.loader, self.queue, self.loader.counts
        self.cards.sync()
        if counts != self._counts and not self._counts_timer.isActive():
            self._counts_timer.start()
        view: QWidget = self._loading
        if queue.selected:
            self.selection.sync(len(queue.selected), loader.selection_counts, loader.where.state, loader.busy)
        if queue.card_state or queue.selected or (queue.key is not None and self.card.claims.placed):
            view = self.card
            self.card.sync(loader.where.state)
        elif queue.loaded and queue.key is None:
            view = self.empty
            self.empty.sync(counts)
        if view is not self._loading:
            self._loading_timer.stop()
            self._middle.setCurrentWidget(view)
        elif not self._loading_timer.isActive():
            self._loading_timer.start()
        self._fit_columns()
        self._offer_replace()
        self.filters.together.setVisible(
            (self.filters.narrowed or self.filters.view == "diary")
            and len(queue.keys) > 1
            and self.context.is_present()
        )
        if not self._column_timer.isActive():
            self._column_timer.start()

    def _offer_replace(self) -> None:
        self.card.panel.buttons.replace.setVisible(self.decisions.can_replace())

    def _sync_counts(self) -> None:
        self._counts = self.loader.counts
        self.filters.show_counts(self._counts)
        self.progress.sync(self._counts)
        self.counted.emit(self._counts.get("unreviewed"))

    def _show_loading(self) -> None:
        self._loading.setText("Ranking by suspicion…" if self.loader.awaits_ranking else "Loading…")
        self._middle.setCurrentWidget(self._loading)
        self._fit_columns()

    def _sync_column(self) -> None:
        card_state, claim = self.queue.card_state, None if self.queue.selected else self.queue.claim
        self.column.show_claim(claim, card_state.card.dossier if card_state else None)
        suspected = claim and self.suspicion.of(claim)
        say(self.column.suspicion, phrases.suspicion_of(*suspected) if suspected else "")

    def _fit_columns(self) -> None:
        # Narrowed rather than hidden, because the list holds the keyboard's focus.
        is_empty = self._middle.currentWidget() is self.empty
        has_outline = not is_empty and self.width() >= _WIDTH_FOR_OUTLINE
        outline = min(self.width() * 16 // 100, 260)
        spare = self.width() - outline - _WIDTH_FOR_CLAIMS
        self._left.setFixedWidth(outline * has_outline)
        self.column.setFixedWidth(min(max(self.width() * 29 // 100, spare, 240), 720))
        self.column.setVisible(not (is_empty or self.queue.selected))
