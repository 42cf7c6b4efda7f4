"""One group: what it selects, its first claims, and what can be done with it."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QHBoxLayout

from memstudio.core.features.batches.model import Group
from memstudio.core.lookups import Lookups
from memstudio.core.model.filters import ANY_FLAG, ClaimFilter
from memstudio.core.model.records import Claim
from memstudio.core.model.strings import counted
from memstudio.ui.context import Context
from memstudio.ui.pages.review import phrases
from memstudio.ui.pages.review.card_state import home_of
from memstudio.ui.pages.review.filters import describe
from memstudio.ui.pages.review.seen_guard import SeenGuardPanel
from memstudio.ui.pages.review.tab_actions import TabActions
from memstudio.ui.widgets.labels import ElidingLabel
from memstudio.ui.widgets.text_table import TextTable
from memstudio.ui.wording import ago, dotted, number

_PREVIEWED = 12


class GroupPanel(SeenGuardPanel):
    def __init__(self, context: Context, keys: TabActions) -> None:
        super().__init__()
        self._context = context
        self.group: Group | None = None
        self._last_seen: Group | None = None
        self.title = ElidingLabel(role="title")
        self.summary = ElidingLabel(colour="muted")
        self.flagged = ElidingLabel(colour="warning")
        self.claims = TextTable(
            "The group's first claims", {"Entity": 150, "First claims": 0, "Written": 90, "Flags": 130}
        )
        self._whole = keys.button("approve_all", "", "good"), keys.button("quarantine_all", "", "danger")
        self.save, self.delete = (
            keys.button("save", "Save as a filter", "quiet"),
            keys.button("delete", "Delete", "quiet"),
        )
        head, buttons = QHBoxLayout(), QHBoxLayout()
        head.addWidget(self.title, 1)
        head.addWidget(self.save)
        head.addWidget(self.delete)
        for button in (
            keys.button("check", "Spot-check", "primary"),
            keys.button("open", "Open"),
            *self._whole,
        ):
            buttons.addWidget(button)
        self.body.addLayout(head)
        self.body.addWidget(self.summary)
        self.body.addWidget(self.claims, 1)
        self.body.addWidget(self.flagged)
        self.body.addLayout(buttons)

    @property
    def seen_group(self) -> Group | None:
        """What a key is meant for. Just after an agent has added to the group, it is the group as it was."""
        return self.group if self.is_seen else self._last_seen

    def show_group(self, group: Group | None, is_saved: bool, by_itself: bool) -> None:
        seen = self.seen_group
        has_grown = seen and group and seen.title == group.title and seen.claims <= group.claims
        self._last_seen = seen if has_grown else None
        self.delete.setVisible(is_saved)
        self.save.setVisible(not is_saved)
        before, self.group = self.group, group
        self.set_subject(group and (group.title, group.claims), by_itself=by_itself)
        if group is None or group == before:
            return
        self.title.setText(group.title)
        self.summary.setText(dotted(counted(group.claims, "claim"), describe(group.where)))
        for button, verb in zip(self._whole, ("Approve", "Quarantine"), strict=True):
            button.setText(f"{verb} {number(group.claims)}")
        if before is None or before.title != group.title:
            self._show_preview(([], 0))
        read = partial(_preview, self._context.lookups, group.where)
        self._context.tasks.read(self, read, self._show_preview, channel="preview")

    def _show_preview(self, preview: tuple[list[Claim], int]) -> None:
        claims, flagged = preview
        self.claims.update_rows(
            [
                (
                    home_of(each)[1],
                    phrases.line_of(each),
                    ago(each.provenance.created_utc),
                    phrases.warning_tags(each.flags, False),
                )
                for each in claims
            ],
            [each.id for each in claims],
        )
        self.flagged.setText(phrases.flagged_among(flagged))


def _preview(lookups: Lookups, where: ClaimFilter) -> tuple[list[Claim], int]:
    """The first claims, and how many of all are flagged. By card, because a list of claims is also scored."""
    claims: list[Claim] = []
    for key in lookups.queue.card_keys(where, "oldest")[:_PREVIEWED].tolist():
        if len(claims) < _PREVIEWED:
            claims += lookups.queue.card(key, where, _PREVIEWED - len(claims)).claims
    return claims, lookups.queue.count(replace(where, flag=where.flag or ANY_FLAG))
