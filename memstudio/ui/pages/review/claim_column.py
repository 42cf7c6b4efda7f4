"""The right column. It answers "is it true?" first; readers, history and neighbours follow, folded."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from memstudio.core.model.records import Claim, Proposal, Relation
from memstudio.core.model.results import Dossier
from memstudio.core.model.strings import counted
from memstudio.ui.context import Context
from memstudio.ui.inspector.compact_view import CompactView
from memstudio.ui.pages.review import phrases
from memstudio.ui.pages.review.controls import COMPACT, action_button, say
from memstudio.ui.pages.review.findings import FindingsView
from memstudio.ui.pages.review.flag_notes import FlagNotes
from memstudio.ui.pages.review.readers import ReadersSection
from memstudio.ui.plain_text import one_line, tooltip, without_secrets
from memstudio.ui.widgets.diff import Diff
from memstudio.ui.widgets.evidence import Evidence
from memstudio.ui.widgets.labels import Heading, Link, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, vbox
from memstudio.ui.widgets.panels import Panel, scrolling
from memstudio.ui.wording import dotted, exact_time, field_text, number

_TITLES = {"note": "Text", "rel": "Verb"}
_UNFOLDED = "review/unfolded"
_SHOWN_OTHERWISE = ("stale_evidence", "stale_reference")


class ProposalView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.diffs: list[tuple[Heading, Diff]] = []
        self.resting = Heading()
        self.resting.setContentsMargins(0, 6, 0, 0)
        self.dependents = WrappingLabel()
        self._column = vbox(self, self.resting, self.dependents, spacing=6)

    def show_proposal(self, proposal: Proposal) -> None:
        changes = [(name, field_text(old), field_text(new)) for name, (old, new) in proposal.changes.items()]
        while len(self.diffs) < len(changes):
            self.diffs.append((Heading(), Diff()))
            for widget in self.diffs[-1]:
                self._column.insertWidget(self._column.indexOf(self.resting), widget)
        for (title, diff), (name, old, new) in zip(self.diffs, changes, strict=False):
            title.setText(_TITLES.get(name, name))
            diff.compare(without_secrets(old), without_secrets(new))
        for place, (title, diff) in enumerate(self.diffs):
            diff.setVisible(place < len(changes))
            title.setVisible(place < len(changes) and changes[place][0] != "note")
        total = proposal.total_dependents
        listed = [f"•  {one_line(without_secrets(text), 120)}" for text in proposal.dependents]
        rest = [f"and {number(total - len(listed))} more"] * (total > len(listed))
        self.resting.setText(f"{counted(total, 'claim')} {'rests' if total == 1 else 'rest'} on it")
        self.resting.setVisible(bool(total))
        say(self.dependents, "\n".join([*listed, *rest]))
        self.setVisible(bool(changes or total))


class ClaimColumn(Panel):
    def __init__(self, context: Context) -> None:
        super().__init__(padding=0)
        self._context = context
        self.claim: Claim | None = None
        self._dossier: Dossier | None = None
        self.origin = WrappingLabel(role="small", colour="muted")
        self.reason = WrappingLabel()
        self.flags = FlagNotes()
        self.unmask = Link("Show the masked text", "small")
        self.unmask.clicked.connect(self._unmask)
        self.unmasked = WrappingLabel(role="mono")
        self.pair = action_button(context.actions, "show_pair", "Compare side by side", "C")
        self.pair.setStyleSheet(COMPACT)
        self.ends = [Link(), Link()]
        for place, link in enumerate(self.ends):
            link.clicked.connect(lambda _=False, place=place: self._follow_end(place))
        self.proposal, self.evidence = ProposalView(), Evidence()
        self.evidence.followed.connect(context.entity_requested)
        self.findings = FindingsView(context)
        self.suspicion = WrappingLabel(role="small", colour="muted")
        self.suspicion.setToolTip("The estimated chance that you would quarantine this claim.")
        self.fold = Link(role="small")
        self.fold.clicked.connect(self.toggle_fold)
        self.more, self.readers = CompactView(context), ReadersSection(context)
        self.more.sections.insertWidget(0, self.readers)
        self._content = QWidget()
        vbox(
            self._content,
            *(self.origin, *self.ends, self.reason, self.flags, self.unmask, self.unmasked, self.pair),
            *(self.proposal, self.evidence, self.findings, self.suspicion, STRETCH, self.fold, self.more),
            spacing=8,
            margins=(14, 12, 14, 12),
        )
        self._area = scrolling(self._content, "About the current claim")
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.body.addWidget(self._area)
        self.suspicion.hide()
        self._unfold(context.saved_state.get(_UNFOLDED, False))
        self.show_claim(None, None)

    def toggle_fold(self) -> None:
        self._unfold(self.more.isHidden())
        self._context.saved_state.set(_UNFOLDED, not self.more.isHidden())

    def scroll_to(self, part: QWidget) -> bool:
        """False if it was in view already."""
        before = self._area.verticalScrollBar().value()
        self._area.ensureWidgetVisible(part, 0, 0)
        return self._area.verticalScrollBar().value() != before

    def show_claim(self, claim: Claim | None, dossier: Dossier | None) -> None:
        before, self.claim = self.claim, claim
        self._area.setVisible(claim is not None)
        self.findings.follow(claim)
        if claim and claim is not before:
            if before is None or before.id != claim.id:
                self._area.verticalScrollBar().setValue(0)
                self.unmasked.hide()
            self._describe(claim)
        if not self.more.isHidden():
            self.readers.follow(claim)
            if dossier and dossier is not self._dossier:
                self.more.set_dossier(dossier)
        self._dossier = dossier

    def _describe(self, claim: Claim) -> None:
        self.origin.setText(dotted(phrases.kind_of(claim).capitalize(), phrases.origin_of(claim)))
        when, source = exact_time(claim.provenance.created_utc), claim.source.path or claim.source.uri or ""
        self.origin.setToolTip(tooltip(f"{claim.provenance.author}, {when}\n{source}".strip()))
        names = (claim.from_name, claim.to_name) if isinstance(claim, Relation) else ("", "")
        for link, name in zip(self.ends, names, strict=True):
            link.setText(name)
            link.setVisible(bool(name))
        unexplained = "No reason was given." if claim.approval == "quarantined" else ""
        say(self.reason, f"Reason: {claim.reason}" if claim.reason else unexplained)
        self.flags.show_reasons(
            {f: why for f, why in claim.flag_reasons.items() if f not in _SHOWN_OTHERWISE}
        )
        self.unmask.setVisible("secret" in claim.flags and self.unmasked.isHidden())
        self.pair.setVisible("conflict" in claim.flags)
        if isinstance(claim, Proposal):
            self.proposal.show_proposal(claim)
        else:
            self.proposal.hide()
        self.evidence.show_citations(claim.evidence)

    def _unfold(self, is_open: bool) -> None:
        self.fold.setText(f"{'▾' if is_open else '▸'} Readers, history and neighbours")
        self.more.setVisible(is_open)
        if is_open and self._dossier:
            self.more.set_dossier(self._dossier)
            self.readers.follow(self.claim)

    def _unmask(self) -> None:
        if self.claim:
            say(self.unmasked, f"{self.claim.text}\n{phrases.details_of(self.claim)}".strip())
            self.unmask.hide()

    def _follow_end(self, place: int) -> None:
        if isinstance(self.claim, Relation):
            self._context.entity_requested.emit((self.claim.from_, self.claim.to)[place])
