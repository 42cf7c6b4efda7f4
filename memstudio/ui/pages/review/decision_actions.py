"""Approve, quarantine, edit and the other decisions: from the key, through a form if needed, to the write."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from memstudio.core.model.errors import ConflictError
from memstudio.core.model.flags import describe_flagged
from memstudio.core.model.pins import Evidence
from memstudio.core.model.records import Claim, Proposal
from memstudio.core.model.strings import counted
from memstudio.core.model.vocabulary import Approval
from memstudio.ui.context import Context
from memstudio.ui.pages.review.card_state import is_stale, review_state
from memstudio.ui.pages.review.claim_column import ClaimColumn
from memstudio.ui.pages.review.claim_panel import ClaimPanel
from memstudio.ui.pages.review.decision_writer import DecisionWriter
from memstudio.ui.pages.review.forms import EditForm, Form, ReasonForm
from memstudio.ui.pages.review.phrases import rebase_title
from memstudio.ui.pages.review.queue_loader import QueueLoader
from memstudio.ui.pages.review.queue_status import SelectedCards

if TYPE_CHECKING:
    from memstudio.core.features.similar.model import SimilarClaim

_STILL_READING = "The repository is still being read. Press again when its lines show."


class DecisionActions(QObject):
    form_closed = Signal()
    decided = Signal()

    def __init__(
        self,
        loader: QueueLoader,
        panel: ClaimPanel,
        selection: SelectedCards,
        column: ClaimColumn,
        context: Context,
    ) -> None:
        super().__init__(loader)
        self._loader, self._queue, self._panel, self._selection = loader, loader.queue, panel, selection
        self._context = context
        self._column, self._findings = column, column.findings
        column.findings.replace_requested.connect(self.replace)
        self._writer = DecisionWriter(context, loader)
        self.form: Form | None = None
        self.reason_form, self.edit_form = ReasonForm(context.saved_state), EditForm()
        self._on_confirm: Callable[[], object] = self.close_form
        self._subject: object = None
        for form in (self.reason_form, self.edit_form):
            panel.body.addWidget(form)
            form.confirmed.connect(self._confirm)
            form.cancelled.connect(self.close_form)
        loader.changed.connect(self._drop_orphaned_form)

    def can_decide(self, approval: Approval, whole_card: bool = False) -> bool:
        queue, state = self._queue, self._loader.where.state
        if not self._is_free() or approval == ("unreviewed" if state == "expired" else state):
            return False
        if queue.selected:
            return self._loader.selection_counts is not None and (state is not None or approval != "approved")
        if not queue.loaded or (queue.key is not None and (queue.claim is None or self._loader.busy)):
            return True  # so that the key can say why it decides nothing
        if whole_card:
            return queue.claim is not None and (state is not None or approval == "quarantined")
        if approval == "approved" and self._count_flagged(whole_card):
            return True  # so that the key can say why it approves nothing
        return any(claim.approval != approval for claim in self._targets(approval, whole_card))

    def can_edit(self) -> bool:
        claim = self._only_claim()
        if claim is None or isinstance(claim, Proposal):
            return False
        return claim.approval == "approved" or self.can_decide("approved")

    def can_replace(self) -> bool:
        return self._findings.older_than(self._only_claim()) is not None and self.can_decide("approved")

    def can_fix(self) -> bool:
        claim = self._only_claim()
        if claim is None or "stale_reference" not in claim.flags or not self.can_edit():
            return False
        found = self._findings.shown_for(claim)
        return found is None or bool(found.correction)

    def can_rebase(self) -> bool:
        return (claim := self._only_claim()) is not None and bool(rebase_title(claim))

    def can_revive(self) -> bool:
        if self._queue.selected:
            return (
                self._is_free()
                and self._loader.selection_counts is not None
                and self._loader.where.state == "expired"
            )
        return self._is_free() and any(review_state(claim) == "expired" for claim in self._queue.targets)

    def rebase(self) -> None:
        """One claim at a time, because it says that the reviewer has seen the change."""
        if not self._is_in_time():
            return
        claims = self._queue.targets
        self.decided.emit()
        if is_stale(claims[0]):
            self._writer.amend(claims, self._context.present.review.rebase)
        elif self._pins(claims):
            self._writer.decide(claims, "approved", pin=self._pins(claims))
        else:
            self._context.notice.emit(_STILL_READING)

    def replace(self, clicked: "SimilarClaim | None" = None) -> None:
        """Approves the current claim, and retires that one or else the first that is offered."""
        claim = self._only_claim()
        old = clicked or self._findings.older_than(claim)
        if not (
            old and self._findings.shown_for(claim) and self.can_decide("approved") and self._is_in_time()
        ):
            return
        box = self._findings.boxes[old.claim.id]
        if not clicked and (self._column.scroll_to(box) or not box.is_seen):
            self._context.notice.emit("Nothing was replaced: the older claim was not in view. Press again.")
            return
        claims = self._queue.targets
        self.decided.emit()
        self._writer.decide(claims, "approved", pin=self._pins(claims), replacing=old)

    def fix(self) -> None:
        claim = self._queue.claim
        if not (found := self._findings.shown_for(claim)):
            self._context.notice.emit(_STILL_READING)
        elif claim and self._is_in_time():
            self._revise(claim, found.correction)

    def revive(self) -> None:
        loader = self._loader
        if loader.busy:
            return
        self.decided.emit()
        if self._queue.selected and loader.selection_counts:
            self._writer.change_selection(loader.selection_counts, self._context.present.review.revive)
        elif self._queue.ready:
            self._writer.amend(self._queue.targets, self._context.present.review.revive)

    def decide(self, approval: Approval, whole_card: bool = False) -> None:
        loader, queue, card_state = self._loader, self._queue, self._queue.card_state
        write: Callable[[str], object]
        if not self._is_in_time():
            return
        flagged = self._count_flagged(whole_card) if approval == "approved" else 0
        if queue.selected and loader.selection_counts:
            count, write = (
                loader.selection_counts.claims,
                partial(self._writer.decide_selection, loader.selection_counts, approval),
            )
        elif card_state and (claims := self._targets(approval, whole_card)):
            count, pin = len(claims), self._pins(claims)
            write = partial(self._writer.decide, claims, approval, flagged=flagged, pin=pin)
            if whole_card and approval == "quarantined" == card_state.state_of(card_state.entity.id):
                # The rest follow their entity, for its reason.
                self._write(
                    write, (card_state.decisions.get(card_state.entity.id) or card_state.entity).reason
                )
                return
        else:
            if flagged:
                self._context.notice.emit(f"Left out {describe_flagged(flagged)}. Approve each by itself.")
            elif whole_card and not queue.card_targets:
                self._context.notice.emit("Nothing was decided: more claims had just arrived. Press again.")
            return
        if approval != "quarantined":
            self._write(write, "")
            return
        self._open(self.reason_form, lambda: self._write(write, self.reason_form.take_reason()))
        verb = "Keep" if not queue.selected and queue.targets[0].kind == "deletion" else "Quarantine"
        self.reason_form.open(verb if count == 1 else f"Quarantine {counted(count, 'claim')}")

    def edit(self) -> None:
        if (claim := self._queue.claim) and self._is_in_time():
            self._open(self.edit_form, partial(self._revise, claim))
            self.edit_form.open(claim)

    def close_form(self) -> None:
        if form := self.form:
            self.form = None
            self.form_closed.emit()
            form.hide()
            self._panel.choices.show()
            self._selection.buttons.show()

    def _is_in_time(self) -> bool:
        """A key that came before its claim was on screen decides nothing, and says so."""
        if not self._loader.busy and (self._queue.selected or self._queue.ready):
            return True
        self._context.notice.emit(
            "Nothing was decided: the key came before its claim was shown. Press again."
        )
        return False

    def _pins(self, claims: list[Claim]) -> list[Evidence]:
        """The repository's lines that are on screen for one of them."""
        shown = (self._findings.shown_for(claim) for claim in claims)
        return [found.evidence for found in shown if found and found.evidence.repository]

    def _is_free(self) -> bool:
        return self.form is None and self._context.can_write()

    def _targets(self, approval: Approval, whole_card: bool) -> list[Claim]:
        queue = self._queue
        claims = queue.card_targets if whole_card else queue.targets
        if approval != "approved" or queue.card_state is None:
            return claims
        if whole_card:
            return queue.approvable(claims)
        sound = queue.card_state.without_stale(claims)
        return queue.card_state.without_flagged(sound) if len(claims) > 1 else sound

    def _count_flagged(self, whole_card: bool) -> int:
        """How many claims an approval leaves out for their flags."""
        queue = self._queue
        claims = queue.card_targets if whole_card else queue.targets
        if queue.card_state is None or not (whole_card or len(claims) > 1):
            return 0
        return len(claims) - len(queue.card_state.without_flagged(claims))

    def _only_claim(self) -> Claim | None:
        queue = self._queue
        return None if not self._is_free() or queue.selected or queue.marked else queue.claim

    def _open(self, form: Form, on_confirm: Callable[[], object]) -> None:
        self.form, self._on_confirm, self._subject = form, on_confirm, self._current_subject()
        (self._selection.panel if self._queue.selected else self._panel).body.addWidget(form)
        self._panel.choices.hide()
        self._selection.buttons.hide()

    def _current_subject(self) -> object:
        return bool(self._queue.selected) or (self._queue.claim and self._queue.claim.id)

    def _drop_orphaned_form(self) -> None:
        """A refusal, an undo or a colleague's decision has taken the cursor to another claim."""
        if self.form and self._subject != self._current_subject():
            typed = self.edit_form.changes() if self.form is self.edit_form else {}
            self.close_form()
            if typed:
                words = "\n".join(typed.values())
                self._loader.failed.emit(
                    ConflictError(
                        f"The claim you were editing was decided or has moved. You had typed: {words}"
                    )
                )

    def _confirm(self) -> None:
        if self.form and not self._loader.busy:
            self._on_confirm()

    def _write(self, write: Callable[[str], object], reason: str) -> None:
        self.close_form()
        self.decided.emit()
        write(reason)

    def _revise(self, claim: Claim, fields: dict[str, str] | None = None) -> None:
        def end(error: Exception | None) -> None:
            if error is None:
                self.close_form()
                self.decided.emit()
            elif self.form is not self.edit_form:
                self._loader.failed.emit(error)
            else:
                self.edit_form.show_error(error)
                if isinstance(error, ConflictError):
                    self._on_confirm = self._revise_latest
                    self._loader.reread_current()

        self._writer.revise(claim, fields or self.edit_form.changes(), end, self._pins([claim]))

    def _revise_latest(self) -> None:
        """The other version now shows above the form, so a second Enter knowingly replaces it."""
        if self._queue.claim and self._queue.ready:
            self._revise(self._queue.claim)
