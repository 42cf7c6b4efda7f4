"""The right-hand panel: a pane for what is selected, above the effect of the draft."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from memstudio.ui.pages.map.controls import Entry, stack
from memstudio.ui.pages.map.leak_watch import LeakWatch
from memstudio.ui.pages.map.nodes_pane import NodesPane
from memstudio.ui.pages.map.outlook import Outlook
from memstudio.ui.pages.map.overview_pane import OverviewPane
from memstudio.ui.pages.map.pair_pane import PairPane
from memstudio.ui.pages.map.state import MapState
from memstudio.ui.pages.map.wall_pane import WallPane, deletions
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.forms import side_by_side
from memstudio.ui.widgets.impact import ImpactList
from memstudio.ui.widgets.labels import WrappingLabel
from memstudio.ui.widgets.panels import Panel, scrolling
from memstudio.ui.wording import number, plural

_WIDTH, _PADDING = 336, 16
_TALLEST_IMPACT = 170


class SidePanel(Panel):
    def __init__(self, state: MapState, leaks: LeakWatch) -> None:
        super().__init__(padding=0, spacing=0)
        self._state, self._leaks = state, leaks
        trigger = state.studio.actions.trigger
        self.setFixedWidth(_WIDTH)
        self.overview, self.wall, self.pair = OverviewPane(state), WallPane(state), PairPane(state)
        self.nodes = NodesPane(state, self.pair)
        self.read_only = WrappingLabel(
            "Editing is off while you view as an agent. Go back to your own view to change a wall.",
            colour="warning",
        )
        content = QWidget()
        column = stack(content, self.read_only, self.overview, self.wall, self.nodes)
        column.setContentsMargins(_PADDING, _PADDING, _PADDING, 8)
        column.addStretch()
        self._area = scrolling(content, "Selection")
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        self.impact = ImpactList()
        self._impact_area = scrolling(self.impact, "If you apply this")
        self.discard_button = Button("Discard", partial(trigger, "map.discard"), key="D")
        self.apply_button = Button("Apply", partial(trigger, "map.apply"), "primary", "Ctrl+Enter")
        self.footer = Panel("card", padding=12)
        self.footer.body.addWidget(self._impact_area)
        self.footer.body.addLayout(side_by_side(self.discard_button, self.apply_button))
        self.body.addWidget(self._area, 1)
        self.body.addWidget(self.footer)
        self.footer.hide()

        for signal in (state.redrawn, state.picked, state.moved):
            signal.connect(self._show_pane)
        state.picked.connect(lambda: self._area.verticalScrollBar().setValue(0))
        state.redrawn.connect(self._show_impact)
        leaks.changed.connect(self._show_impact)

    def set_permeability(self, setting: str) -> None:
        state = self._state
        pane = self.wall if state.compartment is not None else self.nodes if state.edge is None else self.pair
        pane.set_permeability(setting)

    def start_typing(self, entry: Entry) -> None:
        entry.setFocus()
        self._area.ensureWidgetVisible(entry)

    def finish_typing(self) -> bool:
        """False if what is being typed is refused."""
        return self.wall.isHidden() or (self.wall.name.submit() and self.wall.description.submit())

    def _show_pane(self) -> None:
        state = self._state
        if (outlook := state.outlook) is None:
            return
        key, count, has_edge = state.compartment, len(state.nodes), state.edge is not None
        shown = self.wall if key is not None else self.nodes if count or has_edge else self.overview
        for pane in (self.overview, self.wall, self.nodes):
            if pane is not shown:
                pane.hide()
        if key is not None:
            self.wall.show_wall(outlook, key)
        elif shown is self.nodes:
            self.nodes.show_nodes(outlook)
        else:
            self.overview.show_outlook(outlook)
        self.pair.setVisible(has_edge or count == 2)
        if not self.pair.isHidden():
            self.pair.show_pair(outlook)
        self.read_only.setVisible(state.agent is not None)
        shown.show()

    def _show_impact(self) -> None:
        outlook = self._state.outlook
        self.footer.setVisible(bool(outlook and outlook.impact))
        if outlook and outlook.impact:
            self.impact.show_impact(outlook.impact, self._further_effects(outlook))
            height = self.impact.heightForWidth(_WIDTH - 24)
            self._impact_area.setFixedHeight(min(height, _TALLEST_IMPACT))

    def _further_effects(self, outlook: Outlook) -> list[tuple[str, str]]:
        lines = [(line, "warning") for line in deletions(outlook)]
        if (finding := self._leaks.finding) is None:
            return [*lines, ("Looking for leaks…", "muted")] if self._leaks.is_looking else lines
        now, before = finding.count, finding.saved_count
        if now != before:
            change = f"{plural(abs(now - before), 'leak')} {'more' if now > before else 'fewer'}"
            lines.append(
                (f"{change}: {number(before)} → {number(now)}", "danger" if now > before else "good")
            )
        return lines
