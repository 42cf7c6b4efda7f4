"""From a key that decides to the write, by way of a form where one is needed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from memstudio.core.model.errors import ConflictError
from memstudio.core.model.records import Claim
from memstudio.core.model.vocabulary import Approval
from memstudio.ui.pages.review.claim_panel import ClaimPanel
from memstudio.ui.pages.review.feed import Feed
from memstudio.ui.pages.review.forms import EditForm, Form, ReasonForm
from memstudio.ui.pages.review.overviews import Selection
from memstudio.ui.remembered import Remembered
from memstudio.ui.wording import plural


class Desk(QObject):
    form_closed = Signal()
    decided = Signal()

    def __init__(self, feed: Feed, panel: ClaimPanel, selection: Selection, remembered: Remembered) -> None:
        super().__init__(feed)
        self._feed, self._queue, self._panel, self._selection = feed, feed.queue, panel, selection
        self.form: Form | None = None
        self.reason_form, self.edit_form = ReasonForm(remembered), EditForm()
        self._on_confirm: Callable[[], object] = self.close_form
        self._subject: object = None
        for form in (self.reason_form, self.edit_form):
            panel.body.addWidget(form)
            form.confirmed.connect(self._confirm)
            form.cancelled.connect(self.close_form)
        feed.changed.connect(self._drop_orphaned_form)

    def can_decide(self, approval: Approval) -> bool:
        there = self._feed.tally if self._queue.selected else self._queue.claim
        return there is not None and self.form is None and approval != self._feed.where.state

    def can_edit(self) -> bool:
        return self.can_decide("approved") and not (self._queue.selected or self._queue.marked)

    def decide(self, approval: Approval, whole_card: bool = False) -> None:
        feed, queue, sheet = self._feed, self._queue, self._queue.sheet
        write: Callable[[str], object]
        if feed.busy:
            return
        if queue.selected and feed.tally:
            count, write = feed.tally.claims, partial(feed.decide_selection, feed.tally, approval)
        elif sheet and queue.ready and (claims := self._targets(approval, whole_card)):
            count, write = len(claims), partial(feed.decide, claims, approval)
            if whole_card and approval == "quarantined" == sheet.state_of(sheet.entity.id):
                # The rest follow their entity, for its reason.
                self._write(write, (sheet.decisions.get(sheet.entity.id) or sheet.entity).reason)
                return
        else:
            return
        if approval != "quarantined":
            self._write(write, "")
            return
        self._open(self.reason_form, lambda: self._write(write, self.reason_form.take_reason()))
        self.reason_form.open("Quarantine" if count == 1 else f"Quarantine {plural(count, 'claim')}")

    def edit(self) -> None:
        if (claim := self._queue.claim) and self._queue.ready and not self._feed.busy:
            self._open(self.edit_form, partial(self._revise, claim))
            self.edit_form.open(claim)

    def close_form(self) -> None:
        if form := self.form:
            self.form = None
            self.form_closed.emit()
            form.hide()
            self._panel.buttons.show()
            self._selection.buttons.show()

    def _targets(self, approval: Approval, whole_card: bool) -> list[Claim]:
        queue = self._queue
        if not whole_card:
            return queue.targets
        return queue.without_skipped(queue.card_targets) if approval == "approved" else queue.card_targets

    def _open(self, form: Form, on_confirm: Callable[[], object]) -> None:
        self.form, self._on_confirm, self._subject = form, on_confirm, self._current_subject()
        (self._selection.panel if self._queue.selected else self._panel).body.addWidget(form)
        self._panel.buttons.hide()
        self._selection.buttons.hide()

    def _current_subject(self) -> object:
        return bool(self._queue.selected) or (self._queue.claim and self._queue.claim.id)

    def _drop_orphaned_form(self) -> None:
        """A refusal or an undo has taken the cursor to another claim."""
        if self.form and self._subject != self._current_subject():
            typed = self.edit_form.changes() if self.form is self.edit_form else {}
            self.close_form()
            if typed:
                words = "\n".join(typed.values())
                self._feed.failed.emit(
                    ConflictError(f"The claim you were editing has moved. You had typed: {words}")
                )

    def _confirm(self) -> None:
        if self.form and not self._feed.busy:
            self._on_confirm()

    def _write(self, write: Callable[[str], object], reason: str) -> None:
        self.close_form()
        self.decided.emit()
        write(reason)

    def _revise(self, claim: Claim) -> None:
        def end(error: Exception | None) -> None:
            if error is None:
                self.close_form()
                self.decided.emit()
            elif self.form is not self.edit_form:
                self._feed.failed.emit(error)
            else:
                self.edit_form.show_error(error)
                if isinstance(error, ConflictError):
                    self._on_confirm = self._revise_latest
                    self._feed.reread_current()

        self._feed.revise(claim, self.edit_form.changes(), end)

    def _revise_latest(self) -> None:
        """The other version now shows above the form, so a second Enter knowingly replaces it."""
        if self._queue.claim and self._queue.ready:
            self._revise(self._queue.claim)
